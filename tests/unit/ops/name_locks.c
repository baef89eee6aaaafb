/* The locks that let one call at a time change a name. */
#include "server/ops/name_locks.h"

#include <sched.h>

#include "fsal/backend.h"
#include "tests/support/unit/common.h"

enum {
	THREADS = 4,
	ROUNDS = 500,
	NAMES = 2,
};

static struct name_locks locks;

static struct fsal_inode inode_of(const struct fsal_volume *volume, const struct fsal_id *id)
{
	(void)id;
	return (struct fsal_inode){ .filesystem = volume->filesystem };
}

static uint64_t key_of(uint64_t filesystem, uint64_t directory, const char *name)
{
	static const struct fsal_operations operations = { .inode_of = inode_of };
	struct fsal_backend backend = { .operations = &operations };
	struct fsal_volume volume = { &backend, .filesystem = filesystem };

	return name_lock_key(&(struct fsal_file){ .volume = &volume, .attr.fileid = directory },
			     name);
}

START_TEST(names_that_differ_only_in_case_have_one_key)
{
	ck_assert_uint_eq(key_of(1, 2, "ReadMe"), key_of(1, 2, "README"));
	ck_assert_uint_eq(key_of(1, 2, "caf\u00e9"), key_of(1, 2, "CAF\u00c9"));
}
END_TEST

START_TEST(another_name_directory_or_filesystem_has_another_key)
{
	uint64_t key = key_of(1, 2, "name");

	ck_assert_uint_ne(key_of(1, 2, "names"), key);
	ck_assert_uint_ne(key_of(1, 3, "name"), key);
	ck_assert_uint_ne(key_of(2, 2, "name"), key);
}
END_TEST

/* All these keys are on one list. */
static uint64_t nth_key(unsigned n)
{
	return 5 + (uint64_t)n * NAME_LOCK_LISTS;
}

static void *lock_and_count(void *count)
{
	struct name_lock lock;

	name_lock(&locks, &lock, nth_key(0));
	++*(_Atomic unsigned *)count;
	name_unlock(&locks, &lock);
	return NULL;
}

START_TEST(waiters_get_a_name_once_it_is_free_and_hold_up_no_other)
{
	_Atomic unsigned count = 0;
	pthread_t threads[THREADS];
	struct name_lock held;
	struct name_lock other;

	name_lock(&locks, &held, nth_key(0));
	for (int i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, lock_and_count, &count), 0);
	for (int i = 0; i < ROUNDS / 10; i++) {
		name_lock(&locks, &other, nth_key(1));
		sched_yield();
		name_unlock(&locks, &other);
	}
	ck_assert_uint_eq(count, 0);
	name_unlock(&locks, &held);
	wait_until(count == THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}
END_TEST

static void *count_under_locks(void *context)
{
	unsigned *counts = context;

	for (unsigned i = 0; i < ROUNDS * NAMES; i++) {
		struct name_lock lock;

		name_lock(&locks, &lock, nth_key(i % NAMES));

		unsigned seen = counts[i % NAMES];

		if (i % 25 == 0)
			sched_yield();
		counts[i % NAMES] = seen + 1;
		name_unlock(&locks, &lock);
	}
	return NULL;
}

START_TEST(one_thread_at_a_time_holds_a_name)
{
	unsigned counts[NAMES] = { 0 };
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, count_under_locks, counts), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < NAMES; i++)
		ck_assert_int_eq((int)counts[i] / THREADS, ROUNDS);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("name_locks");
	TCase *tests = test_case(suite, "name_locks");

	tcase_add_test(tests, names_that_differ_only_in_case_have_one_key);

	tcase_add_test(tests, another_name_directory_or_filesystem_has_another_key);
	tcase_add_test(tests, waiters_get_a_name_once_it_is_free_and_hold_up_no_other);
	tcase_add_test(tests, one_thread_at_a_time_holds_a_name);
	return suite;
}
