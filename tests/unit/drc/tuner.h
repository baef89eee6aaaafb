/* A thread that keeps reconfiguring the cache at random, and checks that its counters only grow. */
#pragma once

#include "tests/unit/drc/fixture.h"

enum tuner_changes {
	MODE_AND_SIZE, /* no reply may be lost */
	ALSO_LOW_CAPS, /* which cause evictions */
	ALSO_OFF, /* which drops every reply */
	TUNER_CHANGE_KINDS
};

/* Opens the cache, and starts the thread. */
void tuner_start(enum tuner_changes changes, uint64_t seed);

/* The other threads call this at each step, so that changes keep pace on any machine. */
void tuner_tick(void);

void tuner_stop(void);

/* Returns a value to pass to tuner_was_off() later. */
unsigned tuner_epoch(void);

/* Whether the cache may have been off at any time since tuner_epoch() gave `since`. */
bool tuner_was_off(unsigned since);
