#include "tests/support/unit/clock.h"

#include "server/base/clock.h"

static _Atomic uint64_t fixed_ns;
static _Atomic unsigned coarse_lag;

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = __real_clock_gettime(clock, time);
	uint64_t ns = fixed_ns;

	if (clock == CLOCK_BOOTTIME && ns)
		*time = (struct timespec){ (time_t)(ns / NS_PER_SECOND),
					   (long)(ns % NS_PER_SECOND) };
	if (clock == CLOCK_MONOTONIC_COARSE)
		time->tv_sec -= coarse_lag;
	return result;
}

void set_clock(uint64_t ns)
{
	fixed_ns = ns;
}

void shorten_waits(unsigned seconds)
{
	coarse_lag = seconds;
}
