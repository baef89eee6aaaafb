/* Recognizing the state directory and its ancestors, so that clients can be kept away from them. */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/objects.h"

/* Fills in backend->state_path. */
enum fsal_error state_guard_init(struct posix_backend *backend);

/* Also recognizes the state directory when it is seen through FUSE or overlayfs. */
bool state_guard_is_state_dir(const struct posix_volume *volume, int fd,
			      const struct statx *status);

/*
 * Whether this is the state directory or one of its ancestors. A client that could rename one of
 * those could put a state directory of its own in place of ours.
 */
bool state_guard_is_on_its_path(const struct posix_backend *backend, const struct statx *status);

/* Whether an absolute path names the state directory or anything below it. */
bool state_guard_covers_path(const struct posix_backend *backend, const char *path);

/* False if a directory with this inode number is neither the state directory nor a placeholder. */
bool state_guard_may_have_number(const struct posix_volume *volume, uint64_t inode);
