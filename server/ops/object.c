/* From a handle to a checked export and a file. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/ops/once.h"

enum {
	HIDDEN_MODE = 0555
};

struct ops *ops_new(struct exports *exports, struct handles *handles, struct state *state,
		    struct fsal_backend *backend)
{
	struct ops *ops = MUST_NEW_ALIGNED(struct ops);

	ops->exports = exports;
	ops->handles = handles;
	ops->state = state;
	ops->backend = backend;
	randombytes_buf(&ops->first_verifier, sizeof(ops->first_verifier));
	clock_gettime(CLOCK_REALTIME, &ops->started);
	return ops;
}

void ops_free(struct ops *ops)
{
	free(ops);
}

/* Most of an object is written before it is read, and clearing it all would slow every call. */
void ops_object_init(struct ops_object *object, struct ops_bytes handle)
{
	object->handle.length = handle.length <= HANDLE_MAX ? (uint32_t)handle.length : 0;
	if (object->handle.length)
		memcpy(object->handle.bytes, handle.data, handle.length);
	object->location.volume = NULL;
	object->grant.serial = 0;
	object->grant.managed_groups = NULL;
	object->file.volume = NULL;
	object->has_attr = object->needs_sync = false;
	object->found_at = 0;
	object->written = NULL;
	object->pin = NULL;
}

void ops_object_release(struct ops_object *object)
{
	ops_close_data(object, object->written);
	fsal_release(&object->file);
	pin_release(object->pin);
	export_grant_release(&object->grant);
	ops_object_init(object, (struct ops_bytes){ 0 });
}

void ops_object_copy(struct ops_object *to, const struct ops_object *from)
{
	*to = *from;
	export_grant_copy(&to->grant, &from->grant);
	to->file.volume = NULL;
	to->found_at = 0;
	to->needs_sync = false;
	to->written = NULL;
	to->pin = NULL;
}

void ops_object_suspend(struct ops_object *object)
{
	if (object->needs_sync)
		return;
	fsal_release(&object->file);
	object->has_attr = false;
}

/* A directory's entry on the same volume is in the same export, so it needs no new check. */
void ops_object_for_entry(const struct ops_request *request, const struct ops_object *directory,
			  const struct fsal_entry *entry, struct ops_object *object)
{
	ops_object_copy(object, directory);
	object->location.id = entry->id;
	object->file.attr = entry->attr;
	handles_issue(request->ops->handles, &object->location, &object->handle);
}

static enum fsal_error check(const struct ops_request *request, struct ops_object *object,
			     enum export_purpose purpose)
{
	struct handles *handles = request->ops->handles;
	enum fsal_error error = FSAL_OK;

	if (!object->location.volume)
		error = handles_decode(handles, &request->caller, &object->handle,
				       &object->location);
	if (error || export_grant_covers(&object->grant, request->ops->exports, purpose))
		return error;
	export_grant_release(&object->grant);
	return handles_check(handles, &request->caller, purpose, &object->location, &object->grant);
}

enum fsal_error ops_check(const struct ops_request *request, struct ops_object *object,
			  enum export_purpose purpose)
{
	enum fsal_error error;

	do
		error = check(request, object, purpose);
	while (once_waits_out(request, error));
	return error;
}

void ops_hide_attr(struct fsal_attr *attr)
{
	attr->mode = HIDDEN_MODE;
	attr->nlink = 2;
}

/* A hidden mount shows as an empty directory, so any file but its root is stale. */
static enum fsal_error check_hidden(struct ops_object *object)
{
	struct fsal_entry root;
	enum fsal_error error = fsal_root(object->location.files, &root);

	ops_hide_attr(&object->file.attr);
	return error || fsal_same_id(&root.id, &object->file.id) ? error : FSAL_STALE;
}

static enum fsal_error find_on_volume(const struct ops_request *request, struct ops_object *object)
{
	const struct location *location = &object->location;
	struct fsal_context context = context_for(request, object);

	if (!location->files)
		return FSAL_STALE;
	if (object->grant.writable && !context.nowait) {
		object->found_at = clock_now();
		object->changes_when_found =
			state_mark_changes(request->ops->state, ops_inode(object).number);
	}

	enum fsal_error error = fsal_find(&context, location->files, &location->id, &object->file);

	if (!error && location->hidden)
		error = context.nowait ? FSAL_WOULD_BLOCK : check_hidden(object);
	if (error)
		fsal_release(&object->file);
	object->has_attr = !error;
	return error;
}

struct fsal_inode ops_inode(const struct ops_object *object)
{
	const struct location *location = &object->location;

	/* Nothing is held on an unattached volume, so it gets inode 0, which matches no file. */
	return location->files ? fsal_inode_of(location->files, &location->id)
			       : (struct fsal_inode){ 0 };
}

static bool find_through_pin(const struct ops_request *request, struct ops_object *object)
{
	struct fsal_inode inode = ops_inode(object);

	if (!object->pin)
		object->pin = pin_find(request->ops->state, &inode);
	object->has_attr =
		object->pin && fsal_find_opened(object->pin->opened, &object->file) == FSAL_OK;
	return object->has_attr;
}

enum fsal_error ops_open_data(const struct ops_request *request, struct ops_object *object,
			      enum fsal_open_mode mode, struct fsal_open_file **opened)
{
	struct fsal_context context = context_for(request, object);

	if (!object->pin)
		return fsal_open(&context, &object->file, mode, opened);
	if (mode == FSAL_WRITING && !object->pin->writable)
		return FSAL_STALE;

	enum fsal_error error = fsal_may_open(&context, &object->file, mode);

	if (!error)
		*opened = object->pin->opened;
	return error;
}

void ops_close_data(const struct ops_object *object, struct fsal_open_file *opened)
{
	if (!object->pin || opened != object->pin->opened)
		fsal_close(opened);
}

/* The filesystem may have moved, so a stale file is looked for again after reattaching it. */
static enum fsal_error find_file(const struct ops_request *request, struct ops_object *object)
{
	enum fsal_error error = object->file.volume ? FSAL_OK : find_on_volume(request, object);

	if (error != FSAL_STALE)
		return error;
	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;
	if (request->is_version_4 && find_through_pin(request, object))
		return FSAL_OK;
	error = handles_connect(request->ops->handles, &request->caller, &object->location);
	return error ? error : find_on_volume(request, object);
}

enum fsal_error ops_find_file(const struct ops_request *request, struct ops_object *object)
{
	enum fsal_error error;

	do
		error = find_file(request, object);
	while (once_waits_out(request, error));
	return error;
}

enum fsal_error ops_check_not_bare(const struct ops_request *request, struct ops_object *object)
{
	return handles_check_not_bare(request->ops->handles, &object->location, &object->file);
}

enum fsal_error ops_verify(const struct ops_request *request, struct ops_object *object,
			   enum export_purpose purpose)
{
	enum fsal_error error = ops_check(request, object, purpose);

	if (!error)
		error = ops_find_file(request, object);
	return error || purpose != EXPORT_TO_CHANGE ? error : ops_check_not_bare(request, object);
}

struct traffic_row *ops_traffic(const struct ops_object *object)
{
	return object->location.volume ? handles_traffic_of(&object->location) : NULL;
}

const char *ops_export_of(const struct ops_object *object)
{
	return object->grant.serial ? handles_export_of(&object->location) : NULL;
}

struct handle_hint ops_hint(const struct ops *ops, struct ops_bytes handle)
{
	return handles_hint(ops->handles, handle.data, handle.length);
}
