/*
 * RPC-with-TLS (RFC 9289): the server's certificates, and one connection's session. A build without
 * TLS has absent.c in place of the rest of this directory.
 */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>
#include <time.h>

#include "server/base/address.h"
#include "server/base/key_report.h"

/*
 * The certificates (keys.c). They do not change, and any thread may use them.
 */

struct tls_keys;

/* Paths of PEM files. All but the first two may be NULL. */
struct tls_files {
	const char *certificate;
	const char *key;
	const char *authority;
	const char *revocations[2];
};

/* Returns NULL if they cannot be used, and then the report says why. It waits for their disk. */
struct tls_keys *tls_keys_read(const struct tls_files *files, struct key_report *report);

/* Both accept NULL. The first returns its argument. */
struct tls_keys *tls_keys_hold(struct tls_keys *keys);
void tls_keys_release(struct tls_keys *keys);

bool tls_keys_have_authority(const struct tls_keys *keys);

/* When the server's certificate or the authority's expires, whichever is first. */
time_t tls_keys_expiry(const struct tls_keys *keys);

/*
 * A session (session.c), on a socket that does not block
 */

struct tls_session;

enum {
	TLS_RECORD_MAX = 16 * 1024, /* of plain bytes */
	TLS_RECEIVE_MAX = 256 * 1024,
};

/* It holds the keys. `peer` is for the log. */
struct tls_session *tls_session_new(struct tls_keys *keys, int fd, const struct address *peer);

/* Accepts NULL. With `is_orderly`, it tells the client that nothing has been cut off. */
void tls_session_free(struct tls_session *session, bool is_orderly);

enum tls_progress {
	TLS_WANTS_TO_READ,
	TLS_WANTS_TO_WRITE,
	TLS_ESTABLISHED,
	TLS_FAILED, /* the cause has been logged */
};

/* Goes as far as it can without waiting for the client. No other thread may use the session. */
enum tls_progress tls_handshake(struct tls_session *session);

/*
 * NULL if the client has shown no certificate, or else its names, each of which ends in a newline.
 */
const char *tls_peer_names(const struct tls_session *session);

/* Whether these keys, which may be NULL, still vouch for its certificate. If not, this logs why. */
bool tls_peer_is_valid(struct tls_session *session, const struct tls_keys *keys);

/*
 * From here on, one thread may send while another receives (records.c).
 */

/*
 * As recvmsg(), into two pieces. It reads at most `wanted` bytes from the socket, by way of `room`,
 * which has TLS_RECEIVE_MAX. The pieces must take TLS_RECORD_MAX more than that. Then no call is
 * left inside the session, where the event loop could not see it.
 */
ssize_t tls_receive(struct tls_session *session, const struct iovec pieces[2], size_t wanted,
		    uint8_t *room);

/* Whether the client has said that it sends no more. A FIN alone could be anyone's. */
bool tls_is_closed_by_peer(const struct tls_session *session);

/* Whether tls_receive() has only an end or an error left to report. */
bool tls_has_ended(const struct tls_session *session);

/*
 * As sendmsg(). It counts bytes as sent once the kernel has their whole records. After EAGAIN, call
 * it again with pieces that start with the same bytes.
 */
ssize_t tls_send(struct tls_session *session, const struct iovec *pieces, size_t count);

/* Whether its keys have encrypted nearly as much as is safe, so that the connection should end. */
bool tls_is_worn_out(const struct tls_session *session);
