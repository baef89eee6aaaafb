/* The commands of shardnfs-bench. Each measures, and fills in the job's report. */
#pragma once

#include "tools/bench/experiments/job.h"

void run_command(struct job *job);
void compare_command(struct job *job);
void sweep_command(struct job *job);
void tune_command(struct job *job);

/* compare_command() with other modes than "single,sharded", to check it on two that are equal. */
void compare_modes(struct job *job, const char *modes);

void sweep_print_list(void);

/*
 * The first trial has the default, and is returned unless another beats it beyond the noise. Of
 * those that do, it returns the one with the largest value of setting `index` that is as fast as
 * any.
 */
size_t tune_choose(const struct matrix *matrix, size_t index);
