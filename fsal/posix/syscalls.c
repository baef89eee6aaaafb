#include "fsal/posix/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fsal/posix/fence.h"

static enum fsal_error error_from(int number)
{
	static const enum fsal_error errors[] = {
		[EACCES] = FSAL_ACCES,
		[EAGAIN] = FSAL_TRY_LATER,
		[EBUSY] = FSAL_ACCES, /* a mount point */
		[EDQUOT] = FSAL_DQUOT,
		[EEXIST] = FSAL_EXIST,
		[EFBIG] = FSAL_FBIG,
		[EILSEQ] = FSAL_INVAL,
		[EINTR] = FSAL_TRY_LATER,
		[EINVAL] = FSAL_INVAL,
		[EISDIR] = FSAL_ISDIR,
		[ELOOP] = FSAL_NOTDIR,
		[EMFILE] = FSAL_TRY_LATER,
		[EMLINK] = FSAL_MLINK,
		[ENAMETOOLONG] = FSAL_NAMETOOLONG,
		[ENFILE] = FSAL_TRY_LATER,
		[ENODEV] = FSAL_NODEV,
		[ENOENT] = FSAL_NOENT,
		[ENOMEM] = FSAL_TRY_LATER,
		[ENOSPC] = FSAL_NOSPC,
		[ENOSYS] = FSAL_NOTSUPP,
		[ENOTDIR] = FSAL_NOTDIR,
		[ENOTEMPTY] = FSAL_NOTEMPTY,
		[ENXIO] = FSAL_NXIO,
		[EOPNOTSUPP] = FSAL_NOTSUPP,
		[EPERM] = FSAL_PERM,
		[EROFS] = FSAL_ROFS,
		[ESTALE] = FSAL_STALE,
		[ETXTBSY] = FSAL_ACCES,
		[EXDEV] = FSAL_XDEV,
	};
	bool known = (size_t)number < sizeof(errors) / sizeof(errors[0]) && errors[number];

	return known ? errors[number] : FSAL_IO;
}

enum fsal_error syscall_error(void)
{
	return posix_fence_vet(error_from(errno));
}

enum fsal_error syscall_result(long result)
{
	return result < 0 ? syscall_error() : FSAL_OK;
}

struct proc_name syscall_proc_name(int fd)
{
	struct proc_name name;

	snprintf(name.text, sizeof(name.text), "%d", fd);
	return name;
}

struct proc_path syscall_proc_path(int fd)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

long syscall_read_number(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	if (fd < 0)
		return -1;

	bool is_number = read(fd, text, sizeof(text) - 1) > 0 && text[0] >= '0' && text[0] <= '9';

	close(fd);
	return is_number ? strtol(text, NULL, 10) : -1;
}

int syscall_open_no_symlinks(int directory, const char *path, int flags, unsigned resolve)
{
	struct open_how how = { .flags = (unsigned)flags | O_NOFOLLOW | O_CLOEXEC,
				.resolve = resolve | RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

enum fsal_error syscall_statx(int fd, struct statx *status)
{
	return syscall_result(statx(fd, "", AT_EMPTY_PATH,
				    STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, status));
}
