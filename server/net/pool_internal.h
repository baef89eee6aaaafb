/* What the pool shares with its foreman. */
#pragma once

#include <sys/types.h>

#include "server/net/pool.h"

enum {
	AUTO_MAX = 256,
	LANES = 1024,
};

struct lane {
	STAILQ_ENTRY(lane) in_turn;
	struct job_list jobs;
};

STAILQ_HEAD(lane_list, lane);

struct worker {
	LIST_ENTRY(worker) in_pool;
	LIST_ENTRY(worker) in_sleepers;
	pid_t thread;
	pthread_cond_t wake;
	bool woken;
};

/* The thread that adds workers when their number is POOL_AUTO. */
struct foreman {
	pthread_t thread;
	pthread_cond_t wake;
	bool started;
	bool idle;
	bool dismissed;
};

struct pool {
	struct counted_mutex lock; /* a leaf: guards all below */
	struct lane_list turns; /* those that have jobs */
	LIST_HEAD(, worker) workers;
	LIST_HEAD(, worker) sleepers; /* the latest first, as its stack is still in the cache */
	struct pool_stats stats; /* but for the lock's */
	uint64_t accounted_until;
	uint64_t queued_at_sum; /* of the jobs that wait; it may wrap */
	uint64_t last_start; /* of a job */
	unsigned waking; /* woken or started, and yet to look at the queue */
	struct foreman foreman;

	/* Each thread that ends joins the one that ended before it. */
	pthread_cond_t ended;
	pthread_t last_ended;
	bool any_ended;

	struct lane lanes[LANES];
};

/* With the lock, like all of these but the last. */
static inline bool is_short_of_workers(const struct pool *pool)
{
	return pool->stats.queued && !pool->waking && LIST_EMPTY(&pool->sleepers) &&
	       pool->stats.count < pool->stats.most;
}

/* pool.c */
bool start_worker(struct pool *pool);

/* foreman.c */
bool foreman_start(struct pool *pool);
void foreman_call(struct pool *pool);
void foreman_dismiss(struct pool *pool);
