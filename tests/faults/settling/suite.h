/* Calls that a kill cuts off, and that the next daemon has to settle. */
#pragma once

#include "tests/faults/settling/changes.h"

/* Each file's tests. */
void add_doubt_tests(TCase *tests);
void add_gap_tests(TCase *tests);
void add_race_tests(TCase *tests);
void add_step_tests(TCase *tests);
