/* Decides in which order, and how often, the trials of a matrix are measured. */
#pragma once

#include "tools/bench/common/matrix.h"
#include "tools/bench/testbed/other_work.h"
#include "tools/bench/testbed/testbed.h"

/* Sets wanted[i], which starts as false, for each trial that should run in the next round. */
typedef void schedule_chooser(const struct matrix *matrix, bool *wanted, const void *context);

struct schedule {
	unsigned runs; /* of every trial */
	bool is_long; /* estimate it first, and save results so that it can be resumed */
	bool quick;
	bool yes;
	bool fresh;

	/* With a chooser, further rounds follow for as long as it wants and the budget allows. */
	schedule_chooser *choose;
	const void *context;
	double budget; /* seconds for all rounds; for 0, see schedule_budget() */
	bool budget_is_strict; /* it may also cut `runs` short, though not below 1 */

	struct other_work *other_work; /* NULL not to watch for it */
};

/* Runs the trials in rounds, so that a slow minute affects all of them alike. */
void schedule_run(struct matrix *matrix, struct testbed *testbed, const struct schedule *schedule);

/* The seconds for all rounds, given those of a round with every trial. */
static inline double schedule_budget(const struct schedule *schedule, double round_seconds)
{
	if (schedule->budget > 0)
		return schedule->budget;
	return schedule->runs * round_seconds + fmax(4 * round_seconds, schedule->quick ? 10 : 20);
}
