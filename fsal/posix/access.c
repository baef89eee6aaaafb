/* Checking what a caller may do with a file. The kernel decides, so ACLs count. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* Clears *granted on a refusal. */
static enum fsal_error ask_kernel(const struct fsal_file *file, unsigned rights, bool *granted)
{
	static_assert(FSAL_MAY_READ == R_OK && FSAL_MAY_WRITE == W_OK && FSAL_MAY_EXECUTE == X_OK,
		      "");

	/* Not glibc's faccessat(), which on an old kernel would ignore the thread's identity. */
	*granted =
		syscall(SYS_faccessat2, path_fd(file), "", rights, AT_EMPTY_PATH | AT_EACCESS) == 0;
	if (*granted || errno == EACCES || errno == EPERM || errno == EROFS || errno == ETXTBSY)
		return FSAL_OK;
	return syscall_error();
}

enum fsal_error posix_access(const struct fsal_context *context, struct fsal_file *file,
			     unsigned *rights)
{
	const struct posix_backend *backend = backend_of(volume_of(file));
	struct descriptor *held = file->held;
	bool needs_acl = file->attr.uid != identity_acting_uid(backend, context);
	bool granted = false;

	if (needs_acl && context->nowait && !held->acl_in_memory)
		return FSAL_WOULD_BLOCK;

	enum fsal_error error = identity_act_as_caller(backend, context);

	for (unsigned right = FSAL_MAY_EXECUTE; !error && right <= FSAL_MAY_READ; right <<= 1) {
		if (*rights & right)
			error = ask_kernel(file, right, &granted);
		if (!granted)
			*rights &= ~right;
	}
	if (needs_acl && !error && !held->acl_in_memory)
		held->acl_in_memory = true;
	return error;
}

/* A btrfs snapshot may be read-only though its mount is not. */
static bool is_on_read_only_disk(const struct fsal_file *file)
{
	return syscall(SYS_faccessat2, path_fd(file), "", W_OK, AT_EMPTY_PATH | AT_EACCESS) != 0 &&
	       errno == EROFS;
}

static enum fsal_error check_right(const struct fsal_context *context, struct fsal_file *file,
				   unsigned right)
{
	if (file->attr.uid == identity_acting_uid(backend_of(volume_of(file)), context))
		return FSAL_OK;

	unsigned granted = right;
	enum fsal_error error = posix_access(context, file, &granted);

	if (error || granted)
		return error;
	return right == FSAL_MAY_WRITE && is_on_read_only_disk(file) ? FSAL_ROFS : FSAL_ACCES;
}

enum fsal_error posix_may_open(const struct fsal_context *context, struct fsal_file *file,
			       enum fsal_open_mode mode)
{
	if (mode == FSAL_WRITING)
		return check_right(context, file, FSAL_MAY_WRITE);

	enum fsal_error error = check_right(context, file, FSAL_MAY_READ);

	return error == FSAL_ACCES ? check_right(context, file, FSAL_MAY_EXECUTE) : error;
}
