/* What the commands share, and the simplest of them. */
#include "tools/bench/job.h"

#include "tools/bench/fail.h"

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

/* A setting that would have no effect is refused, so that no report shows it as if it had. */
static void check_trial(const struct job *job, const struct trial *trial)
{
	struct trial usual = trial_default();

	if (trial->workload == CACHE_ALONE && !testbed_is_private(&job->testbed))
		wrong_call("cache-alone measures no server: leave out the URL or --dir");
	for (size_t place = 0; place < PARAMETERS; place++) {
		const struct parameter *parameter = &parameters[place];
		bool is_asked = job->grid.values[place] ||
				trial_get(trial, place) != trial_get(&usual, place);

		if (!is_asked || trial->workload == CACHE_ALONE)
			continue;
		if (parameter->scope >= DAEMON_FLAG && !testbed_is_private(&job->testbed))
			wrong_call("%s can be set only on a daemon of the benchmark's own: leave "
				   "out the URL or --dir, and choose its disk with --scratch",
				   parameter->name);
		if (parameter->scope == MOUNT_OPTION && trial->client == LOCAL && job->testbed.dir)
			wrong_call("%s is an option of the mount: add --remount, as root",
				   parameter->name);
		if (parameter->scope == BUILTIN_ONLY && trial->client != BUILTIN &&
		    trial_get(trial, place))
			wrong_call("%s is only for the built-in client: use a URL in place of the "
				   "mount",
				   parameter->name);
	}
}

void job_check(const struct job *job, const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		check_trial(job, &plan->trials[i]);
}

void job_measure(struct job *job, struct plan *plan)
{
	job_check(job, plan);
	if (job->runs)
		plan->runs = job->runs;
	testbed_open(&job->testbed, plan->trials, plan->count);
	plan_measure(plan, &job->testbed, &job->pace);
	report_measurements(&job->report, plan);
}

void command_run(struct job *job)
{
	struct grid grid = job_grid(job, "");
	struct plan plan = { .runs = 1 };
	struct part part = plan_add(&plan, &grid);

	for (size_t place = 0; place < PARAMETERS; place++)
		if (part_varies(part, place) && place != PLACE_OF(workload))
			wrong_call("run takes one value for --%s: sweep takes a list",
				   parameters[place].name);
	job_measure(job, &plan);
	for (size_t i = 0; i < plan.count; i++)
		if (plan_results(&plan, i)->not_carried[0])
			fail("%s", plan_results(&plan, i)->not_carried);
	table_of_trials(&job->report, "Run", part, 0);
	chart_part(&job->report, "Run", part);
	plan_clear(&plan);
}
