/* The results so far of a long plan, in a file that the same command finds again. */
#pragma once

#include <stdio.h>

#include "tools/bench/plan.h"

struct resume {
	char *path;
	FILE *file;
};

/* Returns how many results it has put back, which are the first in the order of measuring. */
size_t resume_read(struct resume *resume, struct plan *plan, const struct testbed *testbed,
		   bool fresh);

/* Both do nothing unless resume_read() was called. */
void resume_note(struct resume *resume, const struct result *result);
void resume_end(struct resume *resume);

/* The place among a plan's results of the one that is measured as that number. */
static inline size_t result_place(const struct plan *plan, size_t number)
{
	return number % plan->count * plan->runs + number / plan->count;
}
