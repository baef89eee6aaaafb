/* Absolute paths as text. Nothing here touches a disk. */
#pragma once

/* Takes out ".", "..", doubled and final slashes, in place. `path` begins with a slash. */
void path_tidy(char *path);

/* What follows `folder` in `path`, without its first slash; NULL if it lies elsewhere. Both tidy.
 */
const char *path_under(const char *folder, const char *path);
