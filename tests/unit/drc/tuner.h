/* A thread that keeps retuning the cache at random, and checks that its counters only grow. */
#pragma once

#include "tests/unit/drc/fixture.h"

enum mischief {
	RESHAPING, /* modes and hash sizes: no reply may be lost */
	SQUEEZING, /* and caps that are too low */
	SWITCHING_OFF, /* and that too */
	MISCHIEFS
};

/* Opens the cache too. */
void tuner_start(enum mischief mischief, uint64_t seed);

/* Called at each step of the other threads, which sets the pace whatever the machine's speed. */
void tuner_tick(void);

void tuner_stop(void);

/* For tuner_was_off(). */
unsigned tuner_moment(void);

/* Whether the cache may have been off at any time since then. */
bool tuner_was_off(unsigned since);
