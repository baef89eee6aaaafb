#include "tools/bench/tally.h"

#include <math.h>

enum {
	STEP_BITS = 5
};

static unsigned bin_of(uint64_t ns)
{
	if (ns < TALLY_STEPS)
		return (unsigned)ns;

	unsigned shift = 63 - (unsigned)__builtin_clzll(ns) - STEP_BITS;
	unsigned bin = shift * TALLY_STEPS + (unsigned)(ns >> shift);

	return bin < TALLY_BINS ? bin : TALLY_BINS - 1;
}

static double middle_of(unsigned bin)
{
	if (bin < 2 * TALLY_STEPS)
		return bin;
	return ldexp(bin % TALLY_STEPS + TALLY_STEPS + 0.5, (int)(bin / TALLY_STEPS) - 1);
}

void tally_operation(struct tally *tally, uint64_t ns)
{
	tally->operations++;
	tally->bins[bin_of(ns)]++;
	if (ns > tally->worst_ns)
		tally->worst_ns = ns;
}

void tally_merge(struct tally *total, const struct tally *part)
{
	total->operations += part->operations;
	total->bytes += part->bytes;
	total->retransmissions += part->retransmissions;
	if (part->worst_ns > total->worst_ns)
		total->worst_ns = part->worst_ns;
	for (unsigned bin = 0; bin < TALLY_BINS; bin++)
		total->bins[bin] += part->bins[bin];
}

double tally_percentile(const struct tally *tally, double share)
{
	uint64_t seen = 0;

	for (unsigned bin = 0; bin < TALLY_BINS; bin++) {
		seen += tally->bins[bin];
		if (seen && (double)seen >= share * (double)tally->operations)
			return fmin(middle_of(bin), (double)tally->worst_ns);
	}
	return 0;
}
