/* `compare`: one mutex against one for each bucket. */
#include "server/base/memory.h"
#include "tools/bench/fail.h"
#include "tools/bench/job.h"

/* As when FreeBSD's drc3 patch was measured: one call at a time, and a few thousand entries. */
#define AS_THEN \
	"workload=write,rewrite,read,reread,random-read,random-write block=8K,1M in-flight=1 " \
	"writes=stable " \
	"drc-scope=all drc-max-bytes=1M file-size=2G seconds=10 "

#define QUICK_SECONDS 22

static const struct experiment {
	const char *title;
	const char *settings;
	const char *quick;
	uint64_t single_hash_size; /* 0 if it is the same for both */
} experiments[] = {
	{ "As for drc3: one mutex with 500 buckets, a mutex for each of 200",
	  AS_THEN "drc-hash-size=200", "file-size=4M seconds=0.05", 500 },
	{ "The same, with 200 buckets for both", AS_THEN "drc-hash-size=200",
	  "file-size=4M seconds=0.05", 0 },
	{ "Many clients",
	  "workload=random-write connections=64 in-flight=4 block=512 file-size=64K batch=yes "
	  "drc-max-bytes=4M drc-hash-size=200,auto seconds=5",
	  "seconds=0.2", 0 },
	{ "The cache alone, full, with a thread for each connection",
	  "workload=cache-alone connections=1,8 drc-max-bytes=5M seconds=1", "seconds=0.1", 0 },
};

/* The mode varies fastest, so each single is followed by its sharded. */
static struct part add_experiment(const struct job *job, struct plan *plan,
				  const struct experiment *experiment)
{
	struct grid grid = job_grid(job, job->pace.quick ? experiment->quick : "");

	grid_fill(&grid, experiment->settings);
	grid.values[PLACE_OF(drc)] = "single,sharded";

	struct part part = plan_add(plan, &grid);

	for (size_t i = part.first; experiment->single_hash_size && i < plan->count; i += 2)
		plan->trials[i].drc_hash_size = experiment->single_hash_size;
	return part;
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

static struct summary put_side(json_t *row, const char *mode, const struct plan *plan, size_t trial)
{
	struct summary rate = plan_summary(plan, trial, OPS_PER_SECOND);
	char key[32];
	char spread[16];

	row_number(row, mode, rate.median);
	snprintf(spread, sizeof(spread), "%.0f%%", 100 * (rate.most - rate.least) / rate.median);
	snprintf(key, sizeof(key), "%s_spread", mode);
	row_text(row, key, spread);
	snprintf(key, sizeof(key), "%s_cpu_us_per_op", mode);
	row_number(row, key, plan_summary(plan, trial, CPU_US_PER_OP).median);
	snprintf(key, sizeof(key), "%s_lock_wait_ms", mode);
	row_number(row, key, plan_summary(plan, trial, LOCK_WAIT_MS).median);
	return rate;
}

static void add_pair(json_t *table, const struct plan *plan, size_t first)
{
	json_t *row = table_row(table);

	row_settings(row, &plan->trials[first + 1]);
	json_object_del(row, "drc");
	if (plan_results(plan, first)->not_carried[0]) {
		row_text(row, "not_carried", plan_results(plan, first)->not_carried);
		return;
	}

	struct summary single = put_side(row, "single", plan, first);
	struct summary sharded = put_side(row, "sharded", plan, first + 1);

	row_number(row, "ratio", sharded.median / single.median);
	row_text(row, "verdict",
		 !is_beyond_noise(single, sharded) ? "within the noise"
		 : sharded.median > single.median  ? "sharded"
						   : "single");
}

static void show_experiment(struct report *report, const struct experiment *experiment,
			    struct part part)
{
	json_t *table = table_new(report, experiment->title);

	table_settings(table, part,
		       UINT64_C(1) << PLACE_OF(drc) | (uint64_t)(experiment->single_hash_size > 0)
							      << PLACE_OF(drc_hash_size));
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		table_column(table, columns[i].key, columns[i].heading, false);
	for (size_t i = part.first; i < part.first + part.count; i += 2)
		add_pair(table, part.plan, i);
	table_constants(table, part);
	table_note(table,
		   "Medians of %zu runs, in turn. A difference counts from 3%%, and if 3 or more "
		   "runs of each do not overlap.",
		   plan_summary(part.plan, part.first, OPS_PER_SECOND).count);

	/* Records of two sizes would not fit one scale. */
	size_t half = part_varies(part, PLACE_OF(block)) ? part.count / 2 : part.count;

	for (size_t first = part.first; first < part.first + part.count; first += half) {
		char title[REASON_SIZE];

		snprintf(title, sizeof(title), "%s%s%s", experiment->title,
			 half < part.count ? ", in blocks of " : "",
			 half < part.count
				 ? trial_show(&part.plan->trials[first], PLACE_OF(block)).text
				 : "");
		chart_part(report, title, (struct part){ part.plan, first, half });
	}
}

void command_compare(struct job *job)
{
	static const size_t fixed[] = { PLACE_OF(drc), PLACE_OF(drc_hash_size), PLACE_OF(workload),
					PLACE_OF(block) };
	struct plan plan = { .runs = job->pace.quick ? 4 : 5 };
	struct part parts[COUNT_OF(experiments)];

	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		if (job->grid.values[fixed[i]])
			wrong_call("compare sets --%s itself: for another experiment, use sweep "
				   "--drc single,sharded",
				   parameters[fixed[i]].name);
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		parts[i] = add_experiment(job, &plan, &experiments[i]);
	job->pace.is_long = !job->pace.quick;
	job->pace.patience = job->pace.quick ? QUICK_SECONDS : 0;
	job_measure(job, &plan);
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		show_experiment(&job->report, &experiments[i], parts[i]);
	plan_clear(&plan);
}
