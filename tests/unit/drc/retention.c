/* Eviction and expiry: which replies stay when there is not room for all. */
#include "tests/unit/drc/fixture.h"

/* A sanitizer makes calls much slower. The smaller flood still fills the cache 25 times. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define FLOOD 100000
#else
#define FLOOD 1000000
#endif

enum {
	FEW = 20
};

/* How many replies fit, judged by the cost of one. */
static uint32_t capacity(void)
{
	struct drc_stats before = drc_stats(cache);

	ask(datagram(0, 0));
	return (uint32_t)(before.max_bytes / (drc_stats(cache).bytes - before.bytes));
}

static void flood(struct fake_link *link, uint32_t count)
{
	for (uint32_t xid = 0; xid < count; xid += 100) {
		run_all(via(datagram(FLOODER, xid), PORT, link), 100);
		if (link) {
			link_acknowledge(link);
			drc_link_refresh(link->link);
		}
	}
}

START_TEST(the_cap_holds_at_every_step)
{
	static const uint64_t caps[] = { DRC_BYTES_MIN, 10000, (uint64_t)256 * KIB };
	const uint64_t cap = caps[_i];
	uint64_t seed = 1;

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, cap);
	for (uint32_t xid = 0; xid < 2000; xid++) {
		struct request request = datagram((uint8_t)random_below(&seed, 4), xid);
		struct pending pending;
		int tries = 0;

		request.reply_max = KIB + random_below(&seed, KIB + 1);
		while (begin(&pending, request) == DRC_WAIT)
			require(++tries < 10, "no room is made");
		require(drc_stats(cache).bytes <= cap, "a running call is over the cap");
		finish(&pending);

		struct drc_stats stats = drc_stats(cache);

		/* The second condition catches a cache that charges too little for an entry. */
		require(stats.bytes <= cap && stats.entries * KIB <= stats.bytes,
			"%ju entries in %ju bytes", stats.entries, stats.bytes);
		require(stats.entries + stats.evictions == xid + 1, "an entry is unaccounted for");
	}
	ck_assert_uint_gt(drc_stats(cache).evictions, 0);
}
END_TEST

START_TEST(running_calls_are_never_evicted_and_a_new_one_waits)
{
	struct pending running[DRC_BYTES_MIN / REPLY_ROOM + 1];
	struct pending again;
	uint32_t count = 0;

	open_cache((enum drc_mode)_i, DRC_HASH_SIZE_AUTO, DRC_BYTES_MIN);
	while (begin(&running[count], datagram(FLOODER, count)) == DRC_RUN)
		ck_assert_int_lt(++count, COUNT_OF(running));
	ck_assert_uint_ge(count, 8);

	now += 2 * DRC_LIFETIME;
	for (int i = 0; i < 64; i++)
		drc_expire(cache, now);
	ck_assert_int_eq(begin(&again, datagram(QUIET, 0)), DRC_WAIT);
	ck_assert_uint_eq(drc_stats(cache).waits, 2);

	for (uint32_t i = 0; i < count; i++) {
		ck_assert_int_eq(begin(&again, running[i].request), DRC_SURPLUS);
		finish(&running[i]);
	}
	replay_all(datagram(FLOODER, 0), count);
	ck_assert_uint_eq(drc_stats(cache).evictions, 0);
	ck_assert(runs(datagram(QUIET, 0)));
}
END_TEST

/* Eviction takes samples. The chance of one without an acknowledged reply is below 1 in 10^12. */
START_TEST(acknowledged_replies_go_before_older_ones_that_are_not)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);

	uint32_t room = capacity();
	struct request unacknowledged = via(datagram(FLOODER, FLOOD), OTHER_PORT, link_open());

	run_all(unacknowledged, room / 16);
	flood(link_open(), 2 * room);
	ck_assert_uint_gt(drc_stats(cache).evictions, room);
	ck_assert_uint_eq(drc_stats(cache).early_evictions, 0);
	replay_all(unacknowledged, room / 16);
}
END_TEST

/* A client may still lose an acknowledged reply, or may have sent a retry before it came. */
START_TEST(replies_in_doubt_leave_room_for_the_latest_acknowledged_ones)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);

	uint32_t room = capacity();
	struct fake_link *link = link_open();

	run_all(datagram(FLOODER, FLOOD), room);
	for (uint32_t xid = 0; xid < room; xid++) {
		ask(via(datagram(FLOODER, xid), OTHER_PORT, link));
		link_acknowledge(link);
		drc_link_refresh(link->link);
		if (xid % 100 == 99)
			replay_all(via(datagram(FLOODER, xid + 1 - FEW), OTHER_PORT, link), FEW);
	}
	ck_assert_uint_gt(count_remembered(datagram(FLOODER, FLOOD + room * 3 / 4), room / 4),
			  room / 5);
}
END_TEST

START_TEST(among_equals_the_oldest_go_first)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);

	uint32_t room = capacity();

	run_all(datagram(FLOODER, 0), 5 * room);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_gt(stats.entries, room * 9 / 10);
	ck_assert_uint_eq(stats.early_evictions, stats.evictions);
	replay_all(datagram(FLOODER, 5 * room - room / 32), room / 32);
	ck_assert_uint_lt(count_remembered(datagram(FLOODER, 0), room), room / 100);
}
END_TEST

