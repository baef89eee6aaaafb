/*
 * mergerfs is a FUSE filesystem that shows several disks, its branches, as one. A directory may
 * have a copy on each branch, and creating a file in it may add a copy. mergerfs tells where the
 * copies are through extended attributes.
 */
#pragma once

#include "fsal/fsal.h"

/* Whether a directory is on mergerfs, which statfs() reports only as FUSE. Not for O_PATH. */
bool mergerfs_detect(int directory);

/* Whether its `inodecalc` option begins with `method`. False if the option cannot be read. */
bool mergerfs_has_inodecalc(int directory, const char *method);

/* Without that option, a file's inode number is only FUSE's own id for it. */
bool mergerfs_lacks_use_ino(int directory);

/*
 * Calls `visit` with each copy of a directory, open for reading. mergerfs passes on neither
 * syncfs() nor a directory's fsync(), so that is the way to sync. Gives FSAL_NOENT if no copy is
 * visible, and FSAL_IO if `visit` has returned false for any.
 */
enum fsal_error mergerfs_each_copy(int directory, bool (*visit)(int copy, void *context),
				   void *context);

/*
 * Gives *wanted if any copy of the directory has that generation, and otherwise the generation of
 * the oldest copy. `wanted` may be NULL. Gives FSAL_NOTSUPP if the branches are not visible, as in
 * a container that has only the merged mount.
 */
enum fsal_error mergerfs_directory_generation(int directory, const uint64_t *wanted,
					      uint64_t *generation);
