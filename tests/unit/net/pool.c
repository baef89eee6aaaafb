/* The worker pool. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/net/pool.h"
#include "tests/support/unit/clock.h"
#include "tests/support/unit/common.h"

#define START (1000 * NS_PER_SECOND)

enum {
	BLOCKERS_MAX = 40,
	SUBMITTERS = 3,
	JOBS_EACH = 5000,
};

struct counted_job {
	struct job job;
	atomic_uint runs;
};

static struct pool *pool;
static struct counted_job jobs[SUBMITTERS][JOBS_EACH];
static struct job blockers[BLOCKERS_MAX];
static atomic_uint finished;
static atomic_uint blocked;
static sem_t gate;

static void count_run(struct job *job)
{
	CONTAINER_OF(job, struct counted_job, job)->runs++;
	finished++;
}

static void wait_at_gate(struct job *job)
{
	(void)job;
	blocked++;
	sem_wait(&gate);
	blocked--;
}

static void *submit_all(void *batch)
{
	for (struct counted_job *next = batch; next < (struct counted_job *)batch + JOBS_EACH;
	     next++) {
		next->job.run = count_run;
		pool_submit(pool, &next->job);
	}
	return NULL;
}

static void block_workers(unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		blockers[i].run = wait_at_gate;
		pool_submit(pool, &blockers[i]);
	}
	wait_until(blocked == count);
}

static void release_workers(void)
{
	for (unsigned i = 0; i < BLOCKERS_MAX; i++)
		sem_post(&gate);
}

static void start(unsigned threads)
{
	sem_init(&gate, 0, 0);
	pool = pool_new();
	ck_assert(pool_resize(pool, threads));
}

static void finish(unsigned batches)
{
	release_workers();
	pool_free(pool);
	for (unsigned batch = 0; batch < batches; batch++)
		for (unsigned i = 0; i < JOBS_EACH; i++)
			if (jobs[batch][i].runs != 1)
				ck_abort_msg("job %u ran %u times", i, jobs[batch][i].runs);
	ck_assert_uint_eq(blocked, 0);
}

static const unsigned roomy_sizes[] = { BLOCKERS_MAX + 1, POOL_AUTO };

START_TEST(blocked_jobs_delay_no_other)
{
	start(roomy_sizes[_i]);
	block_workers(BLOCKERS_MAX);
	submit_all(jobs[0]);
	wait_until(finished == JOBS_EACH);
	ck_assert_uint_eq(blocked, BLOCKERS_MAX);
	finish(1);
}
END_TEST

START_TEST(jobs_queue_behind_a_full_pool_until_it_grows)
{
	start(3);
	block_workers(3);
	submit_all(jobs[0]);

	struct pool_stats full = pool_stats(pool);

	ck_assert(full.count == 3 && full.busy == 3 && full.queued == JOBS_EACH);
	ck_assert_uint_ge(full.lock.acquisitions, JOBS_EACH);
	ck_assert(pool_resize(pool, 4));
	wait_until(finished == JOBS_EACH);
	ck_assert_uint_eq(pool_stats(pool).queued, 0);
	ck_assert_uint_gt(pool_stats(pool).queue_wait_ns, full.queue_wait_ns);
	finish(1);
}
END_TEST

START_TEST(a_surplus_thread_finishes_its_job_and_then_ends)
{
	start(8);
	block_workers(3);
	ck_assert(pool_resize(pool, 1));
	wait_until(pool_stats(pool).count == 3);
	submit_all(jobs[0]);
	release_workers();
	wait_until(finished == JOBS_EACH && pool_stats(pool).count == 1);
	finish(1);
}
END_TEST

START_TEST(freeing_runs_what_is_queued)
{
	start(2);
	block_workers(2);
	submit_all(jobs[0]);
	finish(1);
}
END_TEST

START_TEST(resizing_under_load_loses_no_job)
{
	pthread_t submitters[SUBMITTERS];
	uint64_t seed = (uint64_t)_i;

	start(2);
	for (int i = 0; i < SUBMITTERS; i++)
		ck_assert_int_eq(pthread_create(&submitters[i], NULL, submit_all, jobs[i]), 0);
	for (int round = 0; round < 200; round++)
		ck_assert(pool_resize(pool, random_below(&seed, 9)));
	for (int i = 0; i < SUBMITTERS; i++)
		pthread_join(submitters[i], NULL);
	wait_until(finished == SUBMITTERS * JOBS_EACH);
	finish(SUBMITTERS);
}
END_TEST

/* With the clock stopped, nothing but the kernel's word can make it grow. */
START_TEST(auto_grows_while_workers_are_blocked_and_ends_idle_ones)
{
	set_clock(START);
	start(POOL_AUTO);

	unsigned least = pool_stats(pool).count;

	block_workers(BLOCKERS_MAX);
	ck_assert_uint_lt(pool_stats(pool).count, least + 2 * BLOCKERS_MAX);
	shorten_waits(10);
	release_workers();
	wait_until(!blocked && pool_stats(pool).count == least);
	submit_all(jobs[0]);
	wait_until(finished == JOBS_EACH);
	ck_assert_uint_ge(pool_stats(pool).count, least);
	finish(1);
}
END_TEST

static atomic_uint computing;
static atomic_bool computed;

