/* A TCP connection's life, from its accepting to its end. */
#include "server/net/connection.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/base/memory.h"

enum {
	CLOSING_POLL_MS = 10
};

/* How long a client may leave replies unread once the daemon is stopping. */
#define STOP_PATIENCE (2 * NS_PER_SECOND)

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

	TAILQ_REMOVE(&loop->connections, connection, neighbours);
	connection->quota.own->connections--;
	connection->quota.quotas->all.connections--;
	event_free(connection->readable);
	event_free(connection->attention);
	outbox_destroy(&connection->outbox);
	close(connection->outbox.fd);
	traffic_release(connection->traffic);
	counter_add(COUNT_CONNECTIONS_CLOSED);

	connection->farewell.run = free_link_and_memory;
	if (may_block)
		pool_submit(loop->net->pool, &connection->farewell);
	else
		free_link_and_memory(&connection->farewell);
	loop_end_if_done(loop);
}

void connection_stop_reading(struct connection *connection)
{
	if (connection->phase >= DRAINING)
		return;
	intake_end(connection);
	connection->phase = DRAINING;
	event_active(connection->attention, 0, 0);
}

void connection_close_for(struct connection *connection, const char *reason)
{
	log_limited("closing a connection from %s: %s", address_show(&connection->peer).text,
		    reason);
	connection_stop_reading(connection);
}

void connection_reset_for(struct connection *connection, const char *reason)
{
	const struct linger at_once = { .l_onoff = true };

	setsockopt(connection->outbox.fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	connection_close_for(connection, reason);
	outbox_break(&connection->outbox);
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
		connection_stop_reading(connection);
	if (connection->phase == PAUSED && outbox_wish(&connection->outbox, WISH_ROOM))
		intake_resume(connection);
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

	struct quota quota = quota_of(&loop->net->quotas, &peer);

	if (!patience_make_room(loop, quota)) {
		counter_add(COUNT_CONNECTIONS_REFUSED);
		log_limited("refusing a connection from %s: see --max-connections",
			    address_show(&peer).text);
		close(fd);
		return;
	}

	struct connection *connection = must_malloc(sizeof(*connection));

	*connection = (struct connection){
		.loop = loop,
		.service = service,
		.peer = peer,
		.local = local,
		.quota = quota,
		.link = must(drc_link_new(service->drc, outbox_probe, &connection->outbox)),
		.traffic = traffic_hold(BY_CLIENT, &peer.ip, sizeof(peer.ip)),
		.attention = must(evtimer_new(loop->base, on_attention, connection)),
	};
	connection->last_active = connection->last_unstalled = clock_now();
	outbox_init(&connection->outbox, fd, connection->attention, quota);
	intake_init(connection, fd);
	TAILQ_INSERT_TAIL(&loop->connections, connection, neighbours);
	quota.own->connections++;
	quota.quotas->all.connections++;
	counter_add(COUNT_CONNECTIONS_ACCEPTED);
}

static void tick(struct connection *connection, uint64_t now)
{
	struct outbox *outbox = &connection->outbox;

	/* Tells the cache what a connection that has gone quiet has acknowledged since. */
	if (connection->acknowledged != outbox->sent) {
		connection->acknowledged = outbox_probe(outbox).acknowledged;
		drc_link_refresh(connection->link);
	}
	if (connection->loop->stopping && connection->phase == DRAINING &&
	    now >= connection->deadline && outbox_is_blocked(outbox))
		outbox_break(outbox);
	/* Other connections may have made room. */
	if (connection->phase == PAUSED)
		event_active(connection->attention, 0, 0);
	patience_tick(connection, now);
}

void connections_tick(struct loop *loop)
{
	uint64_t now = clock_now();

	for (struct connection *each = TAILQ_FIRST(&loop->connections); each;
	     each = TAILQ_NEXT(each, neighbours))
		tick(each, now);
}

void connections_stop(struct loop *loop)
{
	for (struct connection *each = TAILQ_FIRST(&loop->connections); each;
	     each = TAILQ_NEXT(each, neighbours)) {
		if (each->phase != LINGERING)
			each->deadline = clock_now() + STOP_PATIENCE;
		connection_stop_reading(each);
	}
}
