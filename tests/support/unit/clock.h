/* A clock that the test moves, for programs that are linked with -Wl,--wrap=clock_gettime. */
#pragma once

#include <stdint.h>

/* From now on clock_now() gives just this. */
void set_clock(uint64_t ns);

/* From now on a deadline that is reckoned from the coarse clock comes so much sooner. */
void shorten_waits(unsigned seconds);
