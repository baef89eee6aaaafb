/* Operations on one file's rights, data and attributes. */
#include "server/base/clock.h"
#include "server/ops/internal.h"

/* A client does I/O on a device, FIFO or socket by itself, so `ro` has no say in that. */
static bool is_stored_here(const struct fsal_attr *attr)
{
	return attr->type == FSAL_REGULAR || attr->type == FSAL_DIRECTORY ||
	       attr->type == FSAL_SYMLINK;
}

enum fsal_error ops_access(struct ops_request *request, struct ops_rights *rights)
{
	struct ops_object *object = &request->object;

	if (!object->grant.writable && is_stored_here(&object->file.attr))
		rights->write = false;
	if (object->grant.place.veiled)
		return FSAL_OK;

	unsigned granted = (rights->read ? FSAL_MAY_READ : 0) |
			   (rights->write ? FSAL_MAY_WRITE : 0) |
			   (rights->execute ? FSAL_MAY_EXECUTE : 0);
	enum fsal_error error = fsal_access(context_of(request), &object->file, &granted);

	*rights = (struct ops_rights){ granted & FSAL_MAY_READ, granted & FSAL_MAY_WRITE,
				       granted & FSAL_MAY_EXECUTE };
	return error;
}

static enum fsal_error read_into(struct ops_request *request, uint64_t offset, void *data, int pipe,
				 size_t *length, bool *at_end)
{
	struct fsal_file *file = &request->object.file;
	uint64_t left = offset < file->attr.size ? file->attr.size - offset : 0;
	size_t wanted = *length < left ? *length : (size_t)left;
	struct fsal_open_file *opened = NULL;
	enum fsal_error error = wanted ? fsal_open(context_of(request), file, FSAL_READING, &opened)
				       : fsal_may_open(context_of(request), file, FSAL_READING);

	*length = wanted;
	if (!error && wanted)
		error = data ? fsal_read(context_of(request), opened, offset, data, length)
			     : fsal_read_to_pipe(opened, offset, pipe, length);
	fsal_close(opened);
	*at_end = *length < wanted || wanted == left;
	return !error && *length < wanted ? fsal_refresh(file) : error;
}

enum fsal_error ops_read(struct ops_request *request, uint64_t offset, void *data, size_t *length,
			 bool *at_end)
{
	return read_into(request, offset, data, -1, length, at_end);
}

enum fsal_error ops_read_to_pipe(struct ops_request *request, uint64_t offset, int pipe,
				 size_t *length, bool *at_end)
{
	return read_into(request, offset, NULL, pipe, length, at_end);
}

enum fsal_error ops_write(struct ops_request *request, uint64_t offset, const void *data,
			  size_t *length, bool stable, struct ops_change *change)
{
	struct fsal_file *file = &request->object.file;
	struct watch watch = watch_begin(request, file, change);
	enum fsal_error error =
		fsal_open(context_of(request), file, FSAL_WRITING, &request->object.opened);

	if (!error)
		error = fsal_write(context_of(request), request->object.opened, offset, data,
				   length);

	watch_end(&watch);
	if (!error && stable)
		sync_later(request, file);
	return error;
}

enum fsal_error ops_commit(struct ops_request *request, struct ops_change *change)
{
	struct fsal_file *file = &request->object.file;

	*change = (struct ops_change){ .has_after = true, .after = file->attr };
	if (file->attr.type != FSAL_REGULAR)
		return file->attr.type == FSAL_DIRECTORY ? FSAL_ISDIR : FSAL_INVAL;
	sync_later(request, file);

	enum fsal_error error = ops_settle(request);

	change->has_after = fsal_refresh(file) == FSAL_OK;
	change->after = file->attr;
	return error;
}

static bool is_time(struct timespec time)
{
	return time.tv_nsec >= 0 && (uint64_t)time.tv_nsec < NS_PER_SECOND;
}

/* The kernel would take these values for "now" or "leave it as it is". */
enum fsal_error check_new_attr(const struct fsal_new_attr *attr)
{
	bool invalid = (attr->fields & FSAL_SET_UID && attr->uid == UINT32_MAX) ||
		       (attr->fields & FSAL_SET_GID && attr->gid == UINT32_MAX) ||
		       (attr->fields & FSAL_SET_ATIME && !is_time(attr->atime)) ||
		       (attr->fields & FSAL_SET_MTIME && !is_time(attr->mtime));

	return invalid ? FSAL_INVAL : FSAL_OK;
}

enum fsal_error ops_setattr(struct ops_request *request, const struct fsal_new_attr *attr,
			    struct ops_change *change)
{
	struct fsal_file *file = &request->object.file;
	struct watch watch = watch_begin(request, file, change);
	enum fsal_error error = check_new_attr(attr);

	if (!error)
		error = fsal_setattr(context_of(request), file, attr);
	watch_end(&watch);
	if (!error && attr->fields)
		sync_later(request, file);
	return error;
}
