/* Jobs that share a key run one after another, in the order of their coming. For any thread. */
#pragma once

#include "server/net/pool.h"

enum {
	STRAND_BUCKETS = 64
};

/* All zeros is empty. */
struct strands {
	pthread_mutex_t lock; /* a leaf */
	LIST_HEAD(, strand) buckets[STRAND_BUCKETS];
};

/* True if the job may run now. Else strand_next() will give it, in its turn. */
bool strand_join(struct strands *strands, uint64_t key, struct job *job);

/* When a job has run. NULL if no other is waiting. */
struct job *strand_next(struct strands *strands, uint64_t key);
