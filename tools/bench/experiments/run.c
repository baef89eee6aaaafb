/* `run`: one workload, or a list of them, with one value for every other setting. */
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"

void run_command(struct job *job)
{
	struct grid grid = job_grid(job, "");
	struct matrix matrix = { .runs = 1 };
	struct slice slice = matrix_add(&matrix, &grid);

	for (size_t index = 0; index < PARAMETERS; index++)
		if (matrix_varies(slice, index) && index != INDEX_OF(workload))
			fail_usage("run takes one value for --%s: sweep takes a list",
				   parameters[index].name);
	job_measure(job, &matrix);
	for (size_t i = 0; i < matrix.count; i++)
		if (matrix_results(&matrix, i)->unsupported[0])
			fail("%s", matrix_results(&matrix, i)->unsupported);
	tabulate_trials(&job->report, "Run", slice, 0);
	charts_add(&job->report, "Run", slice);
	matrix_clear(&matrix);
}
