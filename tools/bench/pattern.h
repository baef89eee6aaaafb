/* What the files hold: bytes that follow from a file's number and an offset. For any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	PATTERN_RUN = 1024 * 1024
};

/* Valid for PATTERN_RUN bytes and a little more, and for ever. */
const uint8_t *pattern_at(unsigned file, uint64_t offset);

/* How many of the bytes, at most PATTERN_RUN, are right before the first that is wrong. */
size_t pattern_matches(unsigned file, uint64_t offset, const uint8_t *data, size_t length);

uint64_t next_random(uint64_t *state);
