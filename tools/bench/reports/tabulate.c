#include "tools/bench/reports/tabulate.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/workloads/workload.h"

static bool any_builtin(struct slice slice)
{
	for (size_t i = slice.first; i < slice.first + slice.count; i++)
		if (slice.matrix->trials[i].client == BUILTIN)
			return true;
	return false;
}

void tabulate_setting_columns(json_t *table, struct slice slice, uint64_t mask)
{
	for (size_t index = 0; index < PARAMETERS; index++)
		if (mask >> index & 1)
			table_add_column(table, parameters[index].name, parameters[index].name,
					 parameters[index].emulated && any_builtin(slice));
}

void tabulate_settings(json_t *row, const struct trial *trial)
{
	for (size_t index = 0; index < PARAMETERS; index++)
		if (trial_setting_applies(trial, index))
			table_set_text(row, parameters[index].name, trial_show(trial, index).text);
	if (trial->block == AUTO)
		table_set_text(
			row, "block",
			parameter_show(&parameters[INDEX_OF(block)], workload_block_size(trial))
				.text);
}

/* It names the settings that shape the load, and any other constant that is not the default. */
void tabulate_constants(json_t *table, struct slice slice)
{
	const struct trial *trial = &slice.matrix->trials[slice.first];
	struct trial defaults = trial_default();
	uint64_t varied = matrix_varied(slice);
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t index = 0; index < PARAMETERS; index++) {
		bool always = index == INDEX_OF(connections) || index == INDEX_OF(in_flight) ||
			      index == INDEX_OF(file_size) || index == INDEX_OF(workload);
		bool applies = trial->workload != CACHE_ALONE || index == INDEX_OF(connections) ||
			       parameters[index].scope == DAEMON_LIVE;

		if (applies && !(varied >> index & 1) &&
		    (always || trial_get(trial, index) != trial_get(&defaults, index)))
			fprintf(out, "%s%s %s%s", ftell(out) ? ", " : "With ",
				parameters[index].name, trial_show(trial, index).text,
				parameters[index].emulated && trial->client == BUILTIN
					? " (emulated)"
					: "");
	}
	fclose(out);
	text = must(text);
	if (text[0])
		table_add_note(table, "%s.", text);
	free(text);
}

static bool has_metric(struct slice slice, enum metric metric)
{
	for (size_t i = slice.first; i < slice.first + slice.count; i++)
		if (matrix_summary(slice.matrix, i, metric).count)
			return true;
	return false;
}

void tabulate_metric_column(json_t *table, enum metric metric)
{
	table_add_column(table, result_metric_names[metric].key,
			 result_metric_names[metric].heading, false);
}

void tabulate_throughput_columns(json_t *table, struct slice slice)
{
	tabulate_metric_column(table, OPS_PER_SECOND);
	if (has_metric(slice, MB_PER_SECOND))
		tabulate_metric_column(table, MB_PER_SECOND);
}

void tabulate_detail_columns(json_t *table, struct slice slice)
{
	bool all = slice.count == 1;

	for (enum metric metric = P50_US; metric < METRICS; metric++)
		if (has_metric(slice, metric) &&
		    (all || metric <= CPU_US_PER_OP || metric == LOCK_WAIT_MS))
			table_add_column(table, result_metric_names[metric].key,
					 result_metric_names[metric].heading,
					 metric == UNMOUNT_MS && any_builtin(slice));
	if (slice.matrix->runs > 1) {
		table_add_column(table, "mean", "mean", false);
		table_add_column(table, "least", "least", false);
		table_add_column(table, "most", "most", false);
	}
}

void tabulate_ratio_columns(json_t *table, const char *heading)
{
	table_add_column(table, "ratio", heading, false);
	table_add_column(table, "interval", "95% interval", false);
}

/* Two runs can give bounds that are far too large to be worth their digits. */
void tabulate_ratio(json_t *row, struct confidence ratio)
{
	char interval[32] = "-";

	if (ratio.high < 100)
		snprintf(interval, sizeof(interval), "%.2f to %.*f", ratio.low,
			 ratio.high < 10 ? 2 : 1, ratio.high);
	else if (!isnan(ratio.high))
		snprintf(interval, sizeof(interval), "%.2f to 100+", fmin(ratio.low, 100));
	table_set_confidence(row, ratio);
	table_set_text(row, "interval", interval);
	table_set_number(row, "runs", (double)ratio.count);
}

void tabulate_runs(json_t *table, const char *averages)
{
	const json_t *rows = json_object_get(table, "rows");
	double least = NAN;
	double most = NAN;

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *runs = json_object_get(json_array_get(rows, i), "runs");

		least = fmin(least, runs ? json_number_value(runs) : NAN);
		most = fmax(most, runs ? json_number_value(runs) : NAN);
	}
	if (least < most)
		table_add_note(table, "%s of %.0f to %.0f runs; each ratio is of runs in pairs.",
			       averages, least, most);
	else if (most > 1)
		table_add_note(table, "%s of %.0f runs; each ratio is of runs in pairs.", averages,
			       most);
}

json_t *tabulate_trial(json_t *table, const struct matrix *matrix, size_t trial)
{
	struct summary operations = matrix_summary(matrix, trial, OPS_PER_SECOND);
	json_t *row = table_add_row(table);

	tabulate_settings(row, &matrix->trials[trial]);
	if (matrix_unsupported(matrix, trial)) {
		table_set_text(row, "not_carried", matrix_unsupported(matrix, trial));
		return row;
	}
	for (enum metric metric = 0; metric < METRICS; metric++)
		table_set_number(row, result_metric_names[metric].key,
				 matrix_summary(matrix, trial, metric).median);
	table_set_number(row, "mean", operations.mean);
	table_set_number(row, "least", operations.min);
	table_set_number(row, "most", operations.max);
	table_set_number(row, "runs", (double)operations.count);
	return row;
}
