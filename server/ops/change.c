/* The steps of every change: registering with state/, before and after attributes, the sync. */
#include <assert.h>

#include "server/base/log.h"
#include "server/ops/internal.h"

/* Where two changes overlap, neither waits. Both just leave out their before-attributes. */
struct pending_change ops_begin_change(const struct ops_request *request, struct ops_object *object,
				       struct ops_change *result)
{
	assert(object->grant.writable && object->file.volume && !request->caller.nowait);

	struct state_change in_state = state_begin_change(request->ops->state, &object->file);

	result->has_before = in_state.began_alone && fsal_refresh(&object->file) == FSAL_OK;
	result->before = object->file.attr;
	return (struct pending_change){ object, result, in_state };
}

void ops_end_change(const struct pending_change *pending)
{
	struct fsal_file *file = &pending->object->file;
	struct ops_change *result = pending->result;

	result->has_after = fsal_refresh(file) == FSAL_OK;
	result->after = file->attr;
	if (!state_end_change(&pending->in_state) || !result->has_after)
		result->has_before = false;
}

enum fsal_error ops_sync(const struct ops_request *request, struct ops_object *object)
{
	enum fsal_error error =
		object->needs_sync ? fsal_sync(&object->file, object->written) : FSAL_OK;

	object->needs_sync = false;
	if (error)
		log_limited("a change by %s did not reach the disk: %s",
			    address_show(request->caller.address).text, fsal_error_text(error));

	/* The change has been made, so "try later" would have the client run it twice. */
	return error == FSAL_TRY_LATER ? FSAL_IO : error;
}

enum fsal_error ops_commit(const struct ops_request *request, struct ops_object *file,
			   struct ops_change *change)
{
	const struct fsal_attr *attr = &file->file.attr;

	*change = (struct ops_change){ .has_after = true, .after = *attr };
	if (attr->type != FSAL_REGULAR)
		return attr->type == FSAL_DIRECTORY ? FSAL_ISDIR : FSAL_INVAL;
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
