/* Whether a path is a directory, for a caller that has to go on even if its disk hangs. */
#pragma once

/* `path` is absolute. Returns 0 for a directory or a disk that does not answer, or an errno. */
int directory_check(const char *path);
