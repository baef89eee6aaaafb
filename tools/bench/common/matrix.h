/* A matrix of results, with a row for each trial and a column for each round of runs. */
#pragma once

#include "tools/bench/common/confidence.h"
#include "tools/bench/common/grid.h"
#include "tools/bench/common/result.h"
#include "tools/bench/common/statistics.h"

struct matrix {
	struct trial *trials;
	size_t count;
	unsigned runs;
	struct result *results; /* round by round; empty where a trial was left out */
	bool in_pairs; /* each trial with an even index is compared with the next */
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

/* Appends a round of empty results. */
void matrix_add_round(struct matrix *matrix);

/* A copy of the trials that are like `model` in the settings of `mask`, with their results. */
struct matrix matrix_select(const struct matrix *matrix, const struct trial *model, uint64_t mask);

struct result *matrix_result(const struct matrix *matrix, size_t trial, unsigned run);

/* NULL, or why the trial could not run. */
const char *matrix_unsupported(const struct matrix *matrix, size_t trial);

/*
 * The order of measuring. So that no trial gains from running before another, every second round
 * goes backwards. Pairs are swapped instead, so that both trials of one also follow the same work.
 */
size_t matrix_nth_trial(const struct matrix *matrix, size_t nth);

struct summary matrix_summary(const struct matrix *matrix, size_t trial, enum metric metric);
struct confidence matrix_mean(const struct matrix *matrix, size_t trial, enum metric metric);

/* One trial over another, paired round by round. confidence_of_ratio() explains `candidates`. */
struct confidence matrix_ratio(const struct matrix *matrix, size_t over, size_t under,
			       enum metric metric, size_t candidates);

/* The settings for which the slice has more than one value, as a mask. */
uint64_t matrix_varied(struct slice slice);
