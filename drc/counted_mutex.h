/* A mutex that counts its contention. Any layer may include this. A zeroed one is ready to use. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

struct lock_stats {
	uint64_t acquisitions;
	uint64_t contended;
	uint64_t wait_ns;
	uint64_t longest_wait_ns;
};

/* Only the holder writes the counters. They are atomic so that anyone may read them. */
struct counted_mutex {
	pthread_mutex_t mutex;
	_Atomic uint64_t acquisitions;
	_Atomic uint64_t contended;
	_Atomic uint64_t wait_ns;
	_Atomic uint64_t longest_wait_ns;
};

/* For a counter with one writer at a time, which needs no locked instruction. */
static inline void add_as_only_writer(_Atomic uint64_t *counter, uint64_t amount)
{
	uint64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + amount;

	atomic_store_explicit(counter, sum, memory_order_relaxed);
}

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void counted_mutex_wait(struct counted_mutex *lock)
{
	uint64_t start = monotonic_ns();

	pthread_mutex_lock(&lock->mutex);

	uint64_t waited = monotonic_ns() - start;

	add_as_only_writer(&lock->contended, 1);
	add_as_only_writer(&lock->wait_ns, waited);
	if (waited > lock->longest_wait_ns)
		lock->longest_wait_ns = waited;
}

static inline void counted_mutex_lock(struct counted_mutex *lock)
{
	if (pthread_mutex_trylock(&lock->mutex) != 0)
		counted_mutex_wait(lock);
	add_as_only_writer(&lock->acquisitions, 1);
}

static inline void counted_mutex_unlock(struct counted_mutex *lock)
{
	pthread_mutex_unlock(&lock->mutex);
}

static inline void lock_stats_add(struct lock_stats *total, const struct lock_stats *part)
{
	total->acquisitions += part->acquisitions;
	total->contended += part->contended;
	total->wait_ns += part->wait_ns;
	if (part->longest_wait_ns > total->longest_wait_ns)
		total->longest_wait_ns = part->longest_wait_ns;
}

/* Adds the lock's counters to `total`, without taking it. */
static inline void counted_mutex_tally(const struct counted_mutex *lock, struct lock_stats *total)
{
	lock_stats_add(total, &(struct lock_stats){ lock->acquisitions, lock->contended,
						    lock->wait_ns, lock->longest_wait_ns });
}
