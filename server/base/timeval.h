/*
 * Timeouts for libevent and libtirpc.
 *
 * This program always has a 64-bit time_t, but on a 32-bit machine those libraries may have been
 * built with a 32-bit one, as they are in Debian 12. They would then take the upper half of our
 * tv_sec for tv_usec, so that any timeout of less than a second would be zero.
 */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <sys/types.h>

_Static_assert(sizeof(time_t) == 8, "time_t must have 64 bits, for times after 2038");
_Static_assert(sizeof(off_t) == 8, "off_t must have 64 bits, for files larger than 2 GiB");

/*
 * Every struct timeval that goes to libevent or libtirpc must come from here. The result has the
 * libraries' layout, so do not read its fields or pass it to the C library.
 */
static inline struct timeval timeval_for_library(uint32_t milliseconds)
{
	int32_t seconds = (int32_t)(milliseconds / 1000);
	int32_t microseconds = (int32_t)(milliseconds % 1000 * 1000);
	union {
		struct timeval wide;
		int32_t narrow[2];
	} timeout = { .wide = { seconds, microseconds } };

	if (LIBRARY_TIME_T_SIZE == sizeof(int32_t)) {
		timeout.narrow[0] = seconds;
		timeout.narrow[1] = microseconds;
	}
	return timeout.wide;
}
