/* Probing and attaching volumes. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fsal/posix/attributes.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/mergerfs.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

enum fsal_error posix_probe(struct fsal_backend *base, const char *path, struct fsal_probe *probe)
{
	const struct posix_backend *backend = (struct posix_backend *)base;
	struct volume_root root;
	enum fsal_error error = volume_root_open(backend, path, &root);

	if (error)
		return error;
	probe->root_subvolume = kernel_handle_subvolume_of_file(root.filesystem, root.fd);
	close(root.fd);
	if (state_guard_covers_path(backend, path))
		return FSAL_ACCES;
	memcpy(probe->identity, root.identity, sizeof(probe->identity));
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): syscall_error() is never FSAL_OK */
	probe->has_uuid = root.filesystem->read_uuid != NULL;
	probe->root_fileid = root.status.stx_ino;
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
	       (!filesystem->is_fuse || volume->syncs_branches ? FSAL_SYNCS_DIRECTORIES : 0) |
	       (ids_detect_reuse(volume) ? FSAL_DETECTS_REUSE : 0);
}

static enum fsal_error examine(struct posix_volume *volume)
{
	struct statvfs mount;
	struct volume_root root;
	enum fsal_error error = volume_root_reopen(volume, &root);

	if (error)
		return error;
	volume->filesystem = root.filesystem;
	volume->updates_atime =
		fstatvfs(root.fd, &mount) != 0 || !(mount.f_flag & (ST_NOATIME | ST_RDONLY));
	volume->root_subvolume = kernel_handle_subvolume_of_file(root.filesystem, root.fd);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): syscall_error() is never FSAL_OK */
	volume->syncs_branches = root.filesystem->is_fuse && mergerfs_detect(root.fd) &&
				 mergerfs_sync_branches(root.fd, fsync) == FSAL_OK;
	error = ids_choose_kind(volume, root.fd);
	volume->base.capabilities = capabilities_of(volume);
	close(root.fd);
	return error || map_new(volume) ? error : FSAL_TRY_LATER;
}

static struct posix_volume *find_volume(const struct posix_backend *backend,
					const struct fsal_volume_config *config)
{
	struct posix_volume *volume = backend->volumes;

	while (volume && (volume->number != config->number ||
			  strcmp(volume->identity, config->identity) != 0))
		volume = volume->next;
	return volume;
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

	if (wanted) {
		volume->next = backend->volumes;
		backend->volumes = volume;
	}
	pthread_mutex_unlock(&backend->volumes_lock);
	if (!wanted)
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
	return error;
}

enum fsal_error posix_space(struct fsal_file *file, struct fsal_space *space)
{
	struct statvfs status;

	if (fstatvfs(path_fd(file), &status) != 0)
		return syscall_error();

	long link_max = fpathconf(path_fd(file), _PC_LINK_MAX);

	*space = (struct fsal_space){
		.total_bytes = (uint64_t)status.f_blocks * status.f_frsize,
		.free_bytes = (uint64_t)status.f_bfree * status.f_frsize,
		.available_bytes = (uint64_t)status.f_bavail * status.f_frsize,
		.total_files = status.f_files,
		.free_files = status.f_ffree,
		.available_files = status.f_favail,
		.name_max = status.f_namemax < FSAL_NAME_MAX ? (uint32_t)status.f_namemax
							     : FSAL_NAME_MAX,
		.link_max = link_max > 0 && link_max < INT32_MAX ? (uint32_t)link_max : INT32_MAX,
	};
	return FSAL_OK;
}
