/* Every run of every trial, with its settings, as the JSON and CSV reports list them. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/reports/table.h"
#include "tools/bench/workloads/workload.h"

/* These come last in a row, as scripts may find the CSV's other columns by their position. */
static const char *const last_keys[] = { "cache", "lock_wait_ms_per_second", "chain_length" };

/* Sizes are plain bytes here, because other programs read them. */
static void put_setting(json_t *row, const struct trial *trial, size_t index)
{
	const struct parameter *parameter = &parameters[index];
	uint64_t value =
		index == INDEX_OF(block) ? workload_block_size(trial) : trial_get(trial, index);

	if (!trial_setting_applies(trial, index))
		json_object_set_new(row, parameter->name, json_null());
	else if (index == INDEX_OF(version))
		table_set_number(row, parameter->name, strtod(trial_version_name(value), NULL));
	else if (parameter->type == CHOICE || value == AUTO)
		table_set_text(row, parameter->name, trial_show(trial, index).text);
	else
		table_set_number(row, parameter->name,
				 (double)value / (parameter->type == DECIMAL ? 1000 : 1));
}

static json_t *measurement(const struct trial *trial, const struct result *result, unsigned run,
			   bool has_daemon)
{
	json_t *row = must(json_object());
	json_t *emulated = must(json_array());

	for (size_t index = 0; index < PARAMETERS; index++) {
		if (parameters[index].scope < OWN_DAEMON || has_daemon)
			put_setting(row, trial, index);
		if (parameters[index].emulated && trial->client == BUILTIN)
			json_array_append_new(emulated, json_string(parameters[index].name));
	}
	if (trial->client == BUILTIN)
		json_array_append_new(emulated, json_string(result_metric_names[UNMOUNT_MS].key));
	table_set_number(row, "run", run + 1);
	for (int metric = 0; metric < METRICS; metric++)
		table_set_number(row, result_metric_names[metric].key, result->metrics[metric]);
	table_set_text(row, "not_carried", result->unsupported);
	json_object_set_new(row, "emulated", emulated);
	for (size_t i = 0; i < COUNT_OF(last_keys); i++) {
		json_t *value = json_incref(json_object_get(row, last_keys[i]));

		if (json_object_del(row, last_keys[i]) == 0)
			json_object_set_new(row, last_keys[i], value);
	}
	return row;
}

void report_measurements(struct report *report, const struct matrix *matrix)
{
	json_t *list = json_object_get(report->document, "measurements");

	for (size_t i = 0; i < matrix->count; i++) {
		for (unsigned run = 0; run < matrix->runs; run++) {
			const struct result *result = matrix_result(matrix, i, run);

			if (result->unsupported[0] || !isnan(result->metrics[OPS_PER_SECOND]))
				json_array_append_new(list, measurement(&matrix->trials[i], result,
									run, report->has_daemon));
		}
	}
}
