#include "tools/bench/rounds.h"

#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
	double first = *(const double *)a;
	double second = *(const double *)b;

	return (first > second) - (first < second);
}

void run_rounds(double (*measure)(void *contender), void *const *contenders, size_t count,
		struct figure *figures)
{
	double rates[CONTENDERS_MAX][ROUNDS];

	for (size_t i = 0; i < count; i++)
		measure(contenders[i]);
	/* Each goes first as often as the others. */
	for (size_t round = 0; round < ROUNDS; round++)
		for (size_t i = round; i < round + count; i++)
			rates[i % count][round] = measure(contenders[i % count]);
	for (size_t i = 0; i < count; i++) {
		qsort(rates[i], ROUNDS, sizeof(double), ascending);
		figures[i] = (struct figure){ rates[i][ROUNDS / 2], rates[i][ROUNDS / 4],
					      rates[i][3 * ROUNDS / 4] };
	}
}

void print_figure(const char *name, const struct figure *figure)
{
	printf("  %-8s %10.0f a second (%.0f to %.0f), %.0f ns each\n", name, figure->median,
	       figure->low, figure->high, 1e9 / figure->median);
}
