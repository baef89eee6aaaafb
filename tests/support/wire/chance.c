#include "tests/support/wire/chance.h"

#include <stdint.h>

static uint64_t state;

void chance_seed(unsigned seed)
{
	state = seed;
}

/* SplitMix64, whose sequences differ from the start even for neighbouring seeds. */
unsigned chance_below(unsigned limit)
{
	uint64_t mixed = state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return (unsigned)((mixed ^ mixed >> 31) % limit);
}

unsigned chance_size(unsigned most)
{
	unsigned least = 1U << chance_below((unsigned)__builtin_ctz(most) + 1);

	return least == most ? most : least + chance_below(least);
}
