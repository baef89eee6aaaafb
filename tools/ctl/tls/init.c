/* shardnfsctl tls init: makes the authority, and makes or renews the server's certificate. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"
#include "tools/ctl/tls/authority.h"
#include "tools/ctl/tls/names.h"
#include "tools/ctl/tls/pem.h"
#include "tools/ctl/tls/reload.h"

#define NOT_A_NAME "\"%s\" is neither a host name nor an address"

static bool add_earlier_names(const struct directory *directory, struct text_list *names)
{
	if (!directory_has(directory, TLS_NAMES_FILE))
		return true;

	char *text = directory_read(directory, TLS_NAMES_FILE);
	char *rest = text;
	bool valid = text;

	if (text && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		rest += strlen(BYTE_ORDER_MARK);
	for (const char *word; valid && (word = strsep(&rest, " \t\r\n"));) {
		valid = !*word || names_add(names, word);
		if (!valid)
			log_error("%s/" TLS_NAMES_FILE ": " NOT_A_NAME, directory->state.path,
				  word);
	}
	free(text);
	return valid;
}

static bool save_names(const struct directory *directory, const struct text_list *names)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < names->count; i++)
		fprintf(out, "%s\n", names->items[i]);
	fclose(out);

	bool saved = directory_write(directory, TLS_NAMES_FILE, text, MODE_OF_CERTIFICATE);

	free(text);
	return saved;
}

/* `names` has those of the command line. */
static bool complete_names(const struct directory *directory, struct text_list *names)
{
	bool any_given = names->count;

	return add_earlier_names(directory, names) &&
	       (!any_given || save_names(directory, names)) && names_add_local(names);
}

/*
 * A renewal keeps the key, and a new key first removes the old certificate. So wherever the command
 * is killed, the two files never fail to match.
 */
static gnutls_x509_privkey_t server_key(const struct directory *directory)
{
	if (directory_has(directory, TLS_KEY_FILE))
		return pem_read_key(directory, TLS_KEY_FILE, "remove it, and run this again");

	gnutls_x509_privkey_t key = certificate_new_key();

	if (directory_remove(directory, TLS_CERT_FILE) &&
	    pem_write_key(directory, TLS_KEY_FILE, key))
		return key;
	gnutls_x509_privkey_deinit(key);
	return NULL;
}

static void report(const struct authority *authority, gnutls_x509_crt_t certificate,
		   const struct text_list *names)
{
	static const char *const verbs[] = { [AUTHORITY_KEPT] = "Kept",
					     [AUTHORITY_CREATED] = "Made",
					     [AUTHORITY_RENEWED] = "Renewed" };
	char *path = text_escaped(authority->directory.state.path);

	printf("%s the authority %s/" TLS_CA_FILE ", valid until %s.\n", verbs[authority->origin],
	       path, certificate_last_day(authority->signer.certificate).text);
	if (authority->origin == AUTHORITY_RENEWED)
		puts("Clients' certificates stay valid. Copy that file to each client before its "
		     "own "
		     "copy expires.");
	printf("Made the server's certificate, valid until %s. Clients must mount by one of:\n",
	       certificate_last_day(certificate).text);
	for (size_t i = 0; i < names->count; i++)
		printf("    %s\n", names->items[i]);
	puts("Linux cannot use TLS with a bare IPv6 address, so give it a name for that.\n"
	     "Run this again when an address changes, or with further names to add.\n"
	     "For each client, run: shardnfsctl tls issue NAME");
	free(path);
}

static bool certify_server(const struct authority *authority, const struct text_list *names)
{
	gnutls_x509_privkey_t key = server_key(&authority->directory);

	if (!key)
		return false;

	gnutls_x509_crt_t certificate = certificate_for_server(&authority->signer, key, names);
	bool written = pem_write_certificate(&authority->directory, TLS_CERT_FILE, certificate);

	if (written)
		report(authority, certificate, names);
	gnutls_x509_crt_deinit(certificate);
	gnutls_x509_privkey_deinit(key);
	return written;
}

int ctl_tls_init(const struct invocation *invocation)
{
	struct text_list names = { 0 };
	struct authority authority;

	for (size_t i = 2; i < invocation->word_count; i++) {
		if (names_add(&names, invocation->words[i]))
			continue;
		log_error(NOT_A_NAME, invocation->words[i]);
		text_list_clear(&names);
		return EXIT_USAGE;
	}

	/* The revocation list is signed again, so that it lasts as long as a renewed authority. */
	bool done = authority_open(&authority, invocation->state_dir, true) &&
		    authority_can_sign(&authority) &&
		    (!authority.crl || authority_write_crl(&authority)) &&
		    complete_names(&authority.directory, &names) &&
		    certify_server(&authority, &names);

	authority_close(&authority);
	text_list_clear(&names);
	return done ? reload_keys(invocation->state_dir) : EXIT_FAILURE;
}
