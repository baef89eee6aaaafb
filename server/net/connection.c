/* Opening and closing TCP connections, and their periodic checks. */
#include "server/net/connection.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"

enum {
	CLOSING_POLL_MS = 10,
	CERTIFICATES_IN_A_TICK = 32, /* each takes a signature's check */
};

/* How long a client may leave replies unread once the daemon is stopping. */
#define STOP_TIMEOUT (2 * NS_PER_SECOND)

static struct connection *connection_of(void *source)
{
	return CONTAINER_OF(source, struct connection, source);
}

static void free_connection(struct rpc_transport *transport)
{
	free(connection_of(transport));
}

static void send_call(struct rpc_transport *transport, const struct rpc_outgoing *call)
{
	backchannel_send(&connection_of(transport)->backchannel, call);
}

static bool may_start_tls(struct rpc_transport *transport)
{
	return handshake_may_start(connection_of(transport));
}

static void free_call(struct outbox_message *reply)
{
	incoming_free(CONTAINER_OF(reply, struct incoming, reply));
}

static void send_reply(struct incoming *incoming, bool flush_later)
{
	struct outbox *outbox = &connection_of(source_of(incoming))->outbox;
	struct outbox_message *reply = &incoming->reply;

	if (incoming->call.hangs_up) {
		outbox->broken = true;
		shutdown(outbox->fd, SHUT_RDWR);
	}
	reply->data = incoming->call.reply;
	reply->length = incoming->call.reply_length;
	reply->call = &incoming->call;
	reply->free = free_call;
	outbox_add(outbox, reply, !flush_later);
}

static void flush_replies(struct source *source)
{
	outbox_flush(&connection_of(source)->outbox);
}

static void free_link(struct job *job)
{
	struct connection *connection = CONTAINER_OF(job, struct connection, cleanup);

	drc_link_free(connection->service->drc, connection->source.transport.link, clock_now());
	rpc_transport_release(&connection->source.transport);
}

static void destroy(struct connection *connection)
{
	struct loop *loop = connection->loop;

	/* If we end the connection, its client may retry any call, so the cache must keep them. */
	if (!connection->closed_by_client)
		connection->outbox.broken = true;

	bool may_block = drc_link_end(connection->source.transport.link);

	TAILQ_REMOVE(&loop->connections, connection, neighbours);
	connection->quota.own->connections--;
	connection->quota.quotas->all.connections--;
	handshake_free(connection);
	event_free(connection->readable);
	event_free(connection->wakeup);
	outbox_destroy(&connection->outbox);
	close(connection->outbox.fd);
	traffic_release(connection->traffic);
	counter_add(COUNT_CONNECTIONS_CLOSED);

	rpc_transport_hold(&connection->source.transport);
	rpc_transport_close(&connection->source.transport);
	connection->cleanup.run = free_link;
	if (may_block)
		pool_submit(loop->net->pool, &connection->cleanup);
	else
		free_link(&connection->cleanup);
}

/*
 * Waits for the client to acknowledge the replies before closing. An early close would hide the
 * acknowledgement from the cache, and with unread input it would reset the connection and drop
 * them.
 */
static void linger(struct connection *connection)
{
	struct drc_link_report report = outbox_probe(&connection->outbox);
	struct timeval soon = timeval_for_library(CLOSING_POLL_MS);

	if (report.broken || report.acknowledged == connection->outbox.sent ||
	    clock_now() >= connection->deadline)
		destroy(connection);
	else
		evtimer_add(connection->wakeup, &soon);
}

