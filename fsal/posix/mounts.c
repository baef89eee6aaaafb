/* What is mounted where. */
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"

bool posix_is_mount_point(struct fsal_backend *backend, const char *path)
{
	struct statx status;

	identity_use_own_rights((struct posix_backend *)backend);
	return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
	       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

enum fsal_error posix_each_mount(struct fsal_backend *backend,
				 bool (*visit)(void *context, const char *path), void *context)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[4 * FSAL_PATH_MAX];
	struct mntent mount;

	(void)backend;
	if (!mounts)
		return FSAL_TRY_LATER;
	while (getmntent_r(mounts, &mount, text, sizeof(text)) && visit(context, mount.mnt_dir))
		continue;
	endmntent(mounts);
	return FSAL_OK;
}
