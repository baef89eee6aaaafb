#include "tools/bench/experiments/job.h"

#include "tools/bench/common/fail.h"
#include "tools/bench/reports/table.h"

#define BUSY_SHARE 0.15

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
		if (parameter->scope >= OWN_DAEMON && !testbed_is_private(&job->testbed))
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

void job_refuse(const struct job *job, uint64_t mask, const char *command, const char *advice)
{
	for (size_t index = 0; index < PARAMETERS; index++)
		if (mask >> index & 1 && job->grid.values[index])
			fail_usage("%s sets --%s itself: %s", command, parameters[index].name,
				   advice);
}

void job_plan_runs(struct job *job, unsigned runs, schedule_chooser *choose, const void *context)
{
	job->schedule.other_work = &job->other_work;
	if (job->schedule.runs)
		return;
	job->schedule.runs = runs;
	job->schedule.choose = choose;
	job->schedule.context = context;
}

void job_measure(struct job *job, struct matrix *matrix)
{
	job_check(job, matrix);
	testbed_open(&job->testbed, matrix->trials, matrix->count);
	schedule_run(matrix, &job->testbed, &job->schedule);
	report_measurements(&job->report, matrix);
}

void job_report_other_work(struct job *job)
{
	double share = other_work_share(&job->other_work);

	table_set_number(job->report.document, "other_work", share);
	if (share >= BUSY_SHARE)
		report_add_summary(
			&job->report,
			"This machine was busy with other work, which used %.0f%% of its "
			"processors. That can hide or distort differences, so run this "
			"again when the machine is idle.",
			100 * share);
}
