/* The steps of every change: registering with state/, before and after attributes, the sync. */
#include <assert.h>

#include "server/base/clock.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/ops/internal.h"

enum {
	REREADINGS_MAX = 4,
	JUST_FOUND_US = 50,
};

enum fsal_error ops_break_delegations(const struct ops_request *request, struct ops_object *object,
				      unsigned access)
{
	struct state *state = request->ops->state;

	if (!delegations_may_exist(state) || object->file.attr.type != FSAL_REGULAR)
		return FSAL_OK;

	struct fsal_inode inode = ops_inode(object);

	if (request->lease_by_address &&
	    delegation_is_held_from(state, &inode, request->caller.address))
		return FSAL_OK;

	enum fsal_error error = delegations_break(state, &inode, request->lease, access, true);

	if (!error || request->caller.nowait)
		return error;
	error = delegations_break(state, &inode, request->lease, access, false);

	/* The holder may have written to the file before it gave the delegation back. */
	return error || !object->file.volume ? error : fsal_refresh(&object->file);
}

enum fsal_error ops_change_attribute(const struct ops_request *request, struct ops_object *object,
				     uint64_t *change)
{
	struct fsal_inode inode = ops_inode(object);
	enum fsal_error error = FSAL_OK;

	*change = 0;
	for (int i = 0;
	     !error && !state_read_change(request->ops->state, &inode, &object->file.attr, change);
	     i++) {
		error = object->file.volume ? fsal_refresh(&object->file)
					    : ops_find_file(request, object);
		if (object->location.hidden)
			ops_hide_attr(&object->file.attr);

		/* The file changes all the time, so the value from just before these attributes
		 * will do. */
		if (i == REREADINGS_MAX)
			break;
	}
	return error;
}

/*
 * Attributes that were read a moment ago serve as the before-attributes if no change of ours has
 * run since. A local program's change can slip in between any reading and the change itself.
 */
static bool has_current_attr(const struct ops_object *object, const struct state_change *change)
{
	return object->found_at && state_is_first_change(change, object->changes_when_found) &&
	       clock_now() - object->found_at < (uint64_t)JUST_FOUND_US * NS_PER_US;
}

/* Where two changes overlap, neither waits. Both just leave out their before-attributes. */
struct pending_change ops_begin_change(const struct ops_request *request, struct ops_object *object,
				       struct ops_change *result)
{
	assert(object->grant.writable && object->file.volume && !request->caller.nowait);

	struct state_change in_state = state_begin_change(request->ops->state, &object->file.attr);
	enum fsal_error error = ops_break_delegations(request, object, SHARE_WRITE);

	result->has_before = in_state.began_alone && (has_current_attr(object, &in_state) ||
						      fsal_refresh(&object->file) == FSAL_OK);
	result->before = object->file.attr;
	return (struct pending_change){ request, object, result, in_state, .error = error };
}

struct pending_change ops_begin_reported_change(const struct ops_request *request,
						struct ops_object *object,
						struct ops_change *result)
{
	struct pending_change pending = ops_begin_change(request, object, result);

	pending.wants_change_info = request->is_version_4;
	if (pending.wants_change_info &&
	    ops_change_attribute(request, object, &result->change_before))
		result->has_before = false;
	return pending;
}

/* `error` is that of the change. One that has failed has changed nothing, unless it was the disk.
 */
void ops_end_change(const struct pending_change *pending, enum fsal_error error)
{
	struct state *state = pending->request->ops->state;
	struct ops_object *object = pending->object;
	struct ops_change *result = pending->result;

	result->has_after = fsal_refresh(&object->file) == FSAL_OK;
	result->after = object->file.attr;
	if (result->has_after &&
	    (!error || error == FSAL_IO || error == FSAL_NOSPC || error == FSAL_DQUOT))
		state_note_change(state, &pending->in_state, &object->file,
				  result->has_before ? &result->before : NULL);
	if (pending->wants_change_info &&
	    ops_change_attribute(pending->request, object, &result->change_after))
		result->has_before = false;
	if (!state_end_change(&pending->in_state) || !result->has_after)
		result->has_before = false;
}

enum fsal_error ops_error_after_change(enum fsal_error error)
{
	if (error != FSAL_TRY_LATER)
		return error;
	fence_confirm_twice();
	return FSAL_IO;
}

enum fsal_error ops_sync(const struct ops_request *request, struct ops_object *object)
{
	enum fsal_error error =
		object->needs_sync ? fsal_sync(&object->file, object->written) : FSAL_OK;

	object->needs_sync = false;
	if (error)
		log_limited("a change by %s did not reach the disk: %s",
			    address_show(request->caller.address).text, fsal_error_text(error));
	return ops_error_after_change(error);
}

enum fsal_error ops_commit(const struct ops_request *request, struct ops_object *file,
			   struct ops_change *change)
{
	const struct fsal_attr *attr = &file->file.attr;

	*change = (struct ops_change){ .has_after = true, .after = *attr };
	if (attr->type != FSAL_REGULAR)
		return attr->type == FSAL_DIRECTORY ? FSAL_ISDIR : FSAL_INVAL;

	/* A file with no name does not outlive a crash. */
	if (attr->nlink)
		mark_changed(file);

	enum fsal_error error = ops_sync(request, file);

	change->has_after = fsal_refresh(&file->file) == FSAL_OK;
	change->after = *attr;
	return error;
}

uint64_t ops_write_verifier(const struct ops *ops)
{
	return ops->first_verifier + fsal_sync_failures(ops->backend);
}

enum fsal_error ops_sync_volume(const struct ops_request *request, struct ops_object *object)
{
	if (object->grant.options.async)
		return FSAL_OK;
	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;

	enum fsal_error error =
		handles_connect(request->ops->handles, &request->caller, &object->location);

	return error ? error : fsal_sync_volume(object->location.files);
}
