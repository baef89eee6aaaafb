#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/net/threads.h"
#include "server/net/workers.h"

enum {
	AUTO_MIN = 2
};

struct pool *pool_new(void)
{
	struct pool *pool = must_calloc(1, sizeof(*pool));

	pool->memory_limit = SIZE_MAX;
	TAILQ_INIT(&pool->unstalled);
	STAILQ_INIT(&pool->turns);
	STAILQ_INIT(&pool->new_residents);
	pthread_cond_init(&pool->ended, NULL);
	return pool;
}

static unsigned clamp(unsigned number, unsigned least, unsigned most)
{
	return number < least ? least : number < most ? number : most;
}

bool pool_resize(struct pool *pool, unsigned threads)
{
	struct pool_stats *stats = &pool->stats;
	bool automatic = threads == POOL_AUTO;

	counted_mutex_lock(&pool->lock);
	stats->least =
		automatic ? clamp(threads_processor_count(), AUTO_MIN, AUTO_MAX / 2) : threads;
	stats->most = automatic ? AUTO_MAX : threads;
	schedule_release_all(pool);
	workers_wake_all(pool);

	bool started = autoscale_start(pool) &&
		       workers_set_slots(pool, clamp(pool->slots, stats->least, stats->most)) &&
		       workers_find_help(pool);

	counted_mutex_unlock(&pool->lock);
	return started;
}

void pool_limit_memory(struct pool *pool, size_t bytes)
{
	counted_mutex_lock(&pool->lock);
	pool->memory_limit = bytes;
	counted_mutex_unlock(&pool->lock);
}

const _Atomic size_t *pool_stalled_bytes(const struct pool *pool)
{
	return &pool->stalled_bytes;
}

void pool_submit(struct pool *pool, struct job *job)
{
	counted_mutex_lock(&pool->lock);
	schedule_add(pool, job);
	workers_find_help(pool);
	counted_mutex_unlock(&pool->lock);
}

bool pool_try_enter(struct pool *pool, struct job *job, struct job_run *run)
{
	counted_mutex_lock(&pool->lock);

	bool entered = schedule_try_start(pool, job, run);

	counted_mutex_unlock(&pool->lock);
	return entered;
}

void pool_leave(struct pool *pool, struct job_run *run)
{
	counted_mutex_lock(&pool->lock);
	schedule_finish(pool, run);
	workers_find_help(pool);
	counted_mutex_unlock(&pool->lock);
}

bool pool_move(struct pool *pool, const struct job *job, uint64_t filesystem)
{
	counted_mutex_lock(&pool->lock);

	bool moved = schedule_move(pool, job->in_progress, filesystem);

	workers_find_help(pool);
	counted_mutex_unlock(&pool->lock);
	return moved;
}

void pool_check_stalls(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock.mutex);
	schedule_check_stalls(pool);
	workers_find_help(pool);
	pthread_mutex_unlock(&pool->lock.mutex);
}

bool pool_start_resident(struct pool *pool, struct job *job)
{
	counted_mutex_lock(&pool->lock);
	STAILQ_INSERT_TAIL(&pool->new_residents, job, queue);
	pool->residents++;

	bool started = workers_find_help(pool);

	counted_mutex_unlock(&pool->lock);
	return started;
}

static void free_groups(struct pool *pool)
{
	for (size_t bucket = 0; bucket < GROUP_BUCKETS; bucket++) {
		for (struct job_group *group = pool->groups[bucket], *next; group; group = next) {
			next = group->next;
			free(group);
		}
	}
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	autoscale_stop(pool);
	counted_mutex_lock(&pool->lock);
	pool->closing = true;
	workers_wake_all(pool);
	while (pool->threads)
		pthread_cond_wait(&pool->ended, &pool->lock.mutex);
	counted_mutex_unlock(&pool->lock);
	if (pool->any_ended)
		pthread_join(pool->last_ended, NULL);
	free_groups(pool);
	free(pool);
}

struct pool_stats pool_stats(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock.mutex);

	uint64_t now = schedule_account(pool);
	struct pool_stats stats = pool->stats;

	stats.taken_at = now;
	stats.count = stats.busy > pool->slots ? stats.busy : pool->slots;
	stats.queue_wait_ns += stats.queued * now - pool->queued_at_sum;
	counted_mutex_tally(&pool->lock, &stats.lock);
	pthread_mutex_unlock(&pool->lock.mutex);
	return stats;
}
