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

void tabulate_setting_columns(json_t *table, struct slice slice, uint64_t except)
{
	for (size_t index = 0; index < PARAMETERS; index++)
		if (!(except >> index & 1) &&
		    (matrix_varies(slice, index) || index == INDEX_OF(workload)))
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

/*
 * A note names connections, in-flight, file-size, and any other constant that is not the default.
 */
void tabulate_constants(json_t *table, struct slice slice)
{
	const struct trial *trial = &slice.matrix->trials[slice.first];
	struct trial defaults = trial_default();
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t index = 0; index < PARAMETERS; index++) {
		bool always = index == INDEX_OF(connections) || index == INDEX_OF(in_flight) ||
			      index == INDEX_OF(file_size);
		bool applies = trial->workload != CACHE_ALONE || index == INDEX_OF(connections) ||
			       parameters[index].scope == DAEMON_LIVE;

		if (index != INDEX_OF(workload) && applies && !matrix_varies(slice, index) &&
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

struct ranked {
	size_t trial;
	double rate;
};

static int fastest_first(const void *a, const void *b)
{
	double first = ((const struct ranked *)a)->rate;
	double second = ((const struct ranked *)b)->rate;

	return (first < second) - (first > second);
}

/* Ranks by MB/s if the workload moves data, because operations differ in size. */
static double rate_of(const struct matrix *matrix, size_t trial)
{
	double bytes = matrix_summary(matrix, trial, MB_PER_SECOND).median;

	return fmax(0, isnan(bytes) ? matrix_summary(matrix, trial, OPS_PER_SECOND).median : bytes);
}

static bool has_metric(struct slice slice, enum metric metric)
{
	for (size_t i = slice.first; i < slice.first + slice.count; i++)
		if (matrix_summary(slice.matrix, i, metric).count)
			return true;
	return false;
}

static void add_metric_columns(json_t *table, struct slice slice)
{
	bool all = slice.count == 1;

	for (enum metric metric = 0; metric < METRICS; metric++) {
		if (has_metric(slice, metric) &&
		    (all || metric <= CPU_US_PER_OP || metric == LOCK_WAIT_MS))
			table_add_column(table, result_metric_names[metric].key,
					 result_metric_names[metric].heading,
					 metric == UNMOUNT_MS && any_builtin(slice));
		if (metric == OPS_PER_SECOND && slice.matrix->runs > 1) {
			table_add_column(table, "mean", "mean", false);
			table_add_column(table, "least", "least", false);
			table_add_column(table, "most", "most", false);
		}
	}
}

static void add_row(json_t *table, const struct matrix *matrix, size_t trial)
{
	struct summary operations = matrix_summary(matrix, trial, OPS_PER_SECOND);
	json_t *row = table_add_row(table);

	tabulate_settings(row, &matrix->trials[trial]);
	if (matrix_results(matrix, trial)->unsupported[0]) {
		table_set_text(row, "not_carried", matrix_results(matrix, trial)->unsupported);
		return;
	}
	for (enum metric metric = 0; metric < METRICS; metric++)
		table_set_number(row, result_metric_names[metric].key,
				 matrix_summary(matrix, trial, metric).median);
	table_set_number(row, "mean", operations.mean);
	table_set_number(row, "least", operations.min);
	table_set_number(row, "most", operations.max);
}

json_t *tabulate_trials(struct report *report, const char *title, struct slice slice, size_t best)
{
	struct ranked *order = must_calloc(slice.count, sizeof(*order));
	json_t *table = table_new(report, title);

	tabulate_setting_columns(table, slice, 0);
	add_metric_columns(table, slice);
	for (size_t i = 0; i < slice.count; i++)
		order[i] =
			(struct ranked){ slice.first + i, rate_of(slice.matrix, slice.first + i) };
	if (best)
		qsort(order, slice.count, sizeof(*order), fastest_first);
	/* The first trial that could not run is shown too, for its reason. */
	for (size_t i = 0; i < slice.count; i++)
		if (!best || i < best || (order[i].rate <= 0 && order[i - 1].rate > 0))
			add_row(table, slice.matrix, order[i].trial);
	tabulate_constants(table, slice);
	if (slice.matrix->runs > 1)
		table_add_note(table, "Medians of %u runs; mean, least and most are of ops/s.",
			       slice.matrix->runs);
	free(order);
	return table;
}
