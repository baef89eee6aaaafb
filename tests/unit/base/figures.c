/* Latency histograms, and the traffic counts for each client and export. */
#include <pthread.h>
#include <string.h>

#include "server/base/latency.h"
#include "server/base/traffic.h"
#include "tests/support/unit/clock.h"
#include "tests/unit/base/base.h"

#define START (1000 * NS_PER_SECOND)
#define FIVE_MINUTES (300 * NS_PER_SECOND)

enum {
	OTHER = 1000, /* above every key */
	CALLERS = 3,
	CALLS_EACH = 3000,
};

START_TEST(a_bound_belongs_to_the_bin_below_it)
{
	uint64_t bound = 4000;

	ck_assert(latency_bin(0) == 0 && latency_bin(1) == 0);
	for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++, bound *= 2) {
		ck_assert_uint_eq(latency_bound_us(bin) * 1000, bound);
		ck_assert_uint_eq(latency_bin(bound), bin);
		ck_assert_uint_eq(latency_bin(bound + 1), bin + 1);
	}
	ck_assert_uint_eq(latency_bin(UINT64_MAX), LATENCY_BINS - 1);
}
END_TEST

struct reading {
	struct traffic rows[OTHER + 1];
	unsigned count;
	uint64_t calls;
};

static void note_row(void *context, const void *key, const struct traffic *traffic)
{
	struct reading *reading = context;
	unsigned number = OTHER;

	if (key)
		memcpy(&number, key, sizeof(number));
	reading->rows[number] = *traffic;
	reading->count++;
	reading->calls += traffic->calls;
}

static struct reading read_table(enum traffic_table table)
{
	struct reading reading = { 0 };

	traffic_each(table, note_row, &reading);
	return reading;
}

static struct traffic_row *hold_and_call(unsigned number)
{
	struct traffic_row *row = traffic_hold(BY_CLIENT, &number, sizeof(number));

	traffic_add(row, 10, 200, true);
	return row;
}

static void expect_calls(unsigned number, uint64_t calls)
{
	struct traffic row = read_table(BY_CLIENT).rows[number];

	ck_assert_uint_eq(row.calls, calls);
	ck_assert(row.retransmissions == calls && row.received_bytes == 10 * calls &&
		  row.sent_bytes == 200 * calls);
}

START_TEST(a_row_is_reused_five_minutes_after_its_last_release)
{
	struct traffic_row *rows[TRAFFIC_ROWS_MAX];

	set_clock(START);
	for (unsigned i = 0; i < TRAFFIC_ROWS_MAX; i++)
		rows[i] = hold_and_call(i);
	traffic_release(hold_and_call(3));
	traffic_release(hold_and_call(7));
	traffic_release(rows[7]);

	set_clock(START + FIVE_MINUTES - 1);
	traffic_release(hold_and_call(500));
	expect_calls(7, 2);
	expect_calls(OTHER, 1);

	set_clock(START + FIVE_MINUTES);
	hold_and_call(500);
	expect_calls(7, 0);
	expect_calls(500, 1);
	expect_calls(OTHER, 3);

	set_clock(START + 10 * FIVE_MINUTES);
	hold_and_call(7);
	expect_calls(3, 2);
	expect_calls(OTHER, 4);
	ck_assert_uint_eq(read_table(BY_CLIENT).count, TRAFFIC_ROWS_MAX + 1);
	ck_assert_uint_eq(read_table(BY_EXPORT).count, 0);
}
END_TEST

static void *call_as_anyone(void *seed)
{
	for (unsigned i = 0; i < CALLS_EACH; i++)
		traffic_release(hold_and_call(random_below(seed, OTHER)));
	return NULL;
}

START_TEST(the_total_stays_exact_while_rows_are_reused)
{
	uint64_t seeds[CALLERS] = { 1, 2, 3 };
	pthread_t callers[CALLERS];
	uint64_t calls = 0;

	set_clock(START);
	for (int i = 0; i < CALLERS; i++)
		ck_assert_int_eq(pthread_create(&callers[i], NULL, call_as_anyone, &seeds[i]), 0);
	for (uint64_t round = 1; round <= 200; round++) {
		uint64_t before = calls;

		set_clock(START + round * FIVE_MINUTES);
		calls = read_table(BY_CLIENT).calls;
		ck_assert_uint_ge(calls, before);
	}
	for (int i = 0; i < CALLERS; i++)
		pthread_join(callers[i], NULL);
	ck_assert_uint_eq(read_table(BY_CLIENT).calls, (uint64_t)CALLERS * CALLS_EACH);
}
END_TEST

void add_figure_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "figures");

	tcase_add_test(tests, a_bound_belongs_to_the_bin_below_it);
	tcase_add_test(tests, a_row_is_reused_five_minutes_after_its_last_release);
	tcase_add_test(tests, the_total_stays_exact_while_rows_are_reused);
}
