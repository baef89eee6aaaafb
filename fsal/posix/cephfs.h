/*
 * CephFS, through the kernel's client or through ceph-fuse. A cluster never uses an inode number
 * twice, and every machine sees the same ones, so the number alone is a file's lasting id.
 */
#pragma once

#include "fsal/fsal.h"

/* These two are the `read_uuid` and `snapshot_of` of filesystems.h. */
void cephfs_read_uuid(int fd, char *text, size_t size);
uint32_t cephfs_snapshot_of(int fd);

/* These two are its `handle_of`. */
bool cephfs_kernel_handle_of(uint64_t inode, struct fsal_id *handle);
bool cephfs_fuse_handle_of(uint64_t inode, struct fsal_id *handle);

/* In the bits above these, ceph-fuse numbers the snapshots, differently in each mount. */
#define CEPHFS_FUSE_INODE_BITS 48
