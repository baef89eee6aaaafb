/* Persistent ids for files. ids.h describes the two kinds. */
#include "fsal/posix/ids.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/mergerfs.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* Since Linux 6.6 overlayfs gives such handles: they cannot be opened, but outlast a copy-up. */
#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID 0x200
#endif

/*
 * Where a mapped id's generation comes from, best first. This is the id's `type`, and so is part of
 * the file handles that clients hold: do not renumber it.
 */
enum generation_source {
	FROM_BRANCH = 0,
	FROM_HANDLE = 1,
	FROM_VERSION = 2,
	FROM_BIRTH = 3,
	FROM_NOTHING = 4,
};

struct mapped_id {
	struct node node;
	uint8_t generation[8];
};

uint32_t id_subvolume(const struct posix_volume *volume, const struct fsal_id *id)
{
	uint32_t subvolume;

	if (id->kind == FSAL_ID_KERNEL)
		return volume->filesystem->has_subvolumes ? kernel_handle_btrfs_subvolume(id) : 0;
	memcpy(&subvolume, id->bytes, sizeof(subvolume));
	return be32toh(subvolume);
}

/* A file in a snapshot has its original's inode number, with another device or with a tag. */
static uint32_t snapshot_of_file(const struct posix_volume *volume, int fd,
				 const struct statx *status)
{
	if (status->stx_dev_minor == volume->device_minor &&
	    status->stx_ino == filesystem_inode(volume->filesystem, status->stx_ino))
		return 0;
	identity_use_own_rights(backend_of(volume));
	return volume->filesystem->snapshot_of(fd);
}

/* Overlayfs layers on different filesystems may repeat inode numbers, as subvolumes do. */
uint32_t id_subvolume_of_file(const struct posix_volume *volume, int fd, const struct statx *status)
{
	if (volume->filesystem->snapshot_of)
		return snapshot_of_file(volume, fd, status);

	uint32_t subvolume = kernel_handle_subvolume_of_file(volume->filesystem, fd);

	return subvolume ? subvolume : status->stx_dev_minor - volume->device_minor;
}

struct node id_node_of_file(const struct posix_volume *volume, int fd, const struct statx *status)
{
	return node_from(id_subvolume_of_file(volume, fd, status),
			 filesystem_inode(volume->filesystem, status->stx_ino));
}

struct node id_node(const struct posix_volume *volume, const struct fsal_id *id)
{
	const struct filesystem *filesystem = volume->filesystem;
	struct node node;

	if (id->kind == FSAL_ID_KERNEL)
		return node_from(id_subvolume(volume, id),
				 filesystem->inode_in_handle ? filesystem->inode_in_handle(id) : 0);
	memcpy(&node, id->bytes, sizeof(node));
	return node;
}

struct fsal_inode posix_inode_of(const struct fsal_volume *volume, const struct fsal_id *id)
{
	return (struct fsal_inode){
		.filesystem = volume->filesystem,
		.number = node_inode(id_node((const struct posix_volume *)volume, id)),
		.subvolume = id_subvolume((const struct posix_volume *)volume, id),
		.generation_kind = (uint32_t)id->kind << 8 | id->type,
		.generation = XXH3_64bits(id->bytes, id->length),
	};
}

static enum fsal_error handle_generation(const struct filesystem *filesystem, int fd,
					 uint64_t *generation)
{
	union kernel_handle handle;

	if (!filesystem->inode_in_handle && !filesystem->has_stable_fids)
		return FSAL_NOTSUPP;

	enum fsal_error error =
		kernel_handle_read(fd, filesystem->has_stable_fids ? AT_HANDLE_FID : 0, &handle);

	if (!error)
		*generation = XXH3_64bits(handle.head.f_handle, handle.head.handle_bytes);
	return error == FSAL_INVAL || error == FSAL_PERM ? FSAL_NOTSUPP : error;
}

