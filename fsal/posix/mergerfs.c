#include "fsal/posix/mergerfs.h"

#include <errno.h>
#include <fcntl.h>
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

/* Each path ends in a NUL. Returns their length, or -1 with errno set. */
static ssize_t list_branch_paths(int directory, char paths[PATHS_SIZE])
{
	char path[sizeof("/proc/self/fd/") + sizeof(struct proc_name)];

	snprintf(path, sizeof(path), "/proc/self/fd/%s", syscall_proc_name(directory).text);

	ssize_t length = getxattr(path, "user.mergerfs.allpaths", paths, PATHS_SIZE - 1);

	paths[length < 0 ? 0 : length] = '\0';
	return length;
}

enum fsal_error mergerfs_sync_branches(int directory, int (*sync)(int))
{
	char paths[PATHS_SIZE];
	ssize_t length = list_branch_paths(directory, paths);
	bool failed = length < 0 && errno != ENOENT;
	bool seen = false;

	for (const char *path = paths; path < paths + length; path += strlen(path) + 1) {
		int copy = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		failed |= copy < 0 ? errno != ENOENT : sync(copy) != 0;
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
