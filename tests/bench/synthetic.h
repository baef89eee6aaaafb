/* Seeded, made-up measurements, and the parts of the suite that use them. */
#pragma once

#include "tests/support/suite.h"
#include "tools/bench/experiments/schedule.h"

/* A factor near 1, with that standard deviation. With `stalls`, one in 20 is halved as well. */
double synthetic_noise(double deviation, bool stalls);

/* A matrix of the trials of "name=values ...", with no results yet. */
struct matrix synthetic_matrix(const char *settings);

/* Adds rounds in which trial i runs at rates[i], while the machine's speed drifts between rounds.
 */
void synthetic_rounds(struct matrix *matrix, const double *rates, unsigned rounds,
		      double deviation);

void add_confidence_tests(Suite *suite);
void add_verdict_tests(Suite *suite);
