/*
 * RPC-with-TLS (RFC 9289) for the raw client. A route with an upgrade starts TLS on each of its
 * connections, and every other helper then works as it does in the clear:
 *
 *	client = dial((struct route){ .upgrade = WITH_TLS(.shown = laptop) });
 *
 * rpc_close() and rpc_reset() send no close_notify.
 */
#pragma once

#include "tests/support/secure/certificates.h"
#include "tests/support/secure/gnutls.h"
#include "tests/support/wire/rpc.h"

/* All zero shows no certificate, takes any from the server, and offers no ALPN. */
struct tls_options {
	const struct certificate *shown; /* whatever authorities the server asks for */
	const struct certificate *trusted; /* must have signed the server's, for `server_name` */
	const char *server_name;
	const char *const *alpn;
	size_t record_max; /* of the records that it takes; 0 for the default */
	const char *priorities; /* GnuTLS's; NULL for its default */
};

/* Takes the fields of a struct tls_options. */
#define WITH_TLS(...) tls_upgrade((struct tls_options){ __VA_ARGS__ })
const struct upgrade *tls_upgrade(struct tls_options options);

/* The call, with AUTH_TLS as its credential. */
struct xdr tls_encode_probe(struct call call);

/* Sends that, and returns the reply. */
struct reply tls_probe(const struct client *client, struct call call);

/* Asserts that NULL of NFSv3 gets STARTTLS. */
void tls_ask_to_start(const struct client *client);

/*
 * Follows STARTTLS, and returns GnuTLS's result. In TLS 1.3 a client has finished before the
 * server judges its certificate.
 */
int tls_handshake(const struct client *client, struct tls_options options);

/* Both of these, and a NULL call. Returns whether that was answered. */
bool tls_try(const struct client *client, struct tls_options options);

gnutls_session_t tls_session(const struct client *client);

/* Whether the server has shown exactly this certificate. */
bool tls_server_showed(const struct client *client, const struct certificate *certificate);

/* How many handshake messages, such as tickets and key updates, have come since the handshake. */
unsigned tls_late_messages(const struct client *client);
