/* After a kill at any moment, each record is the old one or the new one. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/store_format.h"
#include "tests/unit/base/store_fixture.h"

enum {
	SEEDS = 2,
	KILLS = 60,
	THREADS = 2,
};

/* Each key's versions on both sides of its latest step, with 0 for no record. */
static struct progress {
	_Atomic uint32_t before[KEYS];
	_Atomic uint32_t after[KEYS];
	_Atomic uint32_t steps;
} * progress;

struct worker {
	uint32_t number;
	uint64_t seed;
};

static void take_step(struct worker *worker)
{
	uint32_t key = random_below(&worker->seed, KEYS / THREADS) * THREADS + worker->number;
	uint32_t step = ++progress->steps;
	uint32_t version = random_below(&worker->seed, 4) ? step : 0;
	uint32_t longest = random_below(&worker->seed, 64) ? 300 : 40000;

	progress->after[key] = version;
	if (version)
		put(key, version, random_below(&worker->seed, longest));
	else
		store_drop(store, &refs[key]);
	progress->before[key] = version;
}

static void *work(void *worker)
{
	for (;;)
		take_step(worker);
	return NULL;
}

static pid_t start_child(uint64_t *seed)
{
	struct worker workers[THREADS];
	pthread_t thread;

	for (uint32_t i = 0; i < THREADS; i++)
		workers[i] = (struct worker){ i, random_below(seed, UINT32_MAX) };

	pid_t child = fork();

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 1; i < THREADS; i++)
		pthread_create(&thread, NULL, work, &workers[i]);
	work(workers);
	_exit(1);
}

static void kill_at_work(uint64_t *seed)
{
	uint32_t steps = progress->steps;
	pid_t child = start_child(seed);
	int status;

	ck_assert_int_gt(child, 0);
	wait_until(progress->steps != steps);
	usleep(random_below(seed, 1000));
	ck_assert_int_eq(kill(child, SIGKILL), 0);
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

/* Returns how many keys were in the middle of a step. */
static unsigned check_versions(void)
{
	unsigned interrupted = 0;

	for (int key = 0; key < KEYS; key++) {
		uint32_t before = progress->before[key];
		uint32_t after = progress->after[key];

		if (found[key] != before && found[key] != after)
			ck_abort_msg("key %d has version %u, not %u or %u", key, found[key], before,
				     after);
		interrupted += before != after;
		progress->before[key] = progress->after[key] = found[key];
	}
	return interrupted;
}

START_TEST(a_kill_leaves_each_record_old_or_new)
{
	uint64_t seed = (uint64_t)_i;
	unsigned interrupted = 0;

	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	ck_assert_ptr_ne(progress, MAP_FAILED);
	for (int i = 0; i < KILLS; i++) {
		kill_at_work(&seed);
		reopen(BOOT, MARK);
		ck_assert_str_eq(logged(), "");
		interrupted += check_versions();
	}
	ck_assert_uint_gt(interrupted, 0);
}
END_TEST

/* Makes the new record point at the old one's cell, as it does for a few instructions. */
static void leave_replacement_unfinished(uint32_t key, struct store_ref old, uint64_t old_checksum)
{
	struct store_cell *cell = cell_at(store, refs[key].offset);

	ck_assert_uint_eq(cell->replaced_checksum, old_checksum);
	cell->replaced = old.offset;
}

START_TEST(a_kill_before_the_old_record_is_freed_leaves_only_the_new)
{
	put(0, 1, 10);

	struct store_ref old = refs[0];
	uint64_t checksum = cell_at(store, old.offset)->checksum;

	put(0, 2, 10);
	leave_replacement_unfinished(0, old, checksum);
	cell_at(store, old.offset)->checksum = checksum;
	ck_assert_uint_eq(reopen(BOOT, MARK), 1);
	ck_assert_uint_eq(found[0], 2);
	store_drop(store, &refs[0]);
	ck_assert_uint_eq(reopen(BOOT, MARK), 0);
}
END_TEST

START_TEST(a_kill_after_another_record_has_taken_the_old_cell_leaves_both)
{
	put(0, 1, 10);

	struct store_ref old = refs[0];
	uint64_t checksum = cell_at(store, old.offset)->checksum;

	put(0, 2, 10);
	put(1, 1, 10);
	ck_assert_uint_eq(refs[1].offset, old.offset);
	leave_replacement_unfinished(0, old, checksum);
	ck_assert_uint_eq(reopen(BOOT, MARK), 2);
}
END_TEST

void add_store_kill_tests(Suite *suite)
{
	TCase *tests = store_case(suite, "kills");

	tcase_add_loop_test(tests, a_kill_leaves_each_record_old_or_new, 0, SEEDS);
	tcase_add_test(tests, a_kill_before_the_old_record_is_freed_leaves_only_the_new);
	tcase_add_test(tests, a_kill_after_another_record_has_taken_the_old_cell_leaves_both);
}
