/* What a client has done, and how long each operation took, to within 2%. */
#pragma once

#include <stdint.h>

enum {
	TALLY_STEPS = 32, /* in each doubling */
	TALLY_BINS = 40 * TALLY_STEPS,
};

struct tally {
	uint64_t operations;
	uint64_t bytes;
	uint64_t retransmissions;
	uint64_t worst_ns;
	uint64_t bins[TALLY_BINS];
};

void tally_operation(struct tally *tally, uint64_t ns);
void tally_merge(struct tally *total, const struct tally *part);

/* In nanoseconds. */
double tally_percentile(const struct tally *tally, double share);
