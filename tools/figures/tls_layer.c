#include "tools/figures/tls_layer.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/base/memory.h"
#include "server/net/tls/library.h"
#include "server/net/tls/tls.h"
#include "server/rpc/flavor.h"
#include "server/rpc/record.h"
#include "tools/bench/common/fail.h"

enum {
	PATIENCE_MS = 10000,
	PROBE_REPLY_SIZE = 36,
	OUTPUT_MAX = 256 * 1024,
};

struct stream {
	int fd;
	gnutls_session_t session;
	gnutls_certificate_credentials_t credentials;
	bool is_established;
	size_t input_length;
	size_t input_used;
	size_t output_length;
	uint8_t input[TLS_RECEIVE_MAX];
	uint8_t output[OUTPUT_MAX];
};

static void await(int fd, short events)
{
	if (poll(&(struct pollfd){ .fd = fd, .events = events }, 1, PATIENCE_MS) <= 0)
		fail("the daemon does not answer under TLS");
}

static void flush(struct stream *stream)
{
	for (size_t done = 0; done < stream->output_length;) {
		ssize_t sent = send(stream->fd, stream->output + done, stream->output_length - done,
				    MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			fail("cannot send under TLS: %s", strerror(errno));
		if (sent < 0)
			await(stream->fd, POLLOUT);
		else
			done += (size_t)sent;
	}
	stream->output_length = 0;
}

static ssize_t push(void *argument, const void *bytes, size_t size)
{
	struct stream *stream = argument;

	if (size > OUTPUT_MAX - stream->output_length)
		flush(stream);
	memcpy(stream->output + stream->output_length, bytes, size);
	stream->output_length += size;
	return (ssize_t)size;
}

static ssize_t pull(void *argument, void *into, size_t size)
{
	struct stream *stream = argument;

	if (!stream->is_established) {
		flush(stream);
		await(stream->fd, POLLIN);
		return recv(stream->fd, into, size, 0);
	}
	size = MIN(size, stream->input_length - stream->input_used);
	memcpy(into, stream->input + stream->input_used, size);
	stream->input_used += size;
	errno = EAGAIN;
	return size ? (ssize_t)size : -1;
}

static void probe(struct stream *stream)
{
	uint32_t call[] = { 0,
			    htonl(1),
			    htonl(CALL),
			    htonl(RPC_MSG_VERSION),
			    htonl(NFS_PROGRAM),
			    htonl(3),
			    0,
			    htonl(RPC_AUTH_TLS),
			    0,
			    0,
			    0 };
	uint8_t reply[PROBE_REPLY_SIZE];

	record_mark((uint8_t *)call, sizeof(call) - RECORD_MARK_SIZE);
	push(stream, call, sizeof(call));
	if (pull(stream, reply, sizeof(reply)) != sizeof(reply) ||
	    !memmem(reply, sizeof(reply), "STARTTLS", strlen("STARTTLS")))
		fail("the daemon does not offer TLS");
}

static void *open_stream(int fd)
{
	struct stream *stream = must_calloc(1, sizeof(*stream));

	stream->fd = fd;
	probe(stream);
	gnutls_certificate_allocate_credentials(&stream->credentials);
	gnutls_init(&stream->session, GNUTLS_CLIENT | GNUTLS_NONBLOCK);
	gnutls_set_default_priority(must(stream->session));
	gnutls_credentials_set(stream->session, GNUTLS_CRD_CERTIFICATE, must(stream->credentials));
	gnutls_transport_set_ptr(stream->session, stream);
	gnutls_transport_set_pull_function(stream->session, pull);
	gnutls_transport_set_push_function(stream->session, push);

	int error = gnutls_handshake(stream->session);

	if (error || gnutls_cipher_get(stream->session) != TLS_LAYER_CIPHER)
		fail("the TLS handshake has failed: %s",
		     error ? gnutls_strerror(error) : "another cipher was chosen");
	flush(stream);
	stream->is_established = true;
	return stream;
}

static ssize_t send_pieces(void *state, const struct iovec *pieces, size_t count)
{
	struct stream *stream = state;
	size_t total = 0;

	for (const struct iovec *piece = pieces; piece < pieces + count;
	     total += piece++->iov_len) {
		for (size_t done = 0; done < piece->iov_len;) {
			ssize_t sent = gnutls_record_send(stream->session,
							  (const uint8_t *)piece->iov_base + done,
							  piece->iov_len - done);

			if (sent < 0)
				fail("cannot encrypt: %s", gnutls_strerror((int)sent));
			done += (size_t)sent;
		}
	}
	flush(stream);
	return (ssize_t)total;
}

static ssize_t receive(void *state, uint8_t *into, size_t size)
{
	struct stream *stream = state;
	ssize_t got = recv(stream->fd, stream->input,
			   MIN(size - TLS_RECORD_MAX, sizeof(stream->input)), 0);
	size_t total = 0;

	if (got <= 0)
		return got;
	stream->input_length = (size_t)got;
	stream->input_used = 0;
	while ((got = gnutls_record_recv(stream->session, into + total, size - total)) > 0)
		total += (size_t)got;
	errno = got == GNUTLS_E_AGAIN ? EAGAIN : EPROTO;
	return total ? (ssize_t)total : -1;
}

static void close_stream(void *state)
{
	struct stream *stream = state;

	gnutls_deinit(stream->session);
	gnutls_certificate_free_credentials(stream->credentials);
	free(stream);
}

const struct rpc_layer tls_layer = { open_stream, send_pieces, receive, close_stream };
