/* A TCP connection's life, and its receiving half. All of this runs on the connection's loop. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/net/outbox.h"
#include "server/rpc/record.h"

enum {
	/* Clients keep their transfer size across a restart, so a lower one must not cut them off.
	 */
	RECORD_MAX = 1024 * 1024 + 8192,
	/* What is read past a large record: the next one's header, and little that must be copied.
	 */
	LOOKAHEAD = 2048,
	CALLS_BETWEEN_PROBES = 16,
	CLOSING_POLL_MS = 10,
};

/* How long a client may leave replies unread once the daemon is stopping. */
#define STOP_PATIENCE (2 * NS_PER_SECOND)

enum phase {
	READING,
	PAUSED, /* until it has fewer calls unanswered */
	DRAINING, /* no more calls will come */
	LINGERING, /* all is sent, and may yet be acknowledged */
};

struct connection {
	LIST_ENTRY(connection) neighbours;
	struct loop *loop;
	const struct rpc_service *service;
	struct address peer;
	struct address local;
	struct drc_link *link;
	struct traffic_row *traffic;
	struct event *readable;
	struct event *attention;
	enum phase phase;
	bool closed_by_client;
	uint64_t deadline;
	struct record_reader reader;
	struct iovec unread; /* received before a pause, within `unread_memory` */
	void *unread_memory;
	unsigned calls_since_probe;
	uint64_t acknowledged;
	struct outbox outbox;
	struct job farewell;
};

static void free_link_and_memory(struct job *job)
{
	struct connection *connection = CONTAINER_OF(job, struct connection, farewell);

	drc_link_free(connection->service->drc, connection->link, clock_now());
	free(connection);
}

static void destroy(struct connection *connection)
{
	struct loop *loop = connection->loop;

	/* A client whose connection we end has every reason to retry. */
	if (!connection->closed_by_client)
		connection->outbox.broken = true;

	bool may_block = drc_link_end(connection->link);

	LIST_REMOVE(connection, neighbours);
	event_free(connection->readable);
	event_free(connection->attention);
	outbox_destroy(&connection->outbox);
	close(connection->outbox.fd);
	record_discard(&connection->reader);
	free(connection->unread_memory);
	traffic_release(connection->traffic);
	counter_add(COUNT_CONNECTIONS_CLOSED);

	connection->farewell.run = free_link_and_memory;
	if (may_block)
		pool_submit(loop->net->pool, &connection->farewell);
	else
		free_link_and_memory(&connection->farewell);
	loop_end_if_done(loop);
}

/* The connection goes on from on_attention(), so that no caller is left holding a freed one. */
static void stop_reading(struct connection *connection)
{
	if (connection->phase >= DRAINING)
		return;
	connection->phase = DRAINING;
	event_del(connection->readable);
	event_active(connection->attention, 0, 0);
}

/* Calls that were taken before it are still answered. */
static void close_for(struct connection *connection, const char *reason)
{
	log_limited("closing a connection from %s: %s", address_show(&connection->peer).text,
		    reason);
	stop_reading(connection);
}

static void send_reply(struct incoming *incoming, bool more_to_come)
{
	struct connection *connection = incoming->origin;

	outbox_add(&connection->outbox, incoming, !more_to_come);
}

/* False if the connection has as much unanswered as it may. */
static bool take_record(struct connection *connection)
{
	size_t length;
	struct incoming *incoming = record_take(&connection->reader, &length);

	*incoming = (struct incoming){
		.loop = connection->loop,
		.origin = connection,
		.send = send_reply,
		.call = { connection->service, connection->peer, connection->local,
			  connection->link, connection->traffic },
	};

	enum rpc_step step = rpc_accept(&incoming->call, incoming->record, length);

	if (step == RPC_STEP_UNREADABLE) {
		incoming_free(incoming);
		close_for(connection, "it sent a record that is not an RPC call");
		return true;
	}
	incoming->charge = sizeof(*incoming) + length + incoming->call.reply_capacity;
	if (incoming->call.procedure && incoming->call.procedure->kind >= RPC_CHANGES_DATA)
		connection->calls_since_probe++;

	bool room = outbox_expect(&connection->outbox, incoming);

	incoming_dispatch(incoming, step);
	return room;
}

static void pause_reading(struct connection *connection, struct iovec unread)
{
	void *memory = must_malloc(unread.iov_len);

	memcpy(memory, unread.iov_base, unread.iov_len);
	free(connection->unread_memory);
	connection->unread_memory = memory;
	connection->unread = (struct iovec){ memory, unread.iov_len };
	connection->phase = PAUSED;
	event_del(connection->readable);
	counter_add(COUNT_CONNECTIONS_PAUSED);
}

static void consume(struct connection *connection, struct iovec input)
{
	while (connection->phase == READING) {
		enum record_state state = record_feed(&connection->reader, &input);

		if (state == RECORD_PARTIAL)
			break;
		if (state == RECORD_TOO_LONG) {
			counter_add(COUNT_BAD_RECORDS);
			close_for(connection, "it announced a record longer than any call can be");
		} else if (!take_record(connection) &&
			   !outbox_wish(&connection->outbox, WISH_ROOM)) {
			pause_reading(connection, input);
		}
	}
	outbox_flush(&connection->outbox);
	if (connection->calls_since_probe >= CALLS_BETWEEN_PROBES) {
		connection->calls_since_probe = 0;
		drc_link_refresh(connection->link);
	}
}

