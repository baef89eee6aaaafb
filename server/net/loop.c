/* The event loop: it waits for input, reads it, and runs the calls. */
#include <stdlib.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/net/internal.h"

enum {
	STOPPING_TICK_MS = 10
};

static bool has_datagram_calls(const struct loop *loop)
{
	for (const struct listener *each = loop->net->listeners; each; each = each->next)
		if (each->loop == loop && each->calls)
			return true;
	return false;
}

static bool is_done(const struct loop *loop)
{
	return loop->stopping && TAILQ_EMPTY(&loop->connections) && STAILQ_EMPTY(&loop->waiting) &&
	       !has_datagram_calls(loop);
}

static void on_tick(evutil_socket_t unused, short events, void *loop)
{
	(void)unused;
	(void)events;
	connection_tick_all(loop);
	udp_forget_senders(loop);
}

static void stop_others(const struct net *net)
{
	for (unsigned i = 1; i < net->loop_count; i++)
		event_active(net->loops[i].stop, 0, 0);
}

static void on_stop(evutil_socket_t unused, short events, void *argument)
{
	struct timeval often = timeval_for_library(STOPPING_TICK_MS);
	struct loop *loop = argument;

	(void)unused;
	(void)events;
	loop->stopping = true;
	for (const struct listener *each = loop->net->listeners; each; each = each->next) {
		if (each->loop == loop) {
			event_del(each->readable);
			event_del(each->pause_timer);
		}
	}
	if (loop == loop->net->loops)
		stop_others(loop->net);
	connection_stop_all(loop);
	event_add(loop->tick, &often);
}

static bool wait_for_events(struct loop *loop)
{
	busy_poll_after_turn(&loop->busy_poll, (uint64_t)loop->net->busy_poll_us * NS_PER_US,
			     clock_now());
	return event_base_loop(loop->base,
			       EVLOOP_ONCE | (loop->busy_poll.awake ? EVLOOP_NONBLOCK : 0)) == 0;
}

/* A thread that takes the loop over starts here too, and goes on with the calls that were left. */
static void lead(struct job *job)
{
	struct loop *loop = CONTAINER_OF(job, struct loop, watched.job);

	loop->watched.thread = gettid();
	pthread_setname_np(pthread_self(), "loop");

	/* Here, unlike in a call, the wait does not make yet another thread take the loop over. */
	fence_await();
	while (incoming_run_ready(loop)) {
		if (intake_read_next(loop))
			continue;
		if (is_done(loop) || !wait_for_events(loop)) {
			sem_post(&loop->net->loop_ended);
			break;
		}
	}
	pthread_setname_np(pthread_self(), "worker");
}

void loop_init(struct loop *loop, struct net *net)
{
	struct timeval period = timeval_for_library(TICK_MS);

	loop->watched.job.run = lead;
	loop->net = net;
	loop->base = must(event_base_new());
	loop->stop = must(evtimer_new(loop->base, on_stop, loop));
	loop->tick = must(event_new(loop->base, -1, EV_PERSIST, on_tick, loop));
	loop->retry = must(evtimer_new(loop->base, incoming_retry_waiting, loop));
	loop->retry_waiters = must(evtimer_new(loop->base, intake_retry_waiters, loop));
	loop->scratch = must_malloc(SCRATCH_SIZE);
	STAILQ_INIT(&loop->ready);
	STAILQ_INIT(&loop->waiting);
	TAILQ_INIT(&loop->connections);
	TAILQ_INIT(&loop->readable);
	TAILQ_INIT(&loop->waiters);
	TAILQ_INIT(&loop->handshakes);
	event_add(loop->tick, &period);
}

void loop_destroy(struct loop *loop)
{
	udp_forget_senders(loop);
	event_free(loop->stop);
	event_free(loop->tick);
	event_free(loop->retry);
	event_free(loop->retry_waiters);
	event_base_free(loop->base);
	free(loop->scratch);
	free(loop->datagrams);
	free(loop->ciphertext);
}
