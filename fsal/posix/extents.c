/* Holes, reserved space, and copies that the filesystem makes itself. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* This moves the descriptor's position, which no read or write uses. */
enum fsal_error posix_seek(struct fsal_open_file *opened, bool for_hole, uint64_t *offset)
{
	if (*offset > INT64_MAX)
		return FSAL_NXIO;

	/* cppcheck-suppress invalidFunctionArg ; it does not know these two of Linux */
	off_t found = lseek(open_fd(opened), (off_t)*offset, for_hole ? SEEK_HOLE : SEEK_DATA);

	if (found < 0)
		return syscall_error();
	*offset = (uint64_t)found;
	return FSAL_OK;
}

static bool is_within_limit(uint64_t offset, uint64_t length)
{
	return length <= INT64_MAX && offset <= (uint64_t)INT64_MAX - length;
}

/* As for a write, the thread acts as the caller, so that quotas hold and set-user-ID is cleared. */
static enum fsal_error begin_writing(const struct fsal_context *context,
				     const struct fsal_open_file *opened, uint64_t offset,
				     uint64_t length)
{
	if (!is_within_limit(offset, length))
		return FSAL_FBIG;
	return identity_act_as_caller((struct posix_backend *)opened->volume->backend, context);
}

static enum fsal_error end_writing(const struct fsal_context *context,
				   struct fsal_open_file *opened, long result)
{
	if (result >= 0 && !context->waives_durability)
		((struct descriptor *)opened)->unsynced = true;
	return result < 0 && errno == ENOTTY ? FSAL_NOTSUPP : syscall_result(result);
}

enum fsal_error posix_allocate(const struct fsal_context *context, struct fsal_open_file *opened,
			       uint64_t offset, uint64_t length, bool punch_hole)
{
	int mode = punch_hole ? FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE : 0;
	enum fsal_error error = begin_writing(context, opened, offset, length);

	if (error)
		return error;
	return end_writing(context, opened,
			   fallocate(open_fd(opened), mode, (off_t)offset, (off_t)length));
}

static long clone_range(int from, int to, const struct fsal_copy *copy)
{
	struct file_clone_range range = { from, copy->from_offset, copy->length, copy->to_offset };

	return ioctl(to, FICLONERANGE, &range);
}

static long copy_range(int from, int to, struct fsal_copy *copy)
{
	off_t from_offset = (off_t)copy->from_offset;
	off_t to_offset = (off_t)copy->to_offset;
	ssize_t copied =
		copy_file_range(from, &from_offset, to, &to_offset,
				copy->length < INT32_MAX ? (size_t)copy->length : INT32_MAX, 0);

	if (copied >= 0)
		copy->length = (uint64_t)copied;
	return copied;
}

enum fsal_error posix_copy(const struct fsal_context *context, struct fsal_open_file *from,
			   struct fsal_open_file *to, struct fsal_copy *copy)
{
	enum fsal_error error = is_within_limit(copy->from_offset, copy->length)
					? begin_writing(context, to, copy->to_offset, copy->length)
					: FSAL_INVAL;

	if (error)
		return error;
	return end_writing(context, to,
			   copy->clone ? clone_range(open_fd(from), open_fd(to), copy)
				       : copy_range(open_fd(from), open_fd(to), copy));
}
