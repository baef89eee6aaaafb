/* From what is mounted now to a lasting volume, and back. All of it may block. */
#pragma once

#include "server/handles/internal.h"

/* The root of the export's own filesystem. `fsid` is the option's text, or empty. */
enum fsal_error attach_export(struct handles *handles, const char *export_path, const char *fsid,
			      struct location *root);

/* The root of what is mounted at `path`, within the export. */
enum fsal_error attach_submount(struct handles *handles, const char *export_path, const char *path,
				struct location *root);

/* Finds a known volume wherever it is now, and sets its `files`. */
enum fsal_error attach_again(struct handles *handles, struct volume *volume);
