/*
 * What differs between types of filesystem. An identity is stored in the state directory, so the
 * way in which a type's is read must never change, nor depend on the kernel's version.
 */
#include "fsal/posix/filesystems.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fsal/posix/cephfs.h"
#include "fsal/posix/mergerfs.h"
#include "fsal/posix/syscalls.h"

#define ZFS_MAGIC 0x2fc12fc1
#define NTFS3_MAGIC 0x7366746e
#define GFS2_MAGIC 0x01161970
#define LUSTRE_MAGIC 0x0bd00bd0
#define FUSE_UNKNOWN_INODE 0xffffffff

/* ZFS numbers the directories in .zfs/snapshot downwards from this, far above any real inode. */
#define ZFS_SNAPSHOT_INODE_MAX UINT64_C(0xfffffffffffc)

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

static bool zfs_is_snapshot_stub(uint64_t inode)
{
	return inode <= ZFS_SNAPSHOT_INODE_MAX && inode > ZFS_SNAPSHOT_INODE_MAX / 2;
}

/* Only sysfs tells. If that is not mounted, the safe answer is no. */
static bool ext4_has_journal(int directory)
{
	char device[PATH_MAX] = "";
	char path[PATH_MAX];
	struct stat status;

	if (fstat(directory, &status) != 0)
		return false;
	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u", major(status.st_dev),
		 minor(status.st_dev));
	if (readlink(path, device, sizeof(device) - 1) < 0)
		return false;
	snprintf(path, sizeof(path), "/sys/fs/ext4/%.64s/journal_task", basename(device));
	return syscall_read_number(path) >= 0;
}

/* A FUSE filesystem that has no inode numbers of its own lists a placeholder for each. */
static bool lists_no_inode_numbers(int directory)
{
	alignas(struct dirent64) char entries[4 * sizeof(struct dirent64)];
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool lacks = fd >= 0 && getdents64(fd, entries, sizeof(entries)) > 0 &&
		     ((struct dirent64 *)entries)->d_ino == FUSE_UNKNOWN_INODE;

	if (fd >= 0)
		close(fd);
	return lacks;
}

/* exfat-fuse does not name itself. Other FUSE drivers for block devices have inode numbers. */
static bool is_fat_through_fuse(int directory)
{
	struct stat status;

	return fstat(directory, &status) == 0 && major(status.st_dev) != 0 &&
	       lists_no_inode_numbers(directory);
}

static bool is_mergerfs_by_path(int directory)
{
	return mergerfs_has_inodecalc(directory, "path-hash");
}

static bool is_mergerfs_by_inode(int directory)
{
	return mergerfs_has_inodecalc(directory, "devino-hash") ||
	       mergerfs_has_inodecalc(directory, "passthrough");
}

/* Only the mount table tells one FUSE driver from another that passes everything on to it. */
static bool has_mount_type(int directory, const char *type)
{
	struct statx status;
	char device[32];
	char *line = NULL;
	bool has = false;

	if (statx(directory, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) != 0)
		return false;
	snprintf(device, sizeof(device), " %u:%u /", status.stx_dev_major, status.stx_dev_minor);

	FILE *table = fopen("/proc/self/mountinfo", "re");

	for (size_t room = 0; table && !has && getline(&line, &room, table) > 0;)
		has = strstr(line, device) && strstr(line, type);
	if (table)
		fclose(table);
	free(line);
	return has;
}

static bool is_ceph_fuse(int directory)
{
	return has_mount_type(directory, " - fuse.ceph-fuse ");
}

static bool is_glusterfs(int directory)
{
	return has_mount_type(directory, " - fuse.glusterfs ");
}

/* clang-format off */
#define LOCAL .local = true, .reports = REPORTS_ALL
#define EXT4 LOCAL, .inode_in_handle = usual_inode, .read_uuid = read_fsid, .link_max = 65000, \
	.offsets = OFFSETS_LAST_AND_INCREASE, .letter_case = CASE_BY_DIRECTORY
#define FAT .numbers = NUMBERS_ARE_TRANSIENT, .letter_case = CASE_INSENSITIVE, .link_max = 1, \
	.reports = REPORTS_ALL
#define MERGERFS .has_branches = true, .may_ignore_directory_syncs = true, .reports = REPORTS_MOST
#define CEPHFS .is_shared = true, .read_uuid = cephfs_read_uuid, .snapshot_of = cephfs_snapshot_of, \
	.link_max = INT32_MAX, .syncs_new_inodes = true

