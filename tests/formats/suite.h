#pragma once

#include "tests/support/box/box.h"

void add_first_version_tests(TCase *tests);
void add_live_state_tests(TCase *tests);
void add_state_dir_tests(TCase *tests);

const char *state_file(const char *name);

/* Uses up the space of the small tmpfs that the state directory is on. */
void fill_state_disk(void);

/* Asserts that `server` does not start, and says both things in one line. */
void expect_refusal(const char *file, const char *reason);
