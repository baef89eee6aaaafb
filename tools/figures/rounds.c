#include "tools/figures/rounds.h"

#include <stdio.h>

/* The last round overwrites the first. */
void rounds_measure(struct rounds *rounds, struct trial trial)
{
	size_t contenders = 0;

	while (rounds->contenders[contenders].testbed)
		contenders++;
	for (size_t round = 0; round <= rounds->count; round++) {
		for (size_t turn = 0; turn < contenders; turn++) {
			size_t each = (turn + round) % contenders;

			trial.version = rounds->contenders[each].version;

			struct result result =
				testbed_measure(rounds->contenders[each].testbed, &trial);

			if (result.unsupported[0])
				fail("%s", result.unsupported);
			for (enum metric metric = 0; metric < METRICS; metric++)
				rounds->samples[each][metric][round < rounds->count ? round : 0] =
					result.metrics[metric];
		}
	}
}

double rounds_median(const struct rounds *rounds, size_t contender, enum metric metric)
{
	return statistics_quartiles(rounds->samples[contender][metric], rounds->count).median;
}

struct quartiles rounds_ratio(const struct rounds *rounds, size_t over, size_t under)
{
	return statistics_paired_ratio(rounds->samples[over][OPS_PER_SECOND],
				       rounds->samples[under][OPS_PER_SECOND], rounds->count);
}

void rounds_print_rate(const struct rounds *rounds, size_t contender)
{
	printf(" %.0f | %.1f |", rounds_median(rounds, contender, OPS_PER_SECOND),
	       rounds_median(rounds, contender, CPU_US_PER_OP));
}

void rounds_print_ratio(const struct rounds *rounds, size_t over, size_t under)
{
	struct quartiles ratio = rounds_ratio(rounds, over, under);

	printf(" **%.2f** (%.2f to %.2f) |", ratio.median, ratio.lower, ratio.upper);
}

void rounds_end_row(void)
{
	putchar('\n');
	fflush(stdout);
}
