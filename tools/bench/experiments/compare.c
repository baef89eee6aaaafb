/* `compare`: the cache with a single mutex against the cache with a mutex for each bucket. */
#include "server/base/memory.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/experiments/conclusions.h"
#include "tools/bench/experiments/pair.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"

/* Small WRITEs that need no disk, so that the cache is as large a part of a call as it can be. */
#define WRITES \
	"workload=random-write block=512 file-size=64K cache=full connections=8 in-flight=16 " \
	"threads=16 seconds=0.4 "
#define CLIENTS "connections=1,2,4,8,16,64 "
#define THREADS "threads=1,4,16,64 "
#define QUICK "seconds=0.08 "

#define DRC3 \
	"workload=write,rewrite,read,reread,random-read,random-write block=8K,1M in-flight=1 " \
	"writes=stable drc-scope=all drc-max-bytes=1M drc-hash-size=200 file-size=2G seconds=0.5 "

#define BUDGET_SECONDS 600
#define QUICK_BUDGET_SECONDS 25

/* The first gives the conclusions, and `auto` is its last hash size. */
static const struct experiment {
	const char *title;
	const char *settings;
	const char *quick; /* NULL if --quick leaves it out */
	size_t axis; /* the setting that goes along its charts */
	const char *noun; /* for a load that the summary mentions: what that setting counts */
	const char *about;
	uint64_t single_hash_size; /* 0 if both modes use the same hash size */
} experiments[] = {
	{ "By hash size", "drc-hash-size=20,200,500,auto " WRITES, QUICK,
	  .axis = INDEX_OF(drc_hash_size),
	  .about = "Single and sharded are calls a second, and ratio is sharded over single. The "
		   "waits are ms of each second that threads waited for the cache's locks, and "
		   "chain is the mean number of entries in a hash bucket. A mode is called faster "
		   "if the whole interval shows a gain of 3% or more." },
	{ "By clients, with 200 hash buckets", CLIENTS "drc-hash-size=200 " WRITES,
	  QUICK "connections=1,2,32", INDEX_OF(connections), .noun = "client" },
	{ "By threads, with 200 hash buckets", THREADS "drc-hash-size=200 " WRITES,
	  QUICK "threads=1,4,64", INDEX_OF(threads), .noun = "thread" },
	{ "By clients, with the default hash size", CLIENTS WRITES, NULL, INDEX_OF(connections),
	  .noun = "client" },
	{ "By threads, with the default hash size", THREADS WRITES, NULL, INDEX_OF(threads),
	  .noun = "thread" },
	{ "The cache alone, full, with a thread for each connection",
	  "workload=cache-alone connections=1,2,8 drc-max-bytes=5M seconds=0.2", NULL,
	  INDEX_OF(connections),
	  .about = "The cache is called directly, without the rest of the server." },
	{ "As for drc3: one mutex with 500 buckets, a mutex for each of 200", DRC3, NULL,
	  INDEX_OF(workload),
	  .about = "This is the experiment with which FreeBSD's drc3 patch, which sharded its "
		   "cache, was first measured: one client makes one call at a time, so no lock is "
		   "contended. Expect no difference here, apart from about 1 row in 20 by chance.",
	  .single_hash_size = 500 },
	{ "The same, with 200 buckets for both", DRC3, NULL, .axis = INDEX_OF(workload) },
};

/* The mode varies fastest, so each `single` trial is followed by its `sharded` twin. */
static struct slice add_experiment(const struct job *job, struct matrix *matrix,
				   const struct experiment *experiment, const char *modes)
{
	struct grid grid = job_grid(job, job->schedule.quick ? experiment->quick : "");

	grid_fill(&grid, experiment->settings);
	grid.values[INDEX_OF(drc)] = modes;

	struct slice slice = matrix_add(matrix, &grid);

	for (size_t i = slice.first; experiment->single_hash_size && i < matrix->count; i += 2)
		matrix->trials[i].drc_hash_size = experiment->single_hash_size;
	return slice;
}

/* Means agree with the ratio and the charts, where medians of uneven runs may not. */
static void put_side(json_t *row, const char *mode, const struct matrix *matrix, size_t trial)
{
	static const struct {
		const char *key;
		enum metric metric;
	} means[] = {
		{ "", OPS_PER_SECOND },
		{ "_cpu_us_per_op", CPU_US_PER_OP },
		{ "_lock_wait_ms", LOCK_WAIT_MS },
		{ "_lock_wait_ms_per_second", LOCK_WAIT_MS_PER_SECOND },
	};
	struct summary rate = matrix_summary(matrix, trial, OPS_PER_SECOND);
	char key[48];
	char spread[16];

	for (size_t i = 0; i < COUNT_OF(means); i++) {
		snprintf(key, sizeof(key), "%s%s", mode, means[i].key);
		table_set_number(row, key, matrix_mean(matrix, trial, means[i].metric).estimate);
	}
	snprintf(key, sizeof(key), "%s_spread", mode);
	snprintf(spread, sizeof(spread), "%.0f%%", 100 * (rate.max - rate.min) / rate.median);
	table_set_text(row, key, spread);
}

