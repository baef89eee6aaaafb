#include "server/base/counters.h"

#include <stdalign.h>
#include <stdatomic.h>

#include "server/base/stripe.h"

static struct {
	alignas(STRIPE_ALIGNMENT) _Atomic uint64_t values[COUNTER_COUNT];
} stripes[STRIPES];

void counter_add(enum counter counter)
{
	stripe_add(&stripes[stripe_index()].values[counter], 1);
}

uint64_t counter_read(enum counter counter)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < STRIPES; i++)
		sum += stripes[i].values[counter];
	return sum;
}
