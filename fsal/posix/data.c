/* Reading and writing. */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fsal/posix/internal.h"

enum {
	SECONDS_PER_DAY = 24 * 60 * 60
};

static int reopen(const struct fsal_file *file, int access)
{
	return openat(backend_of(volume_of(file))->proc_fd, name_in_proc(path_fd(file)).text,
		      access | O_CLOEXEC);
}

/* Without privilege, the only way past the owner's own mode bits is to change them for a moment. */
static int reopen_borrowing_mode(const struct fsal_file *file, int access)
{
	struct posix_backend *backend = backend_of(volume_of(file));
	struct fd_name name = name_in_proc(path_fd(file));
	mode_t needed = (access == O_WRONLY ? 0 : S_IRUSR) | (access == O_RDONLY ? 0 : S_IWUSR);
	int error = EACCES;
	struct stat status;
	int fd = -1;

	pthread_mutex_lock(&backend->mode_lock);
	if (fstat(path_fd(file), &status) == 0 &&
	    fchmodat(backend->proc_fd, name.text, (status.st_mode & ALLPERMS) | needed, 0) == 0) {
		fd = reopen(file, access);
		error = errno;
		/* What has just worked fails only with the disk, and then so will the call. */
		(void)!fchmodat(backend->proc_fd, name.text, status.st_mode & ALLPERMS, 0);
	}
	pthread_mutex_unlock(&backend->mode_lock);
	errno = error;
	return fd;
}

/* `access` is O_RDONLY, O_WRONLY or O_RDWR. Checks no right, and may change identity. */
int open_data(const struct fsal_file *file, int access)
{
	const struct posix_backend *backend = backend_of(volume_of(file));

	use_own_rights(backend);

	int fd = reopen(file, access);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
		descriptors_close_idle(backend->descriptors);
		fd = reopen(file, access);
	}
	if (fd < 0 && errno == EACCES && !backend->acts_as_callers &&
	    file->attr.type == FSAL_REGULAR)
		fd = reopen_borrowing_mode(file, access);
	return fd;
}

/* Fills HELD_DATA, for a regular file or a directory. Checks no right, and may change identity. */
enum fsal_error hold_data(struct fsal_file *file, enum purpose purpose, bool nowait)
{
	struct descriptor_cache *cache = backend_of(volume_of(file))->descriptors;
	struct descriptor_key key = { file->volume, &file->id, purpose };
	struct descriptor *held = descriptor_find(cache, key);

	if (!held && nowait)
		return FSAL_WOULD_BLOCK;
	if (!held) {
		int fd = open_data(file, purpose == FOR_WRITE ? O_WRONLY : O_RDONLY);

		if (fd < 0)
			return last_error();
		held = descriptor_add(cache, key, fd, true);
	}
	descriptor_release(file->held[HELD_DATA]);
	file->held[HELD_DATA] = held;
	return held ? FSAL_OK : FSAL_TRY_LATER;
}

static int data_fd(const struct fsal_file *file)
{
	return ((const struct descriptor *)file->held[HELD_DATA])->fd;
}

/* A btrfs snapshot may be read-only though its mount is not. */
static bool is_on_read_only_disk(const struct fsal_file *file)
{
	return syscall(SYS_faccessat2, path_fd(file), "", W_OK, AT_EMPTY_PATH | AT_EACCESS) != 0 &&
	       errno == EROFS;
}

enum fsal_error need_right(const struct fsal_context *context, struct fsal_file *file,
			   unsigned right)
{
	if (file->attr.uid == acting_uid(backend_of(volume_of(file)), context))
		return FSAL_OK;

	unsigned granted = right;
	enum fsal_error error = posix_access(context, file, &granted);

	if (error || granted)
		return error;
	return right == FSAL_MAY_WRITE && is_on_read_only_disk(file) ? FSAL_ROFS : FSAL_ACCES;
}

enum fsal_error need_read_right(const struct fsal_context *context, struct fsal_file *file)
{
	enum fsal_error error = need_right(context, file, FSAL_MAY_READ);

	return error == FSAL_ACCES ? need_right(context, file, FSAL_MAY_EXECUTE) : error;
}

