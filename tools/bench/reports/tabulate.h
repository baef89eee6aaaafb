/* Fills tables with the settings and results of trials. */
#pragma once

#include "tools/bench/reports/table.h"

/* Adds a column for each setting that varies. `except` has a bit for each index to leave out. */
void tabulate_setting_columns(json_t *table, struct slice slice, uint64_t except);

/* Puts a trial's settings into a row. */
void tabulate_settings(json_t *row, const struct trial *trial);

/* Adds a note about the settings that do not vary. */
void tabulate_constants(json_t *table, struct slice slice);

/* Adds a table with a row for each trial, or for only the `best` fastest if that is not 0. */
json_t *tabulate_trials(struct report *report, const char *title, struct slice slice, size_t best);
