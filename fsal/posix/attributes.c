#include "fsal/posix/attributes.h"

#include <endian.h>
#include <xxhash.h>

#include "fsal/posix/ids.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

enum {
	STAT_BLOCK = 512,
	BTRFS_SUBVOLUME_INODE = 256,
};

static enum fsal_type type_of(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return FSAL_REGULAR;
	case S_IFDIR:
		return FSAL_DIRECTORY;
	case S_IFBLK:
		return FSAL_BLOCK_DEVICE;
	case S_IFCHR:
		return FSAL_CHAR_DEVICE;
	case S_IFLNK:
		return FSAL_SYMLINK;
	case S_IFSOCK:
		return FSAL_SOCKET;
	default:
		return FSAL_FIFO;
	}
}

static struct timespec time_of(struct statx_timestamp time)
{
	return (struct timespec){ time.tv_sec, time.tv_nsec };
}

/* Each btrfs subvolume numbers its inodes afresh, so each needs an fsid of its own. */
static uint64_t fsid_of(const struct posix_volume *volume, const struct fsal_id *id)
{
	uint32_t subvolume = id_subvolume(volume, id);

	if (subvolume == volume->root_subvolume)
		return volume->fsid;
	subvolume = htobe32(subvolume);
	return XXH3_64bits_withSeed(&subvolume, sizeof(subvolume), volume->fsid);
}

static bool is_root(const struct posix_volume *volume, const struct statx *status)
{
	return S_ISDIR(status->stx_mode) &&
	       (status->stx_ino == volume->root_inode ||
		(volume->filesystem->has_subvolumes && status->stx_ino == BTRFS_SUBVOLUME_INODE));
}

struct fsal_attr attributes_from_statx(const struct posix_volume *volume, const struct fsal_id *id,
				       const struct statx *status)
{
	return (struct fsal_attr){
		.type = type_of(status->stx_mode),
		.mode = status->stx_mode & ALLPERMS,
		.nlink = status->stx_nlink,
		.uid = status->stx_uid,
		.gid = status->stx_gid,
		.size = status->stx_size,
		.used = status->stx_blocks * STAT_BLOCK,
		.device = { status->stx_rdev_major, status->stx_rdev_minor },
		.fsid = fsid_of(volume, id),
		.fileid = id_is_numbered_by_name(volume, S_ISDIR(status->stx_mode))
				  ? node_inode(id_node(volume, id))
				  : filesystem_inode(volume->filesystem, status->stx_ino),
		.atime = time_of(status->stx_atime),
		.mtime = time_of(status->stx_mtime),
		.ctime = time_of(status->stx_ctime),
		.btime = status->stx_mask & STATX_BTIME ? time_of(status->stx_btime)
							: (struct timespec){ 0 },
		.is_root = is_root(volume, status),
	};
}

enum fsal_error attributes_read_entry(const struct posix_volume *volume, int fd,
				      struct statx *status, struct fsal_entry *entry)
{
	enum fsal_error error = syscall_statx(fd, status);

	if (!error)
		error = id_of_file(volume, fd, status, &entry->id);
	if (!error)
		entry->attr = attributes_from_statx(volume, &entry->id, status);
	return error;
}

void attributes_renumber(struct fsal_entry *entry, struct node node)
{
	memcpy(entry->id.bytes, &node, sizeof(node));
	entry->attr.fileid = node_inode(node);
}

enum fsal_error posix_refresh(struct fsal_file *file)
{
	struct statx status;
	enum fsal_error error = syscall_statx(path_fd(file), &status);

	if (!error)
		file->attr = attributes_from_statx(volume_of(file), &file->id, &status);
	return error == FSAL_NOENT ? FSAL_STALE : error;
}
