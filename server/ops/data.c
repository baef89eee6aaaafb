/* Operations on one file's rights, data and attributes. */
#include "server/base/clock.h"
#include "server/ops/once.h"

/* A client does I/O on a device, FIFO or socket locally, so `ro` does not apply to those. */
static bool is_stored_here(const struct fsal_attr *attr)
{
	return attr->type == FSAL_REGULAR || attr->type == FSAL_DIRECTORY ||
	       attr->type == FSAL_SYMLINK;
}

enum fsal_error ops_access(const struct ops_request *request, struct ops_object *object,
			   struct ops_rights *rights)
{
	struct fsal_context context = context_for(request, object);

	if (!object->grant.writable && is_stored_here(&object->file.attr))
		rights->write = false;
	if (object->location.hidden)
		return FSAL_OK;

	unsigned granted = (rights->read ? FSAL_MAY_READ : 0) |
			   (rights->write ? FSAL_MAY_WRITE : 0) |
			   (rights->execute ? FSAL_MAY_EXECUTE : 0);
	enum fsal_error error = fsal_access(&context, &object->file, &granted);

	*rights = (struct ops_rights){ granted & FSAL_MAY_READ, granted & FSAL_MAY_WRITE,
				       granted & FSAL_MAY_EXECUTE };
	return error;
}

/* The owner is allowed without a look at the disk, so this asks as someone else. */
static bool is_on_read_only_disk(struct ops_object *file)
{
	struct fsal_context stranger = { .uid = !file->file.attr.uid };

	return fsal_may_open(&stranger, &file->file, FSAL_WRITING) == FSAL_ROFS;
}

/* A client reads a program in order to run it. */
enum fsal_error ops_may_open(const struct ops_request *request, struct ops_object *file,
			     unsigned access, bool was_open)
{
	struct fsal_context context = context_for(request, file);
	struct ops_rights rights = { access & SHARE_READ, access & SHARE_WRITE, false };
	enum fsal_error error = FSAL_OK;

	if (was_open) {
		if (rights.read)
			error = fsal_may_open(&context, &file->file, FSAL_READING);
		return error || !rights.write ? error
					      : fsal_may_open(&context, &file->file, FSAL_WRITING);
	}
	error = ops_access(request, file, &rights);
	if (!error && access & SHARE_READ && !rights.read) {
		struct ops_rights running = { .execute = true };

		error = ops_access(request, file, &running);
		rights.read = running.execute;
	}
	if (error ||
	    (rights.read == !!(access & SHARE_READ) && rights.write == !!(access & SHARE_WRITE)))
		return error;
	return access & SHARE_WRITE && !rights.write && is_on_read_only_disk(file) ? FSAL_ROFS
										   : FSAL_ACCES;
}

static enum fsal_error read_data(const struct ops_request *request, struct ops_object *file,
				 struct ops_reading *reading)
{
	struct fsal_context context = context_for(request, file);
	struct fsal_open_file *opened;

	if (!reading->length)
		return fsal_may_open(&context, &file->file, FSAL_READING);

	enum fsal_error error = ops_open_data(request, file, FSAL_READING, &opened);

	if (error)
		return error;
	if (reading->data)
		error = fsal_read(&context, opened, reading->offset, reading->data,
				  &reading->length);
	else
		error = fsal_read_to_pipe(opened, reading->offset, reading->pipe, &reading->length);
	ops_close_data(file, opened);
	return error;
}

enum fsal_error ops_read(const struct ops_request *request, struct ops_object *file,
			 struct ops_reading *reading)
{
	enum fsal_error error = ops_break_delegations(request, file, SHARE_READ);

	if (error)
		return error;

	uint64_t size = file->file.attr.size;
	uint64_t left = reading->offset < size ? size - reading->offset : 0;
	size_t expected = reading->length < left ? reading->length : (size_t)left;

	reading->length = expected;
	error = read_data(request, file, reading);

	bool has_shrunk = reading->length < expected;

	if (request->traced && !error)
		request->traced->read_bytes += reading->length;
	reading->at_end = has_shrunk || expected == left;
	return !error && has_shrunk ? fsal_refresh(&file->file) : error;
}

enum fsal_error ops_write(const struct ops_request *request, struct ops_object *file,
			  uint64_t offset, const void *data, size_t *length,
			  struct ops_change *change)
{
	struct pending_change pending = ops_begin_change(request, file, change);
	enum fsal_error error = pending.error;

	if (!error && !file->written)
		error = ops_open_data(request, file, FSAL_WRITING, &file->written);
	if (!error)
		error = once_write(request, file, offset, data, length);
	ops_end_change(&pending, error);
	if (request->traced && !error)
		request->traced->written_bytes += *length;
	if (!error)
		mark_changed(file);
	return error;
}

static bool is_time(struct timespec time)
{
	return time.tv_nsec >= 0 && (uint64_t)time.tv_nsec < NS_PER_SECOND;
}

/* The kernel would take these values for "now" or "leave it as it is". */
enum fsal_error ops_check_new_attr(const struct fsal_new_attr *attr)
{
	bool invalid = (attr->fields & FSAL_SET_UID && attr->uid == UINT32_MAX) ||
		       (attr->fields & FSAL_SET_GID && attr->gid == UINT32_MAX) ||
		       (attr->fields & FSAL_SET_ATIME && !is_time(attr->atime)) ||
		       (attr->fields & FSAL_SET_MTIME && !is_time(attr->mtime));

	return invalid ? FSAL_INVAL : FSAL_OK;
}

enum fsal_error ops_setattr(const struct ops_request *request, struct ops_object *object,
			    const struct fsal_new_attr *attr, struct ops_change *change)
{
	struct pending_change pending = ops_begin_change(request, object, change);
	enum fsal_error error = pending.error ? pending.error : ops_check_new_attr(attr);

	if (!error)
		error = once_setattr(request, object, attr);
	ops_end_change(&pending, error);
	if (!error && attr->fields)
		mark_changed(object);
	return error;
}
