/*
 * What differs between types of filesystem. An identity is stored in the state directory, so the
 * way in which a type's is read must never change, nor depend on the kernel's version.
 */
#include "fsal/posix/filesystems.h"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#define ZFS_MAGIC 0x2fc12fc1

/* The part of XFS's struct xfs_fsop_geom_v1 that is needed here. */
struct xfs_geometry {
	uint32_t sizes[8];
	uint64_t block_counts[4];
	uint8_t uuid[16];
	uint32_t rest[7];
};

#define XFS_GET_GEOMETRY _IOR('X', 100, struct xfs_geometry)

static void write_hex(char *text, size_t size, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length && 2 * i + 2 < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

/* For the types whose f_fsid comes from their UUID, and not from a device number. */
static void read_fsid(int fd, char *text, size_t size)
{
	struct statfs status;

	if (fstatfs(fd, &status) == 0)
		write_hex(text, size, &status.f_fsid, sizeof(status.f_fsid));
}

static void read_xfs_uuid(int fd, char *text, size_t size)
{
	struct xfs_geometry geometry;

	if (ioctl(fd, XFS_GET_GEOMETRY, &geometry) == 0)
		write_hex(text, size, geometry.uuid, sizeof(geometry.uuid));
}

static void read_btrfs_uuid(int fd, char *text, size_t size)
{
	struct btrfs_ioctl_fs_info_args info = { 0 };

	if (ioctl(fd, BTRFS_IOC_FS_INFO, &info) == 0)
		write_hex(text, size, info.fsid, sizeof(info.fsid));
}

static uint64_t number_in(const struct fsal_id *id, size_t offset, size_t size)
{
	uint64_t wide;
	uint32_t narrow;

	memcpy(&wide, id->bytes + offset, sizeof(wide));
	memcpy(&narrow, id->bytes + offset, sizeof(narrow));
	return size == sizeof(wide) ? wide : narrow;
}

/* The handle begins with the inode number, which has 32 bits in an 8-byte handle and else 64. */
static uint64_t usual_inode(const struct fsal_id *id)
{
	return number_in(id, 0,
			 id->length > sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t));
}

static uint64_t tmpfs_inode(const struct fsal_id *id)
{
	return number_in(id, 4, sizeof(uint32_t)) | number_in(id, 8, sizeof(uint32_t)) << 32;
}

/* A ZFS handle has a 2-byte length, and then the inode number as 6 little-endian bytes. */
static uint64_t zfs_inode(const struct fsal_id *id)
{
	return le64toh(number_in(id, 0, sizeof(uint64_t))) >> 16;
}

/* clang-format off */
static const struct filesystem known[] = {
	{ EXT4_SUPER_MAGIC, .local = true, .inode_in_handle = usual_inode, .read_uuid = read_fsid,
	  .has_ordered_cookies = true },
	{ XFS_SUPER_MAGIC, .local = true, .inode_in_handle = usual_inode, .read_uuid = read_xfs_uuid },
	{ BTRFS_SUPER_MAGIC, .local = true, .inode_in_handle = usual_inode, .read_uuid = read_btrfs_uuid,
	  .has_subvolumes = true },
	{ TMPFS_MAGIC, .local = true, .inode_in_handle = tmpfs_inode, .read_uuid = read_fsid },
	{ F2FS_SUPER_MAGIC, .local = true, .inode_in_handle = usual_inode },
	{ ZFS_MAGIC, .inode_in_handle = zfs_inode, .read_uuid = read_fsid },
	{ OVERLAYFS_SUPER_MAGIC, .has_stable_fids = true },
	{ FUSE_SUPER_MAGIC, .is_fuse = true },
};
/* clang-format on */

/* Used for every other type, including network filesystems. */
static const struct filesystem unknown = { 0 };

const struct filesystem *filesystem_identify(int fd, char identity[FSAL_IDENTITY_MAX])
{
	const struct filesystem *found = &unknown;
	char uuid[40] = "";
	struct statfs status;

	if (fstatfs(fd, &status) != 0)
		return NULL;
	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++)
		if ((uint32_t)known[i].magic == (uint32_t)status.f_type)
			found = &known[i];
	if (found->read_uuid) {
		found->read_uuid(fd, uuid, sizeof(uuid));
		if (!uuid[0])
			return NULL;
	}
	snprintf(identity, FSAL_IDENTITY_MAX, "%08x:%s", (uint32_t)status.f_type, uuid);
	return found;
}
