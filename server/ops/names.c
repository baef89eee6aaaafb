/* Removing, renaming and linking. */
#include <string.h>

#include "server/ops/once.h"

static enum fsal_error read_name_to_remove(struct ops_bytes bytes, bool is_directory,
					   struct name *name)
{
	enum fsal_error error = ops_read_name(bytes, name);

	if (error || !ops_name_is_dots(name))
		return error;
	if (!is_directory)
		return FSAL_ISDIR;
	/* RFC 1813, 3.3.13. */
	return strcmp(name->text, ".") == 0 ? FSAL_INVAL : FSAL_EXIST;
}

static enum fsal_error check_movable(const struct ops_request *request,
				     struct ops_object *directory, const struct name *name)
{
	return handles_check_movable(request->ops->handles, &directory->location, &directory->file,
				     name->text);
}

/* The file whose name is about to go. Its delegations are recalled, and no new one is given. */
struct named_file {
	bool found;
	struct state_change in_state;
};

static enum fsal_error begin_unnaming(const struct ops_request *request,
				      struct ops_object *directory, const struct name *name,
				      struct named_file *named)
{
	struct fsal_context context = context_for(request, directory);
	struct state *state = request->ops->state;
	struct fsal_entry entry;

	named->found = (delegations_may_exist(state) || pins_need_notice(state)) &&
		       fsal_lookup(&context, &directory->file, name->text, &entry) == FSAL_OK &&
		       entry.attr.type == FSAL_REGULAR;
	if (!named->found)
		return FSAL_OK;
	named->in_state = state_begin_change(state, &entry.attr);

	struct fsal_inode inode = fsal_inode_of(directory->file.volume, &entry.id);

	pin_note_unnaming(state, &inode);
	return delegations_break(state, &inode, request->lease, SHARE_WRITE, false);
}

static void end_unnaming(const struct named_file *named)
{
	if (named->found)
		state_end_change(&named->in_state);
}

enum fsal_error ops_remove(const struct ops_request *request, struct ops_object *directory,
			   struct ops_bytes name, bool is_directory, struct ops_change *change)
{
	struct pending_change pending = ops_begin_reported_change(request, directory, change);
	struct named_file removed = { 0 };
	struct name clean;
	enum fsal_error error = read_name_to_remove(name, is_directory, &clean);

	ops_trace_name(request, directory, name);
	if (!error)
		error = is_directory ? check_movable(request, directory, &clean)
				     : begin_unnaming(request, directory, &clean, &removed);
	if (!error)
		error = once_remove(request, directory, clean.text, is_directory);
	end_unnaming(&removed);
	ops_end_change(&pending, error);
	if (!error)
		mark_changed(directory);
	return error;
}

/* Two exports of one filesystem are two volumes, so no file can escape its export's options. */
static bool on_one_volume(const struct ops_object *a, const struct ops_object *b)
{
	return a->file.volume == b->file.volume;
}

static enum fsal_error rename_names(const struct ops_request *request, struct ops_object *from,
				    struct ops_bytes from_bytes, struct ops_object *to,
				    struct ops_bytes to_bytes)
{
	struct named_file moved = { 0 };
	struct named_file replaced = { 0 };
	struct name from_name;
	struct name to_name;
	enum fsal_error error = ops_read_name(from_bytes, &from_name);

	if (!error)
		error = ops_read_name(to_bytes, &to_name);
	if (error)
		return error;
	if (ops_name_is_dots(&from_name) || ops_name_is_dots(&to_name))
		return FSAL_INVAL;
	error = check_movable(request, from, &from_name);
	if (!error)
		error = check_movable(request, to, &to_name);
	if (!error)
		error = begin_unnaming(request, from, &from_name, &moved);
	if (!error)
		error = begin_unnaming(request, to, &to_name, &replaced);
	if (!error)
		error = once_rename(request, from, from_name.text, to, to_name.text);
	end_unnaming(&replaced);
	end_unnaming(&moved);
	return error;
}

/* A rename between two names of one file does nothing, and so must not count as a change. */
static bool has_kept_name(const struct ops_request *request, struct ops_object *directory,
			  struct ops_bytes name)
{
	struct fsal_context context = context_for(request, directory);
	struct timespec before = directory->file.attr.ctime;
	const struct timespec *after = &directory->file.attr.ctime;
	struct fsal_entry entry;
	struct name clean;

	return request->is_version_4 && !fsal_refresh(&directory->file) &&
	       after->tv_sec == before.tv_sec && after->tv_nsec == before.tv_nsec &&
	       !ops_read_name(name, &clean) &&
	       !fsal_lookup(&context, &directory->file, clean.text, &entry);
}

enum fsal_error ops_rename(const struct ops_request *request, struct ops_object *from,
			   struct ops_bytes from_name, struct ops_object *to,
			   struct ops_bytes to_name, struct ops_change changes[2])
{
	ops_trace_name(request, from, from_name);
	ops_trace_new_name(request, to, to_name);
	if (!on_one_volume(from, to))
		return FSAL_XDEV;

	bool one_directory = fsal_same_id(&from->file.id, &to->file.id);
	struct pending_change in_from = ops_begin_reported_change(request, from, &changes[0]);
	struct pending_change in_to =
		one_directory ? in_from : ops_begin_reported_change(request, to, &changes[1]);
	enum fsal_error error = rename_names(request, from, from_name, to, to_name);
	enum fsal_error outcome =
		!error && has_kept_name(request, from, from_name) ? FSAL_EXIST : error;

	ops_end_change(&in_from, outcome);
	if (one_directory)
		changes[1] = changes[0];
	else
		ops_end_change(&in_to, outcome);
	if (error)
		return error;
	mark_changed(to);
	if (!one_directory)
		mark_changed(from);
	return FSAL_OK;
}

enum fsal_error ops_link(const struct ops_request *request, struct ops_object *file,
			 struct ops_object *directory, struct ops_bytes name,
			 struct ops_change *change)
{
	struct ops_change unused;
	struct name clean;

	ops_trace_link(request, file, directory, name);
	if (!on_one_volume(file, directory))
		return FSAL_XDEV;

	struct pending_change in_directory = ops_begin_reported_change(request, directory, change);
	struct pending_change in_file = ops_begin_change(request, file, &unused);
	enum fsal_error error = in_file.error ? in_file.error : ops_read_name(name, &clean);

	if (!error && ops_name_is_dots(&clean))
		error = FSAL_EXIST;
	if (!error)
		error = once_link(request, file, directory, clean.text);
	ops_end_change(&in_file, error);
	ops_end_change(&in_directory, error);
	if (error)
		return error;
	if (needs_own_sync(file))
		mark_changed(file);
	mark_changed(directory);
	return FSAL_OK;
}