/* The first row that applies is used. Each magic number ends with a row that always does. */
static const struct filesystem known[] = {
	{ EXT4_SUPER_MAGIC, ext4_has_journal, EXT4, .syncs_new_inodes = true,
	  .syncs_all_metadata = true },
	{ EXT4_SUPER_MAGIC, EXT4 },
	{ XFS_SUPER_MAGIC, LOCAL, .inode_in_handle = usual_inode, .read_uuid = read_xfs_uuid,
	  .link_max = INT32_MAX, .offsets = OFFSETS_LAST, .syncs_new_inodes = true },
	{ BTRFS_SUPER_MAGIC, LOCAL, .inode_in_handle = usual_inode, .read_uuid = read_btrfs_uuid,
	  .link_max = 65535, .offsets = OFFSETS_LAST, .syncs_new_inodes = true,
	  .letter_case = CASE_SENSITIVE, .has_subvolumes = true },
	{ TMPFS_MAGIC, LOCAL, .inode_in_handle = tmpfs_inode, .read_uuid = read_fsid,
	  .link_max = INT32_MAX, .syncs_new_inodes = true, .letter_case = CASE_BY_DIRECTORY,
	  .is_volatile = true },
	{ F2FS_SUPER_MAGIC, LOCAL, .inode_in_handle = usual_inode, .link_max = INT32_MAX,
	  .offsets = OFFSETS_LAST, .syncs_new_inodes = true, .letter_case = CASE_BY_DIRECTORY },
	{ ZFS_MAGIC, .inode_in_handle = zfs_inode, .read_uuid = read_fsid, .link_max = INT32_MAX,
	  .offsets = OFFSETS_LAST, .syncs_new_inodes = true, .reports = REPORTS_ALL,
	  .has_slow_tmpfile = true, .is_snapshot_stub = zfs_is_snapshot_stub },
	{ MSDOS_SUPER_MAGIC, FAT },
	{ EXFAT_SUPER_MAGIC, FAT },
	{ NTFS3_MAGIC, .link_max = 1024, .reports = REPORTS_ALL },
	/* Its upper layer cannot be examined, so these are the figures of ext4 with a journal. */
	{ OVERLAYFS_SUPER_MAGIC, .has_stable_fids = true, .link_max = 65000,
	  .syncs_new_inodes = true, .reports = REPORTS_ALL },
	{ CEPH_SUPER_MAGIC, CEPHFS, .handle_of = cephfs_kernel_handle_of },
	{ FUSE_SUPER_MAGIC, is_ceph_fuse, CEPHFS, .handle_of = cephfs_fuse_handle_of,
	  .identity_magic = CEPH_SUPER_MAGIC, .inode_bits = CEPHFS_FUSE_INODE_BITS,
	  .has_stale_pages = true, .loses_files_if_evicted = true },
	{ NFS_SUPER_MAGIC, .is_shared = true },
	{ CIFS_SUPER_MAGIC, .is_shared = true },
	{ SMB2_SUPER_MAGIC, .is_shared = true },
	{ GFS2_MAGIC, .is_shared = true },
	{ OCFS2_SUPER_MAGIC, .is_shared = true },
	{ LUSTRE_MAGIC, .is_shared = true },
	{ FUSE_SUPER_MAGIC, is_glusterfs, .is_shared = true, .may_ignore_directory_syncs = true },
	{ FUSE_SUPER_MAGIC, mergerfs_lacks_use_ino, MERGERFS, .numbers = NUMBERS_ARE_TRANSIENT },
	{ FUSE_SUPER_MAGIC, is_mergerfs_by_path, MERGERFS, .numbers = NUMBERS_FOLLOW_PATHS },
	{ FUSE_SUPER_MAGIC, is_mergerfs_by_inode, MERGERFS },
	{ FUSE_SUPER_MAGIC, mergerfs_detect, MERGERFS, .numbers = NUMBERS_OF_DIRECTORIES_FOLLOW_PATHS },
	{ FUSE_SUPER_MAGIC, is_fat_through_fuse, FAT, .may_ignore_directory_syncs = true },
	{ FUSE_SUPER_MAGIC, lists_no_inode_numbers, .may_ignore_directory_syncs = true,
	  .numbers = NUMBERS_ARE_TRANSIENT },
	{ FUSE_SUPER_MAGIC, .may_ignore_directory_syncs = true },
};
/* clang-format on */

/* Used for every other type. */
static const struct filesystem unknown = { 0 };

/* Unless `exact` is set, this tries only the conditions that bear on a filesystem's identity. */
static const struct filesystem *find_row(uint32_t magic, int directory, bool exact)
{
	for (const struct filesystem *row = known; row < known + sizeof(known) / sizeof(*row);
	     row++)
		if ((uint32_t)row->magic == magic &&
		    (!row->applies_to ||
		     ((exact || row->identity_magic) && row->applies_to(directory))))
			return row;
	return &unknown;
}

const struct filesystem *filesystem_identify(int fd, char identity[FSAL_IDENTITY_MAX])
{
	char uuid[40] = "";
	struct statfs status;

	if (fstatfs(fd, &status) != 0)
		return NULL;

	const struct filesystem *found = find_row((uint32_t)status.f_type, fd, false);

	if (found->read_uuid) {
		found->read_uuid(fd, uuid, sizeof(uuid));
		if (!uuid[0])
			return NULL;
	}
	snprintf(identity, FSAL_IDENTITY_MAX, "%08x:%s",
		 (uint32_t)(found->identity_magic ? found->identity_magic : status.f_type), uuid);
	return found;
}

void filesystem_former_identity(const struct filesystem *filesystem,
				char identity[FSAL_IDENTITY_MAX])
{
	identity[0] = '\0';
	if (filesystem->handle_of)
		snprintf(identity, FSAL_IDENTITY_MAX, "%08x:", (uint32_t)filesystem->magic);
}

const struct filesystem *filesystem_examine(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) == 0 ? find_row((uint32_t)status.f_type, fd, true) : NULL;
}
