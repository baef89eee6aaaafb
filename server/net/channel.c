/*
 * Unless the port is known, a channel first asks the client's portmapper for it. It stays open for
 * a while, because clients that use NLM's _MSG procedures get every result as a call.
 *
 * Only the portmapper query is retransmitted here. Other retries are left to the caller, which
 * knows whether a second call could do harm.
 */
#include "server/net/channel.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/base/universal.h"
#include "server/xdr/portmap.h"

enum {
	CHECK_MS = 250,
	OUTPUT_MAX = 256 * 1024,
};

#define TIMEOUT (2 * NS_PER_SECOND)
#define IDLE_LIFE (5 * NS_PER_SECOND)

static void disconnect(struct channel *channel)
{
	if (channel->fd < 0)
		return;
	event_free(channel->readable);
	event_free(channel->writable);
	close(channel->fd);
	channel->fd = -1;
	evbuffer_drain(channel->output, SIZE_MAX);
	record_discard(&channel->reader);
}

void channel_free(struct channel *channel)
{
	LIST_REMOVE(channel, neighbours);
	disconnect(channel);
	outgoing_call_free_all(&channel->calls);
	free(channel->lookup);
	event_free(channel->tick);
	evbuffer_free(channel->output);
	free(channel);
}

static void end(struct channel *channel, struct outgoing_call *call, enum rpc_delivery delivery)
{
	STAILQ_REMOVE(&channel->calls, &call->job, job, queue);
	channel->call_count--;
	outgoing_call_end(call, delivery);
}

static void give_up(struct channel *channel)
{
	for (struct outgoing_call *call; (call = call_of(STAILQ_FIRST(&channel->calls)));)
		end(channel, call, call->sent ? RPC_UNANSWERED : RPC_UNDELIVERED);
	channel_free(channel);
}

/* Not evbuffer_write(), which would raise SIGPIPE. */
static bool flush(struct channel *channel)
{
	size_t length = evbuffer_get_length(channel->output);
	ssize_t sent = length ? send(channel->fd, evbuffer_pullup(channel->output, -1), length,
				     MSG_NOSIGNAL)
			      : 0;

	if (sent < 0 && errno != EAGAIN)
		return false;
	if (sent > 0)
		evbuffer_drain(channel->output, (size_t)sent);
	return !evbuffer_get_length(channel->output) || event_add(channel->writable, NULL) == 0;
}

static bool transmit(struct channel *channel, struct outgoing_call *call)
{
	fence_await();
	call->sent =
		channel->route.stream
			? evbuffer_add(channel->output, call->record,
				       RECORD_MARK_SIZE + (size_t)call->length) == 0
			: send(channel->fd, call->record + RECORD_MARK_SIZE, call->length, 0) > 0;
	return call->sent && flush(channel);
}

/* Sends what may be sent now. Like the other steps here, it is false if the channel has failed. */
static bool advance(struct channel *channel)
{
	if (!channel->connected)
		return true;
	if (channel->lookup)
		return channel->lookup->sent || transmit(channel, channel->lookup);
	for (struct job *job = STAILQ_FIRST(&channel->calls), *next; job; job = next) {
		struct outgoing_call *call = call_of(job);

		next = STAILQ_NEXT(job, queue);
		if (call->sent)
			continue;
		call->deadline = clock_now() + TIMEOUT;
		if (!transmit(channel, call))
			return false;
		if (call->request.one_way)
			end(channel, call, RPC_UNANSWERED);
	}
	return true;
}

static void on_writable(evutil_socket_t fd, short events, void *argument)
{
	struct channel *channel = argument;
	int error = 0;

	(void)events;
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	channel->connected = !error;
	if (error || !flush(channel) || !advance(channel))
		give_up(channel);
}

static void on_readable(evutil_socket_t fd, short events, void *argument);

/*
 * Some clients accept only calls from a reserved port. If the source address no longer exists, the
 * bind fails and the kernel picks another.
 */
static void bind_source(int fd, struct address source, bool reserved)
{
	union socket_address name;

	source.port = 0;

	socklen_t length = address_to_socket(&source, &name);

	if (!reserved || bindresvport_sa(fd, &name.any) != 0) {
		address_to_socket(&source, &name);
		(void)!bind(fd, &name.any, length);
	}
}

static bool connect_to_port(struct channel *channel, uint16_t port)
{
	struct event_base *base = channel->loop->base;
	struct address peer = channel->route.peer;
	union socket_address name;
	const int on = 1;

	peer.port = port;

	socklen_t length = address_to_socket(&peer, &name);
	int type = channel->route.stream ? SOCK_STREAM : SOCK_DGRAM;
	int fd = socket(name.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	disconnect(channel);
	if (fd < 0)
		return false;
	channel->fd = fd;
	channel->connected = false;
	channel->readable = must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, channel));
	channel->writable = must(event_new(base, fd, EV_WRITE, on_writable, channel));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	bind_source(fd, channel->route.source, !channel->lookup);
	if (connect(fd, &name.any, length) != 0 && errno != EINPROGRESS)
		return false;
	return event_add(channel->readable, NULL) == 0 && event_add(channel->writable, NULL) == 0;
}

