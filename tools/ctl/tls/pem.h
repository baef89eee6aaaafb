/* Keys, certificates and revocation lists as PEM files. Each function logs why it fails. */
#pragma once

#include "server/net/tls/library.h"
#include "tools/ctl/tls/directory.h"

/* For a call of GnuTLS that no input should make fail. Ends the program if it has. */
#define MUST_SUCCEED(call) pem_must_succeed(call, #call)
void pem_must_succeed(int result, const char *call);

/* These return NULL on failure. `advice` says what to do about a damaged file. */
gnutls_x509_privkey_t pem_read_key(const struct directory *directory, const char *name,
				   const char *advice);
gnutls_x509_crt_t pem_read_certificate(const struct directory *directory, const char *name,
				       const char *advice);
gnutls_x509_crl_t pem_read_crl(const struct directory *directory, const char *name,
			       const char *advice);

bool pem_write_key(const struct directory *directory, const char *name, gnutls_x509_privkey_t key);
bool pem_write_certificate(const struct directory *directory, const char *name,
			   gnutls_x509_crt_t certificate);
bool pem_write_crl(const struct directory *directory, const char *name, gnutls_x509_crl_t crl);
