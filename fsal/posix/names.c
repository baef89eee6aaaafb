/* Making, removing and moving names. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/fence.h"
#include "fsal/posix/file.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/lookup.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/sorted_listing.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/sync.h"
#include "fsal/posix/syscalls.h"

static enum fsal_error prepare_to_change(const struct fsal_context *context,
					 const struct fsal_file *directory)
{
	enum fsal_error error = confine_recheck_reachable(directory);

	return error ? error : identity_act_as_caller(backend_of(volume_of(directory)), context);
}

/* Gives FSAL_EXIST if the name is taken. It does not enter a mount, whose disk may hang. */
static enum fsal_error announce_new_name(const struct fsal_context *context,
					 const struct fsal_file *directory, const char *name)
{
	if (!context->observer)
		return FSAL_OK;

	int fd = syscall_open_no_symlinks(path_fd(directory), name, O_PATH, RESOLVE_NO_XDEV);

	if (fd >= 0)
		close(fd);
	if (fd >= 0 || errno == EXDEV)
		return FSAL_EXIST;
	context->observer->before(context->observer, NULL, NULL);
	return FSAL_OK;
}

static void record_new_name(const struct fsal_file *directory, const char *name,
			    const struct fsal_entry *entry)
{
	map_record_new_name(directory, name, entry);
	sorted_listing_note_change(directory, name, entry);
}

static int link_fd(int fd, const struct fsal_file *directory, const char *name)
{
	return linkat(backend_of(volume_of(directory))->proc_fd, syscall_proc_name(fd).text,
		      path_fd(directory), name, AT_SYMLINK_FOLLOW);
}

/* The name appears only once the times are set, so no crash can leave it without them. */
static int create_with_times(const struct fsal_file *directory, const char *name,
			     const struct fsal_new_file *what)
{
	int fd = openat(path_fd(directory), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, what->mode);

	if (fd >= 0 && (futimens(fd, what->times) != 0 || link_fd(fd, directory, name) != 0)) {
		close(fd);
		return -1;
	}
	return fd;
}

static enum fsal_error make_regular(const struct fsal_file *directory, const char *name,
				    const struct fsal_new_file *what, struct fsal_entry *entry)
{
	bool at_once = what->times && !volume_of(directory)->filesystem->has_slow_tmpfile;
	int fd = at_once ? create_with_times(directory, name, what) : -1;
	enum fsal_error error = FSAL_OK;
	struct statx status;

	/* This is also the fallback if O_TMPFILE fails, and then gives the real error. */
	if (fd < 0) {
		fd = openat(path_fd(directory), name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			    what->mode);
		if (fd < 0)
			return syscall_error();
		if (what->times)
			error = syscall_result(futimens(fd, what->times));
	}
	if (!error)
		error = lookup_opened(directory, name, fd, &status, entry);
	close(fd);
	return posix_error_after_change(error);
}

static int make_node(int directory, const char *name, const struct fsal_new_file *what)
{
	static const mode_t formats[] = {
		[FSAL_BLOCK_DEVICE] = S_IFBLK,
		[FSAL_CHAR_DEVICE] = S_IFCHR,
		[FSAL_SOCKET] = S_IFSOCK,
		[FSAL_FIFO] = S_IFIFO,
	};

	if (what->type == FSAL_DIRECTORY)
		return mkdirat(directory, name, what->mode);
	if (what->type == FSAL_SYMLINK)
		return symlinkat(what->target, directory, name);
	return mknodat(directory, name, formats[what->type] | what->mode,
		       makedev(what->device.major, what->device.minor));
}

static enum fsal_error make_other(const struct fsal_file *directory, const char *name,
				  const struct fsal_new_file *what, struct fsal_entry *entry)
{
	struct statx status;

	if (make_node(path_fd(directory), name, what) != 0)
		return syscall_error();
	return posix_error_after_change(lookup_name(directory, name, false, &status, entry));
}

