/* What the files of ops/ share. */
#pragma once

#include "server/ops/name_locks.h"
#include "server/ops/ops.h"

enum {
	MOUNTING_SLOTS = 256
};

struct ops {
	struct name_locks name_locks;
	struct exports *exports;
	struct handles *handles;
	struct state *state;
	struct fsal_backend *backend;
	uint64_t first_verifier;
	struct timespec started;
	_Atomic uint64_t mounting[MOUNTING_SLOTS]; /* see namespace.c */
};

/* The identity with which the request works on the object. It points into the object. */
static inline struct fsal_context context_for(const struct ops_request *request,
					      const struct ops_object *object)
{
	struct fsal_context context = export_grant_context(&object->grant, request->caller.nowait);

	context.asked_at = request->asked_at;
	return context;
}

/* object.c */
enum fsal_error ops_find_file(const struct ops_request *request, struct ops_object *object);
enum fsal_error ops_check_not_bare(const struct ops_request *request, struct ops_object *object);
void ops_object_for_entry(const struct ops_request *request, const struct ops_object *directory,
			  const struct fsal_entry *entry, struct ops_object *object);
void ops_hide_attr(struct fsal_attr *attr);

/* As fsal_open() and fsal_close(), but a removed file is reached through its pin. */
enum fsal_error ops_open_data(const struct ops_request *request, struct ops_object *object,
			      enum fsal_open_mode mode, struct fsal_open_file **opened);
void ops_close_data(const struct ops_object *object, struct fsal_open_file *opened);

/* change.c. A change to one file, between its start and its end. */
struct pending_change {
	const struct ops_request *request;
	struct ops_object *object;
	struct ops_change *result;
	struct state_change in_state;
	bool wants_change_info;
	enum fsal_error error; /* unless this is FSAL_OK, end the change without making it */
};

/* The second also fills in the result's change attributes, if the request is of version 4. */
struct pending_change ops_begin_change(const struct ops_request *request, struct ops_object *object,
				       struct ops_change *result);
struct pending_change ops_begin_reported_change(const struct ops_request *request,
						struct ops_object *object,
						struct ops_change *result);
void ops_end_change(const struct pending_change *pending, enum fsal_error error);

/* For an error after the change was made, when "try later" would have the client run it twice. */
enum fsal_error ops_error_after_change(enum fsal_error error);

static inline void mark_changed(struct ops_object *object)
{
	object->needs_sync = !object->grant.options.async;
}

/*
 * Whether a file that has got a new name needs a sync beside its directory's. For a symbolic link,
 * device or FIFO that is a sync of the whole disk, so it is left out where a journal covers both.
 * Syncing a directory of ext4 commits its whole journal, so there no new file needs one.
 */
static inline bool needs_own_sync(const struct ops_object *object)
{
	enum fsal_type type = object->file.attr.type;

	if (fsal_has(object->location.files, FSAL_SYNCS_ALL_METADATA))
		return false;
	return type == FSAL_REGULAR || type == FSAL_DIRECTORY ||
	       !fsal_has(object->location.files, FSAL_SYNCS_NEW_INODES);
}

/* tracing.c. These do nothing unless the call is traced. `directory` is a path or an object. */
void ops_trace_name_at(const struct ops_request *request, const char *directory,
		       struct ops_bytes name);
void ops_trace_name(const struct ops_request *request, struct ops_object *directory,
		    struct ops_bytes name);
void ops_trace_new_name(const struct ops_request *request, struct ops_object *directory,
			struct ops_bytes name);
void ops_trace_link(const struct ops_request *request, struct ops_object *file,
		    struct ops_object *directory, struct ops_bytes name);

/* lookup.c */
struct name {
	char text[FSAL_NAME_MAX + 1];
};

enum fsal_error ops_read_name(struct ops_bytes bytes, struct name *name);
bool ops_name_is_dots(const struct name *name);
void ops_object_at(const struct ops_request *request, const struct location *location,
		   struct ops_object *object);

/* data.c */
enum fsal_error ops_check_new_attr(const struct fsal_new_attr *attr);
