/* Measuring several servers in turn, so that each ratio is taken within one round. */
#pragma once

#include "tools/figures/figures.h"

enum {
	CONTENDERS_MAX = 4,
	ROUNDS_MAX = 21,
};

struct contender {
	struct testbed *testbed;
	enum nfs_version version;
};

/* Set `count` and the contenders, which end at one without a testbed. */
struct rounds {
	size_t count;
	struct contender contenders[CONTENDERS_MAX + 1];
	double samples[CONTENDERS_MAX][METRICS][ROUNDS_MAX];
};

/* Runs one more round first, as a warm-up. The contenders take turns to go first. */
void rounds_measure(struct rounds *rounds, struct trial trial);

double rounds_median(const struct rounds *rounds, size_t contender, enum metric metric);
struct quartiles rounds_ratio(const struct rounds *rounds, size_t over, size_t under);

/* These print cells of a table: a rate with the processor time, and a ratio with its quartiles. */
void rounds_print_rate(const struct rounds *rounds, size_t contender);
void rounds_print_ratio(const struct rounds *rounds, size_t over, size_t under);
void rounds_end_row(void);
