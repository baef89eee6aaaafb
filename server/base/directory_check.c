#include "server/base/directory_check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/base/disk_task.h"
#include "server/base/memory.h"

struct examination {
	int error;
	char path[];
};

static void examine(struct disk_task *task, void *argument)
{
	struct examination *examination = argument;
	struct stat status;

	if (disk_task_may_touch(task, examination->path))
		examination->error = stat(examination->path, &status) != 0 ? errno
				     : S_ISDIR(status.st_mode)             ? 0
									   : ENOTDIR;
}

int directory_check(const char *path)
{
	struct examination *examination = must_calloc(1, sizeof(*examination) + strlen(path) + 1);

	memcpy(examination->path, path, strlen(path) + 1);
	if (!disk_task_run(examine, examination, free))
		return 0;

	int error = examination->error;

	free(examination);
	return error;
}
