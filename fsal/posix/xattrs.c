/* Extended attributes. The thread acts as the caller, so the kernel checks the permissions. */
#include <errno.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

#define NAMESPACE "user."
#define MERGERFS_PREFIX NAMESPACE "mergerfs."

struct full_name {
	char text[sizeof(NAMESPACE) + FSAL_XATTR_NAME_MAX];
};

static bool begins_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* mergerfs is configured through attributes, and would let a client add any directory to a pool. */
static bool is_for_clients(const char *full_name)
{
	return begins_with(full_name, NAMESPACE) && !begins_with(full_name, MERGERFS_PREFIX);
}

static enum fsal_error begin(const struct fsal_context *context, const struct fsal_file *file,
			     const char *name, struct full_name *full)
{
	if (strlen(name) > FSAL_XATTR_NAME_MAX)
		return FSAL_NAMETOOLONG;
	snprintf(full->text, sizeof(full->text), NAMESPACE "%s", name);
	if (!is_for_clients(full->text))
		return FSAL_ACCES;
	return identity_act_as_caller(backend_of(volume_of(file)), context);
}

static enum fsal_error result_of(long result)
{
	if (result < 0 && errno == ENODATA)
		return FSAL_NOXATTR;
	return result < 0 && (errno == ERANGE || errno == E2BIG) ? FSAL_XATTR2BIG
								 : syscall_result(result);
}

enum fsal_error posix_get_xattr(const struct fsal_context *context, struct fsal_file *file,
				const char *name, void *value, size_t *length)
{
	struct full_name full;
	enum fsal_error error = begin(context, file, name, &full);

	if (error)
		return error;

	ssize_t got = getxattr(syscall_proc_path(path_fd(file)).text, full.text, value, *length);

	if (got < 0)
		return result_of(got);

	/* With no room at all, the kernel only tells the size. */
	if ((size_t)got > *length)
		return FSAL_XATTR2BIG;
	*length = (size_t)got;
	return FSAL_OK;
}

enum fsal_error posix_list_xattrs(const struct fsal_context *context, struct fsal_file *file,
				  char names[FSAL_XATTR_SIZE_MAX], size_t *length)
{
	enum fsal_error error = identity_act_as_caller(backend_of(volume_of(file)), context);

	if (error)
		return error;

	ssize_t got = listxattr(syscall_proc_path(path_fd(file)).text, names, FSAL_XATTR_SIZE_MAX);

	if (got < 0)
		return result_of(got);
	*length = 0;
	for (size_t at = 0, size; at < (size_t)got; at += size) {
		size = strlen(names + at) + 1;
		if (!is_for_clients(names + at))
			continue;

		const char *bare = names + at + strlen(NAMESPACE);
		size_t bare_size = strlen(bare) + 1;

		memmove(names + *length, bare, bare_size);
		*length += bare_size;
	}
	return FSAL_OK;
}

enum fsal_error posix_set_xattr(const struct fsal_context *context, struct fsal_file *file,
				const struct fsal_new_xattr *xattr)
{
	struct proc_path path = syscall_proc_path(path_fd(file));
	struct full_name full;
	enum fsal_error error =
		file->attr.type == FSAL_DIRECTORY ? confine_recheck_reachable(file) : FSAL_OK;

	if (!error)
		error = begin(context, file, xattr->name, &full);
	if (error)
		return error;
	if (xattr->action == FSAL_XATTR_REMOVE)
		return result_of(removexattr(path.text, full.text));

	int flags = xattr->action == FSAL_XATTR_CREATE    ? XATTR_CREATE
		    : xattr->action == FSAL_XATTR_REPLACE ? XATTR_REPLACE
							  : 0;

	return result_of(setxattr(path.text, full.text, xattr->value, xattr->length, flags));
}
