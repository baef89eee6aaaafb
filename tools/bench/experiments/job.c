#include "tools/bench/experiments/job.h"

#include "tools/bench/common/fail.h"

struct grid job_grid(const struct job *job, const char *settings)
{
	struct grid grid = job->grid;

	grid_fill(&grid, settings);
	if (job->remount)
		grid_fill(&grid, "client=kernel");
	else if (job->testbed.dir)
		grid_fill(&grid, "client=local");
	return grid;
}

/* Otherwise a report would show the setting as if it had been applied. */
static void check_trial(const struct job *job, const struct trial *trial)
{
	struct trial defaults = trial_default();

	if (trial->workload == CACHE_ALONE && !testbed_is_private(&job->testbed))
		fail_usage("cache-alone measures no server: leave out the URL or --dir");
	for (size_t index = 0; index < PARAMETERS; index++) {
		const struct parameter *parameter = &parameters[index];
		bool is_requested = job->grid.values[index] ||
				    trial_get(trial, index) != trial_get(&defaults, index);

		if (!is_requested || trial->workload == CACHE_ALONE)
			continue;
		if (parameter->scope >= DAEMON_FLAG && !testbed_is_private(&job->testbed))
			fail_usage("%s can be set only on a daemon of the benchmark's own: leave "
				   "out the URL or --dir, and choose its disk with --scratch",
				   parameter->name);
		if (parameter->scope == MOUNT_OPTION && trial->client == LOCAL && job->testbed.dir)
			fail_usage("%s is an option of the mount: add --remount, as root",
				   parameter->name);
		if (parameter->scope == BUILTIN_ONLY && trial->client != BUILTIN &&
		    trial_get(trial, index))
			fail_usage("%s is only for the built-in client: use a URL in place of the "
				   "mount",
				   parameter->name);
	}
}

void job_check(const struct job *job, const struct matrix *matrix)
{
	for (size_t i = 0; i < matrix->count; i++)
		check_trial(job, &matrix->trials[i]);
}

void job_measure(struct job *job, struct matrix *matrix)
{
	job_check(job, matrix);
	if (job->runs)
		matrix->runs = job->runs;
	testbed_open(&job->testbed, matrix->trials, matrix->count);
	schedule_run(matrix, &job->testbed, &job->schedule);
	report_measurements(&job->report, matrix);
}
