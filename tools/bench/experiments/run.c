/* `run`: one workload, or a list of them, with one value for every other setting. */
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"

void run_command(struct job *job)
{
	struct grid grid = job_grid(job, "");
	struct matrix matrix = { 0 };
	struct slice slice = matrix_add(&matrix, &grid);
	uint64_t lists = matrix_varied(slice) & ~MASK_OF(workload);

	if (lists)
		fail_usage("run takes one value for --%s: sweep takes a list",
			   parameter_name_in(lists));
	if (!job->schedule.runs)
		job->schedule.runs = 1;
	job_measure(job, &matrix);
	for (size_t i = 0; i < matrix.count; i++)
		if (matrix_unsupported(&matrix, i))
			fail("%s", matrix_unsupported(&matrix, i));

	json_t *table = table_new(&job->report, "Run");

	tabulate_setting_columns(table, slice, matrix_varied(slice) | MASK_OF(workload));
	tabulate_throughput_columns(table, slice);
	tabulate_detail_columns(table, slice);
	for (size_t i = 0; i < matrix.count; i++)
		tabulate_trial(table, &matrix, i);
	tabulate_constants(table, slice);
	if (matrix.runs > 1)
		table_add_note(table, "Medians of %u runs; mean, least and most are of ops/s.",
			       matrix.runs);
	charts_add(&job->report, slice);
	matrix_clear(&matrix);
}
