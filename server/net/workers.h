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

/* Jobs that wait because their filesystem has all the threads, or all the memory, that it may. */
struct backlog {
	struct job_list jobs;
	unsigned count;
	uint64_t last_progress; /* when one was last let through, or the first one came */
	bool stuck; /* for POOL_REFUSE_MS */
};

/* The jobs of one filesystem. It lasts as long as the pool. */
struct job_group {
	struct job_group *next;
	uint64_t filesystem;
	unsigned running;
	unsigned stalled;
	size_t large_bytes; /* of the large jobs that are running or queued for a thread */
	struct backlog for_thread;
	struct backlog for_memory;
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
	unsigned stalled_busy;
	_Atomic size_t stalled_bytes;
	size_t memory_limit;
	unsigned moving_backlogs; /* those that have jobs and are not stuck */
	TAILQ_HEAD(, job_run) unstalled; /* the running jobs, oldest first */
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

	struct job_group refused; /* they take no time, so they need no filesystem's threads */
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

static inline bool needs_autoscaler(const struct pool *pool)
{
	return is_short_of_slots(pool) || pool->moving_backlogs;
}

/* schedule.c: which job may run, and the accounts. */
uint64_t schedule_account(struct pool *pool);
void schedule_add(struct pool *pool, struct job *job);
bool schedule_has_runnable(struct pool *pool);
struct job *schedule_take(struct pool *pool, struct job_run *run);
bool schedule_try_start(struct pool *pool, struct job *job, struct job_run *run);
bool schedule_move(struct pool *pool, struct job_run *run, uint64_t filesystem);
void schedule_finish(struct pool *pool, struct job_run *run);
void schedule_check_stalls(struct pool *pool);
void schedule_release_all(struct pool *pool);

/* workers.c: the threads. The first two are false if a thread could not be started. */
bool workers_set_slots(struct pool *pool, unsigned slots);
bool workers_find_help(struct pool *pool);
void workers_wake_all(struct pool *pool);

/* autoscale.c. Stopping is done without the lock. */
bool autoscale_start(struct pool *pool);
void autoscale_stop(struct pool *pool);
