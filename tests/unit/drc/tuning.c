/* Hash sizes, modes and their lock counters, and changing all that while replies are held. */
#include <unistd.h>

#include "drc/internal.h"
#include "tests/unit/drc/fixture.h"

enum {
	CALLS = 2000,
	THREADS = 8,
};

static const uint32_t hash_sizes[] = { 1, 20, 200, DRC_HASH_SIZE_MAX };

START_TEST(any_hash_size_finds_every_reply_and_spreads_them)
{
	const uint32_t size = hash_sizes[_i];

	open_cache(DRC_SHARDED, size, LARGE_CAP);
	run_all(datagram(QUIET, 0), CALLS);
	replay_all(datagram(QUIET, 0), CALLS);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_eq(stats.hash_size, size);
	ck_assert_uint_eq(stats.entries, CALLS);
	ck_assert_uint_ge(stats.longest_chain, (CALLS + size - 1) / size);
	ck_assert_uint_le(stats.longest_chain, CALLS / size * 3 / 2 + 30);
}
END_TEST

START_TEST(any_hash_size_makes_room_at_the_cost_of_the_flood)
{
	open_cache(DRC_SHARDED, hash_sizes[_i], (uint64_t)128 * KIB);
	run_all(datagram(QUIET, 0), 10);
	run_all(datagram(FLOODER, 0), 700);
	ck_assert_uint_gt(drc_stats(cache).evictions, 0);
	replay_all(datagram(QUIET, 0), 10);
}
END_TEST

START_TEST(auto_keeps_chains_short_as_the_cap_grows)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, DRC_BYTES_MIN);
	reconfigure(DRC_SHARDED, DRC_HASH_SIZE_AUTO, (uint64_t)4 * MIB);
	run_all(datagram(FLOODER, 0), 30000);
	ck_assert_uint_gt(drc_stats(cache).evictions, 0);
	ck_assert_uint_le(drc_stats(cache).longest_chain, 32);
}
END_TEST

static struct bucket *bucket_for(struct request request)
{
	struct pending pending;

	ask(request);
	ck_assert_int_eq(begin(&pending, request), DRC_REPLAY);
	return drc_bucket_of(&cache->table, &pending.call.key);
}

static void *ask_on_thread(void *request)
{
	ask(*(const struct request *)request);
	return NULL;
}

/* glibc sets a mutex's word to 2 when somebody waits for it. */
static bool has_waiter(const struct counted_mutex *lock)
{
	return __atomic_load_n(&lock->mutex.__data.__lock, __ATOMIC_RELAXED) > 1;
}

/* Makes a call while the lock of `busy` is held, and says whether it had to wait for that. */
static bool is_held_up(struct request request, struct bucket *busy)
{
	struct counted_mutex *lock = drc_lock_of(cache, busy);
	pthread_t thread;

	counted_mutex_lock(lock);
	ck_assert_int_eq(pthread_create(&thread, NULL, ask_on_thread, &request), 0);
	while (!has_waiter(lock) && pthread_tryjoin_np(thread, NULL) != 0)
		usleep(1000);

	bool held_up = has_waiter(lock);

	counted_mutex_unlock(lock);
	if (held_up)
		pthread_join(thread, NULL);
	return held_up;
}

START_TEST(a_busy_bucket_holds_up_the_others_only_in_single_mode)
{
	const struct request one = datagram(QUIET, 0);
	const bool single = _i == DRC_SINGLE;
	struct request other = datagram(QUIET, 1);

	open_cache((enum drc_mode)_i, 200, MIB);
	while (bucket_for(other) == bucket_for(one))
		other.xid++;

	ck_assert_int_eq(is_held_up(other, bucket_for(one)), single);
	ck_assert_uint_eq(drc_stats(cache).lock.contended, single);
	ck_assert_int_eq(drc_stats(cache).lock.wait_ns > 0, single);
	ck_assert(is_held_up(one, bucket_for(one)));

	struct lock_stats lock = drc_stats(cache).lock;

	ck_assert_uint_eq(lock.contended, 1 + single);
	ck_assert_uint_gt(lock.longest_wait_ns, 0);
	ck_assert_uint_ge(lock.wait_ns, lock.longest_wait_ns);

	reconfigure(single ? DRC_SHARDED : DRC_SINGLE, 20, MIB);

	struct lock_stats after = drc_stats(cache).lock;

	ck_assert_mem_eq(&after, &lock, sizeof(lock));
}
END_TEST

static void make_calls(int client)
{
	for (uint32_t xid = 0; xid < CALLS; xid++)
		ask(datagram((uint8_t)client, xid));
}

START_TEST(both_modes_take_a_lock_twice_for_each_call_and_lose_no_count)
{
	open_cache((enum drc_mode)_i, 2000, LARGE_CAP);
	on_threads(THREADS, make_calls);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_eq(stats.misses, (uint64_t)THREADS * CALLS);
	ck_assert_uint_eq(stats.lock.acquisitions, 2 * stats.misses);
}
END_TEST

