#include "fsal/posix/mergerfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/syscalls.h"

enum {
	PATHS_SIZE = 16 * 1024
};

bool mergerfs_detect(int directory)
{
	return fgetxattr(directory, "user.mergerfs.relpath", NULL, 0) > 0;
}

/* Writes a path of `name` in the root of the mount. */
static bool path_in_root(int directory, const char *name, char path[2 * FSAL_PATH_MAX])
{
	char below_root[FSAL_PATH_MAX] = "";

	if (fgetxattr(directory, "user.mergerfs.relpath", below_root, sizeof(below_root) - 1) <= 0)
		return false;

	char *end = stpcpy(path, syscall_proc_path(directory).text);

	for (const char *slash = below_root; (slash = strchr(slash, '/')) && slash[1]; slash++)
		end = stpcpy(end, "/..");
	stpcpy(stpcpy(end, "/"), name);
	return true;
}

/* The options are attributes of the file .mergerfs. */
bool mergerfs_has_inodecalc(int directory, const char *method)
{
	char path[2 * FSAL_PATH_MAX];
	char value[32] = "";

	return path_in_root(directory, ".mergerfs", path) &&
	       getxattr(path, "user.mergerfs.inodecalc", value, sizeof(value) - 1) > 0 &&
	       strncmp(value, method, strlen(method)) == 0;
}

bool mergerfs_lacks_use_ino(int directory)
{
	char path[2 * FSAL_PATH_MAX];
	struct stat root;

	return path_in_root(directory, ".", path) && stat(path, &root) == 0 &&
	       root.st_ino == FUSE_ROOT_ID;
}

/* Each path ends in a NUL. Returns their length, or -1 with errno set. */
static ssize_t list_branch_paths(int directory, char paths[PATHS_SIZE])
{
	ssize_t length = getxattr(syscall_proc_path(directory).text, "user.mergerfs.allpaths",
				  paths, PATHS_SIZE - 1);

	paths[length < 0 ? 0 : length] = '\0';
	return length;
}

enum fsal_error mergerfs_each_copy(int directory, bool (*visit)(int copy, void *context),
				   void *context)
{
	char paths[PATHS_SIZE];
	ssize_t length = list_branch_paths(directory, paths);
	bool failed = length < 0 && errno != ENOENT;
	bool seen = false;

	for (const char *path = paths; path < paths + length; path += strlen(path) + 1) {
		int copy = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		failed |= copy < 0 ? errno != ENOENT : !visit(copy, context);
		seen |= copy >= 0;
		if (copy >= 0)
			close(copy);
	}
	return failed ? FSAL_IO : seen ? FSAL_OK : FSAL_NOENT;
}

static bool examine_copy(const char *path, uint64_t *generation, uint64_t *birth)
{
	union kernel_handle handle = { .head.handle_bytes = MAX_HANDLE_SZ };
	struct statx status;
	int mount_id;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) != 0 ||
	    name_to_handle_at(AT_FDCWD, path, &handle.head, &mount_id, 0) != 0)
		return false;
	*generation = XXH3_64bits(handle.head.f_handle, handle.head.handle_bytes);
	*birth = (uint64_t)status.stx_btime.tv_sec << 32 | status.stx_btime.tv_nsec;
	return true;
}

enum fsal_error mergerfs_directory_generation(int directory, const uint64_t *wanted,
					      uint64_t *generation)
{
	char paths[PATHS_SIZE];
	uint64_t oldest = UINT64_MAX;
	ssize_t length = list_branch_paths(directory, paths);

	for (const char *path = paths; path < paths + length; path += strlen(path) + 1) {
		uint64_t found;
		uint64_t birth;

		if (!examine_copy(path, &found, &birth))
			continue;
		if (wanted && found == *wanted)
			birth = 0;
		if (birth < oldest) {
			oldest = birth;
			*generation = found;
		}
	}
	return oldest == UINT64_MAX ? FSAL_NOTSUPP : FSAL_OK;
}
