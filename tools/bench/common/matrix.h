/* A matrix of results, with a row for each trial and a column for each run of it. */
#pragma once

#include "tools/bench/common/grid.h"
#include "tools/bench/common/result.h"
#include "tools/bench/common/statistics.h"

struct matrix {
	struct trial *trials;
	size_t count;
	unsigned runs;
	struct result *results; /* row by row */
};

/* Consecutive trials of a matrix. */
struct slice {
	const struct matrix *matrix;
	size_t first;
	size_t count;
};

/* Appends the grid's trials, and returns them. */
struct slice matrix_add(struct matrix *matrix, const struct grid *grid);
struct slice matrix_whole(const struct matrix *matrix);
void matrix_clear(struct matrix *matrix);

/* The runs of one trial. */
const struct result *matrix_results(const struct matrix *matrix, size_t trial);

/* The nth result in the order of measuring: the first run of every trial, then the second. */
struct result *matrix_nth_result(struct matrix *matrix, size_t nth);

struct summary matrix_summary(const struct matrix *matrix, size_t trial, enum metric metric);

/* Whether the slice has more than one value for the parameter with that index. */
bool matrix_varies(struct slice slice, size_t index);
