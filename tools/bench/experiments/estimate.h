/* Predicts how long a matrix will take and how much it will write, and asks before a long one. */
#pragma once

#include "tools/bench/experiments/schedule.h"

/*
 * Returns the seconds that one run of each trial will take, for the caller to free. Before a long
 * run it asks the user, and ends the program on a no.
 */
double *estimate_trials(const struct matrix *matrix, size_t done, struct testbed *testbed,
			const struct schedule *schedule);

struct value_text estimate_show_duration(double seconds);
