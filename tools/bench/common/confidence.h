/*
 * Confidence intervals, on which every verdict of the benchmark rests. They take plain samples, and
 * leave out those that are NAN.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	CONFIDENCE_PAIRS_MIN = 3 /* for any verdict */
};

/* With 95% confidence, the true value is between `low` and `high`. */
struct confidence {
	double estimate; /* NAN without samples */
	double low; /* both are NAN with fewer than 2 samples */
	double high;
	size_t count;
};

struct confidence confidence_of_mean(const double *samples, size_t count);

/*
 * Of over[i] / under[i], so that a slowdown of the whole machine cancels out within each pair.
 *
 * Among many equal ratios some look large by chance. So if a winner is picked from `candidates`
 * ratios, each interval is widened until all of them hold together with 95% confidence.
 */
struct confidence confidence_of_ratio(const double *over, const double *under, size_t count,
				      size_t candidates);

enum verdict {
	NEITHER,
	HIGHER,
	LOWER,
};

/*
 * A ratio is higher or lower than 1 if its whole interval is at least 3% away. A smaller difference
 * does not matter, and would be found by some runs and missed by others.
 */
enum verdict confidence_verdict(struct confidence ratio);

/* Whether the ratio needs more runs. The further it is from 1, the wider its interval may be. */
bool confidence_is_wide(struct confidence ratio);
