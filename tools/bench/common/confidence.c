#include "tools/bench/common/confidence.h"

#include <math.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/common/statistics.h"

#define RISK 0.05
/* Runs are added until an interval is narrow, and that doubles its risk of being too narrow. */
#define RISK_WITH_MORE_RUNS (RISK / 2)
#define DIFFERENCE_MIN 1.03
#define NARROW 1.04 /* from the estimate to either bound */
#define NARROW_SHARE_OF_EFFECT 0.25

enum {
	SAMPLES_PER_TRIMMED = 8,
	PAIRS_MIN_NEAR_ONE = 6, /* a few runs may agree by chance, and so look exact */
	BISECTIONS = 50,
};

/*
 * The probability that Student's t is within sqrt(degrees) * tan(angle) of 0. Abramowitz and
 * Stegun, Handbook of Mathematical Functions, 26.7.3 and 26.7.4.
 */
static double student_within(double angle, size_t degrees)
{
	bool odd = degrees % 2;
	double term = odd ? cos(angle) : 1;
	double sum = 0;

	for (size_t power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* How many standard errors an interval must reach to each side, to miss with only that risk. */
static double student_reach(double risk, size_t degrees)
{
	double low = 0;
	double high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (student_within(middle, degrees) < 1 - risk)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)degrees) * tan(high);
}

/*
 * A trimmed mean, so that one run that met a stall does not spoil the result. Its standard error
 * comes from the samples with the trimmed ones moved in to the nearest that is kept, as in Yuen's
 * test.
 */
static struct confidence trimmed_mean(const double *samples, size_t count, double risk)
{
	double *sorted = statistics_sorted(samples, &count);
	size_t trimmed = count / SAMPLES_PER_TRIMMED;
	size_t kept = count - 2 * trimmed;
	struct confidence mean = { statistics_summarise(sorted + trimmed, kept).mean, NAN, NAN,
				   count };
	double squares = 0;

	for (size_t i = 0; i < trimmed; i++) {
		sorted[i] = sorted[trimmed];
		sorted[count - 1 - i] = sorted[count - 1 - trimmed];
	}

	double centre = statistics_summarise(sorted, count).mean;

	for (size_t i = 0; i < count; i++)
		squares += (sorted[i] - centre) * (sorted[i] - centre);
	free(sorted);
	if (kept < 2)
		return mean;

	double reach = student_reach(risk, kept - 1) * sqrt(squares / (double)(kept * (kept - 1)));

	mean.low = mean.estimate - reach;
	mean.high = mean.estimate + reach;
	return mean;
}

struct confidence confidence_of_mean(const double *samples, size_t count)
{
	return trimmed_mean(samples, count, RISK);
}

/* It averages logarithms, so that twice as fast and half as fast cancel out. */
struct confidence confidence_of_ratio(const double *over, const double *under, size_t count,
				      size_t candidates)
{
	double *logarithms = must_calloc(count + 1, sizeof(*logarithms));

	for (size_t i = 0; i < count; i++)
		logarithms[i] = over[i] > 0 && under[i] > 0 ? log(over[i] / under[i]) : NAN;

	struct confidence mean = trimmed_mean(
		logarithms, count, fmin(RISK_WITH_MORE_RUNS, RISK / fmax(1, (double)candidates)));

	free(logarithms);
	return (struct confidence){ exp(mean.estimate), exp(mean.low), exp(mean.high), mean.count };
}

enum verdict confidence_verdict(struct confidence ratio)
{
	if (ratio.count < CONFIDENCE_PAIRS_MIN)
		return NEITHER;
	if (ratio.low >= DIFFERENCE_MIN)
		return HIGHER;
	return ratio.high <= 1 / DIFFERENCE_MIN ? LOWER : NEITHER;
}

/* It does not ask for the verdict: to stop at the first winner would find winners by chance. */
bool confidence_is_wide(struct confidence ratio)
{
	double reach = log(ratio.high / ratio.estimate);

	if (ratio.count >= CONFIDENCE_PAIRS_MIN &&
	    reach <= NARROW_SHARE_OF_EFFECT * fabs(log(ratio.estimate)))
		return false;
	return ratio.count < PAIRS_MIN_NEAR_ONE || reach > log(NARROW);
}
