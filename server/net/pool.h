/*
 * The thread pool. It has a number of slots, which is what -n sets, and a job needs a slot to run.
 * Any thread may call anything here.
 *
 * A job that has run for POOL_STALL_MS is stalled, and stops counting against the slots, so that
 * other filesystems get them. One filesystem can still run no more jobs at once than the pool
 * could, and its large jobs can hold only a share of the memory. The rest wait. If they have waited
 * for POOL_REFUSE_MS with none let through, all but POOL_WAITING_MAX small ones are refused.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "drc/counted_mutex.h"

enum {
	POOL_AUTO = 0,
	POOL_THREADS_MAX = 1024,
	POOL_STALL_MS = 250,
	POOL_REFUSE_MS = 1000,
	POOL_WAITING_MAX = 128,
	POOL_LARGE_JOB = 16 * 1024,
};

struct job {
	STAILQ_ENTRY(job) queue;
	void (*run)(struct job *job);
	uint64_t filesystem; /* 0 if the job uses no filesystem */
	size_t bytes; /* the memory that it holds */
	unsigned lane; /* any number: a lane's jobs keep their order, and lanes take turns */
	bool must_run; /* it is small, and has begun its change, so it is never refused */
	bool refused; /* set by the pool: `run` must end the job without touching its filesystem */

	/* These are private to the pool. */
	bool has_waited;
	struct job_group *group;
	struct job_run *in_progress;
	uint64_t queued_at;
};

/* Private to the pool: what it knows of a running job, which may be freed before it returns. */
struct job_run {
	TAILQ_ENTRY(job_run) link;
	struct job_group *group;
	struct job_group *memory_group;
	size_t bytes;
	uint64_t started;
	bool stalled;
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

/* One filesystem's large jobs may hold half of this memory. At first there is no limit. */
void pool_limit_memory(struct pool *pool, size_t bytes);

/* The memory that stalled jobs hold. It may be read at any time until pool_free(). */
const _Atomic size_t *pool_stalled_bytes(const struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);

/*
 * Takes a slot for a job that the caller runs itself, which saves waking a thread. False if none is
 * free beyond those that waiting jobs need. After true, call pool_leave().
 */
bool pool_try_enter(struct pool *pool, struct job *job, struct job_run *run);
void pool_leave(struct pool *pool, struct job_run *run);

/*
 * A running job calls this before it waits for another filesystem than it named. False if that one
 * has all the threads that it may have, and then the job must not touch it.
 */
bool pool_move(struct pool *pool, const struct job *job, uint64_t filesystem);

/* Looks for stalled jobs, for base/disks.h. The pool itself looks only while others wait. */
void pool_check_stalls(struct pool *pool);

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
