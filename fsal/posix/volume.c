/* Probing and attaching volumes. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fsal/posix/attributes.h"
#include "fsal/posix/fence.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/mergerfs.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

bool posix_is_mount_point(struct fsal_backend *backend, const char *path)
{
	struct statx status;

	identity_use_own_rights((struct posix_backend *)backend);
	return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
	       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

/* A snapshot's parent is the directory that lists them, whose number is one above theirs. */
static bool is_snapshot(const struct volume_root *root)
{
	struct statx parent;

	return root->filesystem->is_snapshot_stub &&
	       statx(root->fd, "..", 0, STATX_INO, &parent) == 0 &&
	       root->filesystem->is_snapshot_stub(parent.stx_ino - 1);
}

/* The kernel may still have the name of a snapshot that was destroyed, with nothing to mount. */
static bool is_destroyed_snapshot(const struct volume_root *root)
{
	return filesystem_is_snapshot_stub(root->filesystem, root->status.stx_ino) &&
	       !(root->status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

enum fsal_error posix_probe(struct fsal_backend *base, const char *path, struct fsal_probe *probe)
{
	const struct posix_backend *backend = (struct posix_backend *)base;
	struct volume_root root;
	enum fsal_error error = volume_root_open(backend, path, &root);

	if (error)
		return error;
	probe->root_subvolume = kernel_handle_subvolume_of_file(root.filesystem, root.fd);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): syscall_error() is never FSAL_OK */
	probe->is_volatile = root.filesystem->is_volatile || is_snapshot(&root);
	close(root.fd);
	if (is_destroyed_snapshot(&root))
		return FSAL_NOENT;
	if (state_guard_covers_path(backend, path))
		return FSAL_ACCES;
	memcpy(probe->identity, root.identity, sizeof(probe->identity));
	probe->has_uuid = root.filesystem->read_uuid != NULL;
	filesystem_former_identity(root.filesystem, probe->former_identity);
	probe->root_fileid = id_number_of_root(root.filesystem, &root.status);
	probe->is_mount_point = root.status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
	return FSAL_OK;
}

static bool set_path(struct posix_volume *volume, const char *text)
{
	size_t length = strlen(text);
	struct volume_path *path = malloc(sizeof(*path) + length + 1);

	if (!path)
		return false;
	path->length = length;
	memcpy(path->text, text, length + 1);
	path->former = volume->path;
	while (!atomic_compare_exchange_weak(&volume->path, &path->former, path))
		continue;
	return true;
}

/* Splicing is for local filesystems only: without a page cache, splice() copies the data anyway. */
static unsigned capabilities_of(const struct posix_volume *volume)
{
	const struct filesystem *filesystem = volume->filesystem;

	return (filesystem->local ? FSAL_CAN_NOWAIT | FSAL_CAN_SPLICE : 0) |
	       (!filesystem->may_ignore_directory_syncs || volume->syncs_branches
			? FSAL_SYNCS_DIRECTORIES
			: 0) |
	       (volume->syncs_new_inodes ? FSAL_SYNCS_NEW_INODES : 0) |
	       (filesystem->syncs_all_metadata ? FSAL_SYNCS_ALL_METADATA : 0) |
	       (volume->link_max != 1 ? FSAL_HAS_LINKS : 0) |
	       (filesystem->numbers == NUMBERS_LAST ? FSAL_HAS_LASTING_INODES : 0) |
	       (volume->opens_by_number ? FSAL_OPENS_BY_NUMBER : 0) |
	       (ids_detect_reuse(volume) ? FSAL_DETECTS_REUSE : 0);
}

static bool can_have_xattr(int fd, const char *name)
{
	return fgetxattr(fd, name, NULL, 0) >= 0 || errno != EOPNOTSUPP;
}

/* The kernel does not know of changes that are made underneath FUSE or on another machine. */
static unsigned probe_capabilities(const struct posix_volume *volume,
				   const struct volume_root *root)
{
	return (can_have_xattr(root->fd, "system.posix_acl_access") ? FSAL_HAS_ACLS : 0) |
	       (can_have_xattr(root->fd, "user.probe") ? FSAL_HAS_XATTRS : 0) |
	       (root->status.stx_mask & STATX_BTIME ? FSAL_HAS_BTIME : 0) |
	       (volume->filesystem->local && posix_kernel_delegates(root->fd) ? FSAL_CAN_DELEGATE
									      : 0);
}

/* A pool allows only what each of its branches does. */
static bool take_on_branch(int copy, void *context)
{
	const struct filesystem *branch = filesystem_examine(copy);
	struct posix_volume *volume = context;

	if (!branch)
		return false;
	volume->syncs_new_inodes &= branch->syncs_new_inodes || branch->link_max == 1;
	if (branch->link_max > 1 && (!volume->link_max || branch->link_max < volume->link_max))
		volume->link_max = branch->link_max;
	return true;
}

static enum fsal_error examine_root(struct posix_volume *volume, int root_fd)
{
	const struct filesystem *filesystem = filesystem_examine(root_fd);
	struct statvfs mount;

	if (!filesystem)
		return posix_fence_vet(FSAL_IO);
	volume->filesystem = filesystem;
	volume->updates_atime =
		fstatvfs(root_fd, &mount) != 0 || !(mount.f_flag & (ST_NOATIME | ST_RDONLY));
	volume->root_subvolume = kernel_handle_subvolume_of_file(filesystem, root_fd);
	volume->link_max = filesystem->link_max;
	volume->syncs_new_inodes = filesystem->syncs_new_inodes || filesystem->has_branches;
	volume->syncs_branches = filesystem->has_branches &&
				 mergerfs_each_copy(root_fd, take_on_branch, volume) == FSAL_OK;
	return ids_choose_kind(volume, root_fd);
}

static enum fsal_error examine(struct posix_volume *volume)
{
	struct volume_root root;
	enum fsal_error error = volume_root_reopen(volume, &root);

	if (error)
		return error;
	volume->root_inode = root.status.stx_ino;
	error = examine_root(volume, root.fd);
	if (!error)
		volume->base.capabilities =
			capabilities_of(volume) | probe_capabilities(volume, &root);
	close(root.fd);
	if (error)
		return error;
	return map_new(volume) ? FSAL_OK : FSAL_TRY_LATER;
}

static struct posix_volume *find_volume(const struct posix_backend *backend,
					const struct fsal_volume_config *config)
{
	struct posix_volume *volume = backend->volumes_by_number[config->number % VOLUME_BUCKETS];

	while (volume && (volume->number != config->number ||
			  strcmp(volume->identity, config->identity) != 0))
		volume = volume->next_in_bucket;
	return volume;
}

/* Needs the lock. Returns false if memory runs out. */
static bool publish(struct posix_backend *backend, struct posix_volume *volume)
{
	struct mounted_filesystem *mounted = backend->filesystems;

	while (mounted && mounted->number != volume->base.filesystem)
		mounted = mounted->next;
	if (!mounted) {
		mounted = malloc(sizeof(*mounted));
		if (!mounted)
			return false;
		*mounted =
			(struct mounted_filesystem){ backend->filesystems, volume->base.filesystem,
						     PTHREAD_MUTEX_INITIALIZER };
		backend->filesystems = mounted;
	}
	volume->mounted = mounted;
	volume->next = backend->volumes;
	volume->next_in_bucket = backend->volumes_by_number[volume->number % VOLUME_BUCKETS];
	backend->volumes = volume;
	backend->volumes_by_number[volume->number % VOLUME_BUCKETS] = volume;
	return true;
}

static enum fsal_error add_volume(struct posix_backend *backend,
				  const struct fsal_volume_config *config)
{
	struct posix_volume *volume = calloc(1, sizeof(*volume));

	if (!volume)
		return FSAL_TRY_LATER;
	volume->base.backend = &backend->base;
	volume->number = config->number;
	volume->fsid = config->fsid;
	volume->root_key.length = sizeof(volume->number);
	memcpy(volume->root_key.bytes, &volume->number, sizeof(volume->number));
	snprintf(volume->identity, sizeof(volume->identity), "%s", config->identity);

	enum fsal_error error = set_path(volume, config->path) ? examine(volume) : FSAL_TRY_LATER;

	/* examine() ran without the lock, so another thread may have added the volume meanwhile. */
	pthread_mutex_lock(&backend->volumes_lock);
	bool wanted = !error && !find_volume(backend, config);

	if (wanted && !publish(backend, volume))
		error = FSAL_TRY_LATER;
	pthread_mutex_unlock(&backend->volumes_lock);
	if (!wanted || error)
		posix_free_volume(volume);
	return error;
}

enum fsal_error posix_attach(struct fsal_backend *base, const struct fsal_volume_config *config,
			     struct fsal_volume **attached)
{
	struct posix_backend *backend = (struct posix_backend *)base;
	enum fsal_error error =
		find_volume(backend, config) ? FSAL_OK : add_volume(backend, config);

	if (error)
		return error;

	struct posix_volume *volume = find_volume(backend, config);

	if (strcmp(volume->path->text, config->path) != 0 && !set_path(volume, config->path))
		return FSAL_TRY_LATER;
	*attached = &volume->base;
	return FSAL_OK;
}

void posix_free_volume(struct posix_volume *volume)
{
	struct volume_path *former;

	for (struct volume_path *path = volume->path; path; path = former) {
		former = path->former;
		free(path);
	}
	map_free(volume->map);
	free(volume);
}

enum fsal_error posix_root(struct fsal_volume *base, struct fsal_entry *entry)
{
	struct posix_volume *volume = (struct posix_volume *)base;
	struct volume_root root;
	enum fsal_error error = volume_root_reopen(volume, &root);

	if (error)
		return error;
	error = attributes_read_entry(volume, root.fd, &root.status, entry);
	close(root.fd);
	if (!error && id_is_numbered_by_name(volume, true))
		attributes_renumber(
			entry, node_from(0, id_number_of_root(volume->filesystem, &root.status)));
	return error;
}
