/* Saves the results of a long run as they come, so that the same command can resume it. */
#pragma once

#include <stdio.h>

#include "tools/bench/common/matrix.h"
#include "tools/bench/testbed/testbed.h"

struct timed_result {
	struct result result;
	double seconds; /* with the preparations */
};

/* Initialize it to zeros. */
struct resume {
	char *path;
	FILE *file;
	struct timed_result *saved;
	size_t count;
	size_t taken;
};

/* Reads the saved results, which are the first in the order of measuring. Returns how many. */
size_t resume_read(struct resume *resume, const struct matrix *matrix, unsigned runs,
		   const struct testbed *testbed, bool fresh);

/* These do nothing unless resume_read() was called. The first is false once none is left. */
bool resume_next(struct resume *resume, struct timed_result *timed);
void resume_save(struct resume *resume, const struct timed_result *timed);
void resume_end(struct resume *resume);
