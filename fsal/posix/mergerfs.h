/*
 * mergerfs is a FUSE filesystem that shows several disks, its branches, as one. A directory may
 * have a copy on each branch, and creating a file in it may add a copy. mergerfs tells where the
 * copies are through extended attributes.
 */
#pragma once

#include "fsal/fsal.h"

/* Whether a directory is on mergerfs, which statfs() reports only as FUSE. Not for O_PATH. */
bool mergerfs_detect(int directory);

/*
 * Calls `sync` on each copy of a directory, because mergerfs passes on neither syncfs() nor a
 * directory's fsync(). Gives FSAL_NOENT if no copy is visible.
 */
enum fsal_error mergerfs_sync_branches(int directory, int (*sync)(int));

/*
 * Gives *wanted if any copy of the directory has that generation, and otherwise the generation of
 * the oldest copy. `wanted` may be NULL. Gives FSAL_NOTSUPP if the branches are not visible, as in
 * a container that has only the merged mount.
 */
enum fsal_error mergerfs_directory_generation(int directory, const uint64_t *wanted,
					      uint64_t *generation);
