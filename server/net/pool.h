/* The workers: threads that run whatever may block. Any thread may call anything here. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "drc/counted_mutex.h"

enum {
	POOL_AUTO = 0,
	POOL_THREADS_MAX = 1024,
};

struct job {
	STAILQ_ENTRY(job) queue;
	void (*run)(struct job *job);
	unsigned lane; /* any number: a lane's jobs keep their order, and lanes take turns */
	uint64_t queued_at;
};

STAILQ_HEAD(job_list, job);

struct pool;

/* Has no threads until pool_resize(). */
struct pool *pool_new(void);

/*
 * A number, or POOL_AUTO for one for each processor and more while those are blocked. False if the
 * system gave too few. A surplus thread finishes its job.
 */
bool pool_resize(struct pool *pool, unsigned threads);

void pool_submit(struct pool *pool, struct job *job);

/* Runs what is queued, and waits for it. */
void pool_free(struct pool *pool);

struct pool_stats {
	unsigned least;
	unsigned most;
	unsigned count;
	unsigned busy;
	unsigned queued;
	uint64_t busy_ns; /* of all workers together */
	uint64_t all_busy_ns;
	uint64_t queue_wait_ns; /* also of the jobs that still wait */
	struct lock_stats lock;
};

struct pool_stats pool_stats(struct pool *pool);
