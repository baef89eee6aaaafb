/* Opening a file for its data, and the rights that this takes. */
#include "fsal/posix/open.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/mode_lock.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

enum {
	SECONDS_PER_DAY = 24 * 60 * 60
};

/*
 * Without O_NONBLOCK, another program's lease would block the thread for up to 45 seconds. With it,
 * the kernel notifies the lease's holder and returns EAGAIN.
 */
static int reopen(const struct fsal_file *file, int access)
{
	return openat(backend_of(volume_of(file))->proc_fd, syscall_proc_name(path_fd(file)).text,
		      access | O_NONBLOCK | O_CLOEXEC);
}

/* Without privilege, the only way past the owner's own mode bits is to change them for a moment. */
static int reopen_with_temporary_mode(const struct fsal_file *file, int access)
{
	const struct posix_backend *backend = backend_of(volume_of(file));
	struct proc_name name = syscall_proc_name(path_fd(file));
	mode_t needed = (access == O_WRONLY ? 0 : S_IRUSR) | (access == O_RDONLY ? 0 : S_IWUSR);
	int error = EACCES;
	struct stat status;
	int fd = -1;

	mode_lock(file);
	if (fstat(path_fd(file), &status) == 0 &&
	    fchmodat(backend->proc_fd, name.text, (status.st_mode & ALLPERMS) | needed, 0) == 0) {
		fd = reopen(file, access);
		error = errno;
		/* The same call has just worked, so only a disk error can make this one fail. */
		(void)!fchmodat(backend->proc_fd, name.text, status.st_mode & ALLPERMS, 0);
	}
	mode_unlock(file);
	errno = error;
	return fd;
}

/* `access` is O_RDONLY, O_WRONLY or O_RDWR. Checks no right, and may change identity. */
static int open_data(const struct fsal_file *file, int access)
{
	const struct posix_backend *backend = backend_of(volume_of(file));

	identity_use_own_rights(backend);

	int fd = reopen(file, access);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
		descriptor_cache_close_idle(backend->descriptors, file->volume);
		fd = reopen(file, access);
	}
	if (fd < 0 && errno == EACCES && !backend->base.acts_as_callers &&
	    file->attr.type == FSAL_REGULAR)
		fd = reopen_with_temporary_mode(file, access);

	/* Set only now, it bypasses the kernel's cache, but not ceph-fuse's coherent one. */
	if (fd >= 0 && access != O_WRONLY && file->attr.type == FSAL_REGULAR &&
	    volume_of(file)->filesystem->has_stale_pages)
		fcntl(fd, F_SETFL, O_DIRECT | O_NONBLOCK);
	return fd;
}

enum fsal_error open_cached_descriptor(const struct fsal_file *file,
				       enum descriptor_purpose purpose, bool nowait,
				       struct descriptor **held)
{
	struct descriptor_cache *cache = backend_of(volume_of(file))->descriptors;
	struct descriptor_key key = { file->volume, &file->id, purpose };

	*held = descriptor_cache_find(cache, key);
	if (*held || nowait)
		return *held ? FSAL_OK : FSAL_WOULD_BLOCK;

	int fd = open_data(file, purpose == FOR_WRITE ? O_WRONLY : O_RDONLY);

	if (fd < 0)
		return syscall_error();
	*held = descriptor_cache_add(cache, key, fd, true);
	return *held ? FSAL_OK : FSAL_TRY_LATER;
}

/* Setting the atime may wait for the filesystem's journal, RWF_NOWAIT or not. */
static bool read_would_set_atime(const struct fsal_file *file)
{
	const struct fsal_attr *attr = &file->attr;

	return volume_of(file)->updates_atime &&
	       (!is_after(attr->atime, attr->mtime) || !is_after(attr->atime, attr->ctime) ||
		time(NULL) - attr->atime.tv_sec >= SECONDS_PER_DAY);
}

enum fsal_error posix_open(const struct fsal_context *context, struct fsal_file *file,
			   enum fsal_open_mode mode, struct fsal_open_file **opened)
{
	struct descriptor *held;

	if (context->nowait && read_would_set_atime(file))
		return FSAL_WOULD_BLOCK;

	enum fsal_error error = open_cached_descriptor(
		file, mode == FSAL_WRITING ? FOR_WRITE : FOR_READ, context->nowait, &held);

	if (!error)
		*opened = &held->base;
	return error;
}

enum fsal_error posix_open_private(struct fsal_file *file, unsigned modes,
				   struct fsal_open_file **opened)
{
	int fd = open_data(file, modes == FSAL_READING   ? O_RDONLY
				 : modes == FSAL_WRITING ? O_WRONLY
							 : O_RDWR);

	if (fd < 0)
		return errno == EAGAIN ? FSAL_WOULD_BLOCK : syscall_error();

	struct descriptor *own =
		descriptor_new((struct descriptor_key){ file->volume, &file->id, FOR_PRIVATE }, fd);

	if (!own)
		return FSAL_TRY_LATER;
	*opened = &own->base;
	return FSAL_OK;
}

int posix_descriptor(struct fsal_open_file *opened)
{
	return open_fd(opened);
}

enum fsal_error posix_adopt(struct fsal_volume *volume, const struct fsal_id *id, int fd,
			    unsigned *modes, struct fsal_open_file **opened)
{
	int access = fcntl(fd, F_GETFL) & O_ACCMODE;

	/* The caller keeps `fd` after a failure, but descriptor_new() would close it. */
	struct descriptor *own =
		descriptor_new((struct descriptor_key){ volume, id, FOR_PRIVATE }, -1);

	if (!own)
		return FSAL_TRY_LATER;
	own->fd = fd;
	*modes = (access == O_WRONLY ? 0 : FSAL_READING) | (access == O_RDONLY ? 0 : FSAL_WRITING);
	*opened = &own->base;
	return FSAL_OK;
}

void posix_close(struct fsal_open_file *opened)
{
	struct descriptor *descriptor = (struct descriptor *)opened;

	if (descriptor->purpose != FOR_PRIVATE) {
		descriptor_release(descriptor);
		return;
	}
	if (descriptor->unsynced)
		descriptor_sync(descriptor, NULL);
	descriptor_free(descriptor);
}