static void on_end_of_input(struct connection *connection, int error)
{
	if (error)
		outbox_break(&connection->outbox);
	else if (record_is_begun(&connection->reader))
		close_for(connection, "it ended in the middle of a record");
	else
		connection->closed_by_client = true;
	stop_reading(connection);
}

/* One read for each turn, so that a busy connection does not starve its neighbours. */
static void on_readable(evutil_socket_t fd, short events, void *argument)
{
	struct connection *connection = argument;
	struct iovec gap = record_gap(&connection->reader);
	struct iovec pieces[] = {
		gap,
		{ connection->loop->scratch,
		  gap.iov_len > SCRATCH_SIZE ? LOOKAHEAD : SCRATCH_SIZE },
	};
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces) };
	ssize_t got = recvmsg(fd, &message, 0);

	(void)events;
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (got <= 0) {
		on_end_of_input(connection, got < 0 ? errno : 0);
		return;
	}

	size_t in_gap = (size_t)got < gap.iov_len ? (size_t)got : gap.iov_len;

	record_gap_filled(&connection->reader, in_gap);
	consume(connection, (struct iovec){ connection->loop->scratch, (size_t)got - in_gap });
}

static void resume_reading(struct connection *connection)
{
	connection->phase = READING;
	event_add(connection->readable, NULL);
	consume(connection, connection->unread);
	if (connection->phase != PAUSED) {
		free(connection->unread_memory);
		connection->unread_memory = NULL;
	}
}

/* Closing at once would lose the acknowledgement, and with unread input even the replies. */
static void linger(struct connection *connection)
{
	struct drc_link_report report = outbox_probe(&connection->outbox);
	struct timeval soon = milliseconds(CLOSING_POLL_MS);

	if (report.broken || report.acknowledged == connection->outbox.sent ||
	    clock_now() >= connection->deadline)
		destroy(connection);
	else
		evtimer_add(connection->attention, &soon);
}

static void on_attention(evutil_socket_t unused, short events, void *argument)
{
	struct connection *connection = argument;

	(void)unused;
	(void)events;
	if (connection->outbox.broken && connection->phase < DRAINING)
		stop_reading(connection);
	if (connection->phase == PAUSED && outbox_wish(&connection->outbox, WISH_ROOM))
		resume_reading(connection);
	if (connection->phase == DRAINING && outbox_wish(&connection->outbox, WISH_EMPTY)) {
		connection->phase = LINGERING;
		connection->deadline = clock_now() + DRC_ACK_PATIENCE;
	}
	if (connection->phase == LINGERING)
		linger(connection);
}

static bool learn_ends(int fd, struct address *peer, struct address *local)
{
	union socket_address name = { .any.sa_family = AF_UNSPEC };
	struct ucred user;

	if (getsockname(fd, &name.any, &(socklen_t){ sizeof(name) }) != 0)
		return false;
	if (name.any.sa_family == AF_UNIX) {
		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &user, &(socklen_t){ sizeof(user) }) !=
		    0)
			return false;
		*local = *peer = address_loopback(true, user.uid == 0 ? 0 : IPPORT_RESERVED);
		return true;
	}
	*local = address_from_socket(&name.any);
	if (getpeername(fd, &name.any, &(socklen_t){ sizeof(name) }) != 0)
		return false;
	*peer = address_from_socket(&name.any);
	return true;
}

void connection_open(struct loop *loop, const struct rpc_service *service, int fd)
{
	struct address peer;
	struct address local;

	if (loop->stopping || !learn_ends(fd, &peer, &local)) {
		close(fd);
		return;
	}

	struct connection *connection = must_malloc(sizeof(*connection));

	*connection = (struct connection){
		.loop = loop,
		.service = service,
		.peer = peer,
		.local = local,
		.link = must(drc_link_new(service->drc, outbox_probe, &connection->outbox)),
		.traffic = traffic_hold(BY_CLIENT, &peer.ip, sizeof(peer.ip)),
		.readable = must(
			event_new(loop->base, fd, EV_READ | EV_PERSIST, on_readable, connection)),
		.attention = must(evtimer_new(loop->base, on_attention, connection)),
		.reader = { .prefix = offsetof(struct incoming, record), .limit = RECORD_MAX },
	};
	outbox_init(&connection->outbox, fd, connection->attention);
	LIST_INSERT_HEAD(&loop->connections, connection, neighbours);
	event_add(connection->readable, NULL);
	counter_add(COUNT_CONNECTIONS_ACCEPTED);
}

static void tick(struct connection *connection)
{
	struct outbox *outbox = &connection->outbox;

	/* Tells the cache what a connection that has gone quiet has acknowledged since. */
	if (connection->acknowledged != outbox->sent) {
		connection->acknowledged = outbox_probe(outbox).acknowledged;
		drc_link_refresh(connection->link);
	}
	if (connection->loop->stopping && connection->phase == DRAINING &&
	    clock_now() >= connection->deadline && outbox_is_blocked(outbox))
		outbox_break(outbox);
}

void connections_tick(struct loop *loop)
{
	struct connection *connection;

	LIST_FOREACH (connection, &loop->connections, neighbours)
		tick(connection);
}

void connections_stop(struct loop *loop)
{
	struct connection *connection;

	LIST_FOREACH (connection, &loop->connections, neighbours) {
		if (connection->phase != LINGERING)
			connection->deadline = clock_now() + STOP_PATIENCE;
		stop_reading(connection);
	}
}
