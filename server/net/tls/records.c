/*
 * Encrypting and decrypting. GnuTLS works on memory, so that one system call carries many records.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/base/failures.h"
#include "server/base/memory.h"
#include "server/net/tls/internal.h"

enum {
	SEND_MAX = 16 * TLS_RECORD_MAX,
	RECORD_OVERHEAD = 22, /* its header, its type and its tag */

	/*
	 * AES-GCM is safe for 2^24.5 records (RFC 8446, 5.5). The rest is for replies on their way.
	 */
	RECORDS_MAX = 1 << 24,
};

ssize_t records_pull(gnutls_transport_ptr_t argument, void *into, size_t size)
{
	const struct tls_session *session = argument;
	struct ciphertext *source = session->source;

	if (!source)
		return recv(session->fd, into, size, 0);
	size = MIN(size, source->length - source->used);
	memcpy(into, source->bytes + source->used, size);
	source->used += size;
	errno = EAGAIN;
	return size ? (ssize_t)size : -1;
}

ssize_t records_push(gnutls_transport_ptr_t argument, const void *bytes, size_t size)
{
	const struct tls_session *session = argument;
	struct ciphertext *sink = session->sink;

	if (!sink)
		return send(session->fd, bytes, size, MSG_NOSIGNAL);
	if (size > sink->capacity - sink->length) {
		sink->capacity = sink->length + size;
		sink->bytes = must_resize(sink->bytes, sink->capacity, 1);
	}
	memcpy(sink->bytes + sink->length, bytes, size);
	sink->length += size;
	return (ssize_t)size;
}

/*
 * Receiving
 */

static void note_error(struct tls_session *session, int error)
{
	session->receive_error = EPROTO;
	failure_log(&session->peer, "its TLS connection has failed: %s", gnutls_strerror(error));
}

static size_t decrypt(struct tls_session *session, const struct iovec pieces[2])
{
	size_t total = 0;

	while (!tls_has_ended(session)) {
		bool is_first = total < pieces[0].iov_len;
		struct iovec piece = pieces[!is_first];
		size_t start = is_first ? total : total - pieces[0].iov_len;
		ssize_t got = gnutls_record_recv(session->gnutls, (uint8_t *)piece.iov_base + start,
						 piece.iov_len - start);

		/* A key update also gives GNUTLS_E_AGAIN, though more may follow it. */
		if (got > 0)
			total += (size_t)got;
		else if (!got)
			session->is_closed_by_peer = true;
		else if (got != GNUTLS_E_AGAIN)
			note_error(session, (int)got);
		else if (session->source->used == session->source->length)
			break;
	}
	return total;
}

ssize_t tls_receive(struct tls_session *session, const struct iovec pieces[2], size_t wanted,
		    uint8_t *room)
{
	if (tls_has_ended(session)) {
		errno = session->receive_error;
		return session->receive_error ? -1 : 0;
	}

	ssize_t got = recv(session->fd, room, MIN(wanted, TLS_RECEIVE_MAX), 0);

	if (got <= 0)
		return got;

	struct ciphertext source = { room, .length = (size_t)got };

	pthread_mutex_lock(&session->lock);
	session->source = &source;

	size_t total = decrypt(session, pieces);

	session->source = NULL;
	pthread_mutex_unlock(&session->lock);
	errno = EAGAIN;
	return total ? (ssize_t)total : -1;
}

bool tls_is_closed_by_peer(const struct tls_session *session)
{
	return session->is_closed_by_peer;
}

bool tls_has_ended(const struct tls_session *session)
{
	return session->is_closed_by_peer || session->receive_error;
}

/*
 * Sending
 */

struct plaintext {
	const struct iovec *piece;
	size_t used; /* of that piece */
};

/*
 * Returns the next `length` bytes, in place if one piece has them all, and else copied to `room`.
 */
static const void *take(struct plaintext *text, size_t length, uint8_t *room)
{
	for (size_t taken = 0;; *text = (struct plaintext){ text->piece + 1, 0 }) {
		const uint8_t *start = (const uint8_t *)text->piece->iov_base + text->used;
		size_t part = MIN(length - taken, text->piece->iov_len - text->used);

		text->used += part;
		if (part == length)
			return start;
		memcpy(room + taken, start, part);
		taken += part;
		if (taken == length)
			return room;
	}
}

/* This takes one record, unless the client has asked for shorter ones. */
static bool put_records(struct tls_session *session, const uint8_t *bytes, size_t length)
{
	for (ssize_t taken; length; bytes += taken, length -= (size_t)taken) {
		taken = gnutls_record_send(session->gnutls, bytes, length);
		if (taken <= 0)
			return false;
		session->records_sent++;
	}
	return true;
}

static bool encrypt(struct tls_session *session, const struct iovec *pieces, size_t count)
{
	struct plaintext text = { pieces, 0 };
	uint8_t room[TLS_RECORD_MAX];
	size_t left = 0;
	bool is_sound = true;

	for (size_t i = 0; i < count; i++)
		left += pieces[i].iov_len;
	left = session->plain_in_output = MIN(left, SEND_MAX);
	session->output.capacity = left + howmany(left, TLS_RECORD_MAX) * RECORD_OVERHEAD;
	session->output.bytes = must_malloc(session->output.capacity);
	pthread_mutex_lock(&session->lock);
	session->sink = &session->output;
	for (size_t length; is_sound && (length = MIN(left, TLS_RECORD_MAX)); left -= length)
		is_sound = put_records(session, take(&text, length, room), length);
	session->sink = NULL;
	pthread_mutex_unlock(&session->lock);
	return is_sound;
}

ssize_t tls_send(struct tls_session *session, const struct iovec *pieces, size_t count)
{
	struct ciphertext *output = &session->output;

	if (!output->bytes && !encrypt(session, pieces, count)) {
		errno = EPROTO;
		return -1;
	}
	while (output->used < output->length) {
		ssize_t sent = send(session->fd, output->bytes + output->used,
				    output->length - output->used, MSG_NOSIGNAL);

		if (sent < 0)
			return sent;
		output->used += (size_t)sent;
	}
	free(output->bytes);
	*output = (struct ciphertext){ 0 };
	return (ssize_t)session->plain_in_output;
}

bool tls_is_worn_out(const struct tls_session *session)
{
	return session->records_sent >= RECORDS_MAX;
}
