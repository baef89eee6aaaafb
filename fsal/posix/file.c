/* From an id to a file and its attributes. */
#include "fsal/posix/file.h"

#include <fcntl.h>
#include <unistd.h>

#include "fsal/posix/attributes.h"
#include "fsal/posix/confine.h"
#include "fsal/posix/descriptor.h"
#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

/* FUSE may resolve a descriptor by its path, and so find a file that has replaced the original. */
static bool is_another_file(const struct fsal_file *file)
{
	const struct posix_volume *volume = volume_of(file);
	struct node node = node_from(id_subvolume(volume, &file->id), file->attr.fileid);

	return confine_is_unlinked(file) ||
	       (file->id.kind == FSAL_ID_MAPPED && !same_node(node, id_node(volume, &file->id)));
}

/* Revalidates a cached descriptor: its file may have been removed, or moved out of the volume. */
static enum fsal_error check_held(const struct fsal_context *context, struct fsal_file *file)
{
	const struct filesystem *filesystem = volume_of(file)->filesystem;
	enum fsal_error error = posix_refresh(file);

	if (error)
		return error;
	if (file->attr.nlink == 0 ||
	    (!filesystem->local && !filesystem->handle_of && is_another_file(file)))
		return FSAL_STALE;
	if (file->attr.type != FSAL_DIRECTORY)
		return FSAL_OK;

	/* The kernel learns that another machine has moved a directory only by looking it up. */
	return filesystem->is_shared ? confine_recheck_reachable(file)
				     : confine_recheck_inside(context, file);
}

static enum fsal_error check_new(const struct posix_volume *volume, int fd, struct statx *status)
{
	enum fsal_error error = syscall_statx(fd, status);

	if (error)
		return error == FSAL_NOENT ? FSAL_STALE : error;
	if (status->stx_nlink == 0 || state_guard_is_state_dir(volume, fd, status))
		return FSAL_STALE;
	return S_ISDIR(status->stx_mode) ? confine_check_reachable(volume, fd) : FSAL_OK;
}

/* Tests for two, because finding a file also needs a descriptor for the volume's root. */
static bool has_spare_descriptors(const struct posix_backend *backend)
{
	int first = fcntl(backend->proc_fd, F_DUPFD_CLOEXEC, 0);
	int second = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, 0);

	if (second >= 0)
		close(second);
	if (first >= 0)
		close(first);
	return second >= 0;
}

bool file_ensure_spare_descriptors(const struct posix_volume *volume)
{
	const struct posix_backend *backend = backend_of(volume);

	if (has_spare_descriptors(backend))
		return true;
	descriptor_cache_close_idle(backend->descriptors, &volume->base);
	return has_spare_descriptors(backend);
}

/* Gives FSAL_WOULD_BLOCK if a search of the volume is still running when the wait times out. */
static enum fsal_error open_id(struct posix_volume *volume, const struct fsal_id *id, int *fd)
{
	struct descriptor *root;
	enum fsal_error error = volume_root_hold(volume, &root);

	if (error)
		return error;
	identity_use_own_rights(backend_of(volume));
	if (id->kind == FSAL_ID_KERNEL && volume->base.id_kind == FSAL_ID_KERNEL)
		error = kernel_handle_open(root->fd, id, fd);
	else
		error = map_open_id(volume, root->fd, id, fd);
	descriptor_release(root);
	return error;
}

static enum fsal_error open_and_cache(struct fsal_file *file, struct descriptor_key key)
{
	struct posix_volume *volume = volume_of(file);
	struct descriptor_cache *cache = backend_of(volume)->descriptors;
	struct statx status;
	int fd;
	enum fsal_error error = open_id(volume, &file->id, &fd);

	if (error == FSAL_TRY_LATER && !has_spare_descriptors(backend_of(volume))) {
		descriptor_cache_close_idle(cache, file->volume);
		error = open_id(volume, &file->id, &fd);
	}
	if (error)
		return error == FSAL_WOULD_BLOCK ? FSAL_TRY_LATER : error;
	error = check_new(volume, fd, &status);
	if (error) {
		close(fd);
		return error;
	}
	file->attr = attributes_from_statx(volume, &file->id, &status);

	/* Reopening each second detects a mount on a directory, and changes underneath FUSE. */
	bool renewable = !S_ISDIR(status.stx_mode) && volume->filesystem->local;

	file->held = descriptor_cache_add(cache, key, fd, renewable);
	return file->held ? FSAL_OK : FSAL_TRY_LATER;
}

enum fsal_error posix_find(const struct fsal_context *context, struct fsal_file *file)
{
	struct posix_volume *volume = volume_of(file);
	struct descriptor_key key = { file->volume, &file->id, FOR_PATH };
	struct descriptor *held = descriptor_cache_find(backend_of(volume)->descriptors, key);

	if (held) {
		file->held = held;

		enum fsal_error error = check_held(context, file);

		if (error != FSAL_STALE)
			return error;
		descriptor_invalidate(held);
		posix_release(file);
	}
	return context->nowait ? FSAL_WOULD_BLOCK : open_and_cache(file, key);
}

enum fsal_error posix_find_opened(struct fsal_open_file *opened, struct fsal_file *file)
{
	struct descriptor *descriptor = (struct descriptor *)opened;

	descriptor->users++;
	file->held = descriptor;
	return posix_refresh(file);
}

void posix_release(struct fsal_file *file)
{
	descriptor_release(file->held);
	file->held = NULL;
}

enum fsal_error posix_readlink(struct fsal_file *file, char target[FSAL_PATH_MAX], size_t *length)
{
	ssize_t result = readlinkat(path_fd(file), "", target, FSAL_PATH_MAX);

	if (result >= 0)
		*length = (size_t)result;
	return syscall_result(result);
}