/* The index says whether the flood's own replies are acknowledged. */
START_TEST(a_flood_spares_a_quiet_clients_replies)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);

	struct request acknowledged = via(datagram(QUIET, 0), PORT, link_open());
	struct request unacknowledged = via(datagram(QUIET, FEW), OTHER_PORT, link_open());
	struct request late = datagram(QUIET, 2 * FEW);

	run_all(acknowledged, FEW);
	link_acknowledge(acknowledged.link);
	drc_link_refresh(acknowledged.link->link);
	run_all(unacknowledged, FEW);
	flood(_i ? link_open() : NULL, FLOOD);
	run_all(late, 10 * FEW);

	ck_assert_uint_gt(drc_stats(cache).evictions, FLOOD * 9 / 10);
	replay_all(acknowledged, FEW);
	replay_all(unacknowledged, FEW);
	replay_all(late, 10 * FEW);
}
END_TEST

START_TEST(only_a_reply_that_may_be_needed_counts_as_an_early_eviction)
{
	struct fake_link *links[4];

	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	for (uint32_t i = 0; i < COUNT_OF(links); i++) {
		links[i] = link_open();
		run_all(via(datagram(QUIET, 100 * i), PORT, links[i]), 1U << i);
	}
	link_acknowledge(links[0]);
	drc_link_refresh(links[0]->link);
	link_acknowledge(links[1]);
	link_close(links[1]);
	link_acknowledge(links[2]);
	link_reset(links[2]);
	run_all(datagram(QUIET, 1000), 16);

	reconfigure(DRC_OFF, DRC_HASH_SIZE_AUTO, MIB);
	ck_assert_uint_eq(drc_stats(cache).evictions, 1 + 2 + 4 + 8 + 16);
	ck_assert_uint_eq(drc_stats(cache).early_evictions, 4 + 8 + 16);
}
END_TEST

START_TEST(a_reply_lasts_an_hour)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
	run_all(datagram(QUIET, 0), 2);
	now += 3599 * SECOND;
	ck_assert(!runs(datagram(QUIET, 0)));
	now += SECOND;
	ck_assert(runs(datagram(QUIET, 1)));
	ck_assert(!runs(datagram(QUIET, 1)));
}
END_TEST

START_TEST(expired_replies_are_freed_without_any_call)
{
	static const uint32_t sizes[] = { 1, 65, 1000 };

	open_cache(DRC_SHARDED, sizes[_i], MIB);
	run_all(datagram(QUIET, 0), 1000);
	now += DRC_LIFETIME / 2;
	run_all(datagram(QUIET, 1000), FEW);
	now += DRC_LIFETIME / 2;
	for (int i = 0; i < 64; i++)
		drc_expire(cache, now);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_eq(stats.entries, FEW);
	ck_assert_uint_eq(stats.expirations, 1000);
	ck_assert_uint_eq(stats.evictions + stats.early_evictions, 0);
	replay_all(datagram(QUIET, 1000), FEW);
}
END_TEST

/* In single mode, a call that held two buckets' locks at once would hang here. */
START_TEST(a_call_into_a_full_cache_takes_a_bounded_number_of_locks)
{
	open_cache((enum drc_mode)_i, 2048, (uint64_t)2 * MIB);

	uint32_t room = capacity();

	run_all(datagram(FLOODER, 0), 2 * room);

	struct drc_stats first = drc_stats(cache);
	struct drc_stats before = first;

	for (uint32_t i = 0; i < 200; i++) {
		ask(datagram(FLOODER, FLOOD + i));

		struct drc_stats after = drc_stats(cache);

		require(after.lock.acquisitions - before.lock.acquisitions < 100 &&
				after.evictions - before.evictions < 50,
			"one call did too much");
		before = after;
	}
	ck_assert_uint_gt(before.evictions, first.evictions);
	ck_assert_uint_lt(before.lock.acquisitions - first.lock.acquisitions, (uint64_t)200 * 8);
}
END_TEST

START_TEST(a_flood_of_running_calls_waits_and_spares_a_quiet_clients_replies)
{
	static struct pending running[256 * KIB / REPLY_ROOM];
	uint32_t count = 0;

	open_cache((enum drc_mode)_i, DRC_HASH_SIZE_AUTO, (uint64_t)256 * KIB);
	run_all(datagram(QUIET, 0), FEW);
	for (uint32_t xid = 0; xid < COUNT_OF(running); xid++)
		count += begin(&running[count], datagram(FLOODER, xid)) == DRC_RUN;
	ck_assert_uint_gt(drc_stats(cache).waits, 0);
	ck_assert_uint_eq(drc_stats(cache).evictions, 0);

	while (count > 0)
		finish(&running[--count]);
	ck_assert(runs(datagram(FLOODER, FLOOD)));
	replay_all(datagram(QUIET, 0), FEW);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("retention");
	TCase *tests = cache_case(suite, "retention");

	tcase_add_loop_test(tests, the_cap_holds_at_every_step, 0, 3);
	tcase_add_loop_test(tests, running_calls_are_never_evicted_and_a_new_one_waits, 0, 2);
	tcase_add_test(tests, acknowledged_replies_go_before_older_ones_that_are_not);
	tcase_add_test(tests, replies_in_doubt_leave_room_for_the_latest_acknowledged_ones);
	tcase_add_test(tests, among_equals_the_oldest_go_first);
	tcase_add_loop_test(tests, a_flood_spares_a_quiet_clients_replies, 0, 2);
	tcase_add_loop_test(
		tests, a_flood_of_running_calls_waits_and_spares_a_quiet_clients_replies, 0, 2);
	tcase_add_test(tests, only_a_reply_that_may_be_needed_counts_as_an_early_eviction);
	tcase_add_test(tests, a_reply_lasts_an_hour);
	tcase_add_loop_test(tests, expired_replies_are_freed_without_any_call, 0, 3);
	tcase_add_loop_test(tests, a_call_into_a_full_cache_takes_a_bounded_number_of_locks, 0, 2);
	return suite;
}
