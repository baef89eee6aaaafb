#include "server/net/ordered_queues.h"

#include <stdlib.h>

#include "server/base/memory.h"

/* There is one for each key that has a job running. */
struct ordered_queue {
	LIST_ENTRY(ordered_queue) neighbours;
	uint64_t key;
	struct job_list waiting;
};

static struct ordered_queue *find(const struct ordered_queues *queues, uint64_t key)
{
	struct ordered_queue *queue = LIST_FIRST(&queues->buckets[key % ORDERED_QUEUE_BUCKETS]);

	while (queue && queue->key != key)
		queue = LIST_NEXT(queue, neighbours);
	return queue;
}

bool ordered_queue_join(struct ordered_queues *queues, uint64_t key, struct job *job)
{
	pthread_mutex_lock(&queues->lock);
	struct ordered_queue *queue = find(queues, key);
	bool first = !queue;

	if (first) {
		queue = must_malloc(sizeof(*queue));
		queue->key = key;
		STAILQ_INIT(&queue->waiting);
		LIST_INSERT_HEAD(&queues->buckets[key % ORDERED_QUEUE_BUCKETS], queue, neighbours);
	} else {
		STAILQ_INSERT_TAIL(&queue->waiting, job, queue);
	}
	pthread_mutex_unlock(&queues->lock);
	return first;
}

struct job *ordered_queue_next(struct ordered_queues *queues, uint64_t key)
{
	pthread_mutex_lock(&queues->lock);
	struct ordered_queue *queue = find(queues, key);
	struct job *next = STAILQ_FIRST(&queue->waiting);

	if (next) {
		STAILQ_REMOVE_HEAD(&queue->waiting, queue);
	} else {
		LIST_REMOVE(queue, neighbours);
		free(queue);
	}
	pthread_mutex_unlock(&queues->lock);
	return next;
}

void ordered_queue_take_waiting(struct ordered_queues *queues, uint64_t key, struct job_list *jobs)
{
	pthread_mutex_lock(&queues->lock);
	struct ordered_queue *queue = find(queues, key);

	STAILQ_CONCAT(jobs, &queue->waiting);
	pthread_mutex_unlock(&queues->lock);
}
