#include "tools/bench/plan.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/bench/resume.h"

#define LINE_EVERY (15 * NS_PER_SECOND) /* where there is no terminal */

struct part plan_add(struct plan *plan, const struct grid *grid)
{
	size_t first = plan->count;

	grid_expand(grid, &plan->trials, &plan->count);
	return (struct part){ plan, first, plan->count - first };
}

struct part plan_whole(const struct plan *plan)
{
	return (struct part){ plan, 0, plan->count };
}

void plan_clear(struct plan *plan)
{
	free(plan->trials);
	free(plan->results);
	*plan = (struct plan){ 0 };
}

const struct result *plan_results(const struct plan *plan, size_t trial)
{
	return &plan->results[trial * plan->runs];
}

struct summary plan_summary(const struct plan *plan, size_t trial, enum figure figure)
{
	return summarise(plan_results(plan, trial), plan->runs, figure);
}

bool part_varies(struct part part, size_t place)
{
	const struct trial *trials = part.plan->trials + part.first;

	for (size_t i = 1; i < part.count; i++)
		if (trial_get(&trials[i], place) != trial_get(trials, place))
			return true;
	return false;
}

/* In estimated seconds, which the time really taken then corrects. */
struct progress {
	uint64_t start;
	uint64_t next_line;
	double behind;
	double ahead;
};

static void show_progress(struct progress *progress, size_t done, size_t all)
{
	uint64_t now = clock_now();
	double left = progress->ahead * ((double)(now - progress->start) / 1e9 + 1) /
		      (progress->behind + 1);

	if (isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%zu of %zu, about %s left\033[K", done + 1, all,
			show_duration(left).text);
	} else if (now >= progress->next_line) {
		log_info("%zu of %zu, about %s left", done + 1, all, show_duration(left).text);
		progress->next_line = now + LINE_EVERY;
	}
}

void plan_measure(struct plan *plan, struct testbed *testbed, const struct pace *pace)
{
	size_t all = plan->count * plan->runs;
	struct resume resume = { 0 };

	plan->results = must_calloc(all, sizeof(*plan->results));
	for (size_t i = 0; i < all; i++)
		plan->results[i] = result_empty();

	size_t done = pace->is_long ? resume_read(&resume, plan, testbed, pace->fresh) : 0;
	double *seconds = plan_estimate(plan, done, testbed, pace);
	struct progress progress = { clock_now(), .next_line = clock_now() + LINE_EVERY };

	for (size_t i = done; i < all; i++)
		progress.ahead += seconds[i % plan->count];
	for (size_t before = done; done < all; done++) {
		struct result *result = &plan->results[result_place(plan, done)];
		double passed = (double)(clock_now() - progress.start) / 1e9;

		if (pace->patience > 0 && done > before && done % plan->count == 0 &&
		    passed * (double)(done - before + plan->count) / (double)(done - before) >
			    pace->patience)
			break;
		show_progress(&progress, done, all);
		*result = testbed_measure(testbed, &plan->trials[done % plan->count]);
		resume_note(&resume, result);
		progress.behind += seconds[done % plan->count];
		progress.ahead -= seconds[done % plan->count];
	}
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	resume_end(&resume);
	free(seconds);
}
