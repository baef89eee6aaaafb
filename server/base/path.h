/* Absolute paths as text. Nothing here touches a disk. */
#pragma once

/* Takes out ".", "..", doubled and final slashes, in place. `path` begins with a slash. */
void path_tidy(char *path);

/* Both tidy. What follows `directory` in `path`, without its slash; NULL if it lies elsewhere. */
const char *path_under(const char *directory, const char *path);
