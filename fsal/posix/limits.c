/* What a filesystem has room for, and what it allows: space, quotas, links and names. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

enum fsal_error posix_space(struct fsal_file *file, struct fsal_space *space)
{
	struct statvfs status;

	if (fstatvfs(path_fd(file), &status) != 0)
		return syscall_error();
	*space = (struct fsal_space){
		.total_bytes = (uint64_t)status.f_blocks * status.f_frsize,
		.free_bytes = (uint64_t)status.f_bfree * status.f_frsize,
		.available_bytes = (uint64_t)status.f_bavail * status.f_frsize,
		.total_files = status.f_files,
		.free_files = status.f_ffree,
		.available_files = status.f_favail,
	};
	return FSAL_OK;
}

enum fsal_error posix_quota(struct fsal_file *file, enum fsal_principal kind, uint32_t id,
			    struct fsal_quota *quota)
{
	const struct posix_backend *backend = backend_of(volume_of(file));
	unsigned command = QCMD((unsigned)Q_GETQUOTA, kind == FSAL_USER ? USRQUOTA : GRPQUOTA);
	struct if_dqblk found;

	identity_begin_quota_query(backend, kind, id);

	enum fsal_error error =
		syscall_result(syscall(SYS_quotactl_fd, path_fd(file), command, id, &found));
	bool is_off = errno == ESRCH || errno == EINVAL || errno == ENOENT || errno == EROFS;

	identity_end_quota_query(backend);
	if (error)
		return is_off ? FSAL_NOTSUPP : error;
	*quota = (struct fsal_quota){
		.bytes = found.dqb_curspace,
		.soft_bytes = found.dqb_bsoftlimit * QIF_DQBLKSIZE,
		.hard_bytes = found.dqb_bhardlimit * QIF_DQBLKSIZE,
		.bytes_deadline = (time_t)found.dqb_btime,
		.files = found.dqb_curinodes,
		.soft_files = found.dqb_isoftlimit,
		.hard_files = found.dqb_ihardlimit,
		.files_deadline = (time_t)found.dqb_itime,
	};
	return FSAL_OK;
}

/* Returns false if the name has no ASCII letter. */
static bool swap_case(const char *name, char swapped[FSAL_NAME_MAX + 1])
{
	size_t length = strnlen(name, FSAL_NAME_MAX);

	for (size_t i = 0; i < length; i++) {
		unsigned char byte = (unsigned char)name[i];

		swapped[i] = (char)(isascii(byte) && isalpha(byte) ? byte ^ ('a' ^ 'A') : byte);
	}
	swapped[length] = '\0';
	return strncmp(name, swapped, length) != 0;
}

/* Looks for one of the directory's names in the other case. Gives CASE_VARIES if it has none. */
static enum letter_case try_other_case(DIR *listing)
{
	char swapped[FSAL_NAME_MAX + 1];
	const struct dirent *entry;
	struct stat status;

	while ((entry = readdir(listing)) && !swap_case(entry->d_name, swapped))
		continue;
	if (!entry)
		return CASE_VARIES;
	if (fstatat(dirfd(listing), swapped, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return CASE_SENSITIVE;
	while ((entry = readdir(listing)))
		if (strcmp(entry->d_name, swapped) == 0)
			return CASE_SENSITIVE;
	return CASE_INSENSITIVE;
}

static enum letter_case case_in_directory(const struct filesystem *filesystem, int directory)
{
	DIR *listing = opendir(syscall_proc_path(directory).text);
	enum letter_case found = CASE_SENSITIVE;
	int flags[2] = { 0 }; /* the request's size is a long's, and its answer an int */

	if (!listing)
		return CASE_VARIES;
	if (filesystem->letter_case == CASE_VARIES)
		found = try_other_case(listing);
	else if (ioctl(dirfd(listing), FS_IOC_GETFLAGS, flags) == 0 && flags[0] & FS_CASEFOLD_FL)
		found = CASE_INSENSITIVE;
	closedir(listing);
	return found;
}

/* Where the file itself cannot tell, the volume's root answers for it. */
static bool is_case_insensitive(const struct fsal_file *file)
{
	struct posix_volume *volume = volume_of(file);
	enum letter_case found = volume->filesystem->letter_case;
	struct descriptor *root;

	if (found == CASE_SENSITIVE || found == CASE_INSENSITIVE)
		return found == CASE_INSENSITIVE;
	identity_use_own_rights(backend_of(volume));
	found = file->attr.type == FSAL_DIRECTORY
			? case_in_directory(volume->filesystem, path_fd(file))
			: CASE_VARIES;
	if (found == CASE_VARIES && volume_root_hold(volume, &root) == FSAL_OK) {
		found = case_in_directory(volume->filesystem, root->fd);
		descriptor_release(root);
	}
	return found == CASE_INSENSITIVE;
}

enum fsal_error posix_pathconf(struct fsal_file *file, struct fsal_pathconf *pathconf)
{
	long link_max = volume_of(file)->link_max;
	struct statvfs status;

	if (fstatvfs(path_fd(file), &status) != 0)
		return syscall_error();
	if (!link_max)
		link_max = fpathconf(path_fd(file), _PC_LINK_MAX);
	*pathconf = (struct fsal_pathconf){
		.name_max = status.f_namemax < FSAL_NAME_MAX ? (uint32_t)status.f_namemax
							     : FSAL_NAME_MAX,
		.link_max = link_max > 0 && link_max < INT32_MAX ? (uint32_t)link_max : INT32_MAX,
		.case_insensitive = is_case_insensitive(file),
	};
	return FSAL_OK;
}
