/* Comparing a few contenders fairly: in turn, several times, in one run. */
#pragma once

#include <stddef.h>

enum {
	ROUNDS = 61,
	CONTENDERS_MAX = 8,
};

/* Operations per second, over the rounds. */
struct figure {
	double median;
	double low; /* the quartiles */
	double high;
	double rounds[ROUNDS];
};

/* `measure` gives one round's operations per second. A first round warms up, and is not counted. */
void run_rounds(double (*measure)(void *contender), void *const *contenders, size_t count,
		struct figure *figures);

void print_figure(const char *name, const struct figure *figure);

/* Taken round by round, so that what slows the whole machine for a while cancels out. */
void print_ratio(const char *name, const struct figure *figure, const char *other_name,
		 const struct figure *other);
