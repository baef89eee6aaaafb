#include "tools/bench/client/rpc_socket.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/rpc/record.h"
#include "tools/bench/common/fail.h"

enum {
	CONNECT_MS = 5000,
	RETRANSMIT_MS = 1000,
	DATAGRAM_BUFFER = 4 * 1024 * 1024,
	DATAGRAM_MAX = 64 * 1024,
	READ_AT_LEAST = 8 * 1024,
	REPLY_MAX = 2 * 1024 * 1024,
	MESSAGES_AT_ONCE = 32,
	RECONNECT_US = 200 * 1000,
};

/* Even a hard mount must not hang a script for ever. */
#define OUTAGE_MAX (10 * NS_PER_SECOND)

static const struct rpc_layer *layer_in_use;

void rpc_socket_use_layer(const struct rpc_layer *layer)
{
	layer_in_use = layer;
}

void rpc_socket_raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

static bool await_connection(int fd)
{
	int error = ETIMEDOUT;

	if (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, CONNECT_MS) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	else
		fail_if_interrupted();
	errno = error;
	return !error;
}

/* If no reserved port is free it uses any other, which the server may still accept. */
bool rpc_socket_open(struct rpc_socket *sock)
{
	union socket_address name;
	socklen_t length = address_to_socket(&sock->server, &name);
	int type = sock->tcp ? SOCK_STREAM : SOCK_DGRAM;

	rpc_socket_close(sock);
	sock->fd = socket(name.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (sock->fd < 0)
		return false;
	if (sock->tcp) {
		set_option(sock->fd, IPPROTO_TCP, TCP_NODELAY, true);
	} else {
		set_option(sock->fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_BUFFER);
		set_option(sock->fd, SOL_SOCKET, SO_RCVBUFFORCE, DATAGRAM_BUFFER);
	}
	if (sock->reserved_port) {
		/* Close with a reset, or a sweep would leave every reserved port in TIME_WAIT. */
		setsockopt(sock->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = true },
			   sizeof(struct linger));
		bindresvport_sa(sock->fd, NULL);
	}
	if (connect(sock->fd, &name.any, length) != 0 &&
	    (errno != EINPROGRESS || !await_connection(sock->fd)))
		return false;
	sock->layer = sock->tcp ? layer_in_use : NULL;
	if (sock->layer)
		sock->layer_state = sock->layer->open(sock->fd);
	return true;
}

void rpc_socket_reconnect(struct rpc_socket *sock, bool soft, uint64_t *down_since)
{
	do {
		const char *cause = strerror(errno);

		if (!*down_since) {
			*down_since = clock_now();
			continue;
		}
		if (soft || clock_now() - *down_since >= OUTAGE_MAX)
			fail("lost the server at %s, port %u: %s", address_show(&sock->server).text,
			     sock->server.port, cause);
		usleep(RECONNECT_US);
		fail_if_interrupted();
	} while (!rpc_socket_open(sock));
}

void rpc_socket_close(struct rpc_socket *sock)
{
	if (sock->layer)
		sock->layer->close(sock->layer_state);
	sock->layer = NULL;
	if (sock->fd >= 0)
		close(sock->fd);
	free(sock->queue);
	free(sock->input);
	sock->fd = -1;
	sock->queue = NULL;
	sock->input = NULL;
	sock->queue_capacity = sock->queued = sock->first_unsent = sock->first_sent = 0;
	sock->input_capacity = sock->received = sock->taken = 0;
}

void rpc_socket_queue(struct rpc_socket *sock, const struct message *message)
{
	/* Under a steady backlog the queue is never empty, so what was sent is dropped here. */
	if (sock->queued == sock->queue_capacity && sock->first_unsent > sock->queued / 2) {
		sock->queued -= sock->first_unsent;
		memmove(sock->queue, sock->queue + sock->first_unsent,
			sock->queued * sizeof(*message));
		sock->first_unsent = 0;
	}
	if (sock->queued == sock->queue_capacity) {
		sock->queue_capacity = 2 * sock->queue_capacity + 1;
		sock->queue = must_resize(sock->queue, sock->queue_capacity, sizeof(*message));
	}
	memcpy(&sock->queue[sock->queued++], message,
	       offsetof(struct message, head) + message->head_length);
}

bool rpc_socket_has_unsent(const struct rpc_socket *sock)
{
	return sock->first_unsent < sock->queued;
}

static size_t wire_length(const struct message *message)
{
	return (size_t)message->head_length + xdr_padded(message->data_length);
}

static size_t gather(const struct rpc_socket *sock, size_t messages, struct iovec *pieces)
{
	static const uint8_t zeros[XDR_UNIT];
	size_t skip = sock->tcp ? sock->first_sent : RECORD_MARK_SIZE;
	size_t count = 0;

	for (size_t i = sock->first_unsent; i < sock->queued && messages--; i++) {
		const struct message *message = &sock->queue[i];
		const struct span parts[] = {
			{ message->head, message->data_position },
			{ message->data, message->data_length },
			{ zeros, xdr_padded(message->data_length) - message->data_length },
			{ message->head + message->data_position / XDR_UNIT,
			  message->head_length - message->data_position },
		};

		for (const struct span *part = parts; part < parts + COUNT_OF(parts); part++) {
			if (part->length > skip)
				pieces[count++] = (struct iovec){ (char *)part->data + skip,
								  part->length - skip };
			skip -= skip < part->length ? skip : part->length;
		}
	}
	return count;
}

