#include "tools/bench/link.h"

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
#include "tools/bench/fail.h"

enum {
	CONNECT_MS = 5000,
	ASK_AGAIN_MS = 1000,
	DATAGRAM_BUFFER = 4 * 1024 * 1024,
	DATAGRAM_MAX = 64 * 1024,
	READ_AT_LEAST = 8 * 1024,
	REPLY_MAX = 2 * 1024 * 1024,
	MESSAGES_AT_ONCE = 32,
	RECONNECT_US = 200 * 1000,
};

/* Even a hard mount must not hang a script for ever. */
#define OUTAGE_MAX (10 * NS_PER_SECOND)

static struct span own_credential(void)
{
	static uint32_t body[MAX_AUTH_BYTES / XDR_UNIT];
	static uint32_t length;

	if (!length) {
		struct authsys user = { .machine = span_of("shardnfs-bench"),
					.uid = geteuid(),
					.gid = getegid() };
		int groups = getgroups(RPC_GROUPS_MAX, user.groups);
		XDR xdr;

		user.group_count = groups > 0 ? (uint32_t)groups : 0;
		xdrmem_create(&xdr, (char *)body, sizeof(body), XDR_ENCODE);
		xdr_authsys(&xdr, &user);
		length = xdr_getpos(&xdr);
	}
	return (struct span){ body, length };
}

void message_begin(struct message *message, XDR *xdr, uint32_t xid, struct procedure procedure)
{
	struct call_header header = { xid,
				      RPC_MSG_VERSION,
				      procedure.program,
				      procedure.version,
				      procedure.number,
				      .credential = { AUTH_SYS, own_credential() } };

	message->data = NULL;
	message->data_length = 0;
	xdrmem_create(xdr, (char *)(message->head + 1), MESSAGE_HEAD_MAX - RECORD_MARK_SIZE,
		      XDR_ENCODE);
	xdr_call_start(xdr, &header);
	xdr_rpc_auth(xdr, &header.credential);
	xdr_rpc_auth(xdr, &header.verifier);
}

void message_end(struct message *message, XDR *xdr)
{
	message->head_length = RECORD_MARK_SIZE + xdr_getpos(xdr);
	record_mark((uint8_t *)message->head, xdr_getpos(xdr));
}

void message_attach(struct message *message, const void *data, uint32_t length)
{
	message->data = data;
	message->data_length = length;
	message->head[message->head_length / XDR_UNIT - 1] = htonl(length);
	record_mark((uint8_t *)message->head,
		    message->head_length - RECORD_MARK_SIZE + xdr_padded(length));
}

void allow_many_connections(void)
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
		check_interrupt();
	errno = error;
	return !error;
}

/* Without a reserved port left, any other may still do. */
bool link_open(struct link *link)
{
	union socket_address name;
	socklen_t length = address_to_socket(&link->server, &name);
	int type = link->stream ? SOCK_STREAM : SOCK_DGRAM;

	link_close(link);
	link->fd = socket(name.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (link->fd < 0)
		return false;
	if (link->stream) {
		set_option(link->fd, IPPROTO_TCP, TCP_NODELAY, true);
	} else {
		set_option(link->fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_BUFFER);
		set_option(link->fd, SOL_SOCKET, SO_RCVBUFFORCE, DATAGRAM_BUFFER);
	}
	if (link->reserved_port) {
		/* A sweep would soon have all of these few ports in TIME_WAIT. */
		setsockopt(link->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = true },
			   sizeof(struct linger));
		bindresvport_sa(link->fd, NULL);
	}
	return connect(link->fd, &name.any, length) == 0 ||
	       (errno == EINPROGRESS && await_connection(link->fd));
}

void link_reopen(struct link *link, bool soft, uint64_t *down_since)
{
	do {
		const char *cause = strerror(errno);

		if (!*down_since) {
			*down_since = clock_now();
			continue;
		}
		if (soft || clock_now() - *down_since >= OUTAGE_MAX)
			fail("lost the server at %s, port %u: %s", address_show(&link->server).text,
			     link->server.port, cause);
		usleep(RECONNECT_US);
		check_interrupt();
	} while (!link_open(link));
}

void link_close(struct link *link)
{
	if (link->fd >= 0)
		close(link->fd);
	free(link->queue);
	free(link->input);
	link->fd = -1;
	link->queue = NULL;
	link->input = NULL;
	link->queue_room = link->queued = link->first_unsent = link->first_sent = 0;
	link->input_room = link->received = link->taken = 0;
}

void link_queue(struct link *link, const struct message *message)
{
	/* Under a steady backlog the queue is never empty, so what was sent is dropped here. */
	if (link->queued == link->queue_room && link->first_unsent > link->queued / 2) {
		link->queued -= link->first_unsent;
		memmove(link->queue, link->queue + link->first_unsent,
			link->queued * sizeof(*message));
		link->first_unsent = 0;
	}
	if (link->queued == link->queue_room) {
		link->queue_room = 2 * link->queue_room + 1;
		link->queue = must_resize(link->queue, link->queue_room, sizeof(*message));
	}
	memcpy(&link->queue[link->queued++], message,
	       offsetof(struct message, head) + message->head_length);
}

bool link_has_unsent(const struct link *link)
{
	return link->first_unsent < link->queued;
}

static size_t wire_length(const struct message *message)
{
	return (size_t)message->head_length + xdr_padded(message->data_length);
}

