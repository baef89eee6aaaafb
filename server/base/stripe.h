/* What every call would write is kept once for each processor, so that no cache line is shared. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
	STRIPES = 16,
	STRIPE_ALIGNMENT = 64,
};

/* Only a hint: the thread may move at any time, so what a stripe holds must be atomic. */
static inline unsigned stripe_index(void)
{
	return (unsigned)sched_getcpu() % STRIPES;
}

static inline void stripe_add(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}