bool rpc_socket_flush(struct rpc_socket *sock, bool batch)
{
	while (rpc_socket_has_unsent(sock)) {
		struct iovec pieces[4 * MESSAGES_AT_ONCE];
		struct msghdr message = {
			.msg_iov = pieces,
			.msg_iovlen =
				gather(sock, batch && sock->tcp ? MESSAGES_AT_ONCE : 1, pieces),
		};
		ssize_t sent = sock->layer ? sock->layer->send(sock->layer_state, pieces,
							       message.msg_iovlen)
					   : sendmsg(sock->fd, &message, MSG_NOSIGNAL);

		if (sent < 0)
			return errno == EAGAIN || errno == EINTR || errno == ENOBUFS;
		sock->first_sent += (size_t)sent + (sock->tcp ? 0 : RECORD_MARK_SIZE);
		while (rpc_socket_has_unsent(sock) &&
		       sock->first_sent >= wire_length(&sock->queue[sock->first_unsent]))
			sock->first_sent -= wire_length(&sock->queue[sock->first_unsent++]);
	}
	sock->first_unsent = sock->queued = 0;
	return true;
}

static uint32_t mark_at(const struct rpc_socket *sock, size_t offset)
{
	uint32_t mark;

	memcpy(&mark, sock->input + offset, sizeof(mark));
	return ntohl(mark);
}

/* The buffer grows to twice the longest reply, so that little is ever moved. */
static bool make_room(struct rpc_socket *sock)
{
	size_t buffered = sock->received - sock->taken;
	size_t record = buffered >= RECORD_MARK_SIZE
				? mark_at(sock, sock->taken) & ~RECORD_LAST_FRAGMENT
				: 0;
	size_t needed = sock->tcp ? (record > buffered ? record : buffered) +
					    (sock->layer ? RPC_LAYER_ROOM : READ_AT_LEAST)
				  : DATAGRAM_MAX;

	if (needed > REPLY_MAX) {
		errno = EPROTO;
		return false;
	}
	if (sock->input_capacity < 2 * needed) {
		sock->input_capacity = 2 * needed;
		sock->input = must_resize(sock->input, sock->input_capacity, 1);
	}
	if (!buffered || sock->taken + needed > sock->input_capacity) {
		memmove(sock->input, sock->input + sock->taken, buffered);
		sock->taken = 0;
		sock->received = buffered;
	}
	return true;
}

bool rpc_socket_receive(struct rpc_socket *sock, bool *got)
{
	if (!make_room(sock))
		return false;

	uint8_t *into = sock->input + sock->received;
	size_t room = sock->input_capacity - sock->received;
	ssize_t length = sock->layer ? sock->layer->receive(sock->layer_state, into, room)
				     : recv(sock->fd, into, room, 0);

	*got = length > 0;
	if (length == 0 && sock->tcp)
		errno = ECONNRESET;
	if (length > 0)
		sock->received += (size_t)length;
	return *got || (length == 0 && !sock->tcp) || errno == EAGAIN || errno == EINTR;
}

/* Joins the fragments of a record in place, by removing the marks between them. */
static bool take_record(struct rpc_socket *sock, struct span *record)
{
	while (sock->received - sock->taken >= RECORD_MARK_SIZE) {
		uint32_t mark = mark_at(sock, sock->taken);
		size_t end = sock->taken + RECORD_MARK_SIZE + (mark & ~RECORD_LAST_FRAGMENT);

		if (sock->received < end + (mark & RECORD_LAST_FRAGMENT ? 0 : RECORD_MARK_SIZE))
			return false;
		if (mark & RECORD_LAST_FRAGMENT) {
			*record = (struct span){ sock->input + sock->taken + RECORD_MARK_SIZE,
						 mark & ~RECORD_LAST_FRAGMENT };
			sock->taken = end;
			return true;
		}
		mark = htonl(mark + mark_at(sock, end));
		memcpy(sock->input + sock->taken, &mark, sizeof(mark));
		sock->received -= RECORD_MARK_SIZE;
		memmove(sock->input + end, sock->input + end + RECORD_MARK_SIZE,
			sock->received - end);
	}
	return false;
}

bool rpc_socket_next_reply(struct rpc_socket *sock, struct reply_header *header, XDR *results)
{
	struct span record = { sock->input, (uint32_t)(sock->received - sock->taken) };

	if (sock->tcp ? !take_record(sock, &record) : !record.length)
		return false;
	if (!sock->tcp)
		sock->taken = sock->received;
	xdrmem_create(results, (char *)record.data, record.length, XDR_DECODE);
	if (!xdr_reply_header(results, header))
		fail("%s, port %u, does not answer in RPC", address_show(&sock->server).text,
		     sock->server.port);
	return true;
}

bool rpc_socket_call(struct rpc_socket *sock, const struct message *message, unsigned seconds,
		     struct reply_header *header, XDR *results)
{
	uint64_t deadline = clock_now() + seconds * NS_PER_SECOND;
	bool got;

	rpc_socket_queue(sock, message);
	while (rpc_socket_flush(sock, false)) {
		struct pollfd wanted = { .fd = sock->fd,
					 .events = POLLIN |
						   (rpc_socket_has_unsent(sock) ? POLLOUT : 0) };

		/* Stop for Ctrl-C only on silence: a MKDIR's reply tells us to clean up. */
		if (poll(&wanted, 1, RETRANSMIT_MS) == 0) {
			fail_if_interrupted();
			if (!sock->tcp)
				rpc_socket_queue(sock, message);
		}
		if (!rpc_socket_receive(sock, &got))
			return false;
		while (rpc_socket_next_reply(sock, header, results))
			if (header->xid == ntohl(message->head[1]))
				return true;
		errno = ETIMEDOUT;
		if (clock_now() >= deadline)
			break;
	}
	return false;
}
