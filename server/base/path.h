/* Absolute paths as text. Nothing here touches a disk. */
#pragma once

/* Resolves "." and "..", and removes doubled and trailing slashes, in place. `path` is absolute. */
void path_tidy(char *path);

/*
 * Returns the part of `path` below `directory`, without a leading slash, or NULL if `path` is not
 * in `directory`. Both must be in the form that path_tidy() gives.
 */
const char *path_under(const char *directory, const char *path);
