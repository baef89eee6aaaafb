/* The loops' threads: starting them, and stopping them without dropping a call. */
#include <event2/thread.h>
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/net/internal.h"
#include "server/net/threads.h"

enum {
	LOOPS_MAX = 8,
	STOPPING_TICK_MS = 10,
};

static bool has_datagram_calls(const struct loop *loop)
{
	for (const struct listener *each = loop->net->listeners; each; each = each->next)
		if (each->loop == loop && each->calls)
			return true;
	return false;
}

void loop_end_if_done(struct loop *loop)
{
	if (loop->stopping && TAILQ_EMPTY(&loop->connections) && !has_datagram_calls(loop))
		event_base_loopexit(loop->base, NULL);
}

static void on_tick(evutil_socket_t unused, short events, void *argument)
{
	(void)unused;
	(void)events;
	connections_tick(argument);
	loop_end_if_done(argument);
}

static void stop_others(const struct net *net)
{
	for (unsigned i = 1; i < net->loop_count; i++)
		event_active(net->loops[i].stop, 0, 0);
}

static void on_stop(evutil_socket_t unused, short events, void *argument)
{
	struct timeval often = milliseconds(STOPPING_TICK_MS);
	struct loop *loop = argument;

	(void)unused;
	(void)events;
	loop->stopping = true;
	for (const struct listener *each = loop->net->listeners; each; each = each->next) {
		if (each->loop == loop) {
			event_del(each->readable);
			event_del(each->rested);
		}
	}
	if (loop == loop->net->loops)
		stop_others(loop->net);
	connections_stop(loop);
	event_add(loop->tick, &often);
	loop_end_if_done(loop);
}

static void *run(void *argument)
{
	struct loop *loop = argument;

	pthread_setname_np(pthread_self(), "loop");
	while (!event_base_got_exit(loop->base)) {
		int flags = EVLOOP_ONCE | (loop->busy_poll.awake ? EVLOOP_NONBLOCK : 0);

		if (event_base_loop(loop->base, flags) != 0)
			break;
		busy_poll_after_turn(&loop->busy_poll, clock_now());
	}
	return NULL;
}

static void loop_init(struct loop *loop, struct net *net)
{
	struct timeval period = milliseconds(TICK_MS);

	loop->net = net;
	loop->base = must(event_base_new());
	loop->stop = must(evtimer_new(loop->base, on_stop, loop));
	loop->tick = must(event_new(loop->base, -1, EV_PERSIST, on_tick, loop));
	loop->retry = must(evtimer_new(loop->base, incoming_retry_waiting, loop));
	loop->look_again = must(evtimer_new(loop->base, intake_look_again, loop));
	loop->scratch = must_malloc(SCRATCH_SIZE);
	STAILQ_INIT(&loop->waiting);
	TAILQ_INIT(&loop->connections);
	TAILQ_INIT(&loop->waiters);
	event_add(loop->tick, &period);
}

static void loop_destroy(struct loop *loop)
{
	event_free(loop->stop);
	event_free(loop->tick);
	event_free(loop->retry);
	event_free(loop->look_again);
	event_base_free(loop->base);
	free(loop->scratch);
	free(loop->datagrams);
}

struct net *net_new(struct pool *pool, struct net_limits limits)
{
	struct net *net = must_calloc(1, sizeof(*net));
	unsigned count = processor_count();

	evthread_use_pthreads();
	net->pool = pool;
	net->quotas.limits = limits;
	arc4random_buf(&net->quotas.seed, sizeof(net->quotas.seed));
	net->loop_count = count < LOOPS_MAX ? count : LOOPS_MAX;
	net->loops = must_calloc(net->loop_count, sizeof(*net->loops));
	for (unsigned i = 0; i < net->loop_count; i++)
		loop_init(&net->loops[i], net);
	post_init(&net->post, net->loops);
	return net;
}

size_t net_buffered(const struct net *net)
{
	return net->quotas.all.bytes;
}

bool net_start(struct net *net)
{
	for (unsigned i = 0; i < net->loop_count; i++) {
		struct loop *loop = &net->loops[i];

		loop->running = pthread_create(&loop->thread, NULL, run, loop) == 0;
		if (!loop->running)
			return false;
	}
	return true;
}

void net_stop(struct net *net)
{
	if (!net)
		return;
	event_active(net->loops[0].stop, 0, 0);
	for (unsigned i = 0; i < net->loop_count && net->loops[i].running; i++)
		pthread_join(net->loops[i].thread, NULL);
}

void net_free(struct net *net)
{
	if (!net)
		return;
	listeners_free(net->listeners, NULL);
	post_destroy(&net->post);
	for (unsigned i = 0; i < net->loop_count; i++)
		loop_destroy(&net->loops[i]);
	free(net->loops);
	free(net);
}
