/* What the command line asks for, and the commands that do it. */
#pragma once

#include "tools/bench/plan.h"
#include "tools/bench/report.h"

struct job {
	struct testbed testbed;
	struct grid grid; /* what the user gave */
	const char *sweep; /* NULL, or its name */
	struct pace pace;
	unsigned runs; /* 0 for the command's own number */
	double budget; /* seconds */
	bool remount;
	struct report report;
};

void command_run(struct job *job);
void command_compare(struct job *job);
void command_sweep(struct job *job);
void command_tune(struct job *job);

void print_sweeps(void);

/* The user's grid over `settings`, and over the client that the site calls for. */
struct grid job_grid(const struct job *job, const char *settings);

/* Opens the testbed for the plan, measures it, and closes it. */
void job_measure(struct job *job, struct plan *plan);
