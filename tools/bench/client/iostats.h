/* Counts of what a client has done, and a latency histogram that is accurate to 2%. */
#pragma once

#include <stdint.h>

enum {
	IOSTATS_STEPS = 32, /* bins for each power of two */
	IOSTATS_BINS = 40 * IOSTATS_STEPS,
};

struct iostats {
	uint64_t operations;
	uint64_t bytes;
	uint64_t retransmissions;
	uint64_t worst_ns;
	uint64_t last_ended; /* when the last operation that counts did */
	uint64_t bins[IOSTATS_BINS];
};

void iostats_add(struct iostats *stats, uint64_t ns);
void iostats_merge(struct iostats *total, const struct iostats *part);

/* Returns nanoseconds. `share` is between 0 and 1. */
double iostats_percentile(const struct iostats *stats, double share);
