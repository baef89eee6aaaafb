/*
 * Byte-range locks, as open-file-description locks: they belong to one descriptor rather than to
 * the process, and conflict with other programs' fcntl() locks.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fsal/posix/internal.h"

struct posix_locker {
	struct fsal_locker base;
	int fd;
};

enum fsal_error posix_may_lock(const struct fsal_context *context, struct fsal_file *file,
			       enum fsal_lock_type type)
{
	if (type != FSAL_EXCLUSIVE && need_read_right(context, file) == FSAL_OK)
		return FSAL_OK;
	return need_right(context, file, FSAL_MAY_WRITE);
}

enum fsal_error posix_locker_open(struct fsal_file *file, enum fsal_lock_type strongest,
				  struct fsal_locker **opened)
{
	struct posix_locker *locker = malloc(sizeof(*locker));

	if (!locker)
		return FSAL_TRY_LATER;
	locker->base.backend = file->volume->backend;
	locker->fd = open_data(file, strongest == FSAL_EXCLUSIVE ? O_RDWR : O_RDONLY);

	enum fsal_error error = checked(locker->fd);

	if (error)
		free(locker);
	else
		*opened = &locker->base;
	return error;
}

static int fd_of(const struct fsal_locker *locker)
{
	return ((const struct posix_locker *)locker)->fd;
}

void posix_locker_close(struct fsal_locker *locker)
{
	close(fd_of(locker));
	free(locker);
}

static struct flock flock_of(const struct fsal_lock *lock)
{
	static const short types[] = {
		[FSAL_UNLOCKED] = F_UNLCK, [FSAL_SHARED] = F_RDLCK, [FSAL_EXCLUSIVE] = F_WRLCK
	};

	return (struct flock){
		.l_type = types[lock->type],
		.l_whence = SEEK_SET,
		.l_start = (off_t)lock->first,
		.l_len = lock->last == FSAL_LAST_BYTE ? 0 : (off_t)(lock->last - lock->first + 1),
	};
}

enum fsal_error posix_lock(struct fsal_locker *locker, const struct fsal_lock *lock)
{
	struct flock request = flock_of(lock);

	if (fcntl(fd_of(locker), F_OFD_SETLK, &request) == 0)
		return FSAL_OK;
	return errno == EAGAIN || errno == EACCES ? FSAL_EXIST : last_error();
}

enum fsal_error posix_find_conflict(struct fsal_locker *locker, struct fsal_lock *lock,
				    int32_t *process)
{
	struct flock found = flock_of(lock);

	if (fcntl(fd_of(locker), F_OFD_GETLK, &found) != 0)
		return last_error();
	*lock = (struct fsal_lock){
		.type = found.l_type == F_UNLCK   ? FSAL_UNLOCKED
			: found.l_type == F_RDLCK ? FSAL_SHARED
						  : FSAL_EXCLUSIVE,
		.first = (uint64_t)found.l_start,
		.last = found.l_len ? (uint64_t)(found.l_start + (found.l_len - 1))
				    : FSAL_LAST_BYTE,
	};
	*process = found.l_pid > 0 ? found.l_pid : 0;
	return FSAL_OK;
}
