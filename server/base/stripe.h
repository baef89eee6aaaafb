/*
 * Striped counters: a counter that every call updates has a copy (a stripe) for each CPU, so that
 * CPUs do not contend for its cache line.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
	STRIPES = 16,
	STRIPE_ALIGNMENT = 64,
};

/* The thread may move to another CPU at any time, so a stripe must still be updated atomically. */
static inline unsigned stripe_index(void)
{
	return (unsigned)sched_getcpu() % STRIPES;
}

static inline void stripe_add(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}
