/* Jobs that share a key run one after another, in order of arrival. Any thread may use this. */
#pragma once

#include "server/net/pool.h"

enum {
	ORDERED_QUEUE_BUCKETS = 64
};

/* All zeros is empty. */
struct ordered_queues {
	pthread_mutex_t lock; /* a leaf */
	LIST_HEAD(, ordered_queue) buckets[ORDERED_QUEUE_BUCKETS];
};

/* Returns true if the job may run now. Otherwise it is queued for ordered_queue_next(). */
bool ordered_queue_join(struct ordered_queues *queues, uint64_t key, struct job *job);

/* Call it when a job has finished. Returns the next job with that key, or NULL. */
struct job *ordered_queue_next(struct ordered_queues *queues, uint64_t key);

/* For the job that runs: appends those that wait behind it to `jobs`, to be run with it. */
void ordered_queue_take_waiting(struct ordered_queues *queues, uint64_t key, struct job_list *jobs);
