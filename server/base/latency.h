/* A latency histogram whose bin limits double, from 4 microseconds to about 8 seconds. */
#pragma once

#include "server/base/clock.h"

enum {
	LATENCY_BOUNDS = 22,
	LATENCY_BINS = LATENCY_BOUNDS + 1, /* the last has no upper bound */
};

struct latency {
	uint64_t bins[LATENCY_BINS];
	uint64_t sum_ns;
};

/* The inclusive upper limit of a bin. */
static inline uint64_t latency_bound_us(unsigned bin)
{
	return UINT64_C(4) << bin;
}

static inline unsigned latency_bin(uint64_t ns)
{
	uint64_t steps = ns ? (ns - 1) / (latency_bound_us(0) * NS_PER_US) : 0;
	unsigned bin = steps ? 64 - (unsigned)__builtin_clzll(steps) : 0;

	return bin < LATENCY_BOUNDS ? bin : LATENCY_BOUNDS;
}
