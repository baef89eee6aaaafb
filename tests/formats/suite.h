#pragma once

#include "tests/support/box/box.h"

void add_first_version_tests(TCase *tests);
void add_state_dir_tests(TCase *tests);

const char *state_file(const char *name);

/* Asserts that `server` does not start, and says both things in one line. */
void expect_refusal(const char *file, const char *reason);
