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

/*
 * Among a measured plan's trials, the one with the least of that setting which loses to the best
 * neither beyond the noise, nor by a tenth however noisy.
 */
size_t tune_choose(const struct plan *plan, size_t place);

/* The user's grid over `settings`, and over the client that the site calls for. */
struct grid job_grid(const struct job *job, const char *settings);

/* Refuses settings that would have no effect. */
void job_check(const struct job *job, const struct plan *plan);

/* Checks the plan, opens the testbed, and measures. */
void job_measure(struct job *job, struct plan *plan);
