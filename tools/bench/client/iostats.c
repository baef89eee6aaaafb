#include "tools/bench/client/iostats.h"

#include <math.h>

enum {
	STEP_BITS = 5
};

static unsigned bin_of(uint64_t ns)
{
	if (ns < IOSTATS_STEPS)
		return (unsigned)ns;

	unsigned shift = 63 - (unsigned)__builtin_clzll(ns) - STEP_BITS;
	unsigned bin = shift * IOSTATS_STEPS + (unsigned)(ns >> shift);

	return bin < IOSTATS_BINS ? bin : IOSTATS_BINS - 1;
}

static double middle_of(unsigned bin)
{
	if (bin < 2 * IOSTATS_STEPS)
		return bin;
	return ldexp(bin % IOSTATS_STEPS + IOSTATS_STEPS + 0.5, (int)(bin / IOSTATS_STEPS) - 1);
}

void iostats_add(struct iostats *stats, uint64_t ns)
{
	stats->operations++;
	stats->bins[bin_of(ns)]++;
	if (ns > stats->worst_ns)
		stats->worst_ns = ns;
}

void iostats_merge(struct iostats *total, const struct iostats *part)
{
	total->operations += part->operations;
	total->bytes += part->bytes;
	total->retransmissions += part->retransmissions;
	if (part->worst_ns > total->worst_ns)
		total->worst_ns = part->worst_ns;
	if (part->last_ended > total->last_ended)
		total->last_ended = part->last_ended;
	for (unsigned bin = 0; bin < IOSTATS_BINS; bin++)
		total->bins[bin] += part->bins[bin];
}

double iostats_percentile(const struct iostats *stats, double share)
{
	uint64_t seen = 0;

	for (unsigned bin = 0; bin < IOSTATS_BINS; bin++) {
		seen += stats->bins[bin];
		if (seen && (double)seen >= share * (double)stats->operations)
			return fmin(middle_of(bin), (double)stats->worst_ns);
	}
	return 0;
}