static size_t gather(const struct link *link, size_t messages, struct iovec *pieces)
{
	static const uint8_t zeros[XDR_UNIT];
	size_t skip = link->stream ? link->first_sent : RECORD_MARK_SIZE;
	size_t count = 0;

	for (size_t i = link->first_unsent; i < link->queued && messages--; i++) {
		const struct message *message = &link->queue[i];
		const struct span parts[] = {
			{ message->head, message->head_length },
			{ message->data, message->data_length },
			{ zeros, xdr_padded(message->data_length) - message->data_length },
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

bool link_flush(struct link *link, bool batch)
{
	while (link_has_unsent(link)) {
		struct iovec pieces[3 * MESSAGES_AT_ONCE];
		struct msghdr message = {
			.msg_iov = pieces,
			.msg_iovlen =
				gather(link, batch && link->stream ? MESSAGES_AT_ONCE : 1, pieces),
		};
		ssize_t sent = sendmsg(link->fd, &message, MSG_NOSIGNAL);

		if (sent < 0)
			return errno == EAGAIN || errno == EINTR || errno == ENOBUFS;
		link->first_sent += (size_t)sent + (link->stream ? 0 : RECORD_MARK_SIZE);
		while (link_has_unsent(link) &&
		       link->first_sent >= wire_length(&link->queue[link->first_unsent]))
			link->first_sent -= wire_length(&link->queue[link->first_unsent++]);
	}
	link->first_unsent = link->queued = 0;
	return true;
}

static uint32_t mark_at(const struct link *link, size_t place)
{
	uint32_t mark;

	memcpy(&mark, link->input + place, sizeof(mark));
	return ntohl(mark);
}

/* The buffer grows to twice the longest reply, so that little is ever moved. */
static bool make_room(struct link *link)
{
	size_t there = link->received - link->taken;
	size_t record =
		there >= RECORD_MARK_SIZE ? mark_at(link, link->taken) & ~RECORD_LAST_FRAGMENT : 0;
	size_t needed =
		link->stream ? (record > there ? record : there) + READ_AT_LEAST : DATAGRAM_MAX;

	if (needed > REPLY_MAX) {
		errno = EPROTO;
		return false;
	}
	if (link->input_room < 2 * needed) {
		link->input_room = 2 * needed;
		link->input = must_resize(link->input, link->input_room, 1);
	}
	if (!there || link->taken + needed > link->input_room) {
		memmove(link->input, link->input + link->taken, there);
		link->taken = 0;
		link->received = there;
	}
	return true;
}

bool link_receive(struct link *link, bool *got)
{
	if (!make_room(link))
		return false;

	ssize_t length =
		recv(link->fd, link->input + link->received, link->input_room - link->received, 0);

	*got = length > 0;
	if (length == 0 && link->stream)
		errno = ECONNRESET;
	if (length > 0)
		link->received += (size_t)length;
	return *got || (length == 0 && !link->stream) || errno == EAGAIN || errno == EINTR;
}

/* Joins a fragment to the next, once that has begun, by taking the second one's mark out. */
static bool take_record(struct link *link, struct span *record)
{
	while (link->received - link->taken >= RECORD_MARK_SIZE) {
		uint32_t mark = mark_at(link, link->taken);
		size_t end = link->taken + RECORD_MARK_SIZE + (mark & ~RECORD_LAST_FRAGMENT);

		if (link->received < end + (mark & RECORD_LAST_FRAGMENT ? 0 : RECORD_MARK_SIZE))
			return false;
		if (mark & RECORD_LAST_FRAGMENT) {
			*record = (struct span){ link->input + link->taken + RECORD_MARK_SIZE,
						 mark & ~RECORD_LAST_FRAGMENT };
			link->taken = end;
			return true;
		}
		mark = htonl(mark + mark_at(link, end));
		memcpy(link->input + link->taken, &mark, sizeof(mark));
		link->received -= RECORD_MARK_SIZE;
		memmove(link->input + end, link->input + end + RECORD_MARK_SIZE,
			link->received - end);
	}
	return false;
}

bool link_take(struct link *link, struct reply_header *header, XDR *results)
{
	struct span record = { link->input, (uint32_t)(link->received - link->taken) };

	if (link->stream ? !take_record(link, &record) : !record.length)
		return false;
	if (!link->stream)
		link->taken = link->received;
	xdrmem_create(results, (char *)record.data, record.length, XDR_DECODE);
	if (!xdr_reply_header(results, header))
		fail("%s, port %u, does not answer in RPC", address_show(&link->server).text,
		     link->server.port);
	return true;
}

bool link_ask(struct link *link, const struct message *message, unsigned seconds,
	      struct reply_header *header, XDR *results)
{
	uint64_t deadline = clock_now() + seconds * NS_PER_SECOND;
	bool got;

	link_queue(link, message);
	while (link_flush(link, false)) {
		struct pollfd wanted = { .fd = link->fd,
					 .events = POLLIN | (link_has_unsent(link) ? POLLOUT : 0) };

		/* Only silence lets Ctrl-C in, or a directory might be made and not known of. */
		if (poll(&wanted, 1, ASK_AGAIN_MS) == 0) {
			check_interrupt();
			if (!link->stream)
				link_queue(link, message);
		}
		if (!link_receive(link, &got))
			return false;
		while (link_take(link, header, results))
			if (header->xid == ntohl(message->head[1]))
				return true;
		errno = ETIMEDOUT;
		if (clock_now() >= deadline)
			break;
	}
	return false;
}

const char *reply_refusal(const struct reply_header *header)
{
	if (header->reply_stat != MSG_ACCEPTED)
		return "it refuses the caller's credentials or port";
	if (header->stat == PROG_UNAVAIL || header->stat == PROG_MISMATCH)
		return "it does not serve that program or version";
	return header->stat == SUCCESS ? NULL : "it answers with an RPC error";
}
