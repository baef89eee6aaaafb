#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000U
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/*
 * It is 0, unless the daemon has taken over another machine's state and continues that machine's
 * clock. It is set before any call is served, and may wrap around.
 */
extern uint64_t clock_offset;

/* Nanoseconds since boot, including suspend. Readings stay comparable when the daemon restarts. */
static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_BOOTTIME) + clock_offset;
}
