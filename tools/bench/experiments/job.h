/* A job: all that the command line asks for. */
#pragma once

#include "tools/bench/experiments/schedule.h"
#include "tools/bench/reports/report.h"

struct job {
	struct testbed testbed;
	struct grid grid; /* what the user gave */
	const char *sweep; /* NULL, or the name of a predefined sweep */
	struct schedule schedule;
	unsigned runs; /* 0 for the command's default */
	double budget; /* seconds */
	bool remount;
	struct report report;
};

/* The user's settings, then `settings` for those not given, then the client for the target. */
struct grid job_grid(const struct job *job, const char *settings);

/* Refuses settings that would have no effect. */
void job_check(const struct job *job, const struct matrix *matrix);

/* Checks the trials, opens the testbed, runs them, and adds the measurements to the report. */
void job_measure(struct job *job, struct matrix *matrix);
