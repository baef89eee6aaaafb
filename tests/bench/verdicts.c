/* What compare, sweep and tune conclude from measurements whose truth is known. */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/synthetic.h"
#include "tests/support/unit/common.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/experiments/conclusions.h"
#include "tools/bench/experiments/pair.h"
#include "tools/bench/experiments/ranking.h"
#include "tools/bench/experiments/sweep_report.h"
#include "tools/bench/reports/writers.h"

static struct report report;
static char text[16384];

static void begin_report(void)
{
	report_begin(&report, (char *[]){ "test", NULL }, "");
}

static void end_report(void)
{
	report_clear(&report);
}

/* Fills `text` with the report as a terminal gets it, checks its width, and joins its lines. */
static void print_report(void)
{
	FILE *out = must(fmemopen(text, sizeof(text), "w"));

	terminal_write(&report, out);
	fclose(out);
	for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		ck_assert_int_le(end - line, 100);
		*end = ' ';
	}
}

static void set_metric(struct matrix *matrix, size_t trial, enum metric metric, double value)
{
	for (unsigned run = 0; run < matrix->runs; run++)
		matrix_result(matrix, trial, run)->metrics[metric] = value;
}

static const char *faster_at(size_t index)
{
	json_t *conclusions = json_object_get(report.document, "conclusions");

	return json_string_value(json_object_get(json_array_get(conclusions, index), "faster"));
}

START_TEST(compare_says_where_sharding_helps_and_why)
{
	static const double rates[] = { 10, 18, 100, 160, 300, 240, 960, 960 };
	struct matrix matrix =
		synthetic_matrix("connections=8 drc-hash-size=20,200,500,auto drc=single,sharded");

	synthetic_rounds(&matrix, rates, 6, 0);
	for (size_t i = 0; i < matrix.count; i++) {
		set_metric(&matrix, i, CHAIN_LENGTH, i < 2 ? 5000 : 3);
		set_metric(&matrix, i, LOCK_WAIT_MS_PER_SECOND, i == 0 && !_i ? 900 : 20);
	}
	conclusions_by_hash_size(&report, matrix_whole(&matrix));
	print_report();
	assert_contains(text, "the server is 1.6 to 1.8 times as fast with a sharded cache");
	assert_contains(text, "its hash size is 20 or 200, and 8 clients write at once.");
	assert_contains(text, _i ? "The time waited for locks does not explain that."
				 : "5000 entries. The waits of all threads added up to 900 ms");
	assert_contains(text, "With a hash size of 500, a single lock is 1.");
	assert_contains(
		text,
		"With a hash size of auto (the default), sharding makes little or no difference");
	assert_contains(text, "auto, is 4.0 times as fast as 500");
	ck_assert_str_eq(faster_at(1), "sharded");
	ck_assert_str_eq(faster_at(2), "single");
	ck_assert_str_eq(faster_at(3), "neither");
	matrix_clear(&matrix);
}
END_TEST

START_TEST(compare_tells_no_difference_from_no_knowledge_and_runs_only_the_latter_again)
{
	static const double rates[] = { 100, 100, 100, 170, 100, 100 };
	struct matrix matrix =
		synthetic_matrix("connections=1,2,8 drc-hash-size=200 drc=single,sharded");
	bool wanted[COUNT_OF(rates)] = { 0 };

	synthetic_rounds(&matrix, rates, 6, 0);
	for (unsigned run = 0; run < matrix.runs; run++)
		matrix_result(&matrix, 5, run)->metrics[OPS_PER_SECOND] = run % 2 ? 50 : 250;
	pair_choose_uncertain(&matrix, wanted, NULL);
	ck_assert_mem_eq(wanted, ((bool[]){ 0, 0, 0, 0, 1, 1 }), sizeof(wanted));
	conclusions_by_load(&report, matrix_whole(&matrix), INDEX_OF(connections), "client");
	print_report();
	assert_contains(text,
			"sharding is 1.7 times as fast with 2 clients, makes little or no "
			"difference with 1 client and has an uncertain effect with 8 clients.");
	matrix_clear(&matrix);
}
END_TEST

START_TEST(a_sweep_names_the_best_of_each_workload_and_its_ties)
{
	static const double rates[] = { 50, 1000, 99, 1000, 100, 3000 };
	struct matrix matrix = synthetic_matrix("connections=1,2,4 workload=lookup,getattr");

	synthetic_rounds(&matrix, rates, 6, 0);
	sweep_report(&report, &matrix, &(struct sweep_view){ "grid", MASK_OF(workload), 0 });
	print_report();
	assert_contains(text,
			"The best of 3 for workload=lookup is connections=4. It cannot be told "
			"from (connections=2).");
	assert_contains(text, "The best of 3 for workload=getattr is connections=4. It is faster "
			      "than all the others.");
	assert_contains(text, "lookup     3            1   slower     50     0.50  0.50 to 0.50");
	matrix_clear(&matrix);
}
END_TEST

START_TEST(a_sweep_of_equals_seldom_calls_a_row_slower)
{
	static const double rates[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };
	unsigned slower = 0;

	for (int i = 0; i < 100; i++) {
		struct matrix matrix = synthetic_matrix("connections=1,2,3,4 threads=1,2,3,4");

		synthetic_rounds(&matrix, rates, 7, 0.1);

		struct ranked *rows = ranking_of(&matrix, 0);

		for (size_t j = 1; j < matrix.count; j++)
			slower += !ranking_is_tie(&rows[j]);
		free(rows);
		matrix_clear(&matrix);
	}
	ck_assert_uint_le(slower, 100 * 15 / 50);
}
END_TEST

static const struct {
	double rates[5]; /* with auto, 1, 4, 16 and 64 threads */
	double deviation;
	uint64_t threads;
} searches[] = {
	{ { 100, 100, 100, 100, 100 }, 0.2, AUTO }, { { 100, 50, 104, 106, 103 }, 0.01, AUTO },
	{ { 100, 50, 100, 200, 200 }, 0.03, 64 },   { { 100, 50, 100, 190, 200 }, 0.03, 64 },
	{ { 100, 200, 150, 100, 90 }, 0.03, 1 },
};

START_TEST(tune_keeps_the_default_unless_it_is_beaten_and_agrees_with_itself)
{
	for (int i = 0; i < 50; i++) {
		struct matrix matrix = synthetic_matrix("threads=auto,1,4,16,64");

		synthetic_rounds(&matrix, searches[_i].rates, 8, searches[_i].deviation);
		ck_assert_uint_eq(matrix.trials[tune_choose(&matrix, INDEX_OF(threads))].threads,
				  searches[_i].threads);
		matrix_clear(&matrix);
	}
}
END_TEST

void add_verdict_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "verdicts");

	tcase_add_checked_fixture(tests, begin_report, end_report);
	tcase_add_loop_test(tests, compare_says_where_sharding_helps_and_why, 0, 2);
	tcase_add_test(
		tests,
		compare_tells_no_difference_from_no_knowledge_and_runs_only_the_latter_again);
	tcase_add_test(tests, a_sweep_names_the_best_of_each_workload_and_its_ties);
	tcase_add_test(tests, a_sweep_of_equals_seldom_calls_a_row_slower);
	add_for_each(tests, tune_keeps_the_default_unless_it_is_beaten_and_agrees_with_itself,
		     searches);
}
