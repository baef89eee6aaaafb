/*
 * Text files in the state directory. Each begins with the line "shardnfs NAME VERSION" and ends
 * with a checksum line. The lines between are its body. Reads and writes log why they fail.
 */
#pragma once

#include <stdio.h>

#include "server/base/state_dir.h"

/* Returns the body for the caller to free, or NULL if unreadable, damaged or of another version. */
char *state_file_read(const struct state_dir *state, const char *name, unsigned version);

/* The same, but for a damaged file it logs `advice` instead of "empty the state directory". */
char *state_file_read_advising(const struct state_dir *state, const char *name, unsigned version,
			       const char *advice);

/* Replaces the file atomically. On success the new contents are on stable storage. */
bool state_file_write(const struct state_dir *state, const char *name, unsigned version,
		      const char *body);

/* Writes one field of a line, escaping spaces, '%' and all but printable ASCII as %xx. */
void state_file_put_field(FILE *out, const char *text);

/* Unescapes the next field in place and advances *line past it. Returns NULL if none is left. */
char *state_file_take_field(char **line);
