/* The life of a request: opening its handles, watching its change, and making that durable. */
#include <assert.h>
#include <sodium.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/ops/internal.h"

#define ONE_BEGUN (UINT64_C(1) << 32)

enum {
	VEILED_MODE = 0555
};

struct ops *ops_new(struct exports *exports, struct fsal_backend *backend)
{
	struct ops *ops = must_calloc(1, sizeof(*ops));

	ops->exports = exports;
	ops->backend = backend;
	randombytes_buf(&ops->first_verifier, sizeof(ops->first_verifier));
	return ops;
}

void ops_free(struct ops *ops)
{
	free(ops);
}

uint64_t ops_write_verifier(const struct ops *ops)
{
	return ops->first_verifier + fsal_sync_failures(ops->backend);
}

/* Most of a request is only ever written before it is read, and clearing it all would show. */
void ops_begin(struct ops_request *request, struct ops *ops, const struct caller *caller)
{
	request->ops = ops;
	request->caller = *caller;
	request->object.file.volume = request->other.file.volume = NULL;
	request->object.grant.many_groups = request->other.grant.many_groups = NULL;
	request->object.grant.place.volume = NULL;
	request->object.opened = request->other.opened = NULL;
	request->unsynced[0] = request->unsynced[1] = NULL;
}

struct traffic_row *ops_traffic(const struct ops_request *request)
{
	const struct place *place = &request->object.grant.place;

	return place->volume ? place_traffic(place) : NULL;
}

static void close_object(struct ops_object *object)
{
	fsal_close(object->opened);
	fsal_release(&object->file);
	grant_release(&object->grant);
}

void ops_end(struct ops_request *request)
{
	close_object(&request->object);
	close_object(&request->other);
}

void veil(struct fsal_attr *attr)
{
	attr->mode = VEILED_MODE;
	attr->nlink = 2;
}

static enum fsal_error check_veiled(struct ops_object *object)
{
	struct fsal_entry root;
	enum fsal_error error = fsal_root(object->grant.place.files, &root);

	veil(&object->file.attr);
	return error || fsal_same_id(&root.id, &object->file.id) ? error : FSAL_STALE;
}

static enum fsal_error open_place(struct ops_object *object)
{
	const struct place *place = &object->grant.place;

	if (!place->files)
		return FSAL_STALE;

	enum fsal_error error =
		fsal_find(&object->grant.context, place->files, &place->id, &object->file);

	if (!error && place->veiled)
		error = object->grant.context.nowait ? FSAL_WOULD_BLOCK : check_veiled(object);
	if (error)
		fsal_release(&object->file);
	return error;
}

enum fsal_error open_admitted(struct ops_request *request, struct ops_object *object)
{
	enum fsal_error error = open_place(object);

	if (error != FSAL_STALE)
		return error;
	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;
	error = exports_connect(request->ops->exports, &request->caller, &object->grant.place);
	return error ? error : open_place(object);
}

enum fsal_error open_object(struct ops_request *request, struct ops_object *object,
			    struct ops_bytes handle, enum purpose_of_call purpose)
{
	enum fsal_error error = exports_admit(request->ops->exports, &request->caller, handle.data,
					      handle.length, purpose, &object->grant);

	return error ? error : open_admitted(request, object);
}

enum fsal_error ops_open(struct ops_request *request, struct ops_bytes handle,
			 enum purpose_of_call purpose)
{
	return open_object(request, &request->object, handle, purpose);
}

enum fsal_error ops_allow_replay(struct ops_request *request, struct ops_bytes handle,
				 enum purpose_of_call purpose, bool from_before_restart)
{
	struct exports *exports = request->ops->exports;
	struct grant *grant = &request->object.grant;
	enum fsal_error error = exports_admit(exports, &request->caller, handle.data, handle.length,
					      purpose, grant);

	if (error || !from_before_restart || grant->options.async)
		return error;
	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;
	error = exports_connect(exports, &request->caller, &grant->place);
	return error ? error : fsal_sync_volume(grant->place.files);
}

void sync_later(struct ops_request *request, struct fsal_file *file)
{
	if (request->object.grant.options.async)
		return;
	assert(!request->unsynced[OPS_SYNCS_MAX - 1]);
	request->unsynced[request->unsynced[0] ? 1 : 0] = file;
}

bool ops_is_unsettled(const struct ops_request *request)
{
	return request->unsynced[0] != NULL;
}

enum fsal_error ops_settle(struct ops_request *request)
{
	enum fsal_error error = FSAL_OK;

	for (int i = 0; i < OPS_SYNCS_MAX; i++) {
		if (request->unsynced[i] && !error)
			error = fsal_sync(request->unsynced[i], request->object.opened);
		request->unsynced[i] = NULL;
	}
	if (error)
		log_limited("a change by %s did not reach the disk: %s",
			    address_show(request->caller.address).text, fsal_error_text(error));
	/* The change is made: trying it again would be running it twice. */
	return error == FSAL_TRY_LATER ? FSAL_IO : error;
}

/* Nobody waits: where two changes overlap, both just leave out their before-attributes. */
struct watch watch_begin(struct ops_request *request, struct fsal_file *file,
			 struct ops_change *change)
{
	_Atomic uint64_t *slot = &request->ops->changes[file->attr.fileid % CHANGE_SLOTS];
	uint64_t earlier = atomic_fetch_add(slot, ONE_BEGUN + 1);

	change->has_before = earlier % ONE_BEGUN == 0 && fsal_refresh(file) == FSAL_OK;
	change->before = file->attr;
	return (struct watch){ file, change, slot, earlier + ONE_BEGUN + 1 };
}

void watch_end(const struct watch *watch)
{
	struct ops_change *change = watch->change;

	change->has_after = fsal_refresh(watch->file) == FSAL_OK;
	change->after = watch->file->attr;
	if (atomic_fetch_sub(watch->slot, 1) != watch->expected || !change->has_after)
		change->has_before = false;
}
