/*
 * The pool's threads. Waking a thread costs more than most jobs, so only one wake-up is under way
 * at a time: a worker that takes a job and leaves others behind wakes the next.
 */
#include "server/net/workers.h"

#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/wait.h"

enum {
	STACK_SIZE = 512 * 1024
};

#define AUTO_IDLE_TIMEOUT (10 * NS_PER_SECOND)

static void *work(void *argument);

static bool start_thread(struct pool *pool)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int error = pthread_create(&thread, &attributes, work, pool);

	pthread_attr_destroy(&attributes);
	if (error) {
		log_limited("cannot start worker %u: %s", pool->threads + 1, strerror(error));
		return false;
	}
	pool->threads++;
	pool->waking++;
	return true;
}

static unsigned threads_wanted(const struct pool *pool)
{
	return pool->closing ? 0 : pool->slots + pool->stalled_busy + pool->residents;
}

bool workers_set_slots(struct pool *pool, unsigned slots)
{
	schedule_account(pool);
	pool->slots = slots;
	while (pool->threads < slots + pool->residents)
		if (!start_thread(pool))
			return false;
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

void workers_wake_all(struct pool *pool)
{
	while (!LIST_EMPTY(&pool->sleepers))
		wake_one(pool);
}

bool workers_find_help(struct pool *pool)
{
	bool has_work = schedule_has_runnable(pool) || !STAILQ_EMPTY(&pool->new_residents);

	if (pool->autoscaler.idle && needs_autoscaler(pool)) {
		pool->autoscaler.idle = false;
		pthread_cond_signal(&pool->autoscaler.wake);
	}
	if (!has_work || pool->waking)
		return true;
	if (LIST_EMPTY(&pool->sleepers))
		return start_thread(pool);
	wake_one(pool);
	return true;
}

/* A thread that stays idle for long takes away a slot that the autoscaler has added. */
static void sleep_until_woken(struct pool *pool, struct worker *self)
{
	bool in_time = true;

	self->woken = false;
	LIST_INSERT_HEAD(&pool->sleepers, self, in_sleepers);
	while (!self->woken && in_time) {
		if (pool->slots > pool->stats.least)
			in_time = wait_at_most(&self->wake, &pool->lock.mutex, AUTO_IDLE_TIMEOUT);
		else
			pthread_cond_wait(&self->wake, &pool->lock.mutex);
	}
	if (self->woken) {
		pool->waking--;
		return;
	}
	LIST_REMOVE(self, in_sleepers);
	schedule_account(pool);
	pool->slots -= pool->slots > pool->stats.least;
}

/* The job may be freed or submitted again as soon as it runs. */
static void run_unlocked(struct pool *pool, struct job *job)
{
	workers_find_help(pool);
	counted_mutex_unlock(&pool->lock);
	job->run(job);
	counted_mutex_lock(&pool->lock);
}

static void run_resident(struct pool *pool, struct worker *self)
{
	struct job *job = STAILQ_FIRST(&pool->new_residents);

	STAILQ_REMOVE_HEAD(&pool->new_residents, queue);
	self->resident = true;
	run_unlocked(pool, job);
	self->resident = false;
	pool->residents--;
}

static void run_in_slot(struct pool *pool)
{
	struct job_run run;

	run_unlocked(pool, schedule_take(pool, &run));
	schedule_finish(pool, &run);
}

static void end_thread(struct pool *pool, struct worker *self)
{
	pthread_t previous = pool->last_ended;
	bool has_previous = pool->any_ended;

	LIST_REMOVE(self, in_pool);
	pool->threads--;
	pool->last_ended = pthread_self();
	pool->any_ended = true;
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
	for (;;) {
		if (!STAILQ_EMPTY(&pool->new_residents)) {
			run_resident(pool, &self);
		} else if (schedule_has_runnable(pool)) {
			run_in_slot(pool);
		} else {
			workers_find_help(pool); /* it may have to call the autoscaler */
			if (pool->threads > threads_wanted(pool))
				break;
			sleep_until_woken(pool, &self);
		}
	}
	end_thread(pool, &self);
	return NULL;
}