static void on_wakeup(evutil_socket_t unused, short events, void *argument)
{
	struct connection *connection = argument;

	(void)unused;
	(void)events;
	if (connection->outbox.broken && connection->phase < DRAINING)
		intake_stop(connection);
	if (connection->phase == PAUSED && outbox_await(&connection->outbox, OUTBOX_HAS_ROOM))
		intake_resume(connection);
	if (connection->phase == HANDSHAKING && outbox_await(&connection->outbox, OUTBOX_IS_EMPTY))
		handshake_go_on(connection);
	if (connection->phase == DRAINING && outbox_await(&connection->outbox, OUTBOX_IS_EMPTY)) {
		connection->phase = LINGERING;
		connection->deadline = clock_now() + DRC_ACK_TIMEOUT;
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

bool connection_open(struct loop *loop, const struct rpc_service *service, int fd, bool may_decline)
{
	struct address peer;
	struct address local;

	if (loop->stopping || !learn_ends(fd, &peer, &local)) {
		close(fd);
		return true;
	}

	struct quota quota = quota_of(&loop->net->quotas, &peer);

	if (!timeouts_make_room(loop, quota)) {
		if (may_decline)
			return false;
		counter_add(COUNT_CONNECTIONS_REFUSED);
		log_limited("refusing a connection from %s: see --max-connections",
			    address_show(&peer).text);
		close(fd);
		return true;
	}

	struct connection *connection = must_malloc(sizeof(*connection));

	*connection = (struct connection){
		.loop = loop,
		.service = service,
		.peer = peer,
		.local = local,
		.quota = quota,
		.traffic = traffic_hold(BY_CLIENT, &peer.ip, sizeof(peer.ip)),
		.wakeup = must(evtimer_new(loop->base, on_wakeup, connection)),
	};
	connection->source = (struct source){
		.transport = { .link = must(drc_link_new(service->drc, outbox_probe,
							 &connection->outbox)),
			       .free = free_connection,
			       .may_start_tls = may_start_tls,
			       .send = send_call },
		.fd = fd,
		.unanswered = &connection->outbox.calls,
		.send_reply = send_reply,
		.flush = flush_replies,
	};
	rpc_transport_init(&connection->source.transport);
	connection->last_active = connection->last_unstalled = connection->certificate_checked_at =
		clock_now();
	outbox_init(&connection->outbox, fd, connection->wakeup, quota);
	backchannel_init(&connection->backchannel, &connection->outbox, loop->net->pool);
	intake_init(connection, fd);
	TAILQ_INSERT_TAIL(&loop->connections, connection, neighbours);
	quota.own->connections++;
	quota.quotas->all.connections++;
	counter_add(COUNT_CONNECTIONS_ACCEPTED);
	return true;
}

static void tick(struct connection *connection, uint64_t now)
{
	struct outbox *outbox = &connection->outbox;

	/* An idle connection has no calls that tell the cache what the client has acknowledged. */
	if (connection->acknowledged != outbox->sent) {
		connection->acknowledged = outbox_probe(outbox).acknowledged;
		drc_link_refresh(connection->source.transport.link);
	}
	if (connection->loop->stopping && connection->phase == DRAINING &&
	    now >= connection->deadline && outbox_is_blocked(outbox))
		outbox_break(outbox);
	/* Other connections may have freed memory, which would end the pause. */
	if (connection->phase == PAUSED)
		event_active(connection->wakeup, 0, 0);
	backchannel_expire(&connection->backchannel, now);
	handshake_check_timeout(connection, now);

	timeouts_check(connection, now);
}

void connection_tick_all(struct loop *loop)
{
	uint64_t now = clock_now();
	unsigned checked = 0;

	for (struct connection *each = TAILQ_FIRST(&loop->connections); each;
	     each = TAILQ_NEXT(each, neighbours)) {
		tick(each, now);
		if (checked < CERTIFICATES_IN_A_TICK)
			checked += intake_check_certificate(each, now);
	}
}

void connection_stop_all(struct loop *loop)
{
	for (struct connection *each = TAILQ_FIRST(&loop->connections); each;
	     each = TAILQ_NEXT(each, neighbours)) {
		if (each->phase != LINGERING)
			each->deadline = clock_now() + STOP_TIMEOUT;
		if (loop->net->is_leaving) {
			outbox_break(&each->outbox);
			shutdown(each->outbox.fd, SHUT_RDWR);
		}
		intake_stop(each);
	}
}
