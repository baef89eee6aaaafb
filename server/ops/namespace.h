/*
 * The one tree in which an NFSv4 client finds all its exports. Directories that only lead to
 * exports are pseudo directories, which exist in no filesystem and cannot be changed.
 *
 * If the client has an export with fsid=0, that is the root instead. The full paths then work only
 * while the client is mounting, as they would otherwise be names in that export which are not
 * there.
 */
#pragma once

#include "server/base/text.h"
#include "server/ops/ops.h"

/* A pseudo directory or an object, or neither if it has no handle. It may be moved with memcpy().
 */
struct ops_place {
	char *pseudo_path; /* NULL for an object */
	struct ops_object
		object; /* of a pseudo directory, only the handle and the attributes are set */
};

void ops_place_init(struct ops_place *place);

/* This leaves it empty. */
void ops_place_release(struct ops_place *place);

/* In all of these, the place for the result must be empty, and is to be released after an error. */
void ops_place_copy(struct ops_place *to, const struct ops_place *from);

/* An object has passed ops_check() afterwards. */
enum fsal_error ops_place_of_handle(const struct ops_request *request, struct ops_bytes handle,
				    struct ops_place *place);

enum fsal_error ops_place_root(const struct ops_request *request, struct ops_place *root);

/* If the directory is an object, it must have passed ops_verify(). The name is not "." or "..". */
enum fsal_error ops_place_lookup(const struct ops_request *request, struct ops_place *directory,
				 struct ops_bytes name, struct ops_place *found);
enum fsal_error ops_place_parent(const struct ops_request *request, struct ops_place *directory,
				 struct ops_place *parent);

/*
 * A lookup from within a listing. It gives FSAL_OTHER_VOLUME rather than touch another filesystem,
 * whose disk may be asleep.
 */
enum fsal_error ops_place_lookup_listed(const struct ops_request *request,
					struct ops_place *directory, const char *name,
					struct ops_place *found);

/* Gives the attributes of an empty directory, for a listed mount point that cannot be entered. */
void ops_place_stand_in(const struct ops_request *request, const char *name,
			struct ops_place *place);

enum fsal_error ops_place_list(const struct ops_request *request, struct ops_place *directory,
			       struct fsal_listing *listing);

enum fsal_error ops_place_change_attribute(const struct ops_request *request,
					   struct ops_place *place, uint64_t *change);
