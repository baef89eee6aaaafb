/* Trials that are measured in turn, round after round, so that a slow minute falls on all alike. */
#pragma once

#include "tools/bench/grid.h"
#include "tools/bench/testbed.h"

struct plan {
	struct trial *trials;
	size_t count;
	unsigned runs;
	struct result *results; /* each trial's runs together */
};

/* Some of a plan's trials. */
struct part {
	const struct plan *plan;
	size_t first;
	size_t count;
};

struct pace {
	bool is_long; /* it is estimated first, and can be resumed */
	bool quick;
	bool yes;
	bool fresh;
	double patience; /* 0, or seconds: no round but the first begins that would end later */
};

struct part plan_add(struct plan *plan, const struct grid *grid);
struct part plan_whole(const struct plan *plan);
void plan_measure(struct plan *plan, struct testbed *testbed, const struct pace *pace);
void plan_clear(struct plan *plan);

const struct result *plan_results(const struct plan *plan, size_t trial);
struct summary plan_summary(const struct plan *plan, size_t trial, enum figure figure);
bool part_varies(struct part part, size_t place);

/* estimate.c. The caller frees the seconds that each trial will take. May ask, and end on a no. */
double *plan_estimate(const struct plan *plan, size_t done, struct testbed *testbed,
		      const struct pace *pace);

struct value_text show_duration(double seconds);
