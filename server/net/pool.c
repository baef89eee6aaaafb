/*
 * Waking a thread costs more than most jobs, so only one wake-up is under way at a time: a worker
 * that takes a job and leaves others behind wakes the next. No job waits while a worker sleeps.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/net/pool_internal.h"
#include "server/net/threads.h"

enum {
	AUTO_MIN = 2,
	AUTO_IDLE_SECONDS = 10,
	STACK_SIZE = 512 * 1024,
};

static void *work(void *argument);

/* Before the number of workers or of busy ones changes. Returns the time. */
static uint64_t account(struct pool *pool)
{
	struct pool_stats *stats = &pool->stats;
	uint64_t now = clock_now();
	uint64_t passed = now - pool->accounted_until;

	stats->busy_ns += stats->busy * passed;
	if (stats->busy && stats->busy == stats->count)
		stats->all_busy_ns += passed;
	pool->accounted_until = now;
	return now;
}

bool start_worker(struct pool *pool)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int error = pthread_create(&thread, &attributes, work, pool);

	pthread_attr_destroy(&attributes);
	if (error) {
		log_limited("cannot start worker %u: %s", pool->stats.count + 1, strerror(error));
		return false;
	}
	account(pool);
	pool->stats.count++;
	pool->waking++;
	return true;
}

static void wake_one(struct pool *pool)
{
	struct worker *sleeper = LIST_FIRST(&pool->sleepers);

	LIST_REMOVE(sleeper, in_sleepers);
	sleeper->woken = true;
	pool->waking++;
	pthread_cond_signal(&sleeper->wake);
}

static void find_help(struct pool *pool)
{
	if (pool->waking || !pool->stats.queued)
		return;
	if (!LIST_EMPTY(&pool->sleepers))
		wake_one(pool);
	else if (pool->stats.count < pool->stats.least)
		start_worker(pool);
	else if (is_short_of_workers(pool))
		foreman_call(pool);
}

/* False if it has been idle for long. */
static bool sleep_until_woken(struct pool *pool, struct worker *self)
{
	struct timespec until;
	int error = 0;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &until);
	until.tv_sec += AUTO_IDLE_SECONDS;
	self->woken = false;
	LIST_INSERT_HEAD(&pool->sleepers, self, in_sleepers);
	while (!self->woken && error != ETIMEDOUT)
		error = pool->stats.count > pool->stats.least
				? pthread_cond_clockwait(&self->wake, &pool->lock.mutex,
							 CLOCK_MONOTONIC, &until)
				: pthread_cond_wait(&self->wake, &pool->lock.mutex);
	if (self->woken)
		pool->waking--;
	else
		LIST_REMOVE(self, in_sleepers);
	return self->woken;
}

static void enqueue(struct pool *pool, struct job *job)
{
	struct lane *lane = &pool->lanes[job->lane % LANES];

	if (STAILQ_EMPTY(&lane->jobs)) {
		STAILQ_INIT(&lane->jobs);
		STAILQ_INSERT_TAIL(&pool->turns, lane, in_turn);
	}
	STAILQ_INSERT_TAIL(&lane->jobs, job, queue);
}

static struct job *dequeue(struct pool *pool)
{
	struct lane *lane = STAILQ_FIRST(&pool->turns);
	struct job *job = STAILQ_FIRST(&lane->jobs);

	STAILQ_REMOVE_HEAD(&lane->jobs, queue);
	STAILQ_REMOVE_HEAD(&pool->turns, in_turn);
	if (!STAILQ_EMPTY(&lane->jobs))
		STAILQ_INSERT_TAIL(&pool->turns, lane, in_turn);
	return job;
}

static void run_one(struct pool *pool)
{
	struct job *job = dequeue(pool);

	pool->last_start = account(pool);
	pool->stats.queued--;
	pool->queued_at_sum -= job->queued_at;
	pool->stats.busy++;
	pool->stats.queue_wait_ns += pool->last_start - job->queued_at;
	find_help(pool);
	counted_mutex_unlock(&pool->lock);

	job->run(job);

	counted_mutex_lock(&pool->lock);
	account(pool);
	pool->stats.busy--;
}

static void end_worker(struct pool *pool, struct worker *self)
{
	pthread_t previous = pool->last_ended;
	bool has_previous = pool->any_ended;

	LIST_REMOVE(self, in_pool);
	account(pool);
	pool->stats.count--;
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
	struct worker self = { .thread = gettid(), .wake = PTHREAD_COND_INITIALIZER };
	struct pool *pool = argument;

	pthread_setname_np(pthread_self(), "worker");
	counted_mutex_lock(&pool->lock);
	LIST_INSERT_HEAD(&pool->workers, &self, in_pool);
	pool->waking--;
	/* The last one does not leave jobs behind. */
	while (pool->stats.count <= pool->stats.most ||
	       (pool->stats.count == 1 && pool->stats.queued)) {
		if (pool->stats.queued)
			run_one(pool);
		else if (!sleep_until_woken(pool, &self) && pool->stats.count > pool->stats.least)
			break;
	}
	end_worker(pool, &self);
	return NULL;
}

struct pool *pool_new(void)
{
	struct pool *pool = must_calloc(1, sizeof(*pool));

	STAILQ_INIT(&pool->turns);
	pthread_cond_init(&pool->ended, NULL);
	return pool;
}

static bool set_range(struct pool *pool, unsigned least, unsigned most)
{
	pool->stats.least = least;
	pool->stats.most = most;
	while (!LIST_EMPTY(&pool->sleepers))
		wake_one(pool);
	while (pool->stats.count < least)
		if (!start_worker(pool))
			return false;
	return true;
}

static bool follow_load(struct pool *pool)
{
	unsigned least = processor_count();

	least = least < AUTO_MIN ? AUTO_MIN : least < AUTO_MAX / 2 ? least : AUTO_MAX / 2;
	if (!foreman_start(pool) || !set_range(pool, least, AUTO_MAX))
		return false;
	find_help(pool);
	return true;
}

bool pool_resize(struct pool *pool, unsigned threads)
{
	counted_mutex_lock(&pool->lock);
	bool started = threads == POOL_AUTO ? follow_load(pool) : set_range(pool, threads, threads);
	counted_mutex_unlock(&pool->lock);
	return started;
}

void pool_submit(struct pool *pool, struct job *job)
{
	job->queued_at = clock_now();
	counted_mutex_lock(&pool->lock);
	enqueue(pool, job);
	pool->stats.queued++;
	pool->queued_at_sum += job->queued_at;
	find_help(pool);
	counted_mutex_unlock(&pool->lock);
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	foreman_dismiss(pool);
	counted_mutex_lock(&pool->lock);
	set_range(pool, 0, 0);
	while (pool->stats.count)
		pthread_cond_wait(&pool->ended, &pool->lock.mutex);
	counted_mutex_unlock(&pool->lock);
	if (pool->any_ended)
		pthread_join(pool->last_ended, NULL);
	free(pool);
}

struct pool_stats pool_stats(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock.mutex);

	uint64_t now = account(pool);
	struct pool_stats stats = pool->stats;

	stats.queue_wait_ns += stats.queued * now - pool->queued_at_sum;
	counted_mutex_tally(&pool->lock, &stats.lock);
	pthread_mutex_unlock(&pool->lock.mutex);
	return stats;
}
