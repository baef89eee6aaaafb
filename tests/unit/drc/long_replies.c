/* Replies that are longer than the room that drc_begin() reserves. */
#include "tests/unit/drc/fixture.h"

enum {
	FEW = 20
};

static bool out_of_memory;

/* The linker sends this program's calls of malloc() to the wrapper: see local.mk. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *wrapped_malloc(size_t size) __asm__("__wrap_malloc");

void *wrapped_malloc(size_t size)
{
	return out_of_memory ? NULL : real_malloc(size);
}

static struct request long_call(uint8_t client, uint32_t xid, uint32_t length)
{
	return with_long_bound(datagram(client, xid), length);
}

START_TEST(a_large_bound_costs_little_if_the_reply_is_short)
{
	struct request request = long_call(QUIET, 0, REPLY_ROOM);
	struct pending pending;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, DRC_BYTES_MIN);
	request.reply_max = UINT32_MAX;
	ck_assert_int_eq(begin(&pending, request), DRC_RUN);
	ck_assert_uint_lt(drc_stats(cache).bytes, KIB);
	finish(&pending);
	ck_assert_uint_lt(drc_stats(cache).bytes, KIB);
	ck_assert_uint_eq(ask(request), pending.run);
}
END_TEST

START_TEST(a_reply_of_any_length_is_replayed_whole_and_counts_against_the_cap)
{
	open_cache((enum drc_mode)_i, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	for (uint32_t length = DRC_RESERVED_REPLY_MAX - 16; length <= LONGEST_REPLY;
	     length += length < KIB ? 1 : length) {
		uint64_t before = drc_stats(cache).bytes;

		run_all(long_call(QUIET, length, length), 1);
		replay_all(long_call(QUIET, length, length), 1);

		uint64_t cost = drc_stats(cache).bytes - before;

		require(cost > length && cost < length + length / 4 + 256,
			"a reply of %u bytes costs %ju", length, cost);
	}
	reconfigure(DRC_OFF, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	ck_assert_uint_eq(drc_stats(cache).bytes, 0);
}
END_TEST

START_TEST(a_long_reply_remembers_who_asked_while_it_ran)
{
	struct pending first;
	struct pending joined;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LARGE_CAP);

	struct request request = via(long_call(QUIET, 0, LONGEST_REPLY), PORT, link_open());
	struct request retry = via(request, OTHER_PORT, link_open());

	ck_assert_int_eq(begin(&first, request), DRC_RUN);
	ck_assert_int_eq(begin(&joined, retry), DRC_JOINED);
	ck_assert_ptr_eq(finish(&first), &joined);
	link_acknowledge(retry.link);
	ck_assert(runs(via(request, THIRD_PORT, link_open())));
	ck_assert_uint_eq(ask(retry), first.run);
	ck_assert_uint_eq(ask(request), first.run);
}
END_TEST

START_TEST(a_full_cache_evicts_only_as_much_as_a_long_reply_needs)
{
	const uint64_t cap = (uint64_t)2 * MIB;

	open_cache((enum drc_mode)_i, DRC_HASH_SIZE_AUTO, cap);
	run_all(datagram(FLOODER, 0), 10000);
	ck_assert_uint_gt(drc_stats(cache).evictions, 0);
	run_all(long_call(QUIET, 0, LONGEST_REPLY), 1);
	ck_assert_uint_le(drc_stats(cache).bytes, cap);
	ck_assert_uint_gt(drc_stats(cache).bytes, cap * 9 / 10);
	replay_all(long_call(QUIET, 0, LONGEST_REPLY), 1);
}
END_TEST

/* The quiet client has more entries than the flooder, but far fewer bytes. */
START_TEST(a_flood_of_long_replies_spares_a_quiet_clients_replies)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	run_all(datagram(QUIET, 0), 5 * FEW);
	run_all(long_call(FLOODER, 0, 100 * KIB), 100);
	ck_assert_uint_gt(drc_stats(cache).evictions, 80);
	replay_all(datagram(QUIET, 0), 5 * FEW);
	replay_all(long_call(FLOODER, 99, 100 * KIB), 1);
}
END_TEST

/* Checks that a reply which cannot be kept reaches a call that joined, and leaves no trace. */
static void expect_not_kept(struct request request, bool without_memory)
{
	struct drc_stats before = drc_stats(cache);
	struct pending first;
	struct pending joined;

	ck_assert_int_eq(begin(&first, request), DRC_RUN);
	ck_assert_int_eq(begin(&joined, request), DRC_JOINED);
	out_of_memory = without_memory;

	const struct pending *answered = finish(&first);

	out_of_memory = false;
	ck_assert_ptr_eq(answered, &joined);

	struct drc_stats after = drc_stats(cache);

	ck_assert_uint_eq(after.bytes, before.bytes);
	ck_assert_uint_eq(after.entries, before.entries);
	ck_assert_uint_eq(after.evictions, before.evictions + 1);
	ck_assert_uint_eq(after.early_evictions, before.early_evictions + 1);
	ck_assert(runs(request));
}

START_TEST(a_reply_larger_than_the_cache_is_not_kept_and_evicts_nothing)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LONGEST_REPLY);
	run_all(datagram(QUIET, 0), FEW);
	expect_not_kept(long_call(FLOODER, 0, LONGEST_REPLY), false);
	replay_all(datagram(QUIET, 0), FEW);
}
END_TEST

START_TEST(a_long_reply_is_not_kept_without_memory)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	expect_not_kept(long_call(QUIET, 0, 4 * KIB), true);
	replay_all(long_call(QUIET, 0, 4 * KIB), 1);
}
END_TEST

START_TEST(a_long_reply_is_not_kept_while_running_calls_hold_its_room)
{
	const struct request request = long_call(QUIET, 0, 6 * KIB);
	struct pending running[FEW];

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, (uint64_t)8 * KIB);
	for (uint32_t i = 0; i < FEW; i++)
		ck_assert_int_eq(begin(&running[i], datagram(FLOODER, i)), DRC_RUN);
	expect_not_kept(request, false);
	for (int i = 0; i < FEW; i++)
		finish(&running[i]);
	run_all(request, 1);
	replay_all(request, 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("long replies");
	TCase *tests = cache_case(suite, "long replies");

	tcase_add_test(tests, a_large_bound_costs_little_if_the_reply_is_short);
	tcase_add_loop_test(tests,
			    a_reply_of_any_length_is_replayed_whole_and_counts_against_the_cap,
			    DRC_SHARDED, DRC_OFF);
	tcase_add_test(tests, a_long_reply_remembers_who_asked_while_it_ran);
	tcase_add_loop_test(tests, a_full_cache_evicts_only_as_much_as_a_long_reply_needs,
			    DRC_SHARDED, DRC_OFF);
	tcase_add_test(tests, a_flood_of_long_replies_spares_a_quiet_clients_replies);
	tcase_add_test(tests, a_reply_larger_than_the_cache_is_not_kept_and_evicts_nothing);
	tcase_add_test(tests, a_long_reply_is_not_kept_without_memory);
	tcase_add_test(tests, a_long_reply_is_not_kept_while_running_calls_hold_its_room);
	return suite;
}
