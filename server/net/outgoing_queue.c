/* The queue of calls to clients: any thread adds one, and the first loop finds it a channel. */

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/net/channel.h"

enum {
	CHANNELS_MAX = 256,
	CHANNELS_KEPT = 64, /* reserved for calls with an `ended` callback, such as grants */
	CALLS_PER_CHANNEL = 1024,
	QUEUED_MAX = 8192,
};

static void route(struct loop *loop, struct outgoing_call *call)
{
	struct channel *channel = LIST_FIRST(&loop->channels);
	unsigned passed = 0;

	for (; channel && !channel_serves(channel, &call->request); passed++)
		channel = LIST_NEXT(channel, neighbours);
	if (channel && channel->call_count < CALLS_PER_CHANNEL)
		channel_add(channel, call);
	else if (!channel && passed < CHANNELS_MAX - (call->request.ended ? 0 : CHANNELS_KEPT))
		channel_open(loop, call);
	else
		outgoing_call_end(call, RPC_UNDELIVERED);
}

static void on_queued(evutil_socket_t unused, short events, void *argument)
{
	struct job_list taken = STAILQ_HEAD_INITIALIZER(taken);
	struct outgoing_queue *outgoing = argument;

	(void)unused;
	(void)events;
	pthread_mutex_lock(&outgoing->lock);
	STAILQ_CONCAT(&taken, &outgoing->calls);
	outgoing->count = 0;
	pthread_mutex_unlock(&outgoing->lock);
	for (struct job *job = STAILQ_FIRST(&taken), *next; job; job = next) {
		next = STAILQ_NEXT(job, queue);
		route(outgoing->loop, call_of(job));
	}
}

static void send_call(struct rpc_sender *sender, const struct rpc_outgoing *request)
{
	struct outgoing_queue *outgoing = CONTAINER_OF(sender, struct outgoing_queue, sender);
	struct outgoing_call *call = outgoing_call_new(outgoing->loop->net->pool, request);

	counter_add(COUNT_CALLBACKS);
	pthread_mutex_lock(&outgoing->lock);

	bool queued = call->length && outgoing->count < QUEUED_MAX;

	if (queued) {
		STAILQ_INSERT_TAIL(&outgoing->calls, &call->job, queue);
		outgoing->count++;
	}
	pthread_mutex_unlock(&outgoing->lock);
	if (queued)
		event_active(outgoing->queued, 0, 0);
	else
		outgoing_call_end(call, RPC_UNDELIVERED);
}

void outgoing_queue_init(struct outgoing_queue *outgoing, struct loop *loop)
{
	*outgoing = (struct outgoing_queue){ .sender.send = send_call,
					     .loop = loop,
					     .queued = must(
						     evtimer_new(loop->base, on_queued, outgoing)),
					     .lock = PTHREAD_MUTEX_INITIALIZER };
	STAILQ_INIT(&outgoing->calls);
}

void outgoing_queue_destroy(struct outgoing_queue *outgoing)
{
	for (struct channel *channel = LIST_FIRST(&outgoing->loop->channels), *next; channel;
	     channel = next) {
		next = LIST_NEXT(channel, neighbours);
		channel_free(channel);
	}
	outgoing_call_free_all(&outgoing->calls);
	event_free(outgoing->queued);
}
