/* The kernel's own file handles, from name_to_handle_at(), as ids of the kind FSAL_ID_KERNEL. */
#pragma once

#include <fcntl.h>

#include "fsal/posix/filesystems.h"

union kernel_handle {
	struct file_handle head;
	uint8_t room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
};

enum fsal_error kernel_handle_read(int fd, int flags, union kernel_handle *handle);

/* Gives FSAL_NOTSUPP if the file's handle does not fit an id. */
enum fsal_error kernel_handle_id(int fd, struct fsal_id *id);

/* Opens the file as O_PATH, which needs CAP_DAC_READ_SEARCH. `root_fd` must not be O_PATH. */
enum fsal_error kernel_handle_open(int root_fd, const struct fsal_id *id, int *fd);

uint32_t kernel_handle_btrfs_subvolume(const struct fsal_id *id);

/* Returns 0 on a filesystem without subvolumes. */
uint32_t kernel_handle_subvolume_of_file(const struct filesystem *filesystem, int fd);
