/*
 * Which thread runs a call. Handing a call to a worker costs more than most calls do, so the thread
 * that has read it runs it too, unless it is expected to wait for a disk while other calls could
 * run. The watchdog covers the cases where that expectation is wrong.
 *
 * A function here that returns a bool gives false if the watchdog has handed the loop to another
 * thread.
 */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/net/internal.h"

enum {
	RETRY_MS = 2,
	LONE_CALLS_MIN = 4,
};

static void flush(struct loop *loop)
{
	if (loop->unflushed)
		loop->unflushed->flush(loop->unflushed);
	loop->unflushed = NULL;
}

/* The replies to the calls that were read together leave with one system call. */
static void reply_from_loop(struct loop *loop, struct incoming *incoming)
{
	struct source *source = source_of(incoming);
	struct source *unflushed = source->flush ? source : NULL;

	counter_add(COUNT_CALLS_ON_LOOP);
	if (loop->unflushed != unflushed)
		flush(loop);
	loop->unflushed = unflushed;
	source->send_reply(incoming, true);
}

static bool has_unread_input(const struct source *source)
{
	int bytes = 0;

	return ioctl(source->fd, FIONREAD, &bytes) == 0 && bytes > 0;
}

/* A client that sends one call at a time loses nothing if the loop waits for the disk. */
static void count_lone_calls(struct loop *loop, const struct source *source)
{
	bool alone = source == loop->last_source && *source->unanswered == 1 &&
		     STAILQ_EMPTY(&loop->ready) && TAILQ_EMPTY(&loop->readable);

	loop->last_source = source;
	loop->lone_calls = alone ? loop->lone_calls + (loop->lone_calls < LONE_CALLS_MIN) : 0;
}

enum attempt {
	NOT_ANSWERED,
	ANSWERED,
	LOOP_LOST, /* the call has been answered or handed to a worker */
};

/* This gives `slot` back. A call that has none must not wait. */
static enum attempt run_watched(struct loop *loop, struct incoming *incoming, struct job_run *slot)
{
	bool nowait = !slot;
	struct net *net = incoming->net;
	struct watched_call watched =
		watchdog_begin(&net->watchdog, &loop->watched, incoming->job.filesystem, nowait);
	bool done = rpc_run(&incoming->call, nowait, incoming_resume_joined);
	bool still_leading = watchdog_end(&watched);

	if (slot)
		pool_leave(net->pool, slot);
	if (still_leading)
		return done ? ANSWERED : NOT_ANSWERED;
	if (done)
		source_of(incoming)->send_reply(incoming, false);
	else
		incoming_hand_to_worker(incoming);
	return LOOP_LOST;
}

static enum attempt try_from_memory(struct loop *loop, struct incoming *incoming)
{
	if (!rpc_may_try_nowait(&incoming->call) ||
	    !watchdog_allows(&loop->net->watchdog, incoming->job.filesystem, true))
		return NOT_ANSWERED;
	return run_watched(loop, incoming, NULL);
}

static enum attempt try_blocking(struct loop *loop, struct incoming *incoming)
{
	bool is_lone = loop->lone_calls >= LONE_CALLS_MIN;
	bool defers = !is_lone && incoming_may_defer_sync(incoming);
	bool brief = defers || (incoming->call.plan.brief && !incoming->call.replaying);
	struct net *net = loop->net;
	struct job_run slot;

	if ((!brief && !is_lone) ||
	    !watchdog_allows(&net->watchdog, incoming->job.filesystem, false) ||
	    !pool_try_enter(net->pool, &incoming->job, &slot))
		return NOT_ANSWERED;
	if (defers)
		incoming->call.deferral = RPC_MAY_DEFER;

	enum attempt attempt = run_watched(loop, incoming, &slot);

	/* If the client has sent more meanwhile, its calls only seemed to come one at a time. */
	if (attempt == ANSWERED && !brief && has_unread_input(source_of(incoming)))
		loop->lone_calls = 0;
	return attempt;
}

