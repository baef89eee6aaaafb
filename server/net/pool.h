/*
 * The thread pool. It has a number of slots, which is what -n sets, and a job needs a slot to run.
 * Any thread may call anything here.
 *
 * A filesystem on which no job has finished for POOL_STALL_MS is stalled. Its jobs then stop
 * counting against the slots, so that other filesystems get them. It can still run no more jobs at
 * once than the pool could, and the rest wait until it answers again.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "drc/counted_mutex.h"

enum {
	POOL_AUTO = 0,
	POOL_THREADS_MAX = 1024,
	POOL_STALL_MS = 250,
};

struct job {
	STAILQ_ENTRY(job) queue;
	void (*run)(struct job *job);
	unsigned lane; /* any number: a lane's jobs keep their order, and lanes take turns */
	uint64_t filesystem; /* 0 if the job uses no filesystem */

	/* These are private to the pool. */
	struct job_group *group;
	uint64_t queued_at;
};

STAILQ_HEAD(job_list, job);

struct pool;

/* Has no threads until pool_resize(). */
struct pool *pool_new(void);

/*
 * Sets the number of slots. POOL_AUTO gives one for each processor, and more while those are
 * blocked. Returns false if too few threads could be started. Running jobs are not disturbed.
 */
bool pool_resize(struct pool *pool, unsigned threads);

void pool_submit(struct pool *pool, struct job *job);

/*
 * Takes a slot for a job that the caller runs itself, which saves waking a thread. False if none is
 * free or other jobs are waiting. After true, call pool_leave().
 */
bool pool_try_enter(struct pool *pool, struct job *job);
void pool_leave(struct pool *pool, const struct job *job);

/*
 * Runs a long-lived job, such as an event loop, at once and without a slot. False if no thread
 * could be started for it, and then it gets the next one that is free.
 */
bool pool_start_resident(struct pool *pool, struct job *job);

/* Runs what is queued, and waits for it. */
void pool_free(struct pool *pool);

struct pool_stats {
	uint64_t taken_at; /* the time up to which the others are counted */
	unsigned least;
	unsigned most;
	unsigned count; /* slots, or running jobs if those are more */
	unsigned busy;
	unsigned queued;
	uint64_t busy_ns; /* of all workers together */
	uint64_t all_busy_ns;
	uint64_t queue_wait_ns; /* also of the jobs that still wait */
	struct lock_stats lock;
};

struct pool_stats pool_stats(struct pool *pool);
