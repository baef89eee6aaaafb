/* The copy that is kept of every client's certificate, by which a name is revoked and listed. */
#pragma once

#include "server/net/tls/library.h"
#include "tools/ctl/tls/directory.h"

struct issued_certificate {
	char *name;
	gnutls_x509_crt_t certificate;
};

struct issued {
	struct issued_certificate *items; /* by name, and then by age */
	size_t count;
};

/* These two log why they fail. Call issued_clear() even after a failure. */
bool issued_add(const struct directory *directory, gnutls_x509_crt_t certificate);
bool issued_read(const struct directory *directory, struct issued *issued);
void issued_clear(struct issued *issued);
