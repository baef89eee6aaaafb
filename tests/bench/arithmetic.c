/* The benchmark's arithmetic: percentiles, summaries, grids and workloads. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/support/suite.h"
#include "tools/bench/client/iostats.h"
#include "tools/bench/common/matrix.h"
#include "tools/bench/workloads/pattern.h"
#include "tools/bench/workloads/workload.h"

START_TEST(a_percentile_is_within_two_percent)
{
	for (uint64_t ns = 1; ns < UINT64_C(3600000000000); ns += ns / 37 + 1) {
		struct iostats stats = { 0 };

		iostats_add(&stats, ns);
		iostats_add(&stats, 2 * ns);
		ck_assert_double_eq_tol(iostats_percentile(&stats, 0.5) / (double)ns, 1, 0.02);
	}
}

START_TEST(percentiles_count_every_merged_operation)
{
	struct iostats quick = { .bytes = 5 };
	struct iostats slow = { .bytes = 7 };

	ck_assert_double_eq(iostats_percentile(&quick, 0.5), 0);
	for (int i = 0; i < 99; i++)
		iostats_add(&quick, 10);
	iostats_add(&slow, 50);
	iostats_merge(&quick, &slow);
	ck_assert_double_eq(iostats_percentile(&quick, 0.99), 10);
	iostats_merge(&quick, &slow);
	ck_assert_double_eq(iostats_percentile(&quick, 0.99), 50);
	ck_assert_double_eq(iostats_percentile(&quick, 0.5), 10);
	ck_assert_uint_eq(quick.worst_ns, 50);
	ck_assert_uint_eq(quick.bytes, 19);
}

START_TEST(a_summary_leaves_out_what_was_not_measured)
{
	static const double rates[] = { 90, NAN, 10, 20, 40 };
	struct summary summary = statistics_summarise(rates, COUNT_OF(rates));

	ck_assert_uint_eq(summary.count, 4);
	ck_assert_double_eq(summary.median, 30);
	ck_assert_double_eq(summary.mean, 40);
	ck_assert_double_eq(summary.min, 10);
	ck_assert_double_eq(summary.max, 90);
	ck_assert_double_eq(statistics_summarise(rates, 4).median, 20);
	ck_assert_double_nan(statistics_summarise(rates + 1, 1).median);
}

START_TEST(ratios_are_taken_pair_by_pair)
{
	static const double over[] = { 50, 200, 3000, 4, NAN, 100 };
	static const double under[] = { 10, 100, 1000, 1, 7, 100 };
	struct quartiles ratio = statistics_paired_ratio(over, under, COUNT_OF(over));

	ck_assert_double_eq(ratio.lower, 2);
	ck_assert_double_eq(ratio.median, 3);
	ck_assert_double_eq(ratio.upper, 4);
	ck_assert_double_nan(statistics_quartiles(over + 4, 1).median);
}

START_TEST(a_grid_has_every_combination_and_the_first_value_given_wins)
{
	struct grid grid = { 0 };
	struct trial *trials = NULL;
	size_t count = 0;

	grid_fill(&grid, "threads=1,auto size=1K,2K,35840");
	grid_fill(&grid, "threads=9 seconds=0.25");
	grid_expand(&grid, &trials, &count);
	ck_assert_uint_eq(count, 6);
	for (size_t i = 0; i < count; i++) {
		struct trial expected = trial_default();

		expected.threads = i % 2 ? AUTO : 1;
		expected.size = (const uint64_t[]){ 1024, 2048, 35840 }[i / 2];
		expected.duration_ms = 250;
		ck_assert_mem_eq(&trials[i], &expected, sizeof(expected));
	}
	free(trials);
}

START_TEST(each_parameter_is_in_order_and_parses_as_it_is_shown)
{
	for (size_t i = 0; i < PARAMETERS; i++) {
		const struct parameter *each = &parameters[i];
		struct trial defaults = trial_default();

		ck_assert_uint_eq(each->offset, i * sizeof(uint64_t));
		ck_assert_int_eq(strcmp(trial_show(&defaults, i).text, each->initial), 0);
		ck_assert_uint_eq(parameter_read(each, parameter_show(each, each->max).text),
				  each->max);
	}
}

START_TEST(a_pass_covers_the_file_once)
{
	struct trial trial = trial_default();
	struct operation operation;
	uint64_t end = 0;

	trial.workload = WRITE;
	trial.file_size = 100000;
	trial.block = 35840;

	struct generator generator = workload_generator(&trial, 0, AUTO, true);

	while (workload_next(&generator, 0, &operation)) {
		ck_assert_uint_eq(operation.offset, end);
		end += operation.length;
	}
	ck_assert_uint_eq(end, trial.file_size);
}

START_TEST(data_from_elsewhere_does_not_match)
{
	uint8_t data[4096];

	memcpy(data, pattern_at(1, 8192), sizeof(data));
	ck_assert_uint_eq(pattern_matches(1, 8192, data, sizeof(data)), sizeof(data));
	ck_assert_uint_lt(pattern_matches(0, 8192, data, sizeof(data)), 4);
	for (int bit = 0; bit < 40; bit++)
		ck_assert_uint_lt(
			pattern_matches(1, 8192 + (UINT64_C(1) << bit), data, sizeof(data)), 4);
	data[4000] ^= 1;
	ck_assert_uint_eq(pattern_matches(1, 8192, data, sizeof(data)), 4000);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("bench");
	TCase *arithmetic = test_case(suite, "arithmetic");

	tcase_add_test(arithmetic, a_percentile_is_within_two_percent);
	tcase_add_test(arithmetic, percentiles_count_every_merged_operation);
	tcase_add_test(arithmetic, a_summary_leaves_out_what_was_not_measured);
	tcase_add_test(arithmetic, ratios_are_taken_pair_by_pair);
	tcase_add_test(arithmetic, a_grid_has_every_combination_and_the_first_value_given_wins);
	tcase_add_test(arithmetic, each_parameter_is_in_order_and_parses_as_it_is_shown);
	tcase_add_test(arithmetic, a_pass_covers_the_file_once);
	tcase_add_test(arithmetic, data_from_elsewhere_does_not_match);
	return suite;
}
