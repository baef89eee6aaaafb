/* A job: all that the command line asks for. */
#pragma once

#include "tools/bench/experiments/schedule.h"
#include "tools/bench/reports/report.h"

struct job {
	struct testbed testbed;
	struct grid grid; /* what the user gave */
	const char *sweep; /* NULL, or the name of a predefined sweep */
	struct schedule schedule; /* `runs` and `budget` are 0 unless the user gave them */
	struct other_work other_work;
	bool remount;
	struct report report;
};

/* The user's settings, then `settings` for those not given, then the client for the target. */
struct grid job_grid(const struct job *job, const char *settings);

/* Refuses settings that would have no effect. */
void job_check(const struct job *job, const struct matrix *matrix);

/* Refuses the settings in `mask`, if the user gave any. The message goes on with `advice`. */
void job_refuse(const struct job *job, uint64_t mask, const char *command, const char *advice);

/*
 * Asks for `runs` of every trial, and for more of those that `choose` wants. If the user gave
 * --runs, there are just that many. From now on the machine is watched for other work.
 */
void job_plan_runs(struct job *job, unsigned runs, schedule_chooser *choose, const void *context);

/* Checks the trials, opens the testbed, runs them, and adds the measurements to the report. */
void job_measure(struct job *job, struct matrix *matrix);

/* Ends the report's summary with a warning, if the machine was busy with other work. */
void job_report_other_work(struct job *job);
