#include "server/net/ordered_queues.h"

#include <stdlib.h>

#include "server/base/memory.h"

/* There is one for each key that has a job running. */
struct strand {
	LIST_ENTRY(strand) neighbours;
	uint64_t key;
	struct job_list waiting;
};

static struct strand *find(const struct strands *strands, uint64_t key)
{
	struct strand *strand = LIST_FIRST(&strands->buckets[key % STRAND_BUCKETS]);

	while (strand && strand->key != key)
		strand = LIST_NEXT(strand, neighbours);
	return strand;
}

bool strand_join(struct strands *strands, uint64_t key, struct job *job)
{
	pthread_mutex_lock(&strands->lock);
	struct strand *strand = find(strands, key);
	bool first = !strand;

	if (first) {
		strand = must_malloc(sizeof(*strand));
		strand->key = key;
		STAILQ_INIT(&strand->waiting);
		LIST_INSERT_HEAD(&strands->buckets[key % STRAND_BUCKETS], strand, neighbours);
	} else {
		STAILQ_INSERT_TAIL(&strand->waiting, job, queue);
	}
	pthread_mutex_unlock(&strands->lock);
	return first;
}

struct job *strand_next(struct strands *strands, uint64_t key)
{
	pthread_mutex_lock(&strands->lock);
	struct strand *strand = find(strands, key);
	struct job *next = STAILQ_FIRST(&strand->waiting);

	if (next) {
		STAILQ_REMOVE_HEAD(&strand->waiting, queue);
	} else {
		LIST_REMOVE(strand, neighbours);
		free(strand);
	}
	pthread_mutex_unlock(&strands->lock);
	return next;
}
