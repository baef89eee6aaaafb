/* `tune`: finds the fewest threads, and then the fewest buckets, that are as fast as any. */

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"
#include "tools/bench/testbed/cache_alone.h"

#define WORK "workload=random-write connections=4 file-size=16M"
#define THREADS "threads=1,2,4,8,16,32,64"
#define HASH_SIZES "drc-hash-size=20,200,2000,8192,32768,131072"

#define SHARE_FOR_FILLING 0.15
#define SHARE_FOR_MEASURING 0.7 /* of a stage's time; the rest is for mounts and COMMITs */

enum {
	RUNS = 5,
};

struct stage {
	const char *title;
	size_t index;
	struct matrix matrix;
};

static void prepare(const struct job *job, struct stage *stage, const char *values,
		    size_t other_index)
{
	struct grid grid = job_grid(job, WORK);

	grid_fill(&grid, values);
	grid.values[other_index] = NULL;
	stage->matrix.runs = job->runs ? job->runs : RUNS;

	struct slice slice = matrix_add(&stage->matrix, &grid);

	for (size_t index = 0; index < PARAMETERS; index++)
		if (matrix_varies(slice, index) && index != stage->index)
			fail_usage("tune takes one value for --%s: sweep takes a list",
				   parameters[index].name);
	if (stage->matrix.trials->workload == CACHE_ALONE || stage->matrix.trials->client == LOCAL)
		fail_usage("tune needs a workload that goes through the server");
	job_check(job, &stage->matrix);
}

size_t tune_choose(const struct matrix *matrix, size_t index)
{
	size_t best = 0;

	for (size_t i = 1; i < matrix->count; i++)
		if (matrix_summary(matrix, i, OPS_PER_SECOND).median >
		    matrix_summary(matrix, best, OPS_PER_SECOND).median)
			best = i;

	struct summary top = matrix_summary(matrix, best, OPS_PER_SECOND);
	size_t chosen = best;

	for (size_t i = 0; i < matrix->count; i++) {
		struct summary each = matrix_summary(matrix, i, OPS_PER_SECOND);

		if (!statistics_differ(each, top) && each.median >= 0.9 * top.median &&
		    trial_get(&matrix->trials[i], index) <
			    trial_get(&matrix->trials[chosen], index))
			chosen = i;
	}
	return chosen;
}

/* Returns the trial that it chooses. */
static struct trial search(struct job *job, struct stage *stage, double seconds)
{
	struct matrix *matrix = &stage->matrix;
	double each = seconds * SHARE_FOR_MEASURING / (double)(matrix->count * matrix->runs);

	for (size_t i = 0; i < matrix->count; i++)
		matrix->trials[i].duration_ms = (uint64_t)fmax(1, 1000 * each);
	schedule_run(matrix, &job->testbed,
		     &(struct schedule){ .time_limit = fmax(seconds, 0.001) });
	if (matrix->results->unsupported[0])
		fail("%s", matrix->results->unsupported);
	report_measurements(&job->report, matrix);
	tabulate_trials(&job->report, stage->title, matrix_whole(matrix), 0);
	charts_add(&job->report, stage->title, matrix_whole(matrix));
	return matrix->trials[tune_choose(matrix, stage->index)];
}

/* Too few buckets slow only a full cache, and a real server's is full after some hours. */
static bool fill_cache(struct job *job, struct trial trial, double seconds)
{
	uint64_t deadline = clock_now() + (uint64_t)(seconds * 1e9);
	double missing = (double)trial.drc_max_bytes / WRITE_ENTRY_SIZE;
	struct trial defaults = trial_default();

	defaults.in_flight = 64;
	defaults.file_size = 4096;
	defaults.workload = RANDOM_WRITE;
	defaults.block = defaults.batch = 1;
	defaults.duration_ms = 100;
	defaults.memory = trial.memory;
	defaults.max_xfer = trial.max_xfer;
	defaults.drc_max_bytes = trial.drc_max_bytes;
	while (missing > 0 && clock_now() < deadline)
		missing -= testbed_measure(&job->testbed, &defaults).metrics[CACHE_MISSES];
	return missing <= 0;
}

static double seconds_until(uint64_t deadline)
{
	return ((double)deadline - (double)clock_now()) / 1e9;
}

/* The table's title and notes are lines for the settings file. */
static void show_choice(struct report *report, const struct trial *chosen, const char *skip_reason)
{
	json_t *table = table_new(report, "# For /etc/shardnfs.conf");
	json_t *settings = must(json_object());

	for (size_t i = 0; i < 2; i++) {
		size_t index = i ? INDEX_OF(drc_hash_size) : INDEX_OF(threads);

		table_add_note(table, "%s = %s", parameters[index].name,
			       trial_show(chosen, index).text);
		table_set_text(settings, parameters[index].name, trial_show(chosen, index).text);
	}
	if (skip_reason)
		table_add_note(table, "# The hash size was not searched, as %s.", skip_reason);
	json_object_set_new(report->document, "settings", settings);
}

void tune_command(struct job *job)
{
	uint64_t deadline = clock_now() + (uint64_t)(job->budget * 1e9);
	struct stage threads = { "By threads", INDEX_OF(threads), { 0 } };
	struct stage buckets = { "By hash size, with the cache full",
				 INDEX_OF(drc_hash_size),
				 { 0 } };
	const char *skip_reason = NULL;

	if (job->grid.values[INDEX_OF(duration_ms)])
		fail_usage("tune shares out its time itself: give --budget in place of --seconds");
	prepare(job, &threads, THREADS, buckets.index);
	prepare(job, &buckets, HASH_SIZES, threads.index);
	job->testbed.keeps_cache = true;
	testbed_open(&job->testbed, threads.matrix.trials, threads.matrix.count);

	const struct trial *model = threads.matrix.trials;

	if (model->drc == DRC_OFF || (!workload_changes(model) && !model->drc_scope))
		skip_reason = "this workload does not use the cache";
	else if (!fill_cache(job, *model, job->budget * SHARE_FOR_FILLING))
		skip_reason = "the cache could not be filled within --budget";

	struct trial chosen =
		search(job, &threads, seconds_until(deadline) / (skip_reason ? 1 : 2));

	for (size_t i = 0; i < buckets.matrix.count; i++)
		buckets.matrix.trials[i].threads = chosen.threads;
	if (!skip_reason)
		chosen = search(job, &buckets, seconds_until(deadline));
	show_choice(&job->report, &chosen, skip_reason);
	matrix_clear(&threads.matrix);
	matrix_clear(&buckets.matrix);
}
