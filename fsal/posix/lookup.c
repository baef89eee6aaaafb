#include "fsal/posix/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/attributes.h"
#include "fsal/posix/confine.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"

enum {
	BTRFS_PLACEHOLDER_INODE = 2
};

bool lookup_is_placeholder(const struct posix_volume *volume, const struct statx *status)
{
	return volume->filesystem->has_subvolumes && status->stx_ino == BTRFS_PLACEHOLDER_INODE;
}

enum fsal_error lookup_opened(const struct fsal_file *directory, const char *name, int fd,
			      struct statx *status, struct fsal_entry *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	enum fsal_error error = attributes_read_entry(volume, fd, status, entry);

	if (!error && id_is_numbered_by_name(volume, S_ISDIR(status->stx_mode)))
		attributes_renumber(entry, map_number_for(directory, name, status->stx_ino, true));
	return error;
}

/* Opening such a directory with O_PATH mounts nothing, and its own handle is of no use. */
static bool is_mounted_on_entry(const struct posix_volume *volume, const struct statx *status)
{
	return status->stx_attributes & STATX_ATTR_AUTOMOUNT ||
	       filesystem_is_snapshot_stub(volume->filesystem, status->stx_ino);
}

enum fsal_error lookup_name(const struct fsal_file *directory, const char *name, bool nowait,
			    struct statx *status, struct fsal_entry *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	int fd = syscall_open_no_symlinks(path_fd(directory), name, O_PATH,
					  RESOLVE_NO_XDEV | (nowait ? RESOLVE_CACHED : 0));

	if (fd < 0 && nowait)
		return errno == ENOENT ? FSAL_NOENT : FSAL_WOULD_BLOCK;
	if (fd < 0)
		return errno == EXDEV ? FSAL_OTHER_VOLUME : syscall_error();

	enum fsal_error error = lookup_opened(directory, name, fd, status, entry);

	if (!error && is_mounted_on_entry(volume, status))
		error = FSAL_OTHER_VOLUME;
	if (!error && state_guard_is_state_dir(volume, fd, status))
		error = FSAL_ACCES;
	close(fd);
	return !error && lookup_is_placeholder(volume, status) ? FSAL_NOENT : error;
}

enum fsal_error posix_lookup(const struct fsal_context *context, struct fsal_file *directory,
			     const char *name, struct fsal_entry *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	bool upward = strcmp(name, "..") == 0;
	struct statx status;
	enum fsal_error error = identity_act_as_caller(backend_of(volume), context);

	if (error)
		return error;
	if (upward && confine_is_volume_root(directory))
		return FSAL_OTHER_VOLUME;

	struct map_name_locks locks = map_lock_name(directory, name);

	error = lookup_name(directory, name, context->nowait, &status, entry);
	if (!error)
		error = map_record_lookup(directory, name, entry, context->nowait);
	map_unlock_names(locks);

	/* If the directory has just been moved out of the volume, its parent is outside too. */
	if (upward && !error)
		error = confine_check_inside(volume, path_fd(directory), context->nowait);
	return error;
}
