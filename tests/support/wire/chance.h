/* Random choices that are the same for the same seed. */
#pragma once

#include "tests/support/wire/basics.h"

void chance_seed(unsigned seed);
unsigned chance_below(unsigned limit);

/* From 1 to `most`, which is a power of two. Every order of magnitude is as likely as `most`. */
unsigned chance_size(unsigned most);

#define one_in(odds) (chance_below(odds) == 0)
#define one_of(array) ((array)[chance_below(COUNT_OF(array))])
