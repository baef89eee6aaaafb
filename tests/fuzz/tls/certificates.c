/*
 * Each part of an input replaces one of the server's four sound PEM files. Its first byte has an
 * enum file in the low two bits, and then an enum form.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/net/tls/internal.h"
#include "server/rpc/transport.h"
#include "tests/fuzz/tree.h"
#include "tests/support/secure/certificates.h"

enum file {
	CERTIFICATE,
	KEY,
	AUTHORITY,
	REVOCATIONS,
	FILES,
};

enum form {
	AS_IT_IS,
	ENCODED, /* the part is DER, whose changes would seldom get through base64 */
	BEFORE_THE_SOUND_TEXT,
	AFTER_THE_SOUND_TEXT,
	FORMS,
};

static const char *const paths[FILES] = { "/cert.pem", "/key.pem", "/ca.pem", "/crl.pem" };
static const char *const labels[FILES] = { "CERTIFICATE", "PRIVATE KEY", "CERTIFICATE",
					   "X509 CRL" };
static const char *sound[FILES];
static bool accepted;
static bool refused;
static bool named;

static void prepare(void)
{
	const struct certificate *authority = CERTIFY(NULL, "Home", .purpose = FOR_SIGNING);
	const struct certificate *own = CERTIFY(authority, "server", .purpose = FOR_SERVERS);

	sound[CERTIFICATE] = own->pem;
	sound[KEY] = own->key;
	sound[AUTHORITY] = authority->pem;
	sound[REVOCATIONS] = revocation_list(authority, NULL);
}

/* A client can show any certificate, and its names get into the log even if it is refused. */
static void read_names(gnutls_datum_t der)
{
	gnutls_x509_crt_t certificate;

	ensure(gnutls_x509_crt_init(&certificate) == 0);
	if (gnutls_x509_crt_import(certificate, &der, GNUTLS_X509_FMT_DER) == 0) {
		char *names = certificate_names(certificate);
		size_t length = strlen(names);

		ensure(length < RPC_CERTIFICATE_MAX && names[0] != '\n' && !strstr(names, "\n\n"));
		ensure(!length || names[length - 1] == '\n');
		named |= strcmp(names, "ash.home.test\nash\n") == 0;
		free(names);
		free(certificate_show_names(certificate));
		free(certificate_show_issuer(certificate));
	}
	gnutls_x509_crt_deinit(certificate);
}

static void replace(enum file file, enum form form, struct input part)
{
	gnutls_datum_t text = { (unsigned char *)part.bytes, (unsigned)part.size };
	gnutls_datum_t encoded = { 0 };
	FILE *out = must(fopen(paths[file], "we"));

	if (form == ENCODED && part.size) {
		read_names(text);
		ensure(gnutls_pem_base64_encode2(labels[file], &text, &encoded) == 0);
		text = encoded;
	}
	fputs(form == AFTER_THE_SOUND_TEXT ? sound[file] : "", out);
	fwrite(text.data, 1, text.size, out);
	fputs(form == BEFORE_THE_SOUND_TEXT ? sound[file] : "", out);
	ensure(fclose(out) == 0);
	gnutls_free(encoded.data);
}

static void run(struct input input)
{
	const struct tls_files files = {
		paths[CERTIFICATE], paths[KEY], paths[AUTHORITY], { paths[REVOCATIONS] }
	};
	struct key_report report = { 0 };

	for (int file = 0; file < FILES; file++)
		put_file(paths[file], TEXT(sound[file]));
	for (struct input part; take_part(&input, &part);) {
		unsigned choice = take_byte(&part);

		replace(choice % FILES, choice / FILES % FORMS, part);
	}

	struct tls_keys *keys = tls_keys_read(&files, &report);

	ensure(keys ? tls_keys_have_authority(keys) : report.errors.count && !report.facts.count);
	accepted |= keys != NULL;
	refused |= !keys;
	tls_keys_release(keys);
	text_list_clear(&report.facts);
	text_list_clear(&report.warnings);
	text_list_clear(&report.errors);
}

static const char *unreached(void)
{
	return !accepted  ? "sound files"
	       : !refused ? "a mistake"
	       : !named   ? "a certificate with two names"
			  : NULL;
}

const struct fuzz_target certificates_target = { "certificates", prepare, run, unreached };
