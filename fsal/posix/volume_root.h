/*
 * Opening a volume's root directory. The descriptor is readable, because open_by_handle_at(),
 * syncfs() and ioctl() refuse O_PATH. Each function may change the thread's identity.
 */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/objects.h"

struct volume_root {
	int fd; /* the caller closes it */
	struct statx status;
	const struct filesystem *filesystem;
	char identity[FSAL_IDENTITY_MAX];
};

enum fsal_error volume_root_open(const struct posix_backend *backend, const char *path,
				 struct volume_root *root);

/* Gives FSAL_STALE if the volume's path is gone, or now leads to another filesystem. */
enum fsal_error volume_root_reopen(struct posix_volume *volume, struct volume_root *root);

/* The same through the descriptor cache. Pass *held to descriptor_release(). */
enum fsal_error volume_root_hold(struct posix_volume *volume, struct descriptor **held);
