#include "fsal/posix/fence.h"

#include <errno.h>

static struct fsal_fence in_use;
static bool doubts_missing_files;

void posix_fence_set(struct fsal_fence fence, bool is_noent_in_doubt)
{
	in_use = fence;
	doubts_missing_files = is_noent_in_doubt;
}

void posix_fence_await(void)
{
	if (in_use.await)
		in_use.await();
}

enum fsal_error posix_fence_vet(enum fsal_error error)
{
	int number = errno;

	if (in_use.confirm_twice && error == FSAL_IO)
		in_use.confirm_twice();
	if (in_use.confirm && (error == FSAL_STALE || error == FSAL_ACCES || error == FSAL_PERM ||
			       (error == FSAL_NOENT && doubts_missing_files)))
		in_use.confirm();
	errno = number;
	return error;
}

enum fsal_error posix_error_after_change(enum fsal_error error)
{
	return error == FSAL_TRY_LATER ? posix_fence_vet(FSAL_IO) : error;
}
