#include "server/daemon/shared_mark.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/control_path.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"

/* It is beside the default state directory, since that may be the mount point. */
static char *path_for(const char *state_dir)
{
	char *usual = state_dir_default_path();
	char *path = must_format("%s-shared/%016" PRIx64, usual, control_path_digest(state_dir));

	free(usual);
	return path;
}

char *shared_mark_find(const char *state_dir)
{
	char *path = path_for(state_dir);

	if (access(path, F_OK) == 0)
		return path;
	free(path);
	return NULL;
}

void shared_mark_make(const char *state_dir)
{
	char *path = path_for(state_dir);
	int error = access(path, F_OK) == 0 ? 0 : state_dir_make(path);

	if (error)
		log_limited("cannot make %s: %s: always mount the filesystem of %s before the "
			    "daemon starts",
			    path, strerror(error), state_dir);
	free(path);
}