/* Reads the generation with FS_IOC_GETVERSION, which mergerfs forwards to the underlying disk. */
static enum fsal_error version_generation(const struct posix_backend *backend, int fd,
					  const struct statx *status, uint64_t *generation)
{
	uint32_t version[2] = { 0 }; /* the request's size is a long's, and its answer an int */

	if (!S_ISREG(status->stx_mode) && !S_ISDIR(status->stx_mode))
		return FSAL_NOTSUPP;
	identity_use_own_rights(backend);

	int opened = openat(backend->proc_fd, syscall_proc_name(fd).text,
			    O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (opened < 0)
		return errno == EACCES ? FSAL_NOTSUPP : syscall_error();

	int result = ioctl(opened, FS_IOC_GETVERSION, version);

	close(opened);
	*generation = version[0];
	return result == 0 ? FSAL_OK : FSAL_NOTSUPP;
}

/* Gives FSAL_NOTSUPP if this source has no generation for the file. `wanted` may be NULL. */
static enum fsal_error read_generation(const struct posix_volume *volume, int fd,
				       const struct statx *status, enum generation_source source,
				       const uint64_t *wanted, uint64_t *generation)
{
	switch (source) {
	case FROM_BRANCH:
		identity_use_own_rights(backend_of(volume));
		return S_ISDIR(status->stx_mode)
			       ? mergerfs_directory_generation(fd, wanted, generation)
			       : FSAL_NOTSUPP;
	case FROM_HANDLE:
		return handle_generation(volume->filesystem, fd, generation);
	case FROM_VERSION:
		return version_generation(backend_of(volume), fd, status, generation);
	case FROM_BIRTH:
		*generation = (uint64_t)status->stx_btime.tv_sec << 32 | status->stx_btime.tv_nsec;
		return status->stx_mask & STATX_BTIME ? FSAL_OK : FSAL_NOTSUPP;
	default:
		*generation = 0;
		return FSAL_OK;
	}
}

/* Makes the id from the best source, starting at `first`, that has a generation for the file. */
static enum fsal_error mapped_id(const struct posix_volume *volume, int fd,
				 const struct statx *status, enum generation_source first,
				 const uint64_t *wanted, struct fsal_id *id)
{
	struct mapped_id mapped = { id_node_of_file(volume, fd, status), { 0 } };
	enum generation_source source = first;
	uint64_t generation = 0;
	enum fsal_error error;

	while ((error = read_generation(volume, fd, status, source, wanted, &generation)) ==
	       FSAL_NOTSUPP)
		source++;
	generation = htobe64(generation);
	memcpy(mapped.generation, &generation, sizeof(generation));
	*id = (struct fsal_id){ FSAL_ID_MAPPED, (uint8_t)source, sizeof(mapped), { 0 } };
	memcpy(id->bytes, &mapped, sizeof(mapped));
	return error;
}

enum fsal_error id_of_file(const struct posix_volume *volume, int fd, const struct statx *status,
			   struct fsal_id *id)
{
	if (volume->base.id_kind == FSAL_ID_KERNEL)
		return kernel_handle_id(fd, id);

	/*
	 * The root of a mergerfs mount would take its generation from whichever branch comes first.
	 * Clients' mounts depend on the root's id, so it gets no generation.
	 */
	bool is_mount_root = !volume->filesystem->inode_in_handle &&
			     status->stx_attributes & STATX_ATTR_MOUNT_ROOT;

	return mapped_id(volume, fd, status,
			 is_mount_root ? FROM_NOTHING : volume->generation_source, NULL, id);
}

enum fsal_error id_verify(const struct posix_volume *volume, int fd, const struct statx *status,
			  const struct fsal_id *id)
{
	struct fsal_id found;
	uint64_t wanted;

	memcpy(&wanted, id->bytes + offsetof(struct mapped_id, generation), sizeof(wanted));
	wanted = be64toh(wanted);

	enum fsal_error error = id->kind == FSAL_ID_KERNEL
					? kernel_handle_id(fd, &found)
					: mapped_id(volume, fd, status, id->type, &wanted, &found);

	if (error)
		return error;
	if (id->kind == FSAL_ID_MAPPED && id_is_numbered_by_name(volume, S_ISDIR(status->stx_mode)))
		memcpy(found.bytes, id->bytes, sizeof(struct node));
	/*
	 * If the file's mode keeps us from reading its generation, the id is accepted. Otherwise
	 * the owner could not change the mode back.
	 */
	if (id->kind == FSAL_ID_MAPPED && (id->type == FROM_BRANCH || id->type == FROM_VERSION) &&
	    found.type != id->type && !(status->stx_mode & S_IRUSR))
		return FSAL_OK;
	return fsal_same_id(&found, id) ? FSAL_OK : FSAL_STALE;
}

bool ids_detect_reuse(const struct posix_volume *volume)
{
	return volume->generation_source != FROM_NOTHING || volume->filesystem->handle_of;
}

/* It cannot without privilege, or if the volume is within a snapshot. */
static bool can_open_by_number(const struct posix_volume *volume, int root_fd)
{
	struct fsal_id made;
	struct fsal_id real;
	int fd;

	volume->filesystem->handle_of(filesystem_inode(volume->filesystem, volume->root_inode),
				      &made);
	if (backend_of(volume)->always_map || kernel_handle_id(root_fd, &real) != FSAL_OK ||
	    !fsal_same_id(&made, &real) || kernel_handle_open(root_fd, &made, &fd) != FSAL_OK)
		return false;
	close(fd);
	return true;
}

enum fsal_error ids_choose_kind(struct posix_volume *volume, int root_fd)
{
	struct statx status;
	struct fsal_id id;
	int fd;

	if (volume->filesystem->inode_in_handle && !backend_of(volume)->always_map &&
	    kernel_handle_id(root_fd, &id) == FSAL_OK &&
	    kernel_handle_open(root_fd, &id, &fd) == FSAL_OK) {
		close(fd);
		volume->base.id_kind = FSAL_ID_KERNEL;
		return FSAL_OK;
	}
	volume->base.id_kind = FSAL_ID_MAPPED;
	if (volume->filesystem->handle_of) {
		volume->generation_source = FROM_NOTHING;
		volume->opens_by_number = can_open_by_number(volume, root_fd);
		return FSAL_OK;
	}
	if (volume->filesystem->has_branches) {
		volume->generation_source = FROM_BRANCH;
		return FSAL_OK;
	}

	enum fsal_error error = syscall_statx(root_fd, &status);

	if (!error)
		error = mapped_id(volume, root_fd, &status, FROM_HANDLE, NULL, &id);
	if (!error)
		volume->generation_source = id.type;
	return error;
}
