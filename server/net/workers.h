/* The pool's internals. Every function here needs the pool's lock, unless it says otherwise. */
#pragma once

#include <sys/types.h>

#include "server/net/pool.h"

enum {
	AUTO_MAX = 256,
	LANES = 1024,
	GROUP_BUCKETS = 64,
};

struct lane {
	STAILQ_ENTRY(lane) in_turn;
	struct job_list jobs;
};

/* The jobs of one filesystem. It lasts as long as the pool. */
struct job_group {
	struct job_group *next;
	uint64_t filesystem;
	unsigned running;
	uint64_t last_progress; /* when a job last finished, or the first one started */
	bool stalled;
	struct job_list parked; /* taken out of their lanes while it is stalled and full */
};

struct worker {
	LIST_ENTRY(worker) in_pool;
	LIST_ENTRY(worker) in_sleepers;
	pid_t thread;
	pthread_cond_t wake;
	bool woken;
	bool resident;
};

/* The thread that looks at the pool while jobs are waiting for a slot. */
struct autoscaler {
	pthread_t thread;
	pthread_cond_t wake;
	bool started;
	bool idle;
	bool stopping;
};

struct pool {
	struct counted_mutex lock; /* a leaf: guards all below */
	struct pool_stats stats; /* `count` and `lock` are not kept up to date */
	unsigned slots;
	unsigned stalled_busy; /* running jobs of stalled groups */
	uint64_t accounted_until;
	uint64_t queued_at_sum; /* of the jobs that wait; it may wrap */
	uint64_t last_start; /* of a job */

	STAILQ_HEAD(lane_list, lane) turns; /* the lanes that have jobs */
	struct job_list new_residents;
	unsigned residents; /* resident jobs that are running or waiting for a thread */

	LIST_HEAD(, worker) workers;
	LIST_HEAD(, worker) sleepers; /* the latest first, as its stack is still in the cache */
	unsigned threads;
	unsigned waking; /* woken or started, and yet to look at the queue */
	bool closing;
	struct autoscaler autoscaler;

	/* Each thread that ends joins the one that ended before it. */
	pthread_cond_t ended;
	pthread_t last_ended;
	bool any_ended;

	struct job_group *groups[GROUP_BUCKETS];
	struct lane lanes[LANES];
};

static inline bool has_free_slot(const struct pool *pool)
{
	return pool->stats.busy - pool->stalled_busy < pool->slots;
}

static inline bool is_short_of_slots(const struct pool *pool)
{
	return !STAILQ_EMPTY(&pool->turns) && !has_free_slot(pool);
}

/* schedule.c: which job may run, and the accounts. */
uint64_t schedule_account(struct pool *pool);
struct job_group *schedule_group_of(struct pool *pool, uint64_t filesystem);
void schedule_add(struct pool *pool, struct job *job);
bool schedule_has_runnable(struct pool *pool);
struct job *schedule_take(struct pool *pool);
void schedule_start(struct pool *pool, struct job_group *group);
void schedule_finish(struct pool *pool, struct job_group *group);
void schedule_mark_stalled(struct pool *pool);
void schedule_unpark_all(struct pool *pool);

/* workers.c: the threads. The first two are false if a thread could not be started. */
bool workers_set_slots(struct pool *pool, unsigned slots);
bool workers_find_help(struct pool *pool);
void workers_wake_all(struct pool *pool);

/* autoscale.c. Stopping is done without the lock. */
bool autoscale_start(struct pool *pool);
void autoscale_stop(struct pool *pool);
