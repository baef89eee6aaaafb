/* What the files of tls/ share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "server/net/tls/library.h"
#include "server/net/tls/tls.h"

struct tls_keys {
	_Atomic unsigned references;
	gnutls_certificate_credentials_t credentials;
	gnutls_priority_t priorities;
	bool has_authority;
	time_t expiry;
	time_t own_expiry; /* without the authority for clients */
	char *names; /* of the server, for a person */
};

struct ciphertext {
	uint8_t *bytes;
	size_t capacity;
	size_t length;
	size_t used; /* sent or decrypted */
};

struct tls_session {
	int fd;
	struct address peer;
	struct tls_keys *keys;
	char *peer_names;
	bool has_refused_peer;
	bool has_heard_peer; /* its first handshake message has come */
	_Atomic bool is_closed_by_peer;
	_Atomic uint64_t records_sent;
	int receive_error; /* for the thread that receives */

	/* These two belong to the thread that sends. */
	struct ciphertext output;
	size_t plain_in_output;

	/* A client may change its keys at any time, and GnuTLS then touches both directions. */
	pthread_mutex_t lock; /* a leaf: guards all below */
	gnutls_session_t gnutls;
	struct ciphertext *source; /* NULL for the socket itself */
	struct ciphertext *sink; /* likewise */
};

/* certificate.c. The caller frees each text. */

/* The DNS names, or the common name if there are none. Each ends in a newline. */
char *certificate_names(gnutls_x509_crt_t certificate);

/* All names and addresses, with commas between. */
char *certificate_show_names(gnutls_x509_crt_t certificate);
char *certificate_show_issuer(gnutls_x509_crt_t certificate);

struct date_text {
	char text[sizeof("-2147483648-12-31 23:59 UTC")];
};

struct date_text certificate_show_date(time_t time);

/* peer.c: a gnutls_certificate_verify_function. */
int peer_verify(gnutls_session_t gnutls);

/* records.c: the transport that GnuTLS is given. */
ssize_t records_pull(gnutls_transport_ptr_t argument, void *into, size_t size);
ssize_t records_push(gnutls_transport_ptr_t argument, const void *bytes, size_t size);