/* The umask is the whole process's, so the kernel cannot be left to apply a caller's. */
static uint32_t mode_after_umask(const struct fsal_file *directory,
				 const struct fsal_new_file *what)
{
	bool inherits = what->mode & what->umask && fsal_has(directory->volume, FSAL_HAS_ACLS) &&
			getxattr(syscall_proc_path(path_fd(directory)).text,
				 "system.posix_acl_default", NULL, 0) > 0;

	return inherits ? what->mode : what->mode & ~what->umask;
}

enum fsal_error posix_make(const struct fsal_context *context, struct fsal_file *directory,
			   const char *name, const struct fsal_new_file *what,
			   struct fsal_entry *entry)
{
	/* Other types are opened after their creation to get an id, which needs a descriptor. */
	if (what->type != FSAL_REGULAR && !file_ensure_spare_descriptors(volume_of(directory)))
		return FSAL_TRY_LATER;

	enum fsal_error error = prepare_to_change(context, directory);

	if (!error)
		error = announce_new_name(context, directory, name);
	if (error)
		return error;

	struct fsal_new_file masked = *what;

	masked.mode = mode_after_umask(directory, what);

	struct map_name_locks locks = map_lock_name(directory, name);

	error = what->type == FSAL_REGULAR ? make_regular(directory, name, &masked, entry)
					   : make_other(directory, name, &masked, entry);
	if (!error)
		record_new_name(directory, name, entry);
	map_unlock_names(locks);
	return error;
}

/* What a name led to just before it was changed. */
struct target {
	const struct fsal_file *directory;
	const char *name;
	bool found;
	struct fsal_entry entry;
	uint64_t found_at; /* by map_clock() */
};

/* FUSE caches each name of a file on its own, so a link count may miss a link just made. */
static void refresh_link_count(struct target *target)
{
	const struct posix_volume *volume = volume_of(target->directory);
	struct statx status;

	if (volume->base.id_kind == FSAL_ID_MAPPED && !volume->filesystem->local &&
	    !volume->opens_by_number && target->entry.attr.type != FSAL_DIRECTORY &&
	    statx(path_fd(target->directory), target->name,
		  AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_NLINK, &status) == 0)
		target->entry.attr.nlink = status.stx_nlink;
}

static enum fsal_error find_target(const struct fsal_context *context, struct target *target)
{
	const struct posix_backend *backend = backend_of(volume_of(target->directory));
	enum fsal_error error = identity_act_as_caller(backend, context);
	struct statx status;

	target->found_at = map_clock(target->directory);
	if (!error)
		error = lookup_name(target->directory, target->name, false, &status,
				    &target->entry);
	target->found = !error;
	if (target->found)
		refresh_link_count(target);
	if (error == FSAL_OTHER_VOLUME || (!error && state_guard_is_on_its_path(backend, &status)))
		return FSAL_ACCES;
	return error == FSAL_NOENT ? FSAL_OK : error;
}

static void announce(const struct fsal_context *context, const struct target *from,
		     const struct target *to)
{
	if (context->observer && from->found)
		context->observer->before(context->observer, &from->entry.id,
					  to && to->found ? &to->entry.id : NULL);
}

static bool is_last_name(const struct target *target)
{
	return target->found &&
	       (target->entry.attr.type == FSAL_DIRECTORY || target->entry.attr.nlink <= 1);
}

static void close_target(const struct target *target, bool with_writes)
{
	const struct fsal_file *directory = target->directory;

	descriptor_cache_forget(backend_of(volume_of(directory))->descriptors, directory->volume,
				&target->entry.id, with_writes);
}

/*
 * The descriptor for writing stays open in case the removal fails, except on filesystems like FUSE,
 * where removing an open file leaves a hidden name behind.
 */
static void prepare_to_unlink(const struct target *target)
{
	struct posix_volume *volume = volume_of(target->directory);
	bool with_writes = is_last_name(target) && !volume->filesystem->local;

	if (with_writes)
		sync_cached_writes(volume, &target->entry.id);
	if (target->found)
		close_target(target, with_writes);
}

/* A removed file keeps its disk space for as long as a descriptor is open. */
static void finish_unlink(const struct target *target)
{
	if (target->found)
		map_record_unlink(target->directory, target->name, &target->entry,
				  is_last_name(target), target->found_at);
	if (is_last_name(target))
		close_target(target, true);
}

