/* The calls that run on a worker. */
#include "server/base/memory.h"
#include "server/net/internal.h"

enum {
	LANES_FOR_ONE_ADDRESS = 7, /* odd, as kernels hand out every second port */
	DEFERRED_SYNCS_MAX = 256,
};

/*
 * Short stable WRITEs to one file wait in a queue once they have written. One worker syncs for all
 * that are there, which costs far less than a thread for each.
 */
static void sync_deferred(struct job *job)
{
	struct net *net = incoming_of(job)->net;
	uint64_t key = incoming_of(job)->call.plan.sync_key;
	struct job_list jobs = STAILQ_HEAD_INITIALIZER(jobs);

	STAILQ_INSERT_TAIL(&jobs, job, queue);
	ordered_queue_take_waiting(&net->syncing, key, &jobs);
	STAILQ_FOREACH (job, &jobs, queue) {
		rpc_run(&incoming_of(job)->call, false, incoming_resume_joined);
		net->deferred_syncs--;
	}
	while ((job = STAILQ_FIRST(&jobs))) {
		STAILQ_REMOVE_HEAD(&jobs, queue);
		source_of(incoming_of(job))->send_reply(incoming_of(job), false);
	}
	job = ordered_queue_next(&net->syncing, key);
	if (job)
		pool_submit(net->pool, job);
}

/*
 * The limit bounds what a hung disk holds beyond its share of the pool. It is one for all disks,
 * and while it is reached, each stable WRITE keeps its worker.
 */
bool incoming_may_defer_sync(const struct incoming *incoming)
{
	return incoming->call.plan.sync_key && !incoming->call.replaying &&
	       !incoming->call.intent && incoming->job.bytes <= POOL_LARGE_JOB &&
	       incoming->net->deferred_syncs < DEFERRED_SYNCS_MAX;
}

/* True if the job is the first of its queue, and so has to be run. */
static bool join_sync_queue(struct incoming *incoming)
{
	struct net *net = incoming->net;

	incoming->job.run = sync_deferred;
	incoming->job.must_run = true;
	net->deferred_syncs++;
	return ordered_queue_join(&net->syncing, incoming->call.plan.sync_key, &incoming->job);
}

static void run_on_worker(struct job *job)
{
	struct incoming *incoming = incoming_of(job);
	struct net *net = incoming->net;
	uint64_t order = incoming->call.plan.order;

	incoming->call.refused = job->refused;
	incoming->call.deferral =
		incoming_may_defer_sync(incoming) ? RPC_MAY_DEFER : RPC_MAY_NOT_DEFER;
	if (!rpc_run(&incoming->call, false, incoming_resume_joined)) {
		if (join_sync_queue(incoming))
			sync_deferred(job);
		return;
	}

	struct job *next = order ? ordered_queue_next(&net->running, order) : NULL;

	if (next)
		pool_submit(net->pool, next);
	source_of(incoming)->send_reply(incoming, false);
}

/* It gets a thread of its own, so that it waits for no other call's disk. */
void incoming_run_alone(struct incoming *incoming)
{
	incoming->job.run = run_on_worker;
	pool_start_resident(incoming->net->pool, &incoming->job);
}

/*
 * Each address gets only a few lanes for each filesystem. So opening more connections does not give
 * it more workers, and its calls to a slow disk do not queue in front of those to a fast one.
 */
static unsigned lane_of(const struct incoming *incoming)
{
	struct quota quota = incoming->quota;

	return (unsigned)(quota.own - quota.quotas->by_address) * LANES_FOR_ONE_ADDRESS +
	       incoming->call.peer.port % LANES_FOR_ONE_ADDRESS +
	       (unsigned)incoming->job.filesystem;
}

void incoming_hand_to_worker(struct incoming *incoming)
{
	struct net *net = incoming->net;
	uint64_t order = incoming->call.plan.order;

	incoming->job.run = run_on_worker;
	incoming->job.lane = lane_of(incoming);
	if (incoming->call.deferral == RPC_HAS_DEFERRED
		    ? join_sync_queue(incoming)
		    : !order || ordered_queue_join(&net->running, order, &incoming->job))
		pool_submit(net->pool, &incoming->job);
}

/* Replaying the reply seldom blocks. */
void incoming_resume_joined(struct rpc_call *call)
{
	struct incoming *incoming = CONTAINER_OF(call, struct incoming, call);

	if (rpc_run(call, true, incoming_resume_joined))
		source_of(incoming)->send_reply(incoming, false);
	else
		incoming_hand_to_worker(incoming);
}
