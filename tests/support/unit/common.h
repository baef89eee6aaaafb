/* What the unit suites share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "server/base/memory.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define add_for_each(tcase, test, rows) tcase_add_loop_test(tcase, test, 0, (int)COUNT_OF(rows))

#define assert_contains(text, part) assert_contains_at(__FILE__, __LINE__, text, part)
void assert_contains_at(const char *file, int line, const char *text, const char *part);

/* Fails the test only after a wait so long that the condition will never hold. */
#define wait_until(condition) \
	for (unsigned pauses = 0; !(condition); pauses++) \
	pause_or_fail(pauses, #condition)
void pause_or_fail(unsigned pauses, const char *awaited);

/* The same `seed` gives the same numbers everywhere. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* Blanks in `hex` are ignored. Returns the number of bytes. */
size_t from_hex(const char *hex, void *bytes, size_t size);

void enter_scratch_directory(void);
void write_bytes(const char *path, const void *bytes, size_t length);
void write_text(const char *path, const char *text);

/* Returns the file's contents, in a buffer that the next call overwrites. */
const char *text_in(const char *path);

/* Captures the log. logged() returns what has been logged since it was last called. */
void capture_log(void);
const char *logged(void);

unsigned count_of(const char *part, const char *text);
