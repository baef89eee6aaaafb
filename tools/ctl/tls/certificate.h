/* Making keys and certificates in memory, and looking into them. The caller releases each result.
 */
#pragma once

#include <stdbool.h>

#include "server/base/text.h"
#include "server/net/tls/library.h"

enum {
	DAY_SECONDS = 24 * 60 * 60,
	/* What is signed counts from this long ago, for machines whose clocks are behind. */
	BACKDATING_SECONDS = DAY_SECONDS,
	IDENTIFIER_MAX = 64,
};

struct signer {
	gnutls_x509_crt_t certificate;
	gnutls_x509_privkey_t key;
};

/* A serial number, or a key's id */
struct identifier {
	unsigned char bytes[IDENTIFIER_MAX];
	size_t size;
};

/* Use it as certificate_hex(&x).text, within one expression. */
struct certificate_text {
	char text[2 * IDENTIFIER_MAX + 1];
};

gnutls_x509_privkey_t certificate_new_key(void);

/* Its subject follows from the key, so one that is made again vouches for the same certificates. */
gnutls_x509_crt_t certificate_for_authority(gnutls_x509_privkey_t key);
gnutls_x509_crt_t certificate_for_server(const struct signer *signer, gnutls_x509_privkey_t key,
					 const struct text_list *names);
gnutls_x509_crt_t certificate_for_client(const struct signer *signer, gnutls_x509_privkey_t key,
					 const char *name);

bool certificate_has_key(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key);
bool certificate_same_subject(gnutls_x509_crt_t a, gnutls_x509_crt_t b);
struct identifier certificate_serial(gnutls_x509_crt_t certificate);

/* The id by which what it has signed refers to it. The size is 0 if it has none. */
struct identifier certificate_key_id(gnutls_x509_crt_t certificate);

/* Its DNS names and addresses, in order and escaped for printing. */
struct text_list certificate_names(gnutls_x509_crt_t certificate);

struct certificate_text certificate_hex(const struct identifier *identifier);

/* The day on which it expires, as YYYY-MM-DD in UTC. */
struct certificate_text certificate_last_day(gnutls_x509_crt_t certificate);
