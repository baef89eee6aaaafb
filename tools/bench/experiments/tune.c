/* `tune`: looks for a number of threads, and then a hash size, that beat the defaults. */
#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"
#include "tools/bench/workloads/workload.h"

#define WORK "workload=random-write connections=4 file-size=16M"
#define THREADS "threads=1,2,4,8,16,32,64"
#define HASH_SIZES "drc-hash-size=20,200,2000,8192,131072"

#define BUDGET_SECONDS 60
#define QUICK_BUDGET_SECONDS 15
#define SHARE_FOR_FILLING 0.15
#define GAIN_MIN 1.1 /* a smaller one would be found by some runs, and missed by others */
#define AS_FAST 0.9
#define GAIN_WORTH_MENTIONING 1.2

enum {
	RUNS = 4,
	ROUNDS_IN_BUDGET = 10, /* with every value, if mounts and COMMITs took no time */
};

struct stage {
	const char *title;
	const char *noun;
	size_t index;
	struct matrix matrix; /* its first trial has the default */
};

static void prepare(const struct job *job, struct stage *stage, const char *values,
		    size_t other_index)
{
	struct matrix *matrix = &stage->matrix;
	struct grid grid = job_grid(job, WORK);
	size_t kept = 1;

	grid_fill(&grid, values);
	grid.values[other_index] = NULL;

	struct grid defaults = grid;

	defaults.values[stage->index] = NULL;

	uint64_t lists = matrix_varied(matrix_add(matrix, &defaults));

	if (lists)
		fail_usage("tune takes one value for --%s: sweep takes a list",
			   parameter_name_in(lists));
	matrix_add(matrix, &grid);
	for (size_t i = 1; i < matrix->count; i++)
		if (trial_differences(&matrix->trials[i], matrix->trials))
			matrix->trials[kept++] = matrix->trials[i];
	matrix->count = kept;
	if (matrix->trials->workload == CACHE_ALONE || matrix->trials->client == LOCAL)
		fail_usage("tune needs a workload that goes through the server");
	job_check(job, matrix);
}

static struct confidence over_default(const struct matrix *matrix, size_t trial)
{
	return matrix_ratio(matrix, trial, 0, OPS_PER_SECOND, matrix->count - 1);
}

static bool beats_default(const struct matrix *matrix, size_t trial)
{
	struct confidence ratio = over_default(matrix, trial);

	return confidence_verdict(ratio) == HIGHER && ratio.low >= GAIN_MIN;
}

/* Beyond some value the speed levels off. The largest is the one that every run agrees on. */
size_t tune_choose(const struct matrix *matrix, size_t index)
{
	double best = 0;
	size_t chosen = 0;

	for (size_t i = 1; i < matrix->count; i++)
		if (beats_default(matrix, i))
			best = fmax(best, over_default(matrix, i).estimate);
	for (size_t i = 1; i < matrix->count; i++)
		if (beats_default(matrix, i) &&
		    over_default(matrix, i).estimate >= AS_FAST * best &&
		    (!chosen || trial_get(&matrix->trials[i], index) >
					trial_get(&matrix->trials[chosen], index)))
			chosen = i;
	return chosen;
}

/* A value that cannot win needs no more runs, however wide its interval is. */
static void choose_contenders(const struct matrix *matrix, bool *wanted, const void *unused)
{
	(void)unused;
	for (size_t i = 1; i < matrix->count; i++) {
		struct confidence ratio = over_default(matrix, i);

		wanted[i] = confidence_is_wide(ratio) && !(ratio.high < GAIN_MIN);
		wanted[0] |= wanted[i];
	}
}

static void show_stage(struct report *report, const struct stage *stage)
{
	static const enum metric details[] = { P50_US, P99_US, CPU_US_PER_OP,
					       LOCK_WAIT_MS_PER_SECOND };
	const struct matrix *matrix = &stage->matrix;
	json_t *table = table_new(report, stage->title);

	tabulate_setting_columns(table, matrix_whole(matrix), UINT64_C(1) << stage->index);
	tabulate_metric_column(table, OPS_PER_SECOND);
	tabulate_ratio_columns(table, "over auto");
	for (size_t i = 0; i < COUNT_OF(details); i++)
		tabulate_metric_column(table, details[i]);
	tabulate_trial(table, matrix, 0);
	for (size_t i = 1; i < matrix->count; i++)
		tabulate_ratio(tabulate_trial(table, matrix, i), over_default(matrix, i));
	tabulate_constants(table, matrix_whole(matrix));
	tabulate_runs(table, "Medians");
	charts_add(report, matrix_whole(matrix));
}

/* The value that looks fastest without beating the default, or 0 if none looks faster. */
static size_t unproven_value(const struct matrix *matrix)
{
	double best = GAIN_WORTH_MENTIONING;
	size_t found = 0;

	for (size_t i = 1; i < matrix->count; i++) {
		if (over_default(matrix, i).estimate > best) {
			best = over_default(matrix, i).estimate;
			found = i;
		}
	}
	return found;
}

