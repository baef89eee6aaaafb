/* Looking up a name, for the operations that list and change names. */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/objects.h"

/*
 * Uses the identity that the thread has, and may change it afterwards. Gives FSAL_OTHER_VOLUME for
 * a mount point and FSAL_ACCES for the state directory. It does not record the name in the
 * handle map.
 */
enum fsal_error lookup_name(const struct fsal_file *directory, const char *name, bool nowait,
			    struct statx *status, struct fsal_entry *entry);

/* Reads the id and attributes of an open file that has this name. */
enum fsal_error lookup_opened(const struct fsal_file *directory, const char *name, int fd,
			      struct statx *status, struct fsal_entry *entry);

/*
 * A btrfs snapshot has an empty placeholder directory wherever its source had a nested subvolume.
 * All placeholders share one inode number, and their handles cannot be opened.
 */
bool lookup_is_placeholder(const struct posix_volume *volume, const struct statx *status);
