/* Decides in which order, and for how long, the trials of a matrix are measured. */
#pragma once

#include "tools/bench/common/matrix.h"
#include "tools/bench/testbed/testbed.h"

struct schedule {
	bool is_long; /* estimate it first, and save results so that it can be resumed */
	bool quick;
	bool yes;
	bool fresh;
	double time_limit; /* seconds, or 0: skip later rounds that would end after it */
};

/* Runs every trial once in each round, so that a slow minute affects all of them alike. */
void schedule_run(struct matrix *matrix, struct testbed *testbed, const struct schedule *schedule);
