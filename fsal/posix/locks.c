/*
 * Byte-range locks, as open-file-description locks: they belong to one descriptor rather than to
 * the process, and conflict with other programs' fcntl() locks.
 */
#include <errno.h>
#include <fcntl.h>

#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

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

enum fsal_error posix_lock(struct fsal_open_file *owner, const struct fsal_lock *lock)
{
	struct flock request = flock_of(lock);

	if (fcntl(open_fd(owner), F_OFD_SETLK, &request) == 0)
		return FSAL_OK;
	return errno == EAGAIN || errno == EACCES ? FSAL_EXIST : syscall_error();
}

enum fsal_error posix_find_conflict(struct fsal_open_file *owner, struct fsal_lock *lock,
				    int32_t *process)
{
	struct flock found = flock_of(lock);

	if (fcntl(open_fd(owner), F_OFD_GETLK, &found) != 0)
		return syscall_error();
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
