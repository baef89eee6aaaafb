/* Making, removing and moving names. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fsal/posix/internal.h"

static enum fsal_error prepare_to_change(const struct fsal_context *context,
					 const struct fsal_file *directory)
{
	const struct posix_volume *volume = volume_of(directory);
	enum fsal_error error = check_reachable(volume, path_fd(directory));

	return error ? error : act_as(backend_of(volume), context);
}

static int link_fd(int fd, const struct fsal_file *directory, const char *name)
{
	return linkat(backend_of(volume_of(directory))->proc_fd, name_in_proc(fd).text,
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
	int fd = what->times ? create_with_times(directory, name, what) : -1;
	enum fsal_error error = FSAL_OK;
	struct statx status;

	/* Also for a filesystem without O_TMPFILE, and to learn the true reason for a failure. */
	if (fd < 0) {
		fd = openat(path_fd(directory), name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			    what->mode);
		if (fd < 0)
			return last_error();
		if (what->times)
			error = checked(futimens(fd, what->times));
	}
	if (!error)
		error = describe(volume_of(directory), fd, &status, entry);
	close(fd);
	return error;
}

static int make_other(int directory, const char *name, const struct fsal_new_file *what)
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

enum fsal_error posix_make(const struct fsal_context *context, struct fsal_file *directory,
			   const char *name, const struct fsal_new_file *what,
			   struct fsal_entry *entry)
{
	enum fsal_error error = prepare_to_change(context, directory);
	struct statx status;

	if (error)
		return error;
	if (what->type == FSAL_REGULAR)
		return make_regular(directory, name, what, entry);
	if (make_other(path_fd(directory), name, what) != 0)
		return last_error();
	return find_name(directory, name, false, &status, entry);
}

/* What a name led to just before it was changed. */
struct target {
	bool found;
	struct statx status;
	struct fsal_entry entry;
};

static enum fsal_error find_target(const struct fsal_file *directory, const char *name,
				   struct target *target)
{
	enum fsal_error error = find_name(directory, name, false, &target->status, &target->entry);

	target->found = !error;
	if (error == FSAL_NOENT)
		return FSAL_OK;
	if (error == FSAL_OTHER_VOLUME)
		return FSAL_ACCES;
	if (!error && holds_state_folder(backend_of(volume_of(directory)), &target->status))
		return FSAL_ACCES;
	return error;
}

/* An open file would keep its space, and FUSE would keep it under a hidden name. */
static void let_go_of(const struct fsal_file *directory, const struct target *target)
{
	if (target->found)
		descriptors_forget(backend_of(volume_of(directory))->descriptors, directory->volume,
				   &target->entry.id);
}

enum fsal_error posix_remove(const struct fsal_context *context, struct fsal_file *directory,
			     const char *name, bool is_directory)
{
	enum fsal_error error = prepare_to_change(context, directory);
	struct target target;

	if (!error)
		error = find_target(directory, name, &target);
	if (error)
		return error;
	let_go_of(directory, &target);
	error = checked(unlinkat(path_fd(directory), name, is_directory ? AT_REMOVEDIR : 0));
	return error == FSAL_EXIST ? FSAL_NOTEMPTY : error;
}

enum fsal_error posix_rename(const struct fsal_context *context, struct fsal_file *from,
			     const char *from_name, struct fsal_file *to, const char *to_name)
{
	enum fsal_error error = FSAL_OK;
	struct target moved;
	struct target replaced;

	if (path_fd(from) != path_fd(to))
		error = check_reachable(volume_of(from), path_fd(from));
	if (!error)
		error = prepare_to_change(context, to);
	if (!error)
		error = find_target(from, from_name, &moved);
	if (!error)
		error = find_target(to, to_name, &replaced);
	if (error)
		return error;
	let_go_of(to, &replaced);
	return checked(renameat(path_fd(from), from_name, path_fd(to), to_name));
}

enum fsal_error posix_link(const struct fsal_context *context, struct fsal_file *file,
			   struct fsal_file *directory, const char *name)
{
	enum fsal_error error = prepare_to_change(context, directory);

	if (!error)
		error = checked(link_fd(path_fd(file), directory, name));
	return error == FSAL_NOENT ? FSAL_STALE : error;
}
