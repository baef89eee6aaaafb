/* Certificates and revocation lists, good and bad, as PEM text. */
#pragma once

#include <stdbool.h>
#include <time.h>

enum {
	DAY = 24 * 60 * 60
};

struct certificate {
	const char *pem;
	const char *key;
	const char *chain; /* `pem`, and then each intermediate authority above it */
	bool is_root;
};

enum purpose {
	FOR_CLIENTS,
	FOR_SERVERS,
	FOR_SIGNING, /* an authority */
};

struct subject {
	const char *common_name;
	const char *const *dns_names; /* or NULL */
	enum purpose purpose;
	time_t begins; /* in seconds from now; 0 is 100 days ago */
	time_t ends; /* in seconds from now; 0 is in a year */
};

/* Takes the fields of a struct subject. With no issuer, it signs itself. */
#define CERTIFY(issuer, ...) certify(issuer, (struct subject){ .common_name = __VA_ARGS__ })
const struct certificate *certify(const struct certificate *issuer, struct subject subject);

/* `revoked` may be NULL, for an empty list. */
const char *revocation_list(const struct certificate *issuer, const struct certificate *revoked);

/* The same, but it should have been replaced yesterday. */
const char *overdue_list(const struct certificate *issuer, const struct certificate *revoked);

/* The key as PKCS #8, under a passphrase. */
const char *encrypted_key(const struct certificate *certificate);
