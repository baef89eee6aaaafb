/*
 * Reading the server's certificate, its key, the authority and the revocations, and examining them.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/base/tls_files.h"
#include "server/net/tls/internal.h"

/*
 * Linux's client may ask for ChaCha20 first, which is many times slower where AES is in hardware.
 */
#define PRIORITIES \
	"NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:" \
	"%SERVER_PRECEDENCE"

#define PURPOSE_RPC_SERVER "1.3.6.1.5.5.7.3.34" /* RFC 9289, 7.3 */

enum {
	SECONDS_PER_DAY = 24 * 60 * 60,
	FILE_SIZE_MAX = 16 * 1024 * 1024,
};

struct pem {
	const char *path;
	gnutls_datum_t text;
	mode_t mode;
};

/* A FIFO or a device would keep the daemon waiting, or reading for ever. */
static bool load(struct pem *pem, const char *path, struct key_report *report)
{
	struct stat status;

	*pem = (struct pem){ .path = path };
	if (stat(path, &status) != 0 ||
	    (S_ISREG(status.st_mode) && status.st_size <= FILE_SIZE_MAX &&
	     gnutls_load_file(path, &pem->text) < 0)) {
		text_list_add_format(&report->errors, "cannot read %s: %s", path, strerror(errno));
		return false;
	}
	if (!pem->text.data)
		text_list_add_format(&report->errors, "%s is not a PEM file", path);
	pem->mode = status.st_mode;
	return pem->text.data != NULL;
}

static void unload(struct pem *pem)
{
	if (pem->text.data)
		gnutls_memset(pem->text.data, 0, pem->text.size);
	gnutls_free(pem->text.data);
}

static bool refuse(const struct pem *pem, const char *wanted, int error, struct key_report *report)
{
	text_list_add_format(
		&report->errors, "%s has no usable %s in PEM form: %s", pem->path, wanted,
		gnutls_strerror(error ? error : GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE));
	return false;
}

struct certificates {
	gnutls_x509_crt_t *items;
	unsigned count;
};

static bool parse(const struct pem *pem, struct certificates *list, struct key_report *report)
{
	int error = gnutls_x509_crt_list_import2(&list->items, &list->count, &pem->text,
						 GNUTLS_X509_FMT_PEM, 0);

	if (error < 0)
		*list = (struct certificates){ 0 };
	return list->count || refuse(pem, "certificate", error, report);
}

static void clear(struct certificates *list)
{
	for (unsigned i = 0; i < list->count; i++)
		gnutls_x509_crt_deinit(list->items[i]);
	gnutls_free(list->items);
}

/* A wrong date does not keep the certificate from being loaded: it may be this machine's clock. */
static void examine_dates(struct tls_keys *keys, gnutls_x509_crt_t certificate, const char *path,
			  struct key_report *report)
{
	time_t start = gnutls_x509_crt_get_activation_time(certificate);
	time_t end = gnutls_x509_crt_get_expiration_time(certificate);
	time_t now = time(NULL);

	if (now < start)
		text_list_add_format(
			&report->errors,
			"the certificate in %s is not valid until %s: check this machine's clock",
			path, certificate_show_date(start).text);
	else if (now > end)
		text_list_add_format(&report->errors,
				     "the certificate in %s expired on %s: renew it", path,
				     certificate_show_date(end).text);
	else if (end - now < (time_t)TLS_WARNING_DAYS * SECONDS_PER_DAY)
		text_list_add_format(&report->warnings,
				     "the certificate in %s expires in %d days, on %s: renew it",
				     path, (int)((end - now) / SECONDS_PER_DAY),
				     certificate_show_date(end).text);
	if (!keys->expiry || end < keys->expiry)
		keys->expiry = end;
}

static void examine_purpose(gnutls_x509_crt_t certificate, const char *path,
			    struct key_report *report)
{
	if (!gnutls_x509_crt_check_key_purpose(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0) &&
	    !gnutls_x509_crt_check_key_purpose(certificate, PURPOSE_RPC_SERVER, 0))
		text_list_add_format(&report->errors,
				     "the certificate in %s is not for servers: use one with the "
				     "purpose serverAuth",
				     path);
}

static bool set_key(const struct tls_keys *keys, const struct pem *chain, const struct pem *key,
		    struct key_report *report)
{
	int error = gnutls_certificate_set_x509_key_mem(keys->credentials, &chain->text, &key->text,
							GNUTLS_X509_FMT_PEM);

	if ((key->mode & S_IROTH) && strstr((const char *)key->text.data, "PRIVATE KEY"))
		text_list_add_format(&report->warnings,
				     "any user can read the private key in %s: run chmod 600 on it",
				     key->path);
	if (error >= 0)
		return true;
	if (error == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
		text_list_add_format(&report->errors,
				     "the key in %s does not match the first certificate in %s",
				     key->path, chain->path);
	else if (strstr((const char *)key->text.data, "ENCRYPTED"))
		text_list_add_format(&report->errors,
				     "the key in %s is encrypted: save it without a passphrase",
				     key->path);
	else
		refuse(key, "private key", error, report);
	return false;
}

static bool read_own(struct tls_keys *keys, const struct tls_files *files,
		     struct key_report *report)
{
	struct certificates list = { 0 };
	struct pem chain = { 0 };
	struct pem key = { 0 };
	bool is_usable = load(&chain, files->certificate, report) && parse(&chain, &list, report) &&
			 load(&key, files->key, report) && set_key(keys, &chain, &key, report);

