/* Directories that last as long as the test program, however its tests end. */
#pragma once

#include <limits.h>

/* Makes a new, empty directory of mode 0755 under $TMPDIR or /var/tmp, and gives its real path. */
void scratch_directory(char path[PATH_MAX]);

/* Called around the whole suite by its main function. */
void scratch_begin(void);
void scratch_end(void);