static void compute(struct job *job)
{
	computing++;
	while (!atomic_load_explicit(&computed, memory_order_relaxed))
		continue;
	count_run(job);
}

START_TEST(auto_adds_none_to_workers_that_compute_until_calls_stand_still)
{
	set_clock(START);
	start(POOL_AUTO);

	unsigned least = pool_stats(pool).count;

	for (unsigned i = 0; i < least; i++) {
		jobs[1][i].job.run = compute;
		pool_submit(pool, &jobs[1][i].job);
		wait_until(computing > i);
	}
	set_clock(START + 49 * NS_PER_MS);
	submit_all(jobs[0]);
	usleep(100 * 1000); /* for the autoscaler to look many times */
	ck_assert_uint_eq(pool_stats(pool).count, least);
	ck_assert_uint_eq(finished, 0);
	set_clock(START + 50 * NS_PER_MS);
	wait_until(finished == JOBS_EACH);
	computed = true;
	finish(1);
}
END_TEST

/* Workers that wait for an fsync are runnable for part of the time, so some always are. */
START_TEST(auto_grows_while_half_of_the_workers_are_blocked)
{
	set_clock(START);
	start(POOL_AUTO);

	unsigned least = pool_stats(pool).count;

	for (unsigned i = 0; i < least; i++) {
		jobs[1][i].job.run = i % 2 ? compute : wait_at_gate;
		pool_submit(pool, &jobs[1][i].job);
		wait_until(computing + blocked > i);
	}
	submit_all(jobs[0]);
	wait_until(finished == JOBS_EACH);
	computed = true;
	for (unsigned i = 0; i < least; i++)
		sem_post(&gate);
	finish(1);
}
END_TEST

START_TEST(times_include_the_jobs_that_still_run_or_wait)
{
	set_clock(START);
	start(2);
	block_workers(1);
	set_clock(START + 100);
	blockers[1].run = wait_at_gate;
	pool_submit(pool, &blockers[1]);
	wait_until(blocked == 2);
	set_clock(START + 110);
	submit_all(jobs[0]);
	set_clock(START + 113);
	for (int round = 0; round < 2; round++) {
		struct pool_stats stats = pool_stats(pool);

		ck_assert_uint_eq(stats.busy_ns, 113 + 13);
		ck_assert_uint_eq(stats.all_busy_ns, 13);
		ck_assert_uint_eq(stats.queue_wait_ns, 3UL * JOBS_EACH);
		release_workers();
		wait_until(finished == JOBS_EACH);
	}
	finish(1);
}
END_TEST

static char order[16];

static void note_turn(struct job *job)
{
	order[finished++] = (char)('a' + (CONTAINER_OF(job, struct counted_job, job) - jobs[0]));
}

START_TEST(lanes_take_turns_and_each_keeps_its_order)
{
	static const unsigned lanes[] = { 5, 5, 5, 5, 9, 9, UINT_MAX };

	start(1);
	block_workers(1);
	for (size_t i = 0; i < COUNT_OF(lanes); i++) {
		jobs[0][i].job = (struct job){ .run = note_turn, .lane = lanes[i] };
		pool_submit(pool, &jobs[0][i].job);
	}
	finish(0);
	ck_assert_str_eq(order, "aegbfcd");
}
END_TEST

/* Both slots' jobs hang, and then more small jobs wait than may. */
START_TEST(a_job_that_must_run_is_not_refused)
{
	struct counted_job *waiting = jobs[0];

	set_clock(START);
	start(2);
	block_workers(2);
	set_clock(START + POOL_STALL_MS * NS_PER_MS);
	pool_check_stalls(pool);
	for (unsigned i = 0; i < POOL_WAITING_MAX + 2; i++) {
		waiting[i].job =
			(struct job){ .run = count_run, .must_run = i == POOL_WAITING_MAX };
		pool_submit(pool, &waiting[i].job);
	}
	set_clock(START + (POOL_STALL_MS + POOL_REFUSE_MS) * NS_PER_MS);
	pool_check_stalls(pool);
	wait_until(waiting[POOL_WAITING_MAX + 1].runs);
	finish(0);
	ck_assert(waiting[POOL_WAITING_MAX + 1].job.refused);
	ck_assert(!waiting[POOL_WAITING_MAX].job.refused);
	ck_assert_uint_eq(finished, POOL_WAITING_MAX + 2);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("pool");
	TCase *tests = test_case(suite, "pool");

	add_for_each(tests, blocked_jobs_delay_no_other, roomy_sizes);
	tcase_add_test(tests, jobs_queue_behind_a_full_pool_until_it_grows);
	tcase_add_test(tests, a_surplus_thread_finishes_its_job_and_then_ends);
	tcase_add_test(tests, lanes_take_turns_and_each_keeps_its_order);
	tcase_add_test(tests, freeing_runs_what_is_queued);
	tcase_add_loop_test(tests, resizing_under_load_loses_no_job, 0, 3);
	tcase_add_test(tests, auto_grows_while_workers_are_blocked_and_ends_idle_ones);
	tcase_add_test(tests, auto_grows_while_half_of_the_workers_are_blocked);
	tcase_add_test(tests, auto_adds_none_to_workers_that_compute_until_calls_stand_still);
	tcase_add_test(tests, times_include_the_jobs_that_still_run_or_wait);
	tcase_add_test(tests, a_job_that_must_run_is_not_refused);
	return suite;
}
