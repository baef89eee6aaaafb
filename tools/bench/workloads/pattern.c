#include "tools/bench/workloads/pattern.h"

#include <pthread.h>
#include <string.h>

#include "tools/bench/common/fail.h"

/* The period is prime, so that a block at the wrong offset almost never matches. */
enum {
	PERIOD = 1048573,
	FILE_SHIFT = 7919,
	SPARE = 8, /* for XDR padding */
};

static uint8_t bytes[PERIOD + PATTERN_RUN + SPARE];

/* SplitMix64. */
uint64_t pattern_random(uint64_t *state)
{
	uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

static void fill(void)
{
	uint64_t state = 0;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i < PERIOD ? (uint8_t)pattern_random(&state) : bytes[i - PERIOD];
}

const uint8_t *pattern_at(unsigned file, uint64_t offset)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill);
	return bytes + (offset + (uint64_t)file * FILE_SHIFT) % PERIOD;
}

size_t pattern_matches(unsigned file, uint64_t offset, const uint8_t *data, size_t length)
{
	const uint8_t *expected = pattern_at(file, offset);
	size_t same = 0;

	if (memcmp(data, expected, length) == 0)
		return length;
	while (data[same] == expected[same])
		same++;
	return same;
}

void pattern_fail_mismatch(unsigned file, uint64_t offset)
{
	fail("data mismatch: file %u does not hold what was written to it, at offset %llu", file,
	     (unsigned long long)offset);
}
