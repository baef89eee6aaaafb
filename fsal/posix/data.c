/* Reading and writing an open file. */
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fsal/posix/fence.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* The kernel refuses a range that reaches past the largest offset, where no file has data. */
static size_t readable_length(uint64_t offset, size_t length)
{
	uint64_t left = offset < INT64_MAX ? INT64_MAX - offset : 0;

	return length < left ? length : (size_t)left;
}

/* Reads into `pipe`, or into `data` if `pipe` is -1. */
static enum fsal_error read_fully(int fd, uint64_t offset, char *data, int pipe, size_t *length)
{
	size_t wanted = readable_length(offset, *length);
	size_t done = 0;

	for (ssize_t got = 1; got && done < wanted; done += (size_t)got) {
		off_t at = (off_t)(offset + done);

		got = pipe < 0 ? pread(fd, data + done, wanted - done, at)
			       : splice(fd, &at, pipe, NULL, wanted - done, SPLICE_F_NONBLOCK);
		if (got < 0)
			return syscall_error();
	}
	*length = done;
	return FSAL_OK;
}

enum fsal_error posix_read(const struct fsal_context *context, struct fsal_open_file *opened,
			   uint64_t offset, void *data, size_t *length)
{
	struct iovec into = { data, *length };

	if (!context->nowait || !*length)
		return read_fully(open_fd(opened), offset, data, -1, length);
	/* A short read does not say whether the file has ended or the rest is on the disk. */
	if (offset > INT64_MAX ||
	    preadv2(open_fd(opened), &into, 1, (off_t)offset, RWF_NOWAIT) != (ssize_t)*length)
		return FSAL_WOULD_BLOCK;
	return FSAL_OK;
}

enum fsal_error posix_read_to_pipe(struct fsal_open_file *opened, uint64_t offset, int pipe,
				   size_t *length)
{
	return read_fully(open_fd(opened), offset, NULL, pipe, length);
}

/* The thread writes as the caller, so that quotas hold and set-user-ID is cleared. */
enum fsal_error posix_write(const struct fsal_context *context, struct fsal_open_file *opened,
			    uint64_t offset, const void *data, size_t *length)
{
	enum fsal_error error =
		identity_act_as_caller((struct posix_backend *)opened->volume->backend, context);
	size_t done = 0;

	if (error)
		return error;
	if (offset > (uint64_t)INT64_MAX - *length)
		return FSAL_FBIG;
	while (done < *length) {
		ssize_t put = pwrite(open_fd(opened), (const char *)data + done, *length - done,
				     (off_t)(offset + done));

		if (put <= 0 && done == 0)
			return put < 0 ? syscall_error() : posix_fence_vet(FSAL_IO);
		if (put <= 0)
			break;
		done += (size_t)put;
	}
	*length = done;
	if (!context->waives_durability)
		((struct descriptor *)opened)->unsynced = true;
	return FSAL_OK;
}
