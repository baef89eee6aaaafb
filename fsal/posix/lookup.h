/* Looking up a name, for the operations that change names. */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/objects.h"

/*
 * Uses the identity that the thread has, and may change it afterwards. Gives FSAL_OTHER_VOLUME for
 * a mount point and FSAL_ACCES for the state directory. It does not update the handle map.
 */
enum fsal_error lookup_name(const struct fsal_file *directory, const char *name, bool nowait,
			    struct statx *status, struct fsal_entry *entry);
