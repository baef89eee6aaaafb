#include "fsal/posix/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/monotonic.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

enum {
	RENAMES_MAX = 100, /* attempts to check a directory while it is being renamed */
	SHARED_CHECK_NS = 200 * 1000,
};

static enum fsal_error read_path(const struct posix_volume *volume, int directory,
				 char path[FSAL_PATH_MAX])
{
	ssize_t length = readlinkat(backend_of(volume)->proc_fd, syscall_proc_name(directory).text,
				    path, FSAL_PATH_MAX);

	if (length < 0)
		return syscall_error();
	if (length == FSAL_PATH_MAX)
		return FSAL_NAMETOOLONG;
	path[length] = '\0';
	return FSAL_OK;
}

static bool is_under(const struct posix_volume *volume, const char *path)
{
	const struct volume_path *root = volume->path;

	return strncmp(path, root->text, root->length) == 0 &&
	       (root->length == 1 || path[root->length] == '/' || path[root->length] == '\0');
}

typedef enum fsal_error directory_check(const struct posix_volume *volume, int directory);

/* If a directory's path is too long to read, its nearest ancestor with a path is checked. */
static enum fsal_error check_ancestors(const struct posix_volume *volume, int directory,
				       directory_check *check)
{
	enum fsal_error error = FSAL_NAMETOOLONG;
	int at = directory;

	identity_use_own_rights(backend_of(volume));
	while (error == FSAL_NAMETOOLONG) {
		int parent = syscall_open_no_symlinks(at, "..", O_PATH, 0);

		error = parent < 0 ? syscall_error() : check(volume, parent);
		if (at != directory)
			close(at);
		at = parent;
	}
	if (at >= 0)
		close(at);
	return error;
}

static enum fsal_error check_path_prefix(const struct posix_volume *volume, int directory)
{
	char path[FSAL_PATH_MAX];
	enum fsal_error error = read_path(volume, directory, path);

	return error ? error : is_under(volume, path) ? FSAL_OK : FSAL_STALE;
}

enum fsal_error confine_check_inside(const struct posix_volume *volume, int directory, bool nowait)
{
	enum fsal_error error = check_path_prefix(volume, directory);

	if (error != FSAL_NAMETOOLONG)
		return error;
	return nowait ? FSAL_WOULD_BLOCK : check_ancestors(volume, directory, check_path_prefix);
}

/*
 * Calls that were read together share one check. It began after each of them came, so it has seen
 * every move that their senders could have known of.
 */
enum fsal_error confine_recheck_inside(const struct fsal_context *context,
				       const struct fsal_file *directory)
{
	struct descriptor *held = directory->held;
	uint64_t last = held->found_inside_at;
	uint64_t now = boot_time_ns();

	if (context->asked_at && context->asked_at < last && now < last + SHARED_CHECK_NS)
		return FSAL_OK;

	enum fsal_error error =
		confine_check_inside(volume_of(directory), held->fd, context->nowait);

	if (!error)
		held->found_inside_at = now;
	return error;
}

static enum fsal_error check_path_is_inode(const struct posix_volume *volume, const char *path,
					   const struct statx *expected)
{
	const int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
	struct statx found;
	int result = statx(AT_FDCWD, path, flags, STATX_INO | STATX_MNT_ID, &found);

	if (result != 0 && errno == EACCES) {
		identity_use_own_rights(backend_of(volume));
		result = statx(AT_FDCWD, path, flags, STATX_INO | STATX_MNT_ID, &found);
	}
	/* Without privilege an ancestor may be unsearchable, so the path has to be trusted. */
	if (result != 0 && errno == EACCES)
		return FSAL_OK;
	if (result != 0)
		return errno == ENOENT || errno == ENOTDIR ? FSAL_STALE : syscall_error();
	return same_inode_key(inode_key_of(&found), inode_key_of(expected)) ? FSAL_OK : FSAL_STALE;
}

static enum fsal_error check_path_resolves(const struct posix_volume *volume, int directory)
{
	char paths[2][FSAL_PATH_MAX];
	struct statx status;
	enum fsal_error error = syscall_statx(directory, &status);

	for (int attempt = 0; !error && attempt < RENAMES_MAX; attempt++) {
		char *path = paths[attempt % 2];

		error = read_path(volume, directory, path);
		if (error)
			return error;
		if (!is_under(volume, path) || !status.stx_nlink)
			return FSAL_STALE;
		error = check_path_is_inode(volume, path, &status);
		if (error != FSAL_STALE)
			return error;
		/* One failure may be a race with a rename, but many at the same path are not. */
		if (attempt >= RENAMES_MAX / 10 && strcmp(paths[0], paths[1]) == 0)
			return FSAL_STALE;
		error = FSAL_OK;
	}
	return error ? error : FSAL_TRY_LATER;
}

enum fsal_error confine_check_reachable(const struct posix_volume *volume, int directory)
{
	enum fsal_error error = check_path_resolves(volume, directory);

	if (error == FSAL_NAMETOOLONG)
		error = check_ancestors(volume, directory, check_path_resolves);
	return error == FSAL_NOENT ? FSAL_STALE : error;
}

/* A path at which a directory has been found, with the inode that it led to. */
struct known_path {
	struct inode_key inode;
	char path[];
};

static void remember_path(const struct fsal_file *directory)
{
	struct descriptor *held = directory->held;
	char path[FSAL_PATH_MAX];
	struct statx status;

	if (held->known_path || syscall_statx(held->fd, &status) != FSAL_OK ||
	    read_path(volume_of(directory), held->fd, path) != FSAL_OK ||
	    !is_under(volume_of(directory), path))
		return;

	struct known_path *known_path = malloc(sizeof(*known_path) + strlen(path) + 1);
	struct known_path *none = NULL;

	if (!known_path)
		return;
	known_path->inode = inode_key_of(&status);
	memcpy(known_path->path, path, strlen(path) + 1);
	if (!atomic_compare_exchange_strong(&held->known_path, &none, known_path))
		free(known_path);
}

/* The directory was inside the volume when opened, so one statx() suffices unless it has moved. */
enum fsal_error confine_recheck_reachable(const struct fsal_file *directory)
{
	const struct known_path *known_path = ((struct descriptor *)directory->held)->known_path;
	const struct posix_volume *volume = volume_of(directory);
	struct statx found;

	if (known_path &&
	    statx(AT_FDCWD, known_path->path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_INO,
		  &found) == 0 &&
	    same_inode_key(inode_key_of(&found), known_path->inode))
		return FSAL_OK;

	enum fsal_error error = confine_check_reachable(volume, path_fd(directory));

	if (!error)
		remember_path(directory);
	return error;
}

bool confine_is_unlinked(const struct fsal_file *file)
{
	static const char mark[] = " (deleted)";
	char path[FSAL_PATH_MAX];

	if (read_path(volume_of(file), path_fd(file), path) != FSAL_OK)
		return true;
	return strlen(path) > strlen(mark) && strcmp(path + strlen(path) - strlen(mark), mark) == 0;
}

bool confine_is_volume_root(const struct fsal_file *directory)
{
	const struct posix_volume *volume = volume_of(directory);
	char path[FSAL_PATH_MAX];

	return !read_path(volume, path_fd(directory), path) &&
	       strcmp(path, volume->path->text) == 0;
}

enum fsal_error posix_path(struct fsal_file *file, char path[FSAL_PATH_MAX])
{
	return read_path(volume_of(file), path_fd(file), path);
}
