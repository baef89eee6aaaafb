/* The data in the files, which depends only on a file's number and the offset. Thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	PATTERN_RUN = 1024 * 1024
};

/* Points to at least PATTERN_RUN bytes and their XDR padding. They never change. */
const uint8_t *pattern_at(unsigned file, uint64_t offset);

/* The number of correct bytes before the first wrong one. `length` is at most PATTERN_RUN. */
size_t pattern_matches(unsigned file, uint64_t offset, const uint8_t *data, size_t length);

/* Ends the program, saying where the data differs from what was written. */
void pattern_fail_mismatch(unsigned file, uint64_t offset) __attribute__((noreturn));

/* The next number of a repeatable sequence. Any state will do as the seed. */
uint64_t pattern_random(uint64_t *state);
