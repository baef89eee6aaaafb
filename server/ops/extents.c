/* Holes, reserved space and copies. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/ops/once.h"

enum {
	COPY_BUFFER = 256 * 1024
};

enum fsal_error ops_seek(const struct ops_request *request, struct ops_object *file, bool for_hole,
			 uint64_t *offset)
{
	struct fsal_open_file *opened;
	enum fsal_error error = ops_break_delegations(request, file, SHARE_READ);

	if (!error)
		error = ops_open_data(request, file, FSAL_READING, &opened);
	if (error)
		return error;
	error = fsal_seek(opened, for_hole, offset);
	ops_close_data(file, opened);
	return error;
}

static enum fsal_error open_to_write(const struct pending_change *pending)
{
	struct ops_object *file = pending->object;

	if (pending->error || file->written)
		return pending->error;
	return ops_open_data(pending->request, file, FSAL_WRITING, &file->written);
}

enum fsal_error ops_allocate(const struct ops_request *request, struct ops_object *file,
			     uint64_t offset, uint64_t length, bool punch_hole)
{
	struct ops_change unused;
	struct pending_change pending = ops_begin_change(request, file, &unused);
	enum fsal_error error = open_to_write(&pending);

	if (!error)
		error = once_allocate(request, file, offset, length, punch_hole);
	ops_end_change(&pending, error);
	if (!error)
		mark_changed(file);
	return error;
}

/* Either disk may hang, and the thread pool has to know which one the call is waiting for. */
static enum fsal_error turn_to(const struct ops_request *request, const struct ops_object *object)
{
	const struct export_caller *caller = &request->caller;

	return !caller->move || caller->move(caller->call, handles_disk_of(&object->location))
		       ? FSAL_OK
		       : FSAL_TRY_LATER;
}

/* What has been copied counts, even if an error follows. */
static enum fsal_error copy_by_reading(const struct pending_change *pending,
				       const struct ops_object *from, struct fsal_open_file *source,
				       struct fsal_copy *copy)
{
	const struct ops_object *to = pending->object;
	struct fsal_context context = context_for(pending->request, to);
	void *buffer = must_malloc(COPY_BUFFER);
	enum fsal_error error = FSAL_OK;
	uint64_t done = 0;

	for (size_t length = 1; !error && length && done < copy->length;
	     done += error ? 0 : length) {
		length = copy->length - done < COPY_BUFFER ? (size_t)(copy->length - done)
							   : COPY_BUFFER;
		error = turn_to(pending->request, from);
		if (!error)
			error = fsal_read(&context, source, copy->from_offset + done, buffer,
					  &length);
		if (!error)
			error = turn_to(pending->request, to);
		if (!error)
			error = fsal_write(&context, to->written, copy->to_offset + done, buffer,
					   &length);
	}
	free(buffer);
	copy->length = done;
	return done ? FSAL_OK : error;
}

enum fsal_error ops_copy(const struct ops_request *request, struct ops_object *from,
			 struct ops_object *to, struct fsal_copy *copy)
{
	struct fsal_context context = context_for(request, to);
	struct fsal_open_file *source;
	enum fsal_error error = ops_break_delegations(request, from, SHARE_READ);

	if (!error)
		error = ops_open_data(request, from, FSAL_READING, &source);
	if (error)
		return error;

	struct ops_change unused;
	struct pending_change pending = ops_begin_change(request, to, &unused);

	error = open_to_write(&pending);
	if (!error && once_begin(request, to, &copy->length, &error)) {
		error = fsal_copy(&context, source, to->written, copy);
		if (!copy->clone && (error == FSAL_XDEV || error == FSAL_NOTSUPP))
			error = copy_by_reading(&pending, from, source, copy);
		once_end(request, copy->length, error);
	}
	ops_end_change(&pending, error);
	ops_close_data(from, source);
	if (request->traced && !error)
		request->traced->written_bytes += copy->length;
	if (!error)
		mark_changed(to);
	return error;
}