static void explain_choice(struct report *report, const struct stage *stage, size_t chosen)
{
	const struct matrix *matrix = &stage->matrix;
	const char *name = parameters[stage->index].name;
	size_t shown = chosen ? chosen : unproven_value(matrix);
	struct confidence ratio = over_default(matrix, shown);
	struct value_text value = trial_show(&matrix->trials[shown], stage->index);

	if (chosen)
		report_add_summary(report,
				   "Change %s to %s, which is %.2f times as fast as auto (%.2f to "
				   "%.2f). To do that, run: shardnfsctl set --save %s %s",
				   name, value.text, ratio.estimate, ratio.low, ratio.high, name,
				   value.text);
	else if (matrix->count == 1)
		report_add_summary(report, "Only the default was tried for %s.", name);
	else if (matrix->runs < CONFIDENCE_PAIRS_MIN)
		report_add_summary(report,
				   "Keep %s at the default, auto: there were too few runs to tell "
				   "whether another %s is faster.",
				   name, stage->noun);
	else
		report_add_summary(
			report,
			"Keep %s at the default, auto: no %s was surely at least %.0f%% faster.",
			name, stage->noun, 100 * (GAIN_MIN - 1));
	if (!chosen && shown && matrix->runs >= CONFIDENCE_PAIRS_MIN)
		report_add_summary(
			report,
			"The value %s ran %.2f times as fast, but the true ratio may be as "
			"low as %.2f. More runs would tell.",
			value.text, ratio.estimate, ratio.low);
}

/* Returns the trial that it chooses. */
static struct trial search(struct job *job, struct stage *stage, double seconds)
{
	struct matrix *matrix = &stage->matrix;
	double each = seconds / (double)matrix->count /
		      (job->schedule.choose ? ROUNDS_IN_BUDGET : 1.5 * job->schedule.runs);

	for (size_t i = 0; i < matrix->count; i++)
		matrix->trials[i].duration_ms = (uint64_t)fmax(1, 1000 * each);
	job->schedule.budget = fmax(seconds, 0.001);
	job->schedule.budget_is_strict = true;
	schedule_run(matrix, &job->testbed, &job->schedule);
	if (matrix_unsupported(matrix, 0))
		fail("%s", matrix_unsupported(matrix, 0));

	size_t chosen = tune_choose(matrix, stage->index);

	report_measurements(&job->report, matrix);
	show_stage(&job->report, stage);
	explain_choice(&job->report, stage, chosen);
	return matrix->trials[chosen];
}

/*
 * Too few buckets slow only a full cache, and a real server's is full after some hours. Returns
 * NULL, or why the hash size cannot be searched.
 */
static const char *fill_cache(struct job *job, const struct trial *model, double seconds)
{
	if (model->drc == DRC_OFF)
		return "the cache is off";
	if (!workload_changes(model) && !model->drc_scope)
		return "this workload does not use the cache";
	if (!testbed_fill_cache(&job->testbed, model, clock_now() + (uint64_t)(seconds * 1e9)))
		return "the cache could not be filled within --budget";
	return NULL;
}

static double seconds_until(uint64_t deadline)
{
	return ((double)deadline - (double)clock_now()) / 1e9;
}

/* The table's title and notes are lines for the settings file. */
static void show_settings(struct report *report, const struct trial *chosen,
			  const char *skip_reason)
{
	json_t *table = table_new(report, "# For /etc/shardnfs.conf");
	json_t *settings = must(json_object());

	for (size_t i = 0; i < 2; i++) {
		size_t index = i ? INDEX_OF(drc_hash_size) : INDEX_OF(threads);

		table_add_note(table, "%s = %s", parameters[index].name,
			       trial_show(chosen, index).text);
		table_set_text(settings, parameters[index].name, trial_show(chosen, index).text);
	}
	if (skip_reason) {
		table_add_note(table, "# The hash size was not searched, as %s.", skip_reason);
		report_add_summary(report, "The hash size was not searched, as %s.", skip_reason);
	}
	json_object_set_new(report->document, "settings", settings);
}

void tune_command(struct job *job)
{
	double budget = job->schedule.budget > 0 ? job->schedule.budget
			: job->schedule.quick    ? QUICK_BUDGET_SECONDS
						 : BUDGET_SECONDS;
	uint64_t deadline = clock_now() + (uint64_t)(budget * 1e9);
	struct stage threads = { "By threads", "number of threads", INDEX_OF(threads), { 0 } };
	struct stage buckets = {
		"By hash size, with the cache full", "hash size", INDEX_OF(drc_hash_size), { 0 }
	};

	if (job->grid.values[INDEX_OF(duration_ms)])
		fail_usage("tune shares out its time itself: give --budget in place of --seconds");
	job_refuse(job, MASK_OF(cache_full), "tune", "for another experiment, use sweep");
	job_plan_runs(job, RUNS, choose_contenders, NULL);
	prepare(job, &threads, THREADS, buckets.index);
	prepare(job, &buckets, HASH_SIZES, threads.index);
	testbed_open(&job->testbed, threads.matrix.trials, threads.matrix.count);

	const char *skip_reason =
		fill_cache(job, threads.matrix.trials, budget * SHARE_FOR_FILLING);

	for (size_t i = 0; i < threads.matrix.count; i++)
		threads.matrix.trials[i].cache_full = !skip_reason;

	struct trial chosen =
		search(job, &threads, seconds_until(deadline) * (skip_reason ? 1 : 0.6));

	for (size_t i = 0; i < buckets.matrix.count; i++) {
		buckets.matrix.trials[i].threads = chosen.threads;
		buckets.matrix.trials[i].cache_full = true;
	}
	if (!skip_reason)
		chosen = search(job, &buckets, seconds_until(deadline));
	show_settings(&job->report, &chosen, skip_reason);
	job_report_other_work(job);
	matrix_clear(&threads.matrix);
	matrix_clear(&buckets.matrix);
}