static bool is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Setting the atime may wait for the filesystem's journal, RWF_NOWAIT or not. */
static bool read_would_set_atime(const struct fsal_file *file)
{
	const struct fsal_attr *attr = &file->attr;

	return volume_of(file)->keeps_atime &&
	       (!is_after(attr->atime, attr->mtime) || !is_after(attr->atime, attr->ctime) ||
		time(NULL) - attr->atime.tv_sec >= SECONDS_PER_DAY);
}

static enum fsal_error read_from_memory(const struct fsal_file *file, off_t offset, void *data,
					size_t length)
{
	struct iovec into = { data, length };

	if (read_would_set_atime(file) ||
	    preadv2(data_fd(file), &into, 1, offset, RWF_NOWAIT) != (ssize_t)length)
		return FSAL_WOULD_BLOCK;
	return FSAL_OK;
}

/* Into the pipe, or if that is -1 into `data`. */
static enum fsal_error read_fully(struct fsal_file *file, off_t offset, char *data, int pipe,
				  size_t *length)
{
	for (size_t done = 0; done < *length;) {
		off_t at = offset + (off_t)done;
		ssize_t got = pipe < 0 ? pread(data_fd(file), data + done, *length - done, at)
				       : splice(data_fd(file), &at, pipe, NULL, *length - done,
						SPLICE_F_NONBLOCK);

		if (got < 0)
			return last_error();
		if (got == 0) {
			/* It has shrunk, and the attributes should say so. */
			*length = done;
			return posix_refresh(file);
		}
		done += (size_t)got;
	}
	return FSAL_OK;
}

/* Lowers *length to what the file has, and fills HELD_DATA unless that is nothing. */
static enum fsal_error prepare_to_read(const struct fsal_context *context, struct fsal_file *file,
				       uint64_t offset, size_t *length)
{
	enum fsal_error error = need_read_right(context, file);

	if (error)
		return error;

	uint64_t left = offset < file->attr.size ? file->attr.size - offset : 0;

	if (*length > left)
		*length = (size_t)left;
	return *length ? hold_data(file, FOR_READ, context->nowait) : FSAL_OK;
}

enum fsal_error posix_read(const struct fsal_context *context, struct fsal_file *file,
			   uint64_t offset, void *data, size_t *length)
{
	enum fsal_error error = prepare_to_read(context, file, offset, length);

	if (error || !*length)
		return error;
	if (context->nowait)
		return read_from_memory(file, (off_t)offset, data, *length);
	return read_fully(file, (off_t)offset, data, -1, length);
}

/* Where there may be no page cache, the kernel would copy, and into memory of its own. */
enum fsal_error posix_read_to_pipe(const struct fsal_context *context, struct fsal_file *file,
				   uint64_t offset, int pipe, size_t *length)
{
	if (!volume_of(file)->filesystem->local)
		return FSAL_NOTSUPP;

	enum fsal_error error = prepare_to_read(context, file, offset, length);

	return error ? error : read_fully(file, (off_t)offset, NULL, pipe, length);
}

/* Ends as the caller, so that quotas hold and set-user-ID is cleared. */
enum fsal_error prepare_to_write(const struct fsal_context *context, struct fsal_file *file,
				 int *fd)
{
	enum fsal_error error = need_right(context, file, FSAL_MAY_WRITE);

	if (!error)
		error = hold_data(file, FOR_WRITE, false);
	if (error)
		return error;
	*fd = data_fd(file);
	return act_as(backend_of(volume_of(file)), context);
}

enum fsal_error posix_write(const struct fsal_context *context, struct fsal_file *file,
			    uint64_t offset, const void *data, size_t *length)
{
	size_t done = 0;
	int fd;
	enum fsal_error error = prepare_to_write(context, file, &fd);

	if (error)
		return error;
	if (offset > (uint64_t)INT64_MAX - *length)
		return FSAL_FBIG;
	while (done < *length) {
		ssize_t put = pwrite(fd, (const char *)data + done, *length - done,
				     (off_t)(offset + done));

		if (put <= 0 && done == 0)
			return put < 0 ? last_error() : FSAL_IO;
		if (put <= 0)
			break;
		done += (size_t)put;
	}
	*length = done;
	if (!context->waives_durability)
		((struct descriptor *)file->held[HELD_DATA])->unsynced = true;
	return FSAL_OK;
}
