/* Matching mounted filesystems with their persistent volumes. Every function may block. */
#pragma once

#include "server/handles/internal.h"

/* Attaches the export's own filesystem, and gives its root. `fsid` is the option's text, or "". */
enum fsal_error attach_export(struct handles *handles, const char *export_path, const char *fsid,
			      struct location *root);

/* Attaches the filesystem that is mounted at `path` within the export, and gives its root. */
enum fsal_error attach_submount(struct handles *handles, const char *export_path, const char *path,
				struct location *root);

/* Finds a known volume wherever it is now, and sets its `files`. */
enum fsal_error attach_again(struct handles *handles, struct volume *volume);
