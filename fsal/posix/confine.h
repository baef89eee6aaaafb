/*
 * Keeping callers inside their volume.
 *
 * Ids are issued only for files that were found in a directory, so it is enough to check
 * directories. /proc gives a descriptor's current path, without a permission check or disk access.
 * Each check gives FSAL_STALE for a directory outside the volume, and may change the thread's
 * identity.
 */
#pragma once

#include "fsal/posix/objects.h"

/* Checks that the directory's path begins with the volume's. It is cheap enough for every call. */
enum fsal_error confine_check_inside(const struct posix_volume *volume, int directory, bool nowait);

/* The same for a directory that is held. */
enum fsal_error confine_recheck_inside(const struct fsal_context *context,
				       const struct fsal_file *directory);

/* Also checks that the path leads to this directory, which it does not if a mount hides it. */
enum fsal_error confine_check_reachable(const struct posix_volume *volume, int directory);

/* The same for a directory from fsal_find(). It costs one statx() while the path stays the same. */
enum fsal_error confine_recheck_reachable(const struct fsal_file *directory);

/* Whether the name by which it was opened is gone. Overlayfs and FUSE may still count that link. */
bool confine_is_unlinked(const struct fsal_file *file);

bool confine_is_volume_root(const struct fsal_file *directory);
