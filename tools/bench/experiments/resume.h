/* Saves the results of a long run as they come, so that the same command can resume it. */
#pragma once

#include <stdio.h>

#include "tools/bench/common/matrix.h"
#include "tools/bench/testbed/testbed.h"

struct resume {
	char *path;
	FILE *file;
};

/* Restores the saved results, which are the first in the order of measuring. Returns how many. */
size_t resume_read(struct resume *resume, struct matrix *matrix, const struct testbed *testbed,
		   bool fresh);

/* Both do nothing unless resume_read() was called. */
void resume_save(struct resume *resume, const struct result *result);
void resume_end(struct resume *resume);