	if (is_usable) {
		for (unsigned i = 0; i < list.count; i++)
			examine_dates(keys, list.items[i], chain.path, report);
		keys->own_expiry = keys->expiry;
		examine_purpose(list.items[0], chain.path, report);
		keys->names = certificate_show_names(list.items[0]);
		text_list_add_format(&report->facts,
				     "TLS is offered with %s, which is for %s until %s", chain.path,
				     keys->names[0] ? keys->names : "no name",
				     certificate_show_date(keys->expiry).text);
	}
	clear(&list);
	unload(&chain);
	unload(&key);
	return is_usable;
}

/* A bundle often has authorities that have expired, so the one that lasts longest counts. */
static gnutls_x509_crt_t longest_lasting(struct certificates list)
{
	gnutls_x509_crt_t found = list.items[0];

	for (unsigned i = 1; i < list.count; i++)
		if (gnutls_x509_crt_get_expiration_time(list.items[i]) >
		    gnutls_x509_crt_get_expiration_time(found))
			found = list.items[i];
	return found;
}

static bool read_authority(struct tls_keys *keys, const char *path, struct certificates *list,
			   struct key_report *report)
{
	struct pem pem;

	if (load(&pem, path, report) && parse(&pem, list, report)) {
		int added = gnutls_certificate_set_x509_trust(keys->credentials, list->items,
							      (int)list->count);

		keys->has_authority = added > 0 || refuse(&pem, "certificate", added, report);
		examine_dates(keys, longest_lasting(*list), path, report);
		text_list_add_format(&report->facts, "clients' certificates are checked against %s",
				     path);
	}
	unload(&pem);
	return keys->has_authority;
}

/*
 * Such lists still count: an intermediate authority may have signed one, and an old one beats none.
 */
static void examine_revocations(const struct pem *pem, struct certificates authorities,
				struct key_report *report)
{
	gnutls_x509_crl_t *lists = NULL;
	unsigned count = 0;

	if (gnutls_x509_crl_list_import2(&lists, &count, &pem->text, GNUTLS_X509_FMT_PEM, 0) < 0)
		return;
	for (unsigned i = 0; i < count; i++) {
		time_t next = gnutls_x509_crl_get_next_update(lists[i]);
		unsigned status = 0;

		gnutls_x509_crl_verify(lists[i], authorities.items, authorities.count, 0, &status);
		if (status & (GNUTLS_CERT_SIGNER_NOT_FOUND | GNUTLS_CERT_SIGNATURE_FAILURE))
			text_list_add_format(&report->warnings,
					     "the revocation list in %s is not from the authority "
					     "for clients, and may revoke nobody",
					     pem->path);
		if (next != -1 && next < time(NULL))
			text_list_add_format(
				&report->warnings,
				"the revocation list in %s was due to be replaced on %s", pem->path,
				certificate_show_date(next).text);
		gnutls_x509_crl_deinit(lists[i]);
	}
	gnutls_free(lists);
}

static bool read_revocations(const struct tls_keys *keys, const char *path,
			     struct certificates authorities, struct key_report *report)
{
	struct pem pem;

	if (!load(&pem, path, report))
		return false;

	int added = gnutls_certificate_set_x509_crl_mem(keys->credentials, &pem.text,
							GNUTLS_X509_FMT_PEM);

	examine_revocations(&pem, authorities, report);
	if (added > 0)
		text_list_add_format(&report->facts, "those listed in %s are revoked", path);
	else
		refuse(&pem, "revocation list", added, report);
	unload(&pem);
	return added > 0;
}

struct tls_keys *tls_keys_read(const struct tls_files *files, struct key_report *report)
{
	struct tls_keys *keys = must_calloc(1, sizeof(*keys));
	struct certificates authorities = { 0 };

	keys->references = 1;
	gnutls_certificate_allocate_credentials(&keys->credentials);
	gnutls_certificate_set_verify_function(must(keys->credentials), peer_verify);

	bool is_usable = gnutls_priority_init(&keys->priorities, PRIORITIES, NULL) == 0;

	if (!is_usable)
		text_list_add(&report->errors, "this machine's settings for GnuTLS forbid TLS 1.3");
	is_usable &= read_own(keys, files, report);
	if (files->authority)
		is_usable &= read_authority(keys, files->authority, &authorities, report);
	for (size_t i = 0; i < COUNT_OF(files->revocations); i++)
		if (files->revocations[i])
			is_usable &=
				read_revocations(keys, files->revocations[i], authorities, report);
	clear(&authorities);
	if (is_usable)
		return keys;
	text_list_clear(&report->facts);
	tls_keys_release(keys);
	return NULL;
}

struct tls_keys *tls_keys_hold(struct tls_keys *keys)
{
	if (keys)
		keys->references++;
	return keys;
}

void tls_keys_release(struct tls_keys *keys)
{
	if (!keys || --keys->references)
		return;
	if (keys->priorities)
		gnutls_priority_deinit(keys->priorities);
	gnutls_certificate_free_credentials(keys->credentials);
	free(keys->names);
	free(keys);
}

bool tls_keys_have_authority(const struct tls_keys *keys)
{
	return keys->has_authority;
}

time_t tls_keys_expiry(const struct tls_keys *keys)
{
	return keys->expiry;
}
