/*
 * What is mounted where, as the kernel lists it now. Nothing here touches a disk, so it also works
 * for one that hangs. Any thread may call anything here. Paths are tidy, with no symbolic links.
 */
#pragma once

#include <stdint.h>

#include "server/base/text.h"

struct mount_found {
	size_t length; /* of its mount point, with which the path begins */
	uint64_t device; /* never 0; all mounts of one filesystem have the same */
};

/* Finds the innermost mount that holds `path`, which need not exist. */
struct mount_found mount_table_find(const char *path);

/*
 * Returns the directory of its filesystem that is mounted there, which is "/" but for a bind mount
 * or a subvolume. The caller frees it. Returns NULL if nothing is mounted there.
 */
char *mount_table_root_at(const char *mount_point);

/* Returns the mount points below `directory`. The caller clears the list. */
struct text_list mount_table_below(const char *directory);
