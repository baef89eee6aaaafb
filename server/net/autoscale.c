/*
 * Deciding when to add workers. More of them help only while those that there are wait for a disk:
 * on cached work they would just take turns on the processors. The kernel knows which it is.
 */
#include <unistd.h>

#include "server/base/clock.h"
#include "server/net/pool_internal.h"
#include "server/net/threads.h"

enum {
	SECOND_LOOK_US = 200,
	REST_US = 4000,
};

/* Workers that compute for so long without taking a job hold calls up just as blocked ones do. */
#define STANDSTILL (50 * NS_PER_MS)

static void pause_for(struct pool *pool, unsigned microseconds)
{
	pthread_mutex_unlock(&pool->lock.mutex);
	usleep(microseconds);
	pthread_mutex_lock(&pool->lock.mutex);
}

/* On a large machine, "all" means all but those that leave half its processors idle. */
static bool all_are_blocked(struct pool *pool)
{
	unsigned enough = pool->stats.least / 2;
	pid_t threads[AUTO_MAX];
	unsigned runnable = 0;
	unsigned count = 0;

	if (!is_short_of_workers(pool))
		return false;
	for (const struct worker *each = LIST_FIRST(&pool->workers); each && count < AUTO_MAX;
	     each = LIST_NEXT(each, in_pool))
		threads[count++] = each->thread;
	pthread_mutex_unlock(&pool->lock.mutex);
	for (unsigned i = 0; i < count && runnable < enough; i++)
		runnable += thread_is_runnable(threads[i]);
	pthread_mutex_lock(&pool->lock.mutex);
	return runnable < enough;
}

/* It looks twice, as for a moment all may be waiting for a mutex. */
static bool more_would_help(struct pool *pool)
{
	if (clock_now() - pool->last_start >= STANDSTILL)
		return true;
	if (!all_are_blocked(pool))
		return false;
	pause_for(pool, SECOND_LOOK_US);
	return all_are_blocked(pool);
}

/* One for each waiting job, but at most as many again as there are. */
static bool add_workers(struct pool *pool)
{
	const struct pool_stats *stats = &pool->stats;
	unsigned wanted =
		stats->count + (stats->queued < stats->count ? stats->queued : stats->count);

	if (!is_short_of_workers(pool))
		return false;
	while (stats->count < wanted && stats->count < stats->most)
		if (!start_worker(pool))
			return false;
	return true;
}

static void *run(void *argument)
{
	struct pool *pool = argument;
	struct foreman *self = &pool->foreman;

	pthread_setname_np(pthread_self(), "foreman");
	pthread_mutex_lock(&pool->lock.mutex);
	while (!self->dismissed) {
		self->idle = !is_short_of_workers(pool);
		if (self->idle)
			pthread_cond_wait(&self->wake, &pool->lock.mutex);
		else if (!more_would_help(pool) || !add_workers(pool))
			pause_for(pool, REST_US);
	}
	pthread_mutex_unlock(&pool->lock.mutex);
	return NULL;
}

bool foreman_start(struct pool *pool)
{
	struct foreman *foreman = &pool->foreman;

	if (!foreman->started) {
		pthread_cond_init(&foreman->wake, NULL);
		foreman->started = pthread_create(&foreman->thread, NULL, run, pool) == 0;
	}
	return foreman->started;
}

void foreman_call(struct pool *pool)
{
	if (pool->foreman.idle)
		pthread_cond_signal(&pool->foreman.wake);
	pool->foreman.idle = false;
}

void foreman_dismiss(struct pool *pool)
{
	if (!pool->foreman.started)
		return;
	pthread_mutex_lock(&pool->lock.mutex);
	pool->foreman.dismissed = true;
	foreman_call(pool);
	pthread_mutex_unlock(&pool->lock.mutex);
	pthread_join(pool->foreman.thread, NULL);
}