START_TEST(other_modes_sizes_and_higher_caps_drop_nothing)
{
	struct pending running;
	struct pending joined;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	run_all(datagram(QUIET, 0), CALLS);
	ck_assert_int_eq(begin(&running, datagram(QUIET, CALLS)), DRC_RUN);
	ck_assert_int_eq(begin(&joined, running.request), DRC_JOINED);

	struct drc_stats before = drc_stats(cache);

	for (int i = 0; i < COUNT_OF(hash_sizes); i++) {
		enum drc_mode mode = i % 2 ? DRC_SHARDED : DRC_SINGLE;

		reconfigure(mode, hash_sizes[i], (uint64_t)(i + 1) * MIB);
		replay_all(datagram(QUIET, 0), CALLS);

		struct drc_stats after = drc_stats(cache);

		ck_assert_int_eq(after.mode, mode);
		ck_assert_uint_eq(after.hash_size, hash_sizes[i]);
		ck_assert_uint_eq(after.bytes, before.bytes);
		ck_assert_uint_eq(after.hits, before.hits + CALLS);
		ck_assert_uint_eq(after.lock.acquisitions, before.lock.acquisitions + CALLS);
		before = after;
	}
	ck_assert_ptr_eq(finish(&running), &joined);
	ck_assert(!runs(running.request));
}
END_TEST

START_TEST(a_lower_cap_takes_effect_at_once_and_only_as_far_as_needed)
{
	const uint64_t lower = (uint64_t)128 * KIB;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	run_all(datagram(QUIET, 0), 10);
	run_all(datagram(FLOODER, 0), CALLS);
	reconfigure(DRC_SHARDED, DRC_HASH_SIZE_AUTO, drc_stats(cache).bytes);
	ck_assert_uint_eq(drc_stats(cache).evictions, 0);

	reconfigure(DRC_SHARDED, DRC_HASH_SIZE_AUTO, lower);
	ck_assert_uint_le(drc_stats(cache).bytes, lower);
	ck_assert_uint_gt(drc_stats(cache).bytes, lower * 9 / 10);
	replay_all(datagram(QUIET, 0), 10);
}
END_TEST

/* Without the interim table, this shrink would be slow enough to look like a hang. */
START_TEST(a_lower_cap_takes_effect_even_with_everything_in_one_chain)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	run_all(datagram(QUIET, 0), 10);
	run_all(datagram(FLOODER, 0), 100000);
	reconfigure(DRC_SHARDED, 1, LARGE_CAP);
	reconfigure(DRC_SHARDED, 1, MIB);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_le(stats.bytes, MIB);
	ck_assert_uint_gt(stats.bytes, MIB * 9 / 10);
	ck_assert_uint_eq(stats.longest_chain, stats.entries);
	replay_all(datagram(QUIET, 0), 10);
}
END_TEST

START_TEST(what_running_calls_hold_above_a_lower_cap_goes_as_they_finish)
{
	struct pending running[100];

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	for (uint32_t i = 0; i < COUNT_OF(running); i++) {
		struct request request = datagram(QUIET, i);

		request.reply_max = i % 2 ? 2 * KIB : 0;
		ck_assert_int_eq(begin(&running[i], request), DRC_RUN);
	}
	reconfigure(DRC_SHARDED, DRC_HASH_SIZE_AUTO, DRC_BYTES_MIN);
	ck_assert_uint_eq(drc_stats(cache).entries, COUNT_OF(running));
	for (int i = 0; i < COUNT_OF(running); i++)
		finish(&running[i]);
	ck_assert_uint_le(drc_stats(cache).bytes, DRC_BYTES_MIN);
}
END_TEST

START_TEST(off_drops_everything_but_answers_those_who_joined)
{
	struct pending running;
	struct pending joined;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	run_all(datagram(QUIET, 0), CALLS);
	ck_assert_int_eq(begin(&running, datagram(QUIET, CALLS)), DRC_RUN);
	ck_assert_int_eq(begin(&joined, running.request), DRC_JOINED);

	reconfigure(DRC_OFF, DRC_HASH_SIZE_AUTO, MIB);
	ck_assert_ptr_eq(finish(&running), &joined);
	ck_assert_uint_eq(drc_stats(cache).bytes, 0);
	ck_assert_uint_eq(drc_stats(cache).misses, CALLS + 1);

	ck_assert_int_eq(begin(&running, running.request), DRC_RUN);
	reconfigure(DRC_SINGLE, DRC_HASH_SIZE_AUTO, MIB);
	ck_assert_ptr_null(finish(&running));
	run_all(datagram(QUIET, 0), CALLS);
	replay_all(datagram(QUIET, 0), CALLS);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("tuning");
	TCase *tests = cache_case(suite, "tuning");

	tcase_add_loop_test(tests, any_hash_size_finds_every_reply_and_spreads_them, 0,
			    COUNT_OF(hash_sizes));
	tcase_add_loop_test(tests, any_hash_size_makes_room_at_the_cost_of_the_flood, 0,
			    COUNT_OF(hash_sizes));
	tcase_add_test(tests, auto_keeps_chains_short_as_the_cap_grows);
	tcase_add_loop_test(tests, a_busy_bucket_holds_up_the_others_only_in_single_mode, 0, 2);
	tcase_add_loop_test(tests, both_modes_take_a_lock_twice_for_each_call_and_lose_no_count, 0,
			    2);
	tcase_add_test(tests, other_modes_sizes_and_higher_caps_drop_nothing);
	tcase_add_test(tests, a_lower_cap_takes_effect_at_once_and_only_as_far_as_needed);
	tcase_add_test(tests, a_lower_cap_takes_effect_even_with_everything_in_one_chain);
	tcase_add_test(tests, what_running_calls_hold_above_a_lower_cap_goes_as_they_finish);
	tcase_add_test(tests, off_drops_everything_but_answers_those_who_joined);
	return suite;
}
