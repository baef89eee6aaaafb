/* Waiting for a limited time. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

#include "server/base/clock.h"

static inline struct timespec wait_deadline(clockid_t clock, uint64_t ns)
{
	struct timespec until;

	clock_gettime(clock, &until);
	ns += (uint64_t)until.tv_nsec;
	until.tv_sec += (time_t)(ns / NS_PER_SECOND);
	until.tv_nsec = (long)(ns % NS_PER_SECOND);
	return until;
}

/* As pthread_cond_wait(). False once `ns` have passed, give or take a few milliseconds. */
static inline bool wait_at_most(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ns)
{
	struct timespec until = wait_deadline(CLOCK_MONOTONIC_COARSE, ns);

	return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}
