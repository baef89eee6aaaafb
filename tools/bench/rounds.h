/* Comparing a few contenders fairly: in turn, several times, in one run. */
#pragma once

#include <stddef.h>

enum {
	ROUNDS = 15,
	CONTENDERS_MAX = 3,
};

/* Operations per second, over the rounds. */
struct figure {
	double median;
	double low; /* the quartiles */
	double high;
};

/* `measure` gives one round's operations per second. A first round warms up, and is not counted. */
void run_rounds(double (*measure)(void *contender), void *const *contenders, size_t count,
		struct figure *figures);

void print_figure(const char *name, const struct figure *figure);
