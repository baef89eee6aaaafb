/* Absolute paths as text. Nothing here touches a disk. */
#pragma once

#include <stddef.h>

/* Resolves "." and "..", and removes doubled and trailing slashes, in place. `path` is absolute. */
void path_tidy(char *path);

/*
 * Returns the part of `path` below `directory`, without a leading slash, or NULL if `path` is not
 * in `directory`. Both must be in the form that path_tidy() gives.
 */
const char *path_under(const char *directory, const char *path);

/*
 * Returns the length of the parent of a tidy path's first `length` bytes, or 0 if they are "/". It
 * serves to go through a path's ancestors without copying them.
 */
size_t path_parent_length(const char *path, size_t length);

/*
 * Returns the item whose path is the longest of `path`'s first `length` bytes and their ancestors,
 * or NULL. Each item begins with a pointer to its path, and they are sorted by that.
 */
const void *path_find_innermost(const char *path, size_t length, const void *items, size_t count,
				size_t size);
