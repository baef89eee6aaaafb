/* Finding names in a directory, and listing them. */
#include "fsal/posix/lookup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdalign.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/attributes.h"
#include "fsal/posix/confine.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"

enum {
	LIST_BUFFER_MIN = 1024,
	LIST_BUFFER_MAX = 32 * 1024,
	BTRFS_PLACEHOLDER_INODE = 2,
};

/*
 * A btrfs snapshot has an empty placeholder directory wherever its source had a nested subvolume.
 * All placeholders share one inode number, and their handles cannot be opened.
 */
static bool is_placeholder(const struct posix_volume *volume, const struct statx *status)
{
	return volume->filesystem->has_subvolumes && status->stx_ino == BTRFS_PLACEHOLDER_INODE;
}

enum fsal_error lookup_name(const struct fsal_file *directory, const char *name, bool nowait,
			    struct statx *status, struct fsal_entry *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	int fd = syscall_open_no_symlinks(path_fd(directory), name, O_PATH,
					  RESOLVE_NO_XDEV | (nowait ? RESOLVE_CACHED : 0));

	if (fd < 0 && nowait && errno != ENOENT)
		return FSAL_WOULD_BLOCK;
	if (fd < 0)
		return errno == EXDEV ? FSAL_OTHER_VOLUME : syscall_error();

	enum fsal_error error = attributes_read_entry(volume, fd, status, entry);

	if (!error && state_guard_is_state_dir(volume, fd, status))
		error = FSAL_ACCES;
	close(fd);
	return !error && is_placeholder(volume, status) ? FSAL_NOENT : error;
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
	error = lookup_name(directory, name, context->nowait, &status, entry);
	if (!error)
		error = map_record_name(directory, name, &entry->id, context->nowait);

	/* If the directory has just been moved out of the volume, its parent is outside too. */
	if (upward && !error)
		error = confine_check_inside(volume, path_fd(directory), context->nowait);
	return error;
}

static bool is_hidden(const struct fsal_file *directory, const struct dirent64 *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	struct statx status;

	if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
	    (volume->filesystem->local && !volume->filesystem->has_subvolumes &&
	     entry->d_ino != backend_of(volume)->state_path[0].number))
		return false;

	int fd = syscall_open_no_symlinks(path_fd(directory), entry->d_name, O_PATH,
					  RESOLVE_NO_XDEV);
	bool hidden =
		fd >= 0 && syscall_statx(fd, &status) == FSAL_OK &&
		(state_guard_is_state_dir(volume, fd, &status) || is_placeholder(volume, &status));

	if (fd >= 0)
		close(fd);
	return hidden;
}

/* Returns false if listing->take() has stopped the listing. */
static bool pass_on_entries(const struct fsal_file *directory, const struct fsal_listing *listing,
			    const char *entries, size_t size)
{
	const struct dirent64 *entry;

	for (size_t at = 0; at < size; at += entry->d_reclen) {
		entry = (const struct dirent64 *)(entries + at);

		struct fsal_listed listed = { entry->d_name, entry->d_ino, (uint64_t)entry->d_off };

		if (is_hidden(directory, entry))
			continue;
		if (strcmp(entry->d_name, "..") == 0 && confine_is_volume_root(directory))
			listed.fileid = directory->attr.fileid;
		if (!listing->take(listing->context, &listed))
			return false;
	}
	return true;
}

static enum fsal_error list_from(int fd, const struct fsal_file *directory,
				 struct fsal_listing *listing)
{
	alignas(struct dirent64) char entries[LIST_BUFFER_MAX];
	size_t size = listing->size_hint + LIST_BUFFER_MIN;

	if (listing->cookie > INT64_MAX || lseek(fd, (off_t)listing->cookie, SEEK_SET) < 0)
		return FSAL_BAD_COOKIE;
	for (;;) {
		ssize_t got =
			getdents64(fd, entries, size < sizeof(entries) ? size : sizeof(entries));

		if (got < 0)
			return errno == ENOENT ? FSAL_STALE : syscall_error();
		listing->at_end = got == 0;
		if (listing->at_end || !pass_on_entries(directory, listing, entries, (size_t)got))
			return FSAL_OK;
	}
}

enum fsal_error posix_list(const struct fsal_context *context, struct fsal_file *directory,
			   struct fsal_listing *listing)
{
	const struct posix_backend *backend = backend_of(volume_of(directory));
	enum fsal_error error = identity_act_as_caller(backend, context);

	if (error)
		return error;

	/* A new descriptor has its own position, and opening it checks the caller's permission. */
	int fd = openat(backend->proc_fd, syscall_proc_name(path_fd(directory)).text,
			O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return syscall_error();
	listing->ordered = volume_of(directory)->filesystem->has_ordered_cookies;
	error = list_from(fd, directory, listing);
	close(fd);
	return error;
}
