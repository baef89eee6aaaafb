/* The commands of shardnfs-bench. Each measures, and fills in the job's report. */
#pragma once

#include "tools/bench/experiments/job.h"

void run_command(struct job *job);
void compare_command(struct job *job);
void sweep_command(struct job *job);
void tune_command(struct job *job);

void sweep_print_list(void);

/*
 * Returns the trial with the smallest value of parameter `index` among those that are within the
 * noise of the fastest, and also within 10% of it.
 */
size_t tune_choose(const struct matrix *matrix, size_t index);