static enum fsal_error remove_name(const struct fsal_context *context,
				   const struct fsal_file *directory, const char *name,
				   bool is_directory)
{
	const struct posix_volume *volume = volume_of(directory);
	struct target target = { .directory = directory, .name = name };
	enum fsal_error error = confine_recheck_reachable(directory);

	if (!error)
		error = find_target(context, &target);
	if (error)
		return error;

	map_begin_change(directory, false);
	prepare_to_unlink(&target);
	announce(context, &target, NULL);
	error = identity_act_as_caller(backend_of(volume), context);
	if (!error)
		error = syscall_result(
			unlinkat(path_fd(directory), name, is_directory ? AT_REMOVEDIR : 0));
	if (!error) {
		finish_unlink(&target);
		sorted_listing_note_change(directory, name, NULL);
	}
	map_end_change(directory);
	return error == FSAL_EXIST ? FSAL_NOTEMPTY : error;
}

enum fsal_error posix_remove(const struct fsal_context *context, struct fsal_file *directory,
			     const char *name, bool is_directory)
{
	struct map_name_locks locks = map_lock_name(directory, name);
	enum fsal_error error = remove_name(context, directory, name, is_directory);

	map_unlock_names(locks);
	return error;
}

static bool name_exists(const struct target *target)
{
	struct stat status;

	return fstatat(path_fd(target->directory), target->name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void finish_rename(const struct fsal_context *context, const struct target *from,
			  const struct target *to)
{
	bool is_one_file = from->found && to->found && fsal_same_id(&from->entry.id, &to->entry.id);

	/* Between two names of one file, a rename changes at most the case of its letters. */
	if (!from->found || (is_one_file && name_exists(from)))
		return;
	if (!is_one_file)
		finish_unlink(to);
	map_record_rename(from->directory, from->name, to->directory, to->name, &from->entry,
			  !context->waives_durability);
	sorted_listing_note_change(from->directory, from->name, NULL);
	sorted_listing_note_change(to->directory, to->name, &from->entry);
}

static enum fsal_error move(const struct fsal_context *context, const struct target *from,
			    const struct target *to)
{
	map_begin_change(to->directory, true);
	prepare_to_unlink(to);
	announce(context, from, to);

	enum fsal_error error =
		identity_act_as_caller(backend_of(volume_of(to->directory)), context);

	if (!error)
		error = syscall_result(renameat(path_fd(from->directory), from->name,
						path_fd(to->directory), to->name));
	if (!error)
		finish_rename(context, from, to);
	map_end_change(to->directory);
	return error;
}

enum fsal_error posix_rename(const struct fsal_context *context, struct fsal_file *from,
			     const char *from_name, struct fsal_file *to, const char *to_name)
{
	struct target moved = { .directory = from, .name = from_name };
	struct target replaced = { .directory = to, .name = to_name };
	struct map_name_locks locks = map_lock_names(from, from_name, to, to_name);
	enum fsal_error error = confine_recheck_reachable(to);

	if (!error && path_fd(from) != path_fd(to))
		error = confine_recheck_reachable(from);
	if (!error)
		error = find_target(context, &moved);
	if (!error)
		error = find_target(context, &replaced);
	if (!error)
		error = move(context, &moved, &replaced);
	map_unlock_names(locks);
	return error;
}

enum fsal_error posix_link(const struct fsal_context *context, struct fsal_file *file,
			   struct fsal_file *directory, const char *name)
{
	enum fsal_error error = prepare_to_change(context, directory);
	struct fsal_entry entry = { file->id, file->attr };

	if (!error)
		error = announce_new_name(context, directory, name);
	if (error)
		return error;

	struct map_name_locks locks = map_lock_name(directory, name);

	entry.attr.nlink++;
	map_begin_change(directory, false);
	error = syscall_result(link_fd(path_fd(file), directory, name));
	/* The new name is likelier to last: programs link a temporary file and then remove it. */
	if (!error)
		record_new_name(directory, name, &entry);
	map_end_change(directory);
	map_unlock_names(locks);
	return error == FSAL_NOENT ? FSAL_STALE : error;
}
