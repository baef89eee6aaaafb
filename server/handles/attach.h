/* Matching mounted filesystems with their persistent volumes. Every function may block. */
#pragma once

#include "server/handles/internal.h"

#define NAMED_PREFIX "fsid="

/*
 * The first three give FSAL_TRY_LATER while the disk is absent, or hangs. `caller` may be NULL.
 * Clients wait for a mount below an export only if it is not `hidden` from them.
 */

/* Attaches the export's own filesystem, and gives its root. `fsid` is the option's text, or "". */
enum fsal_error attach_export(struct handles *handles, const struct export_caller *caller,
			      const char *export_path, const char *fsid, struct location *root);

/* Attaches the filesystem that is mounted at `path` within the export, and gives its root. */
enum fsal_error attach_submount(struct handles *handles, const struct export_caller *caller,
				const char *export_path, const char *path, bool hidden,
				struct location *root);

/* Finds the location's volume wherever it is now, and sets the volume's `files`. */
enum fsal_error attach_again(struct handles *handles, const struct export_caller *caller,
			     const struct location *location);

/*
 * Stores what those have recorded. Call it before issuing a handle, or a crash could give the
 * volume's number to another. Gives FSAL_IO if that is not stored. `volume` may be NULL.
 */
enum fsal_error attach_commit(struct handles *handles, const struct volume *volume);