static bool run(struct loop *loop, struct incoming *incoming)
{
	count_lone_calls(loop, source_of(incoming));

	enum attempt attempt = try_from_memory(loop, incoming);

	if (attempt == NOT_ANSWERED)
		attempt = try_blocking(loop, incoming);
	if (attempt == ANSWERED) {
		loop->busy_poll.answered++;
		reply_from_loop(loop, incoming);
	} else if (attempt == NOT_ANSWERED) {
		loop->busy_poll.handed_over++;
		incoming_hand_to_worker(incoming);
	}
	return attempt != LOOP_LOST;
}

static enum rpc_step enter_cache(struct loop *loop, struct incoming *incoming)
{
	struct timeval soon = timeval_for_library(RETRY_MS);

	rpc_allocate_reply(&incoming->call);

	enum rpc_step step = rpc_enter(&incoming->call);

	if (step == RPC_STEP_ENTER_LATER) {
		if (STAILQ_EMPTY(&loop->waiting))
			evtimer_add(loop->retry, &soon);
		STAILQ_INSERT_TAIL(&loop->waiting, &incoming->job, queue);
	}
	if (step == RPC_STEP_SEND)
		source_of(incoming)->send_reply(incoming, false);
	return step;
}

/*
 * A call that has to wait for the cache keeps later calls with its key out of the cache too. If
 * they were let in, they would overtake it, or take the room that it waits for.
 */
static void enter_in_order(struct loop *loop, struct incoming *incoming)
{
	struct ordered_queues *entering = &loop->net->entering;
	uint64_t order = incoming->call.plan.order;

	if (!incoming->has_turn_to_enter && !ordered_queue_join(entering, order, &incoming->job))
		return;
	incoming->has_turn_to_enter = true;

	enum rpc_step step = enter_cache(loop, incoming);

	if (step == RPC_STEP_ENTER_LATER)
		return;
	if (step == RPC_STEP_RUN) {
		loop->busy_poll.handed_over++;
		incoming_hand_to_worker(incoming);
	}

	/* The next call may belong to another loop. That is safe, as a worker sends its reply. */
	struct job *next = ordered_queue_next(entering, order);

	if (next) {
		incoming_of(next)->has_turn_to_enter = true;
		STAILQ_INSERT_HEAD(&loop->ready, next, queue);
	}
}

static bool dispatch(struct loop *loop, struct incoming *incoming)
{
	if (incoming->step == RPC_STEP_SEND)
		reply_from_loop(loop, incoming);
	else if (incoming->call.plan.order)
		enter_in_order(loop, incoming);
	else if (enter_cache(loop, incoming) == RPC_STEP_RUN)
		return run(loop, incoming);
	return true;
}

static bool move_call(struct rpc_call *call, uint64_t filesystem)
{
	struct incoming *incoming = CONTAINER_OF(call, struct incoming, call);
	uint64_t disk = filesystem == DISK_AS_BEFORE ? incoming->disk : filesystem;
	bool moved = pool_move(incoming->net->pool, &incoming->job, disk);

	if (moved && disk != DISK_OF_NAME_SERVICE)
		incoming->disk = disk;
	return moved;
}

/* Calls run outside libevent's callbacks, so that another thread can take the loop meanwhile. */
void incoming_add(struct loop *loop, struct incoming *incoming)
{
	incoming->job.filesystem = incoming->disk = incoming->call.plan.filesystem;
	incoming->job.bytes = incoming->reply.charge;
	incoming->call.move = move_call;
	STAILQ_INSERT_TAIL(&loop->ready, &incoming->job, queue);
}

bool incoming_run_ready(struct loop *loop)
{
	for (struct job *job; (job = STAILQ_FIRST(&loop->ready));) {
		STAILQ_REMOVE_HEAD(&loop->ready, queue);
		if (!dispatch(loop, incoming_of(job)))
			return false;
	}
	flush(loop);
	return true;
}

void incoming_retry_waiting(evutil_socket_t unused, short events, void *argument)
{
	struct loop *loop = argument;

	(void)unused;
	(void)events;
	STAILQ_CONCAT(&loop->ready, &loop->waiting);
}

void incoming_free(struct incoming *incoming)
{
	quota_give(incoming->quota, incoming->reply.charge);
	rpc_release(&incoming->call);
	free(incoming);
}
