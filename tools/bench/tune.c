/* `tune`: the fewest threads, and then the fewest buckets, that are as good as any. */

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/cache.h"
#include "tools/bench/fail.h"
#include "tools/bench/job.h"

#define WORK "workload=random-write connections=4 file-size=16M"
#define THREADS "threads=1,2,4,8,16,32,64"
#define HASH_SIZES "drc-hash-size=20,200,2000,8192,32768,131072"

#define SHARE_FOR_FILLING 0.15
#define SHARE_FOR_MEASURING 0.7 /* of a stage's time: mounting and committing take the rest */

enum {
	RUNS = 5,
};

struct stage {
	const char *title;
	size_t place;
	struct plan plan;
};

static void prepare(const struct job *job, struct stage *stage, const char *values,
		    size_t other_place)
{
	struct grid grid = job_grid(job, WORK);

	grid_fill(&grid, values);
	grid.values[other_place] = NULL;
	stage->plan.runs = job->runs ? job->runs : RUNS;

	struct part part = plan_add(&stage->plan, &grid);

	for (size_t place = 0; place < PARAMETERS; place++)
		if (part_varies(part, place) && place != stage->place)
			wrong_call("tune takes one value for --%s: sweep takes a list",
				   parameters[place].name);
	if (stage->plan.trials->workload == CACHE_ALONE || stage->plan.trials->client == LOCAL)
		wrong_call("tune needs a workload that goes through the server");
	job_check(job, &stage->plan);
}

size_t tune_choose(const struct plan *plan, size_t place)
{
	size_t best = 0;

	for (size_t i = 1; i < plan->count; i++)
		if (plan_summary(plan, i, OPS_PER_SECOND).median >
		    plan_summary(plan, best, OPS_PER_SECOND).median)
			best = i;

	struct summary top = plan_summary(plan, best, OPS_PER_SECOND);
	size_t chosen = best;

	for (size_t i = 0; i < plan->count; i++) {
		struct summary each = plan_summary(plan, i, OPS_PER_SECOND);

		if (!is_beyond_noise(each, top) && each.median >= 0.9 * top.median &&
		    trial_get(&plan->trials[i], place) < trial_get(&plan->trials[chosen], place))
			chosen = i;
	}
	return chosen;
}

/* Returns the trial that it chooses. */
static struct trial search(struct job *job, struct stage *stage, double seconds)
{
	struct plan *plan = &stage->plan;
	double each = seconds * SHARE_FOR_MEASURING / (double)(plan->count * plan->runs);

	for (size_t i = 0; i < plan->count; i++)
		plan->trials[i].duration_ms = (uint64_t)fmax(1, 1000 * each);
	plan_measure(plan, &job->testbed, &(struct pace){ .patience = fmax(seconds, 0.001) });
	if (plan->results->not_carried[0])
		fail("%s", plan->results->not_carried);
	report_measurements(&job->report, plan);
	table_of_trials(&job->report, stage->title, plan_whole(plan), 0);
	chart_part(&job->report, stage->title, plan_whole(plan));
	return plan->trials[tune_choose(plan, stage->place)];
}

/* Too few buckets show only in a cache that is full, as it will be after some hours of work. */
static bool fill_cache(struct job *job, struct trial trial, double seconds)
{
	uint64_t deadline = clock_now() + (uint64_t)(seconds * 1e9);
	double missing = (double)trial.drc_max_bytes / WRITE_ENTRY_SIZE;
	struct trial usual = trial_default();

	usual.in_flight = 64;
	usual.file_size = 4096;
	usual.workload = RANDOM_WRITE;
	usual.block = usual.batch = 1;
	usual.duration_ms = 100;
	usual.memory = trial.memory;
	usual.max_xfer = trial.max_xfer;
	usual.drc_max_bytes = trial.drc_max_bytes;
	while (missing > 0 && clock_now() < deadline)
		missing -= testbed_measure(&job->testbed, &usual).figures[CACHE_MISSES];
	return missing <= 0;
}

static double seconds_until(uint64_t deadline)
{
	return ((double)deadline - (double)clock_now()) / 1e9;
}

/* Its notes are a settings file. */
static void show_choice(struct report *report, const struct trial *chosen, const char *doubt)
{
	json_t *table = table_new(report, "# For /etc/shardnfs.conf");
	json_t *settings = must(json_object());

	for (size_t i = 0; i < 2; i++) {
		size_t place = i ? PLACE_OF(drc_hash_size) : PLACE_OF(threads);

		table_note(table, "%s = %s", parameters[place].name,
			   trial_show(chosen, place).text);
		row_text(settings, parameters[place].name, trial_show(chosen, place).text);
	}
	if (doubt)
		table_note(table, "# The hash size was not searched, as %s.", doubt);
	json_object_set_new(report->document, "settings", settings);
}

void command_tune(struct job *job)
{
	uint64_t deadline = clock_now() + (uint64_t)(job->budget * 1e9);
	struct stage threads = { "By threads", PLACE_OF(threads), { 0 } };
	struct stage buckets = { "By hash size, with the cache full",
				 PLACE_OF(drc_hash_size),
				 { 0 } };
	const char *doubt = NULL;

	if (job->grid.values[PLACE_OF(duration_ms)])
		wrong_call("tune shares out its time itself: give --budget in place of --seconds");
	prepare(job, &threads, THREADS, buckets.place);
	prepare(job, &buckets, HASH_SIZES, threads.place);
	job->testbed.keeps_cache = true;
	testbed_open(&job->testbed, threads.plan.trials, threads.plan.count);

	const struct trial *model = threads.plan.trials;

	if (model->drc == DRC_OFF || (!workload_changes(model) && !model->drc_scope))
		doubt = "this workload does not use the cache";
	else if (!fill_cache(job, *model, job->budget * SHARE_FOR_FILLING))
		doubt = "the cache could not be filled within --budget";

	struct trial chosen = search(job, &threads, seconds_until(deadline) / (doubt ? 1 : 2));

	for (size_t i = 0; i < buckets.plan.count; i++)
		buckets.plan.trials[i].threads = chosen.threads;
	if (!doubt)
		chosen = search(job, &buckets, seconds_until(deadline));
	show_choice(&job->report, &chosen, doubt);
	plan_clear(&threads.plan);
	plan_clear(&buckets.plan);
}
