/* How the types of filesystem differ. */
#pragma once

#include "fsal/fsal.h"

struct filesystem {
	long magic;
	bool local; /* it keeps an open file's attributes in memory, unlike FUSE or NFS */
	bool has_subvolumes;
	bool has_stable_fids; /* AT_HANDLE_FID identifies a file for all its life */
	bool is_fuse;
	bool has_ordered_cookies; /* see `ordered` in struct fsal_listing */

	/* Finds the inode number in a kernel handle. NULL if its handles are not persistent. */
	uint64_t (*inode_in_handle)(const struct fsal_id *id);

	/* Writes its UUID in hex, or nothing on failure. NULL if it has none that we can read. */
	void (*read_uuid)(int fd, char *text, size_t size);
};

/*
 * Returns the type of the filesystem that holds an open directory, and writes its identity as
 * "MAGIC:UUID". Returns NULL and sets errno if the filesystem does not answer.
 */
const struct filesystem *filesystem_identify(int fd, char identity[FSAL_IDENTITY_MAX]);
