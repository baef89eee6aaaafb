/* Confidence intervals: against Student's table, and how often they hold in simulation. */
#include "server/base/memory.h"
#include "tests/bench/synthetic.h"

enum {
	SIMULATIONS = 1000,
	PAIRS_FIRST = 4,
	PAIRS_MAX = 24,
};

/* The two-sided risk is 0.05 over the candidates, and at most 0.025. */
static const struct {
	size_t count;
	size_t candidates;
	double t;
} student[] = {
	{ 2, 1, 25.452 }, { 3, 1, 6.205 }, { 4, 1, 4.177 },  { 7, 2, 2.969 },
	{ 6, 1, 3.163 },  { 6, 5, 4.032 }, { 5, 50, 8.610 },
};

/* The logarithms are 1, -1 and then zeros, whose standard error is known. */
START_TEST(an_interval_reaches_as_far_as_the_table_says)
{
	const double over[] = { M_E, 1 / M_E, 1, 1, 1, 1, 1 };
	const double under[] = { 1, 1, 1, 1, 1, 1, 1 };
	double count = (double)student[_i].count;
	struct confidence ratio =
		confidence_of_ratio(over, under, student[_i].count, student[_i].candidates);

	ck_assert_double_eq_tol(ratio.estimate, 1, 1e-9);
	ck_assert_double_eq_tol(ratio.low * ratio.high, 1, 1e-9);
	ck_assert_double_eq_tol(log(ratio.high) / sqrt(2 / (count - 1) / count), student[_i].t,
				1e-3);
}
END_TEST

START_TEST(only_whole_pairs_count_and_two_give_no_verdict)
{
	const double over[] = { 20, NAN, 600, 5, 8 };
	const double under[] = { 10, 7, 300, 0, 4 };
	struct confidence one = confidence_of_ratio(over, under, 2, 1);
	struct confidence two = confidence_of_ratio(over, under, 4, 1);

	ck_assert(one.count == 1 && isnan(one.low) && isnan(one.high) && confidence_is_wide(one));
	ck_assert_double_eq_tol(one.estimate, 2, 1e-9);
	ck_assert(two.count == 2 && confidence_verdict(two) == NEITHER && confidence_is_wide(two));
	ck_assert_int_eq(confidence_verdict(confidence_of_ratio(over, under, 5, 1)), HIGHER);
	ck_assert_int_eq(confidence_verdict(confidence_of_ratio(under, over, 5, 1)), LOWER);
	ck_assert_double_nan(confidence_of_mean(over + 1, 1).estimate);
}
END_TEST

START_TEST(a_certain_but_tiny_difference_and_a_lone_stall_name_no_winner)
{
	const double under[] = { 100, 100, 100, 100, 100, 100, 100, 100 };
	const double tiny[] = { 102, 102, 102, 102, 102, 102, 102, 102 };
	const double stalled[] = { 101, 99, 100, 10, 100, 101, 99, 101 };
	struct confidence ratio = confidence_of_ratio(stalled, under, 8, 1);

	ck_assert_int_eq(confidence_verdict(confidence_of_ratio(tiny, under, 8, 1)), NEITHER);
	ck_assert(ratio.low > 0.98 && ratio.high < 1.02 && !confidence_is_wide(ratio));
}
END_TEST

START_TEST(rounds_alternate_and_pairs_keep_their_place)
{
	static const size_t orders[][12] = { { 0, 1, 2, 3, 3, 2, 1, 0, 0, 1, 2, 3 },
					     { 0, 1, 2, 3, 1, 0, 3, 2, 0, 1, 2, 3 } };
	struct matrix matrix = { .count = 4, .in_pairs = _i };

	for (size_t nth = 0; nth < COUNT_OF(orders[_i]); nth++)
		ck_assert_uint_eq(matrix_nth_trial(&matrix, nth), orders[_i][nth]);
}
END_TEST

struct scenario {
	double ratio;
	double deviation;
	bool stalls;
	double first_gains; /* what the first run of a pair gains from being first */
};

/* As the benchmark does it: in alternating order, and with more pairs while the interval is wide.
 */
static struct confidence simulate(const struct scenario *scenario)
{
	double over[PAIRS_MAX];
	double under[PAIRS_MAX];
	struct matrix pair = { .count = 2, .in_pairs = true };

	for (size_t count = 0;;) {
		double drift = synthetic_noise(0.3, false);
		bool over_is_first = matrix_nth_trial(&pair, 2 * count) == 1;

		over[count] = scenario->ratio * drift *
			      synthetic_noise(scenario->deviation, scenario->stalls);
		under[count] = drift * synthetic_noise(scenario->deviation, scenario->stalls);
		(over_is_first ? over : under)[count] *= 1 + scenario->first_gains;
		if (++count < PAIRS_FIRST)
			continue;

		struct confidence ratio = confidence_of_ratio(over, under, count, 1);

		if (count == PAIRS_MAX || !confidence_is_wide(ratio))
			return ratio;
	}
}

static const struct scenario scenarios[] = {
	{ 1, 0.01, false, 0 },  { 1, 0.04, false, 0 },    { 1, 0.08, false, 0 },
	{ 1, 0.3, false, 0 },   { 1, 0.05, true, 0 },     { 1, 0.03, false, 0.2 },
	{ 1.6, 0.1, false, 0 }, { 1.6, 0.05, true, 0.1 }, { 1.15, 0.05, false, 0 },
};

START_TEST(an_interval_holds_the_truth_and_equals_seldom_have_a_winner)
{
	const struct scenario *scenario = &scenarios[_i];
	unsigned missed = 0;
	unsigned wrong = 0;

	for (int i = 0; i < SIMULATIONS; i++) {
		struct confidence ratio = simulate(scenario);

		missed += ratio.low > scenario->ratio || ratio.high < scenario->ratio;
		wrong += confidence_verdict(ratio) != (scenario->ratio > 1 ? HIGHER : NEITHER);
	}
	/* 5%, and the error of so few simulations. */
	ck_assert_uint_le(missed, 65);
	ck_assert_uint_le(wrong, scenario->ratio > 1 ? 10 : 50);
}
END_TEST

void add_confidence_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "confidence");

	tcase_add_loop_test(tests, an_interval_reaches_as_far_as_the_table_says, 0,
			    COUNT_OF(student));
	tcase_add_test(tests, only_whole_pairs_count_and_two_give_no_verdict);
	tcase_add_test(tests, a_certain_but_tiny_difference_and_a_lone_stall_name_no_winner);
	tcase_add_loop_test(tests, rounds_alternate_and_pairs_keep_their_place, 0, 2);
	tcase_add_loop_test(tests, an_interval_holds_the_truth_and_equals_seldom_have_a_winner, 0,
			    COUNT_OF(scenarios));
}
