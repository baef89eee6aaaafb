/* What the files of ops/ share. */
#pragma once

#include <stdatomic.h>

#include "server/ops/ops.h"

enum {
	CHANGE_SLOTS = 4096
};

struct ops {
	struct exports *exports;
	struct fsal_backend *backend;
	uint64_t first_verifier;

	/* By file id: changes that have begun, in the upper half, and that run, in the lower. */
	_Atomic uint64_t changes[CHANGE_SLOTS];
};

/* A change to one file, being watched for others that overlap it. */
struct watch {
	struct fsal_file *file;
	struct ops_change *change;
	_Atomic uint64_t *slot;
	uint64_t expected;
};

struct name {
	char text[FSAL_NAME_MAX + 1];
};

static inline const struct fsal_context *context_of(const struct ops_request *request)
{
	return &request->object.grant.context;
}

/* request.c */
enum fsal_error open_admitted(struct ops_request *request, struct ops_object *object);
enum fsal_error open_object(struct ops_request *request, struct ops_object *object,
			    struct ops_bytes handle, enum purpose_of_call purpose);
void veil(struct fsal_attr *attr);
void sync_later(struct ops_request *request, struct fsal_file *file);
struct watch watch_begin(struct ops_request *request, struct fsal_file *file,
			 struct ops_change *change);
void watch_end(const struct watch *watch);

/* lookup.c */
enum fsal_error read_name(struct ops_bytes bytes, struct name *name);
bool is_dots(const struct name *name);
void issue_beside(const struct ops_request *request, const struct fsal_entry *entry,
		  struct ops_found *found);

/* data.c */
enum fsal_error check_new_attr(const struct fsal_new_attr *attr);
