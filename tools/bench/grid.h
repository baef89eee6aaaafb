/* Lists of values for settings, which stand for every combination of them. */
#pragma once

#include "tools/bench/trial.h"

/* Each is NULL, or values with commas between them, up to a blank or the end. Not owned. */
struct grid {
	const char *values[PARAMETERS];
};

/* "name=values name=values ...", for those that have none yet. */
void grid_fill(struct grid *grid, const char *settings);

/* Adds its trials to an array. */
void grid_expand(const struct grid *grid, struct trial **trials, size_t *count);
