#include "fsal/posix/cephfs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <xxhash.h>

#include "fsal/posix/syscalls.h"

/* The cluster numbers files from here on. Smaller numbers are made up, as with `ino32`. */
#define FIRST_INODE (UINT64_C(1) << 40)

enum {
	KERNEL_HANDLE_TYPE = 1,
	FUSE_HANDLE_TYPE = 0x81,
	LIST_OF_SNAPSHOTS = 1,
};

/* Before Ceph 16, ceph-fuse does not tell the cluster's UUID. */
void cephfs_read_uuid(int fd, char *text, size_t size)
{
	ssize_t length = fgetxattr(fd, "ceph.cluster_fsid", text, size - 1);

	if (length < 0 && errno == ENODATA)
		snprintf(text, size, "0");
	else
		text[length < 0 ? 0 : length] = '\0';
}

/* The time at which it was taken is all that both clients tell. A .snap directory has none. */
uint32_t cephfs_snapshot_of(int fd)
{
	char taken[32];
	ssize_t length =
		getxattr(syscall_proc_path(fd).text, "ceph.snap.btime", taken, sizeof(taken));

	return length <= 0 ? LIST_OF_SNAPSHOTS : (uint32_t)XXH3_64bits(taken, (size_t)length) | 2;
}

static void fill(struct fsal_id *handle, uint8_t type, const void *bytes, uint8_t length)
{
	*handle = (struct fsal_id){ FSAL_ID_KERNEL, type, length, { 0 } };
	memcpy(handle->bytes, bytes, length);
}

bool cephfs_kernel_handle_of(uint64_t inode, struct fsal_id *handle)
{
	fill(handle, KERNEL_HANDLE_TYPE, &inode, sizeof(inode));
	return inode >= FIRST_INODE;
}

/* FUSE's handle has the upper and lower halves of the number, and a generation. */
bool cephfs_fuse_handle_of(uint64_t inode, struct fsal_id *handle)
{
	const uint32_t words[] = { (uint32_t)(inode >> 32), (uint32_t)inode, 0 };

	fill(handle, FUSE_HANDLE_TYPE, words, sizeof(words));
	return inode >= FIRST_INODE;
}
