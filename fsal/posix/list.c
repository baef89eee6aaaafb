/* Listing a directory. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdalign.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/lookup.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/sorted_listing.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"

enum {
	LIST_BUFFER_MIN = 1024,
	LIST_BUFFER_MAX = 32 * 1024,
};

static bool is_hidden(const struct fsal_file *directory, const struct dirent64 *entry)
{
	const struct posix_volume *volume = volume_of(directory);
	struct statx status;

	if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
	    !state_guard_may_have_number(volume, entry->d_ino))
		return false;

	int fd = syscall_open_no_symlinks(path_fd(directory), entry->d_name, O_PATH,
					  RESOLVE_NO_XDEV);
	bool hidden = fd >= 0 && syscall_statx(fd, &status) == FSAL_OK &&
		      (state_guard_is_state_dir(volume, fd, &status) ||
		       lookup_is_placeholder(volume, &status));

	if (fd >= 0)
		close(fd);
	return hidden;
}

static uint64_t fileid_of(const struct fsal_file *directory, const struct dirent64 *entry)
{
	if (strcmp(entry->d_name, "..") == 0 && confine_is_volume_root(directory))
		return directory->attr.fileid;
	if (!id_is_numbered_by_name(volume_of(directory), entry->d_type == DT_DIR))
		return filesystem_inode(volume_of(directory)->filesystem, entry->d_ino);
	return node_inode(map_number_for(directory, entry->d_name, entry->d_ino, false));
}

/* Returns false if listing->take() has stopped the listing. */
static bool pass_on_entries(const struct fsal_file *directory, const struct fsal_listing *listing,
			    const char *entries, size_t size)
{
	const struct dirent64 *entry;

	for (size_t at = 0; at < size; at += entry->d_reclen) {
		entry = (const struct dirent64 *)(entries + at);

		struct fsal_listed listed = { entry->d_name, fileid_of(directory, entry),
					      (uint64_t)entry->d_off };

		if (!is_hidden(directory, entry) && !listing->take(listing->context, &listed))
			return false;
	}
	return true;
}

static enum fsal_error read_entries(int fd, void *entries, size_t *size)
{
	ssize_t got = getdents64(fd, entries, *size);

	*size = (size_t)got;
	return syscall_result(got);
}

static enum fsal_error list_from(int fd, const struct fsal_file *directory,
				 struct fsal_listing *listing)
{
	enum directory_offsets offsets = volume_of(directory)->filesystem->offsets;
	bool sorted = offsets == OFFSETS_ARE_INDEXES;
	alignas(struct dirent64) char entries[LIST_BUFFER_MAX];
	size_t wanted = listing->size_hint + LIST_BUFFER_MIN;
	uint64_t position = listing->cookie;

	if (position > INT64_MAX || (!sorted && lseek(fd, (off_t)position, SEEK_SET) < 0))
		return FSAL_BAD_COOKIE;
	listing->ordered = offsets != OFFSETS_LAST;
	for (;;) {
		size_t size = wanted < sizeof(entries) ? wanted : sizeof(entries);
		enum fsal_error error =
			sorted ? sorted_listing_read(directory, fd, &position, entries, &size)
			       : read_entries(fd, entries, &size);

		if (error)
			return error == FSAL_NOENT ? FSAL_STALE : error;
		listing->at_end = size == 0;
		if (listing->at_end || !pass_on_entries(directory, listing, entries, size))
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
	error = list_from(fd, directory, listing);
	close(fd);
	return error;
}
