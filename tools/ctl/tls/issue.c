/* shardnfsctl tls issue: makes a client's key and certificate, and says how to use them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"
#include "tools/ctl/tls/authority.h"
#include "tools/ctl/tls/issued.h"
#include "tools/ctl/tls/names.h"
#include "tools/ctl/tls/pem.h"

#define ON_CLIENT "/etc/nfs-tls"

/* The certificate goes first and comes last, so that it is never beside another's key. */
static bool write_files(const struct authority *authority, const char *home,
			gnutls_x509_privkey_t key, gnutls_x509_crt_t certificate)
{
	const struct directory *directory = &authority->directory;
	char *ca_file = must_format("%s/" CLIENT_CA_FILE, home);
	char *key_file = must_format("%s/" CLIENT_KEY_FILE, home);
	char *cert_file = must_format("%s/" CLIENT_CERT_FILE, home);
	bool written = directory_make(directory, TLS_CLIENTS_DIRECTORY) &&
		       directory_make(directory, home) && directory_remove(directory, cert_file) &&
		       pem_write_certificate(directory, ca_file, authority->signer.certificate) &&
		       pem_write_key(directory, key_file, key) &&
		       pem_write_certificate(directory, cert_file, certificate);

	free(cert_file);
	free(key_file);
	free(ca_file);
	return written;
}

/*
 * The first name in the server's certificate that is no IPv6 address. tlshd would send that as the
 * server's name, which RFC 6066 forbids and GnuTLS refuses. The caller frees it.
 */
static char *host_to_mount(const struct directory *directory)
{
	gnutls_x509_crt_t server = directory_has(directory, TLS_CERT_FILE)
					   ? pem_read_certificate(directory, TLS_CERT_FILE,
								  "run `shardnfsctl tls init`")
					   : NULL;
	struct text_list names = server ? certificate_names(server) : (struct text_list){ 0 };
	size_t i = 0;

	while (i < names.count && strchr(names.items[i], ':'))
		i++;

	char *host = must_strdup(i < names.count ? names.items[i] : "SERVER");

	text_list_clear(&names);
	gnutls_x509_crt_deinit(server);
	return host;
}

static void print_steps(const struct directory *directory, const char *name, const char *home)
{
	char *raw_path = must_format("%s/%s", directory->state.path, home);
	char *path = text_escaped(raw_path);
	char *host = host_to_mount(directory);

	printf("\n1. Move this directory to the client in a private way, such as scp. The server "
	       "does\n"
	       "   not need it, and whoever reads the key in it can act as %s.\n\n"
	       "       %s\n\n",
	       name, path);
	puts("2. On the client, as root and in that directory (Linux 6.5 or later, with "
	     "ktls-utils):\n\n"
	     "       install -D -o root -m 644 -t " ON_CLIENT " " CLIENT_CA_FILE
	     " " CLIENT_CERT_FILE "\n"
	     "       install -D -o root -m 600 -t " ON_CLIENT " " CLIENT_KEY_FILE "\n\n"
	     "   Put this in /etc/tlshd.conf, or in /etc/tlshd/config if it has that instead, and\n"
	     "   run `systemctl enable tlshd && systemctl restart tlshd`:\n\n"
	     "       [authenticate.client]\n"
	     "       x509.truststore=" ON_CLIENT "/" CLIENT_CA_FILE "\n"
	     "       x509.certificate=" ON_CLIENT "/" CLIENT_CERT_FILE "\n"
	     "       x509.private_key=" ON_CLIENT "/" CLIENT_KEY_FILE "\n");
	printf("3. Here, add a line like this to the exports, and run `shardnfsctl reload`. "
	       "Without\n"
	       "   the last three options, the user ids that the client sends are believed.\n\n"
	       "       /srv/share cert/%s(rw,all_squash,anonuid=1000,anongid=1000)\n\n"
	       "4. On the client (locks need NFSv4, which is the default):\n\n"
	       "       mount -t nfs -o xprtsec=mtls %s:/srv/share /mnt\n",
	       name, host);
	free(host);
	free(path);
	free(raw_path);
}

static size_t count_valid(const struct authority *authority, const struct issued *issued,
			  const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < issued->count; i++) {
		gnutls_x509_crt_t certificate = issued->items[i].certificate;

		count += strcmp(issued->items[i].name, name) == 0 &&
			 gnutls_x509_crt_get_expiration_time(certificate) > time(NULL) &&
			 !authority_has_revoked(authority, certificate);
	}
	return count;
}

static bool issue(const struct authority *authority, const char *name, bool has_earlier)
{
	gnutls_x509_privkey_t key = certificate_new_key();
	gnutls_x509_crt_t certificate = certificate_for_client(&authority->signer, key, name);
	char *home = must_format(TLS_CLIENTS_DIRECTORY "/%s", name);
	/* The copy comes first, so that no certificate gets out that `revoke` would miss. */
	bool written = issued_add(&authority->directory, certificate) &&
		       write_files(authority, home, key, certificate);

	if (written) {
		printf("Made a key and a certificate for %s, valid until %s.\n", name,
		       certificate_last_day(certificate).text);
		if (has_earlier)
			printf("What was issued to %s before is still valid. If that key is lost, "
			       "run\n"
			       "`shardnfsctl tls revoke %s`, which revokes them all, and issue "
			       "again.\n",
			       name, name);
		print_steps(&authority->directory, name, home);
	}
	free(home);
	gnutls_x509_crt_deinit(certificate);
	gnutls_x509_privkey_deinit(key);
	return written;
}

int ctl_tls_issue(const struct invocation *invocation)
{
	char *name = names_of_client(invocation->words[2]);
	struct issued issued = { 0 };
	struct authority authority;

	if (!name)
		return EXIT_USAGE;

	bool done = authority_open(&authority, invocation->state_dir, false) &&
		    authority_can_sign(&authority) && issued_read(&authority.directory, &issued) &&
		    issue(&authority, name, count_valid(&authority, &issued, name));

	issued_clear(&issued);
	authority_close(&authority);
	free(name);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
