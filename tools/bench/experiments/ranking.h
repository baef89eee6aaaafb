/* The trials of a sweep, from the fastest down, each compared with the fastest. */
#pragma once

#include "tools/bench/common/matrix.h"

struct ranked {
	size_t trial;
	size_t group; /* the first trial of its group */
	double rate; /* the median throughput, or 0 if it could not run */
	size_t rank; /* in its group, from 1 */
	struct confidence of_best;
};

/*
 * Trials that agree in the settings of `mask` form a group, and are ranked among themselves.
 * Returns a row for each trial, group by group, for the caller to free.
 */
struct ranked *ranking_of(const struct matrix *matrix, uint64_t mask);

/* The number of rows in the group that begins at rows[first]. */
size_t ranking_group_size(const struct ranked *rows, size_t count, size_t first);

/* True for a row other than the best that cannot be told from it. */
bool ranking_is_tie(const struct ranked *row);
