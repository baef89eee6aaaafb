/*
 * Waking a thread costs more than most jobs, so only one wake-up is under way at a time: a worker
 * that takes a job and leaves others behind wakes the next. No job waits while a worker sleeps.
 */
#include "server/net/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"

enum {
	AUTO_MIN = 2,
	AUTO_MAX = 256,
	AUTO_IDLE_SECONDS = 10,
	STACK_SIZE = 512 * 1024,
};

struct sleeper {
	LIST_ENTRY(sleeper) neighbours;
	pthread_cond_t wake;
	bool woken;
};

struct pool {
	struct counted_mutex lock; /* a leaf: guards all below */
	struct job_list jobs;
	LIST_HEAD(, sleeper) sleepers; /* the latest first, as its stack is still in the cache */
	unsigned least;
	unsigned most;
	unsigned count;
	unsigned busy;
	unsigned waking; /* woken or started, and yet to look at the queue */
	unsigned queued;
	uint64_t queue_wait_ns;

	/* Each thread that ends joins the one that ended before it. */
	pthread_cond_t ended;
	pthread_t last_ended;
	bool any_ended;
};

static void *work(void *argument);

static bool start_worker(struct pool *pool)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int error = pthread_create(&thread, &attributes, work, pool);

	pthread_attr_destroy(&attributes);
	if (error) {
		log_limited("cannot start worker %u: %s", pool->count + 1, strerror(error));
		return false;
	}
	pool->count++;
	pool->waking++;
	return true;
}

static void wake_one(struct pool *pool)
{
	struct sleeper *sleeper = LIST_FIRST(&pool->sleepers);

	LIST_REMOVE(sleeper, neighbours);
	sleeper->woken = true;
	pool->waking++;
	pthread_cond_signal(&sleeper->wake);
}

static void find_help(struct pool *pool)
{
	if (pool->waking || !pool->queued)
		return;
	if (!LIST_EMPTY(&pool->sleepers))
		wake_one(pool);
	else if (pool->count < pool->most)
		start_worker(pool);
}

/* False if it has been idle for long. */
static bool sleep_until_woken(struct pool *pool, struct sleeper *self)
{
	struct timespec until;
	int error = 0;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &until);
	until.tv_sec += AUTO_IDLE_SECONDS;
	self->woken = false;
	LIST_INSERT_HEAD(&pool->sleepers, self, neighbours);
	while (!self->woken && error != ETIMEDOUT)
		error = pool->count > pool->least
				? pthread_cond_clockwait(&self->wake, &pool->lock.mutex,
							 CLOCK_MONOTONIC, &until)
				: pthread_cond_wait(&self->wake, &pool->lock.mutex);
	if (self->woken)
		pool->waking--;
	else
		LIST_REMOVE(self, neighbours);
	return self->woken;
}

static void run_one(struct pool *pool)
{
	struct job *job = STAILQ_FIRST(&pool->jobs);

	STAILQ_REMOVE_HEAD(&pool->jobs, queue);
	pool->queued--;
	pool->busy++;
	pool->queue_wait_ns += clock_now() - job->queued_at;
	find_help(pool);
	counted_mutex_unlock(&pool->lock);

	job->run(job);

	counted_mutex_lock(&pool->lock);
	pool->busy--;
}

static void end_worker(struct pool *pool)
{
	pthread_t previous = pool->last_ended;
	bool has_previous = pool->any_ended;

	pool->count--;
	pool->last_ended = pthread_self();
	pool->any_ended = true;
	find_help(pool);
	pthread_cond_broadcast(&pool->ended);
	counted_mutex_unlock(&pool->lock);
	if (has_previous)
		pthread_join(previous, NULL);
}

static void *work(void *argument)
{
	struct sleeper self = { .wake = PTHREAD_COND_INITIALIZER };
	struct pool *pool = argument;

	pthread_setname_np(pthread_self(), "worker");
	counted_mutex_lock(&pool->lock);
	pool->waking--;
	/* The last one does not leave jobs behind. */
	while (pool->count <= pool->most || (pool->count == 1 && pool->queued)) {
		if (pool->queued)
			run_one(pool);
		else if (!sleep_until_woken(pool, &self) && pool->count > pool->least)
			break;
	}
	end_worker(pool);
	return NULL;
}

struct pool *pool_new(void)
{
	struct pool *pool = must_calloc(1, sizeof(*pool));

	STAILQ_INIT(&pool->jobs);
	pthread_cond_init(&pool->ended, NULL);
	return pool;
}

static bool set_range(struct pool *pool, unsigned least, unsigned most)
{
	pool->least = least;
	pool->most = most;
	while (!LIST_EMPTY(&pool->sleepers))
		wake_one(pool);
	while (pool->count < least)
		if (!start_worker(pool))
			return false;
	return true;
}

bool pool_resize(struct pool *pool, unsigned threads)
{
	counted_mutex_lock(&pool->lock);
	bool started = threads == POOL_AUTO ? set_range(pool, AUTO_MIN, AUTO_MAX)
					    : set_range(pool, threads, threads);
	counted_mutex_unlock(&pool->lock);
	return started;
}

void pool_submit(struct pool *pool, struct job *job)
{
	job->queued_at = clock_now();
	counted_mutex_lock(&pool->lock);
	STAILQ_INSERT_TAIL(&pool->jobs, job, queue);
	pool->queued++;
	find_help(pool);
	counted_mutex_unlock(&pool->lock);
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	counted_mutex_lock(&pool->lock);
	set_range(pool, 0, 0);
	while (pool->count)
		pthread_cond_wait(&pool->ended, &pool->lock.mutex);
	counted_mutex_unlock(&pool->lock);
	if (pool->any_ended)
		pthread_join(pool->last_ended, NULL);
	free(pool);
}

struct pool_stats pool_stats(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock.mutex);
	struct pool_stats stats = {
		pool->count, pool->busy, pool->queued, pool->queue_wait_ns, { 0 }
	};

	counted_mutex_tally(&pool->lock, &stats.lock);
	pthread_mutex_unlock(&pool->lock.mutex);
	return stats;
}
