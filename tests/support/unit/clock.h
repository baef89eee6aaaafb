/* A clock that the test moves, for programs that are linked with -Wl,--wrap=clock_gettime. */
#pragma once

#include <stdint.h>

/* From now on, clock_now() returns exactly this. */
void set_clock(uint64_t ns);

/* From now on, any deadline computed from the coarse clock comes `seconds` earlier. */
void shorten_waits(unsigned seconds);
