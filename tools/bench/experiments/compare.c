/* `compare`: the cache with a single mutex against the cache with a mutex for each bucket. */
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"

/* How FreeBSD's drc3 patch was measured: one call at a time, and a few thousand cache entries. */
#define DRC3_SETTINGS \
	"workload=write,rewrite,read,reread,random-read,random-write block=8K,1M in-flight=1 " \
	"writes=stable " \
	"drc-scope=all drc-max-bytes=1M file-size=2G seconds=10 "

#define QUICK_SECONDS 22

static const struct experiment {
	const char *title;
	const char *settings;
	const char *quick;
	uint64_t single_hash_size; /* 0 if both modes use the same hash size */
} experiments[] = {
	{ "As for drc3: one mutex with 500 buckets, a mutex for each of 200",
	  DRC3_SETTINGS "drc-hash-size=200", "file-size=4M seconds=0.05", 500 },
	{ "The same, with 200 buckets for both", DRC3_SETTINGS "drc-hash-size=200",
	  "file-size=4M seconds=0.05", 0 },
	{ "Many clients",
	  "workload=random-write connections=64 in-flight=4 block=512 file-size=64K batch=yes "
	  "drc-max-bytes=4M drc-hash-size=200,auto seconds=5",
	  "seconds=0.2", 0 },
	{ "The cache alone, full, with a thread for each connection",
	  "workload=cache-alone connections=1,8 drc-max-bytes=5M seconds=1", "seconds=0.1", 0 },
};

/* The mode varies fastest, so each `single` trial is followed by its `sharded` twin. */
static struct slice add_experiment(const struct job *job, struct matrix *matrix,
				   const struct experiment *experiment)
{
	struct grid grid = job_grid(job, job->schedule.quick ? experiment->quick : "");

	grid_fill(&grid, experiment->settings);
	grid.values[INDEX_OF(drc)] = "single,sharded";

	struct slice slice = matrix_add(matrix, &grid);

	for (size_t i = slice.first; experiment->single_hash_size && i < matrix->count; i += 2)
		matrix->trials[i].drc_hash_size = experiment->single_hash_size;
	return slice;
}

static const struct column {
	const char *key;
	const char *heading;
} columns[] = {
	{ "single", "single ops/s" },
	{ "single_spread", "spread" },
	{ "sharded", "sharded ops/s" },
	{ "sharded_spread", "spread" },
	{ "ratio", "ratio" },
	{ "single_cpu_us_per_op", "cpu us/op" },
	{ "sharded_cpu_us_per_op", "(sharded)" },
	{ "single_lock_wait_ms", "lock wait ms" },
	{ "sharded_lock_wait_ms", "(sharded)" },
	{ "verdict", "faster" },
};

static struct summary put_side(json_t *row, const char *mode, const struct matrix *matrix,
			       size_t trial)
{
	struct summary rate = matrix_summary(matrix, trial, OPS_PER_SECOND);
	char key[32];
	char spread[16];

	table_set_number(row, mode, rate.median);
	snprintf(spread, sizeof(spread), "%.0f%%", 100 * (rate.max - rate.min) / rate.median);
	snprintf(key, sizeof(key), "%s_spread", mode);
	table_set_text(row, key, spread);
	snprintf(key, sizeof(key), "%s_cpu_us_per_op", mode);
	table_set_number(row, key, matrix_summary(matrix, trial, CPU_US_PER_OP).median);
	snprintf(key, sizeof(key), "%s_lock_wait_ms", mode);
	table_set_number(row, key, matrix_summary(matrix, trial, LOCK_WAIT_MS).median);
	return rate;
}

static void add_pair(json_t *table, const struct matrix *matrix, size_t first)
{
	json_t *row = table_add_row(table);

	tabulate_settings(row, &matrix->trials[first + 1]);
	json_object_del(row, "drc");
	if (matrix_results(matrix, first)->unsupported[0]) {
		table_set_text(row, "not_carried", matrix_results(matrix, first)->unsupported);
		return;
	}

	struct summary single = put_side(row, "single", matrix, first);
	struct summary sharded = put_side(row, "sharded", matrix, first + 1);

	table_set_number(row, "ratio", sharded.median / single.median);
	table_set_text(row, "verdict",
		       !statistics_differ(single, sharded) ? "within the noise"
		       : sharded.median > single.median    ? "sharded"
							   : "single");
}

static void show_experiment(struct report *report, const struct experiment *experiment,
			    struct slice slice)
{
	json_t *table = table_new(report, experiment->title);

	tabulate_setting_columns(table, slice,
				 UINT64_C(1) << INDEX_OF(drc) |
					 (uint64_t)(experiment->single_hash_size > 0)
						 << INDEX_OF(drc_hash_size));
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		table_add_column(table, columns[i].key, columns[i].heading, false);
	for (size_t i = slice.first; i < slice.first + slice.count; i += 2)
		add_pair(table, slice.matrix, i);
	tabulate_constants(table, slice);
	table_add_note(
		table,
		"Medians of %zu runs, in turn. A difference counts from 3%%, and if 3 or more "
		"runs of each do not overlap.",
		matrix_summary(slice.matrix, slice.first, OPS_PER_SECOND).count);

	/* Each block size gets its own chart, because the two would not fit one scale. */
	size_t half = matrix_varies(slice, INDEX_OF(block)) ? slice.count / 2 : slice.count;

	for (size_t first = slice.first; first < slice.first + slice.count; first += half) {
		char title[REASON_SIZE];

		snprintf(title, sizeof(title), "%s%s%s", experiment->title,
			 half < slice.count ? ", in blocks of " : "",
			 half < slice.count
				 ? trial_show(&slice.matrix->trials[first], INDEX_OF(block)).text
				 : "");
		charts_add(report, title, (struct slice){ slice.matrix, first, half });
	}
}

void compare_command(struct job *job)
{
	static const size_t fixed[] = { INDEX_OF(drc), INDEX_OF(drc_hash_size), INDEX_OF(workload),
					INDEX_OF(block) };
	struct matrix matrix = { .runs = job->schedule.quick ? 4 : 5 };
	struct slice parts[COUNT_OF(experiments)];

	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		if (job->grid.values[fixed[i]])
			fail_usage("compare sets --%s itself: for another experiment, use sweep "
				   "--drc single,sharded",
				   parameters[fixed[i]].name);
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		parts[i] = add_experiment(job, &matrix, &experiments[i]);
	job->schedule.is_long = !job->schedule.quick;
	job->schedule.time_limit = job->schedule.quick ? QUICK_SECONDS : 0;
	job_measure(job, &matrix);
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		show_experiment(&job->report, &experiments[i], parts[i]);
	matrix_clear(&matrix);
}
