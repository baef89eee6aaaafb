/* Knowing the state directory and those above it, by whatever way a caller comes to them. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "fsal/posix/internal.h"

enum fsal_error learn_state_lineage(struct posix_backend *backend)
{
	char up[FSAL_PATH_MAX] = ".";
	struct statx status;

	for (size_t depth = 0; 3 * depth + sizeof("./..") <= sizeof(up); depth++) {
		if (statx(backend->state_fd, up, 0, STATX_INO, &status) != 0)
			return depth ? FSAL_OK : last_error();
		if (depth && same_inode(inode_of(&status), backend->state_lineage[depth - 1]))
			break;

		struct inode *longer =
			reallocarray(backend->state_lineage, depth + 1, sizeof(*longer));

		if (!longer)
			return FSAL_TRY_LATER;
		longer[depth] = inode_of(&status);
		backend->state_lineage = longer;
		backend->state_lineage_length = depth + 1;
		memcpy(up + 1 + 3 * depth, "/..", sizeof("/.."));
	}
	return FSAL_OK;
}

static bool is_state_inode(const struct posix_backend *backend, const struct statx *status)
{
	return same_inode(inode_of(status), backend->state_lineage[0]);
}

/* FUSE and overlayfs show a directory under numbers of their own, but pass its files' times on. */
static bool shows_state_dir(const struct posix_backend *backend, int fd)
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

bool is_state_dir(const struct posix_volume *volume, int fd, const struct statx *status)
{
	return is_state_inode(backend_of(volume), status) ||
	       (!volume->filesystem->local && S_ISDIR(status->stx_mode) &&
		shows_state_dir(backend_of(volume), fd));
}

/* Moving such a directory would let a client put a state directory of its own in our place. */
bool holds_state_dir(const struct posix_backend *backend, const struct statx *status)
{
	for (size_t i = 0; i < backend->state_lineage_length; i++)
		if (same_inode(inode_of(status), backend->state_lineage[i]))
			return true;
	return false;
}

bool path_is_in_state_dir(const struct posix_backend *backend, const char *path)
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
