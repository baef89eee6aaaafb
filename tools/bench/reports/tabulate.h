/* Fills tables with the settings and results of trials. */
#pragma once

#include "tools/bench/reports/table.h"

/* Adds a column for each setting in `mask`. */
void tabulate_setting_columns(json_t *table, struct slice slice, uint64_t mask);
void tabulate_metric_column(json_t *table, enum metric metric);

/* Together, these add a column for each metric that the slice has. */
void tabulate_throughput_columns(json_t *table, struct slice slice);
void tabulate_detail_columns(json_t *table, struct slice slice);

/* A ratio with its confidence interval. */
void tabulate_ratio_columns(json_t *table, const char *heading);
void tabulate_ratio(json_t *row, struct confidence ratio);

/* Puts a trial's settings into a row. */
void tabulate_settings(json_t *row, const struct trial *trial);

/* Adds a note about the settings that do not vary. */
void tabulate_constants(json_t *table, struct slice slice);

/* Adds a note of how many runs are behind the rows, whose figures are such `averages`. */
void tabulate_runs(json_t *table, const char *averages);

/* Adds and returns a row with a trial's settings and the medians of its metrics. */
json_t *tabulate_trial(json_t *table, const struct matrix *matrix, size_t trial);
