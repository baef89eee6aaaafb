/* What clients and the owner are told of a disk that is not mounted. */
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/handles/internal.h"

enum fsal_error handles_wait_for_disk(const char *mount_point)
{
	char *word = text_for_shell(mount_point);

	log_limited(
		"the disk at %s is not mounted, so its clients wait: mount it, or if it is gone "
		"for good, run `shardnfsctl forget %s`",
		mount_point, word);
	free(word);
	return FSAL_TRY_LATER;
}

enum fsal_error handles_check_not_bare(const struct handles *handles,
				       const struct location *location, struct fsal_file *file)
{
	char path[FSAL_PATH_MAX];

	if (!awaited_may_be_bare(handles->awaited, location->volume) || fsal_path(file, path))
		return FSAL_OK;

	const char *mount_point = awaited_bare_mount_point(handles->awaited, path);

	return mount_point ? handles_wait_for_disk(mount_point) : FSAL_OK;
}

enum fsal_error handles_check_movable(const struct handles *handles,
				      const struct location *location, struct fsal_file *directory,
				      const char *name)
{
	char parent[FSAL_PATH_MAX];

	if (!awaited_may_be_bare(handles->awaited, location->volume) ||
	    fsal_path(directory, parent))
		return FSAL_OK;

	char *path = must_format("%s/%s", parent, name);

	path_tidy(path);

	bool is_needed = awaited_holds_bare_mount_point(handles->awaited, path);

	free(path);
	return is_needed ? FSAL_ACCES : FSAL_OK;
}

struct text_list handles_absent_disks(const struct handles *handles)
{
	return awaited_absent_disks(handles->awaited);
}

enum fsal_error handles_forget_disk(struct handles *handles, const char *path)
{
	const char *mount_point = awaited_bare_mount_point(handles->awaited, path);

	if (!mount_point)
		return FSAL_NOENT;
	awaited_forget(handles->awaited, mount_point);
	log_info("the disk at %s is no longer waited for", mount_point);
	return awaited_store(handles->awaited) ? FSAL_OK : FSAL_IO;
}
