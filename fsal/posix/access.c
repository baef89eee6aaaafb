/* Checking what a caller may do with a file. The kernel decides, so ACLs count. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fsal/posix/fence.h"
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

/* The access check of acl(5). */
static bool acl_grants(const struct fsal_acl *acl, const struct fsal_file *file,
		       const struct fsal_context *context, unsigned right)
{
	const struct posix_backend *backend = backend_of(volume_of(file));
	uint32_t uid = identity_acting_uid(backend, context);
	bool mask_grants = (file->attr.mode & S_IRWXG) >> 3 & right;
	bool is_in_a_group = false;

	for (const struct fsal_acl_entry *entry = acl->entries; entry < acl->entries + acl->count;
	     entry++) {
		bool grants = entry->rights & right;

		if (entry->tag == FSAL_ACL_OWNER && uid == file->attr.uid)
			return grants;
		if (entry->tag == FSAL_ACL_USER && uid == entry->id)
			return grants && mask_grants;
		if (entry->tag == FSAL_ACL_OTHERS)
			return grants && !is_in_a_group;
		if ((entry->tag == FSAL_ACL_OWNING_GROUP || entry->tag == FSAL_ACL_GROUP) &&
		    identity_acts_in_group(backend, context,
					   entry->tag == FSAL_ACL_GROUP ? entry->id
									: file->attr.gid)) {
			if (grants)
				return mask_grants;
			is_in_a_group = true;
		}
	}
	return false;
}

/*
 * On a `noexec` mount the kernel lets nobody execute a file. That option is about this machine,
 * and a client has its own, so there the file's permissions are applied here.
 */
static enum fsal_error overrule_noexec(const struct fsal_context *context, struct fsal_file *file,
				       bool *granted)
{
	struct statvfs mount;
	struct fsal_acl acl;

	if (file->attr.type != FSAL_REGULAR || !(file->attr.mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
		return FSAL_OK;
	if (context->nowait)
		return FSAL_WOULD_BLOCK;
	if (fstatvfs(path_fd(file), &mount) != 0 || !(mount.f_flag & ST_NOEXEC))
		return FSAL_OK;

	const struct posix_backend *backend = backend_of(volume_of(file));
	enum fsal_error error = posix_get_acl(file, FSAL_ACCESS_ACL, &acl);

	if (error)
		return error;
	*granted = identity_acting_uid(backend, context) == 0 ||
		   acl_grants(&acl, file, context, FSAL_MAY_EXECUTE);
	free(acl.entries);
	return identity_act_as_caller(backend, context);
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
		if (!(*rights & right))
			continue;
		error = ask_kernel(file, right, &granted);
		if (!error && !granted && right == FSAL_MAY_EXECUTE)
			error = overrule_noexec(context, file, &granted);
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
	return right == FSAL_MAY_WRITE && is_on_read_only_disk(file) ? FSAL_ROFS
								     : posix_fence_vet(FSAL_ACCES);
}

enum fsal_error posix_may_open(const struct fsal_context *context, struct fsal_file *file,
			       enum fsal_open_mode mode)
{
	if (mode == FSAL_WRITING)
		return check_right(context, file, FSAL_MAY_WRITE);

	enum fsal_error error = check_right(context, file, FSAL_MAY_READ);

	return error == FSAL_ACCES ? check_right(context, file, FSAL_MAY_EXECUTE) : error;
}
