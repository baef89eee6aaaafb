/*
 * The autoscaler runs while jobs wait. It looks for stalled jobs and stuck backlogs, and under `-n
 * auto` it adds slots. More slots help only if the running jobs are blocked on a disk rather than
 * using the processors, so it reads the workers' scheduling states from /proc.
 */
#include <unistd.h>

#include "server/base/clock.h"
#include "server/net/threads.h"
#include "server/net/workers.h"

enum {
	SECOND_LOOK_US = 200,
	PAUSE_US = 4000,
	PAUSE_AT_LIMIT_US = 20000,
};

/* If no job has started for this long, slots are added even though the workers are runnable. */
#define NO_PROGRESS_LIMIT (50 * NS_PER_MS)

static void pause_for(struct pool *pool, unsigned microseconds)
{
	pthread_mutex_unlock(&pool->lock.mutex);
	usleep(microseconds);
	pthread_mutex_lock(&pool->lock.mutex);
}

/*
 * True if at least half of the busy workers are blocked. More workers then use the idle processors,
 * or if none is idle, save work by sharing each fsync.
 */
static bool workers_are_blocked(struct pool *pool)
{
	unsigned enough = pool->stats.busy / 2 + 1;
	pid_t threads[AUTO_MAX];
	unsigned runnable = 0;
	unsigned count = 0;

	if (!is_short_of_slots(pool))
		return false;
	for (const struct worker *each = LIST_FIRST(&pool->workers); each && count < AUTO_MAX;
	     each = LIST_NEXT(each, in_pool))
		if (!each->resident)
			threads[count++] = each->thread;
	pthread_mutex_unlock(&pool->lock.mutex);
	for (unsigned i = 0; i < count && runnable < enough; i++)
		runnable += thread_is_runnable(threads[i]);
	pthread_mutex_lock(&pool->lock.mutex);
	return runnable < enough;
}

/* Samples twice, because the workers may all be waiting for a mutex for a moment. */
static bool more_would_help(struct pool *pool)
{
	if (clock_now() - pool->last_start >= NO_PROGRESS_LIMIT)
		return true;
	if (!workers_are_blocked(pool))
		return false;
	pause_for(pool, SECOND_LOOK_US);
	return workers_are_blocked(pool);
}

/* Adds a slot for each waiting job, but at most doubles the number of slots. */
static bool add_slots(struct pool *pool)
{
	const struct pool_stats *stats = &pool->stats;
	unsigned wanted = pool->slots + (stats->queued < pool->slots ? stats->queued : pool->slots);

	return is_short_of_slots(pool) &&
	       workers_set_slots(pool, wanted < stats->most ? wanted : stats->most);
}

static void try_to_grow(struct pool *pool)
{
	schedule_check_stalls(pool);
	workers_find_help(pool);
	if (pool->slots >= pool->stats.most || !is_short_of_slots(pool))
		pause_for(pool, PAUSE_AT_LIMIT_US);
	else if (!more_would_help(pool) || !add_slots(pool))
		pause_for(pool, PAUSE_US);
	workers_find_help(pool);
}

static void *run(void *argument)
{
	struct pool *pool = argument;
	struct autoscaler *self = &pool->autoscaler;

	pthread_setname_np(pthread_self(), "autoscale");
	pthread_mutex_lock(&pool->lock.mutex);
	while (!self->stopping) {
		self->idle = !needs_autoscaler(pool);
		if (self->idle)
			pthread_cond_wait(&self->wake, &pool->lock.mutex);
		else
			try_to_grow(pool);
	}
	pthread_mutex_unlock(&pool->lock.mutex);
	return NULL;
}

bool autoscale_start(struct pool *pool)
{
	struct autoscaler *autoscaler = &pool->autoscaler;

	if (!autoscaler->started) {
		pthread_cond_init(&autoscaler->wake, NULL);
		autoscaler->started = pthread_create(&autoscaler->thread, NULL, run, pool) == 0;
	}
	return autoscaler->started;
}

void autoscale_stop(struct pool *pool)
{
	if (!pool->autoscaler.started)
		return;
	pthread_mutex_lock(&pool->lock.mutex);
	pool->autoscaler.stopping = true;
	pthread_cond_signal(&pool->autoscaler.wake);
	pthread_mutex_unlock(&pool->lock.mutex);
	pthread_join(pool->autoscaler.thread, NULL);
}
