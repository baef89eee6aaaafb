/* The certificate authority in the state directory. Each function logs why it fails. */
#pragma once

#include "tools/ctl/tls/certificate.h"
#include "tools/ctl/tls/directory.h"

struct authority {
	struct directory directory;
	struct signer signer;
	gnutls_x509_crl_t crl; /* NULL while nothing is revoked */
	enum {
		AUTHORITY_KEPT,
		AUTHORITY_CREATED,
		AUTHORITY_RENEWED /* with the same key */
	} origin;
};

/*
 * With `create`, it makes what is missing and renews a certificate that is about to expire. Call
 * authority_close() even after a failure.
 */
bool authority_open(struct authority *authority, const char *state_dir, bool create);
void authority_close(struct authority *authority);

/* Whether it has not expired. */
bool authority_can_sign(const struct authority *authority);

bool authority_has_revoked(const struct authority *authority, gnutls_x509_crt_t certificate);

/* Takes effect with authority_write_crl(). */
void authority_revoke(struct authority *authority, gnutls_x509_crt_t certificate);
bool authority_write_crl(const struct authority *authority);
