#include "fsal/posix/state_guard.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "fsal/posix/syscalls.h"

enum fsal_error state_guard_init(struct posix_backend *backend)
{
	char up[FSAL_PATH_MAX] = ".";
	struct statx status;

	for (size_t depth = 0; 3 * depth + sizeof("./..") <= sizeof(up); depth++) {
		if (statx(backend->state_fd, up, 0, STATX_INO, &status) != 0)
			return depth ? FSAL_OK : syscall_error();
		if (depth && same_inode_key(inode_key_of(&status), backend->state_path[depth - 1]))
			break;

		struct inode_key *longer =
			reallocarray(backend->state_path, depth + 1, sizeof(*longer));

		if (!longer)
			return FSAL_TRY_LATER;
		longer[depth] = inode_key_of(&status);
		backend->state_path = longer;
		backend->state_path_length = depth + 1;
		memcpy(up + 1 + 3 * depth, "/..", sizeof("/.."));
	}
	return FSAL_OK;
}

static bool is_state_inode(const struct posix_backend *backend, const struct statx *status)
{
	return same_inode_key(inode_key_of(status), backend->state_path[0]);
}

/*
 * FUSE and overlayfs change device and inode numbers, but keep a file's size and mtime. So the
 * state directory is recognized there by its marker file.
 */
static bool has_state_mark(const struct posix_backend *backend, int fd)
{
	struct stat theirs;
	struct stat ours;

	if (!backend->state_mark ||
	    fstatat(fd, backend->state_mark, &theirs, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	return fstatat(backend->state_fd, backend->state_mark, &ours, AT_SYMLINK_NOFOLLOW) == 0 &&
	       theirs.st_size == ours.st_size && theirs.st_mtim.tv_sec == ours.st_mtim.tv_sec &&
	       theirs.st_mtim.tv_nsec == ours.st_mtim.tv_nsec;
}

bool state_guard_may_have_number(const struct posix_volume *volume, uint64_t inode)
{
	const struct filesystem *filesystem = volume->filesystem;
	bool keeps_numbers =
		filesystem->local ? !filesystem->has_subvolumes : volume->opens_by_number;

	return !keeps_numbers ||
	       filesystem_inode(filesystem, inode) == backend_of(volume)->state_path[0].number;
}

bool state_guard_is_state_dir(const struct posix_volume *volume, int fd, const struct statx *status)
{
	return is_state_inode(backend_of(volume), status) ||
	       (!volume->filesystem->local && S_ISDIR(status->stx_mode) &&
		state_guard_may_have_number(volume, status->stx_ino) &&
		has_state_mark(backend_of(volume), fd));
}

bool state_guard_is_on_its_path(const struct posix_backend *backend, const struct statx *status)
{
	for (size_t i = 0; i < backend->state_path_length; i++)
		if (same_inode_key(inode_key_of(status), backend->state_path[i]))
			return true;
	return false;
}

bool state_guard_covers_path(const struct posix_backend *backend, const char *path)
{
	char ancestor[FSAL_PATH_MAX];
	char *end = memccpy(ancestor, path, '\0', sizeof(ancestor));
	struct statx status;

	for (; end && end != ancestor; end = strrchr(ancestor, '/')) {
		if (end < ancestor + strlen(ancestor))
			*end = '\0';
		if (statx(AT_FDCWD, ancestor, 0, STATX_INO, &status) == 0 &&
		    is_state_inode(backend, &status))
			return true;
	}
	return false;
}