/* Every client has portmapper version 2, but it knows only IPv4, so IPv6 uses version 3. */
static struct outgoing_call *lookup_for(struct pool *pool, const struct rpc_outgoing *route)
{
	struct mapping mapping = { route->program, route->version,
				   route->stream ? IPPROTO_TCP : IPPROTO_UDP, 0 };
	struct binding binding = { route->program, route->version,
				   .netid = span_of(route->stream ? "tcp6" : "udp6") };
	struct rpc_outgoing call = { .program = PMAPPROG,
				     .version = PMAPVERS,
				     .procedure = PMAPPROC_GETPORT,
				     .encode = (xdr_codec *)xdr_mapping,
				     .args = &mapping };

	if (!address_is_v4(&route->peer)) {
		call.version = RPCBVERS;
		call.procedure = RPCBPROC_GETADDR;
		call.encode = (xdr_codec *)xdr_binding;
		call.args = &binding;
	}
	return outgoing_call_new(pool, &call);
}

/* Uses only the port from the answer, so that a portmapper cannot redirect the call elsewhere. */
static uint16_t port_told(const struct channel *channel, struct span answer)
{
	struct universal_address told;
	struct address address;
	uint32_t port;
	XDR xdr;

	xdrmem_create(&xdr, (char *)answer.data, answer.length, XDR_DECODE);
	if (address_is_v4(&channel->route.peer))
		return xdr_uint32_t(&xdr, &port) && port <= UINT16_MAX ? (uint16_t)port : 0;
	return xdr_universal_address(&xdr, &told) &&
			       universal_parse(told.text.data, told.text.length, &address)
		       ? address.port
		       : 0;
}

static bool take_reply(struct channel *channel, uint8_t *message, size_t length)
{
	struct outgoing_reply reply;

	if (!outgoing_call_read_reply(message, length, &reply))
		return true;
	if (channel->lookup && reply.xid == channel->lookup->xid) {
		uint16_t port = reply.has_run ? port_told(channel, reply.result) : 0;

		free(channel->lookup);
		channel->lookup = NULL;
		return port && connect_to_port(channel, port);
	}
	channel->call_count -= outgoing_call_answer(&channel->calls, &reply);
	return true;
}

/* The portmapper's answer makes us reconnect, so any bytes after it are dropped. */
static bool take_bytes(struct channel *channel, struct iovec input)
{
	enum record_state state;

	while ((state = record_feed(&channel->reader, &input)) == RECORD_WHOLE) {
		size_t length;
		uint8_t *record = record_take(&channel->reader, &length);
		bool usable = take_reply(channel, record, length);

		free(record);
		if (!usable || !channel->connected)
			return usable;
	}
	return state == RECORD_PARTIAL;
}

static void on_readable(evutil_socket_t fd, short events, void *argument)
{
	struct channel *channel = argument;
	uint8_t *scratch = channel->loop->scratch;
	ssize_t got = recv(fd, scratch, RPC_OUTGOING_MAX, 0);

	(void)events;
	if (got < 0 && errno == EAGAIN)
		return;
	if (got <= 0 ||
	    !(channel->route.stream ? take_bytes(channel, (struct iovec){ scratch, (size_t)got })
				    : take_reply(channel, scratch, (size_t)got)))
		give_up(channel);
}

/* An overdue call ends the whole channel, so that the next call asks the portmapper again. */
static void on_tick(evutil_socket_t unused, short events, void *argument)
{
	struct channel *channel = argument;
	const struct outgoing_call *oldest = call_of(STAILQ_FIRST(&channel->calls));
	uint64_t end_at = oldest ? oldest->deadline : channel->last_use + IDLE_LIFE;

	(void)unused;
	(void)events;
	if (channel->lookup && !channel->route.stream)
		channel->lookup->sent = false;
	if (clock_now() >= end_at || evbuffer_get_length(channel->output) > OUTPUT_MAX ||
	    !advance(channel))
		give_up(channel);
}

bool channel_serves(const struct channel *channel, const struct rpc_outgoing *request)
{
	const struct rpc_outgoing *route = &channel->route;

	return route->program == request->program && route->version == request->version &&
	       route->stream == request->stream && route->port == request->port &&
	       address_same_host(&route->peer, &request->peer) &&
	       address_same_host(&route->source, &request->source);
}

void channel_add(struct channel *channel, struct outgoing_call *call)
{
	uint16_t port = channel->lookup ? PMAPPORT : channel->route.port;

	channel->last_use = clock_now();
	call->deadline = channel->last_use + TIMEOUT;
	STAILQ_INSERT_TAIL(&channel->calls, &call->job, queue);
	channel->call_count++;
	if (channel->fd < 0 ? !connect_to_port(channel, port) : !advance(channel))
		give_up(channel);
}

void channel_open(struct loop *loop, struct outgoing_call *first)
{
	struct channel *channel = must_malloc(sizeof(*channel));
	struct timeval period = timeval_for_library(CHECK_MS);

	*channel = (struct channel){
		.loop = loop,
		.route = first->request,
		.lookup = first->request.port ? NULL : lookup_for(first->pool, &first->request),
		.fd = -1,
		.tick = must(event_new(loop->base, -1, EV_PERSIST, on_tick, channel)),
		.output = must(evbuffer_new()),
		.reader.limit = RPC_OUTGOING_MAX,
	};
	STAILQ_INIT(&channel->calls);
	LIST_INSERT_HEAD(&loop->channels, channel, neighbours);
	event_add(channel->tick, &period);
	channel_add(channel, first);
}
