/* For a build without TLS. No keys can be read, so no session is ever made. */
#include <stdlib.h>

#include "server/net/tls/tls.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

struct tls_keys *tls_keys_read(const struct tls_files *files, struct key_report *report)
{
	text_list_add_format(&report->errors,
			     "cannot use %s: this build was configured --without-tls",
			     files->certificate);
	return NULL;
}

struct tls_keys *tls_keys_hold(struct tls_keys *keys)
{
	return keys;
}

void tls_keys_release(struct tls_keys *keys)
{
}

void tls_session_free(struct tls_session *session, bool is_orderly)
{
}

/* Each of the rest takes keys or a session. */

bool tls_keys_have_authority(const struct tls_keys *keys)
{
	abort();
}

time_t tls_keys_expiry(const struct tls_keys *keys)
{
	abort();
}

struct tls_session *tls_session_new(struct tls_keys *keys, int fd, const struct address *peer)
{
	abort();
}

enum tls_progress tls_handshake(struct tls_session *session)
{
	abort();
}

const char *tls_peer_names(const struct tls_session *session)
{
	abort();
}

bool tls_peer_is_valid(struct tls_session *session, const struct tls_keys *keys)
{
	abort();
}

ssize_t tls_receive(struct tls_session *session, const struct iovec pieces[2], size_t wanted,
		    uint8_t *room)
{
	abort();
}

bool tls_is_closed_by_peer(const struct tls_session *session)
{
	abort();
}

bool tls_has_ended(const struct tls_session *session)
{
	abort();
}

ssize_t tls_send(struct tls_session *session, const struct iovec *pieces, size_t count)
{
	abort();
}

bool tls_is_worn_out(const struct tls_session *session)
{
	abort();
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
