/* A trial with the single mutex, and the next one in the matrix, which is its sharded twin. */
#pragma once

#include "tools/bench/common/matrix.h"

struct pair {
	const struct trial *trial; /* the sharded one */
	struct confidence ratio; /* sharded over single */
	double single_wait; /* for locks, in ms of each second */
	double sharded_wait;
	double chain_length;
};

struct pair pair_at(const struct matrix *matrix, size_t first);

/* "sharded", "single" or "neither". */
const char *pair_faster(const struct pair *pair);

/* A schedule_chooser for a matrix of pairs. */
void pair_choose_uncertain(const struct matrix *matrix, bool *wanted, const void *unused);
