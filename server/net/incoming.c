/* Which thread does what for a call, whatever transport brought it. */
#include <stdlib.h>

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/net/internal.h"

enum {
	RETRY_MS = 2,
	LANES_FOR_ONE_ADDRESS = 7, /* odd, as kernels hand out every second port */
};

static void resume_joined(struct rpc_call *call);

static void run_on_worker(struct job *job)
{
	struct incoming *incoming = CONTAINER_OF(job, struct incoming, job);
	struct net *net = incoming->loop->net;
	uint64_t order = rpc_order(&incoming->call);

	rpc_run(&incoming->call, false, resume_joined);

	struct job *next = order ? strand_next(&net->strands, order) : NULL;

	if (next)
		pool_submit(net->pool, next);
	incoming->send(incoming, false);
}

/* However many connections an address opens, it has only a few of the turns. */
static unsigned lane_of(const struct incoming *incoming)
{
	struct quota quota = incoming->quota;

	return (unsigned)(quota.own - quota.quotas->by_address) * LANES_FOR_ONE_ADDRESS +
	       incoming->call.peer.port % LANES_FOR_ONE_ADDRESS;
}

static void hand_to_worker(struct incoming *incoming)
{
	struct net *net = incoming->loop->net;
	uint64_t order = rpc_order(&incoming->call);

	incoming->job.run = run_on_worker;
	incoming->job.lane = lane_of(incoming);
	if (!order || strand_join(&net->strands, order, &incoming->job))
		pool_submit(net->pool, &incoming->job);
}

/* False if the call went to a worker. */
static bool run_here(struct incoming *incoming, bool more_to_come, bool on_loop)
{
	if (!rpc_run(&incoming->call, true, resume_joined)) {
		hand_to_worker(incoming);
		return false;
	}
	if (on_loop)
		counter_add(COUNT_CALLS_ON_LOOP);
	incoming->send(incoming, more_to_come);
	return true;
}

static void resume_joined(struct rpc_call *call)
{
	run_here(CONTAINER_OF(call, struct incoming, call), false, false);
}

static void enter(struct incoming *incoming, bool more_to_come)
{
	struct loop *loop = incoming->loop;
	enum rpc_step step = rpc_enter(&incoming->call);

	if (step == RPC_STEP_RUN) {
		if (run_here(incoming, more_to_come, true))
			loop->busy_poll.answered++;
		else
			loop->busy_poll.handed_over++;
	}
	if (step == RPC_STEP_ENTER_LATER) {
		struct timeval soon = milliseconds(RETRY_MS);

		if (STAILQ_EMPTY(&loop->waiting))
			evtimer_add(loop->retry, &soon);
		STAILQ_INSERT_TAIL(&loop->waiting, &incoming->job, queue);
	}
}

/* On the call's loop, with what rpc_accept() gave. The caller flushes the origin afterwards. */
void incoming_dispatch(struct incoming *incoming, enum rpc_step step)
{
	if (step == RPC_STEP_SEND) {
		counter_add(COUNT_CALLS_ON_LOOP);
		incoming->send(incoming, true);
	} else {
		rpc_allocate_reply(&incoming->call);
		enter(incoming, true);
	}
}

void incoming_retry_waiting(evutil_socket_t unused, short events, void *argument)
{
	struct job_list waiting = STAILQ_HEAD_INITIALIZER(waiting);
	struct loop *loop = argument;

	(void)unused;
	(void)events;
	STAILQ_CONCAT(&waiting, &loop->waiting);
	for (struct job *job = STAILQ_FIRST(&waiting), *next; job; job = next) {
		next = STAILQ_NEXT(job, queue);
		enter(CONTAINER_OF(job, struct incoming, job), false);
	}
}

void incoming_free(struct incoming *incoming)
{
	quota_give(incoming->quota, incoming->charge);
	rpc_release(&incoming->call);
	free(incoming);
}