static void add_pair(json_t *table, const struct matrix *matrix, size_t first)
{
	struct pair pair = pair_at(matrix, first);
	json_t *row = table_add_row(table);

	tabulate_settings(row, pair.trial);
	json_object_del(row, "drc");
	if (matrix_unsupported(matrix, first)) {
		table_set_text(row, "not_carried", matrix_unsupported(matrix, first));
		return;
	}
	put_side(row, "single", matrix, first);
	put_side(row, "sharded", matrix, first + 1);
	tabulate_ratio(row, pair.ratio);
	table_set_number(row, "chain_length", round(pair.chain_length));
	table_set_text(row, "faster", pair_faster(&pair));
	table_set_text(row, "verdict",
		       confidence_verdict(pair.ratio) == NEITHER ? "within the noise"
								 : pair_faster(&pair));
}

static void add_columns(json_t *table, const struct experiment *experiment, struct slice slice)
{
	uint64_t by_mode =
		MASK_OF(drc) | (experiment->single_hash_size ? MASK_OF(drc_hash_size) : 0);

	tabulate_setting_columns(
		table, slice, (matrix_varied(slice) & ~by_mode) | UINT64_C(1) << experiment->axis);
	table_add_column(table, "single", "single", false);
	table_add_column(table, "sharded", "sharded", false);
	tabulate_ratio_columns(table, "ratio");
	table_add_column(table, "faster", "faster", false);
	table_add_column(table, "single_lock_wait_ms_per_second", "single wait", false);
	table_add_column(table, "sharded_lock_wait_ms_per_second", "sharded wait", false);
	if (experiment->axis == INDEX_OF(drc_hash_size))
		table_add_column(table, "chain_length", "chain", false);
}

/* Each block size gets its own chart, because the two would not fit one scale. */
static void chart_workloads(struct report *report, struct slice slice)
{
	size_t half = slice.count / 2;

	charts_add_bars(report, (struct slice){ slice.matrix, slice.first, half }, INDEX_OF(block));
	charts_add_bars(report, (struct slice){ slice.matrix, slice.first + half, half },
			INDEX_OF(block));
}

static void show_experiment(struct report *report, const struct experiment *experiment,
			    struct slice slice)
{
	json_t *table = table_new(report, experiment->title);

	add_columns(table, experiment, slice);
	for (size_t i = slice.first; i < slice.first + slice.count; i += 2)
		add_pair(table, slice.matrix, i);
	if (experiment->about)
		table_add_note(table, "%s", experiment->about);
	tabulate_constants(table, slice);
	tabulate_runs(table, "Means");
	if (experiment->axis == INDEX_OF(workload)) {
		chart_workloads(report, slice);
	} else {
		charts_add_lines(report, slice, experiment->axis, OPS_PER_SECOND);
		charts_add_lines(report, slice, experiment->axis, LOCK_WAIT_MS_PER_SECOND);
	}
}

void compare_modes(struct job *job, const char *modes)
{
	struct schedule *schedule = &job->schedule;
	struct slice parts[COUNT_OF(experiments)] = { 0 };
	struct matrix matrix = { .in_pairs = true };

	job_refuse(job,
		   MASK_OF(drc) | MASK_OF(drc_hash_size) | MASK_OF(workload) | MASK_OF(block) |
			   MASK_OF(cache_full),
		   "compare", "for another experiment, use sweep --drc single,sharded");
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		if (!schedule->quick || experiments[i].quick)
			parts[i] = add_experiment(job, &matrix, &experiments[i], modes);
	job_plan_runs(job, schedule->quick ? 4 : 6, pair_choose_uncertain, NULL);
	schedule->is_long = !schedule->quick;
	schedule->budget_is_strict = schedule->quick;
	if (schedule->budget <= 0)
		schedule->budget = schedule->quick ? QUICK_BUDGET_SECONDS : BUDGET_SECONDS;
	job_measure(job, &matrix);
	conclusions_by_hash_size(&job->report, parts[0]);
	for (size_t i = 0; i < COUNT_OF(experiments); i++) {
		if (parts[i].count && experiments[i].noun)
			conclusions_by_load(&job->report, parts[i], experiments[i].axis,
					    experiments[i].noun);
		if (parts[i].count)
			show_experiment(&job->report, &experiments[i], parts[i]);
	}
	job_report_other_work(job);
	matrix_clear(&matrix);
}

void compare_command(struct job *job)
{
	compare_modes(job, "single,sharded");
}
