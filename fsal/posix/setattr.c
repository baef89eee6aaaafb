/* Changing attributes. A path in /proc/self/fd leads to the file itself, even a symbolic link. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/descriptor.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/mode_lock.h"
#include "fsal/posix/open.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* Truncates as the caller, so that quotas apply and set-user-ID is cleared. */
static enum fsal_error set_size(const struct fsal_context *context, struct fsal_file *file,
				uint64_t size)
{
	struct descriptor *held = NULL;
	enum fsal_error error = posix_may_open(context, file, FSAL_WRITING);

	if (!error)
		error = open_cached_descriptor(file, FOR_WRITE, false, &held);
	if (!error)
		error = identity_act_as_caller(backend_of(volume_of(file)), context);
	if (!error)
		error = size > INT64_MAX ? FSAL_FBIG
					 : syscall_result(ftruncate(held->fd, (off_t)size));
	descriptor_release(held);
	return error;
}

static enum fsal_error set_owner(const struct fsal_file *file, const struct fsal_new_attr *attr)
{
	uid_t uid = attr->fields & FSAL_SET_UID ? attr->uid : (uid_t)-1;
	gid_t gid = attr->fields & FSAL_SET_GID ? attr->gid : (gid_t)-1;

	return syscall_result(fchownat(path_fd(file), "", uid, gid, AT_EMPTY_PATH));
}

static enum fsal_error set_mode(const struct fsal_file *file, uint32_t mode)
{
	/* Linux gives a symbolic link no mode of its own. */
	if (file->attr.type == FSAL_SYMLINK)
		return FSAL_OK;
	mode_lock(file);

	enum fsal_error error =
		syscall_result(fchmodat(backend_of(volume_of(file))->proc_fd,
					syscall_proc_name(path_fd(file)).text, mode & ALLPERMS, 0));

	mode_unlock(file);
	return error;
}

static struct timespec time_to_set(bool given, bool touch, struct timespec time)
{
	return given ? time : (struct timespec){ .tv_nsec = touch ? UTIME_NOW : UTIME_OMIT };
}

static enum fsal_error set_times(const struct fsal_file *file, const struct fsal_new_attr *attr,
				 unsigned fields)
{
	int proc_fd = backend_of(volume_of(file))->proc_fd;
	struct proc_name name = syscall_proc_name(path_fd(file));
	struct timespec times[] = {
		time_to_set(fields & FSAL_SET_ATIME, fields & FSAL_TOUCH_ATIME, attr->atime),
		time_to_set(fields & FSAL_SET_MTIME, fields & FSAL_TOUCH_MTIME, attr->mtime),
	};

	if (utimensat(proc_fd, name.text, times, 0) == 0)
		return FSAL_OK;
	/* Linux lets a non-owner who may write set the times to now, but only both at once. */
	if (errno == EPERM && !(fields & (FSAL_SET_ATIME | FSAL_SET_MTIME)))
		return syscall_result(utimensat(proc_fd, name.text, NULL, 0));
	return syscall_error();
}

/* The order matters: truncating sets the mtime, and changing the owner clears set-user-ID. */
enum fsal_error posix_setattr(const struct fsal_context *context, struct fsal_file *file,
			      const struct fsal_new_attr *attr)
{
	const unsigned times =
		FSAL_SET_ATIME | FSAL_SET_MTIME | FSAL_TOUCH_ATIME | FSAL_TOUCH_MTIME;
	const struct posix_volume *volume = volume_of(file);
	unsigned fields = attr->fields;
	enum fsal_error error = FSAL_OK;

	if (file->attr.type == FSAL_DIRECTORY)
		error = confine_recheck_reachable(file);
	if (!error && fields & FSAL_SET_SIZE) {
		error = set_size(context, file, attr->size);
		fields &= ~(unsigned)FSAL_TOUCH_MTIME;
	}
	if (!error)
		error = identity_act_as_caller(backend_of(volume), context);
	if (!error && fields & (FSAL_SET_UID | FSAL_SET_GID))
		error = set_owner(file, attr);
	if (!error && fields & FSAL_SET_MODE)
		error = set_mode(file, attr->mode);
	if (!error && fields & times)
		error = set_times(file, attr, fields);
	return error;
}
