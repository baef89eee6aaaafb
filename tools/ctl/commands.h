/* The commands that do more than pass their words on. Each returns the exit status. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	WORDS_MAX = 3
};

struct invocation {
	const char *state_dir;
	const char *words[WORDS_MAX]; /* the command, and its arguments */
	size_t word_count;
	bool json;
};

int run_stats(const struct invocation *invocation);
int run_drc(const struct invocation *invocation);
int run_advise(const struct invocation *invocation);
int run_top(const struct invocation *invocation);

/* main.c */

/* Leaves *seconds as it is if the word is not there. False, and logs why, if it is bad. */
bool read_seconds(const struct invocation *invocation, size_t word, double *seconds);
void sleep_for(double seconds);
