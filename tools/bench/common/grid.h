/* A parameter grid: a list of values for each setting. It stands for every combination. */
#pragma once

#include "tools/bench/common/parameters.h"

/* Each is NULL, or a comma-separated list that ends at a space or a NUL. The text is borrowed. */
struct grid {
	const char *values[PARAMETERS];
};

/* Takes "name=values name=values ...". A setting that already has values keeps them. */
void grid_fill(struct grid *grid, const char *settings);

/* Appends a trial for each combination to an array, which it reallocates. */
void grid_expand(const struct grid *grid, struct trial **trials, size_t *count);
