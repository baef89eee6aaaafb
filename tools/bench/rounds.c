#include "tools/bench/rounds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
	double first = *(const double *)a;
	double second = *(const double *)b;

	return (first > second) - (first < second);
}

static void summarise(struct figure *figure)
{
	double sorted[ROUNDS];

	memcpy(sorted, figure->rounds, sizeof(sorted));
	qsort(sorted, ROUNDS, sizeof(double), ascending);
	figure->median = sorted[ROUNDS / 2];
	figure->low = sorted[ROUNDS / 4];
	figure->high = sorted[3 * ROUNDS / 4];
}

void run_rounds(double (*measure)(void *contender), void *const *contenders, size_t count,
		struct figure *figures)
{
	for (size_t i = 0; i < count; i++)
		measure(contenders[i]);
	/* Each goes first as often as the others. */
	for (size_t round = 0; round < ROUNDS; round++)
		for (size_t i = round; i < round + count; i++)
			figures[i % count].rounds[round] = measure(contenders[i % count]);
	for (size_t i = 0; i < count; i++)
		summarise(&figures[i]);
}

void print_ratio(const char *name, const struct figure *figure, const char *other_name,
		 const struct figure *other)
{
	struct figure ratio;

	for (size_t round = 0; round < ROUNDS; round++)
		ratio.rounds[round] = figure->rounds[round] / other->rounds[round];
	summarise(&ratio);
	printf("  %s / %s: %.3f (%.3f to %.3f)\n", name, other_name, ratio.median, ratio.low,
	       ratio.high);
}

void print_figure(const char *name, const struct figure *figure)
{
	printf("  %-9s %10.0f a second (%.0f to %.0f), %.0f ns each\n", name, figure->median,
	       figure->low, figure->high, 1e9 / figure->median);
}
