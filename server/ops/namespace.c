#include "server/ops/namespace.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/ways.h"
#include "server/ops/internal.h"
#include "server/ops/pseudo.h"

enum {
	MOUNTING_SECONDS = 10
};

void ops_place_init(struct ops_place *place)
{
	place->pseudo_path = NULL;
	ops_object_init(&place->object, (struct ops_bytes){ 0 });
}

void ops_place_release(struct ops_place *place)
{
	free(place->pseudo_path);
	place->pseudo_path = NULL;
	ops_object_release(&place->object);
}

void ops_place_copy(struct ops_place *to, const struct ops_place *from)
{
	to->pseudo_path = from->pseudo_path ? must_strdup(from->pseudo_path) : NULL;
	ops_object_copy(&to->object, &from->object);
}

enum fsal_error ops_place_of_handle(const struct ops_request *request, struct ops_bytes handle,
				    struct ops_place *place)
{
	if (pseudo_is_handle(handle))
		return pseudo_find(request, handle, place);
	ops_object_init(&place->object, handle);
	return ops_check(request, &place->object, EXPORT_TO_PROBE);
}

/*
 * Paths
 */

static enum export_relation relation_of(const struct ops_request *request, const char *path)
{
	return exports_relation(request->ops->exports, &request->caller, path);
}

static enum fsal_error mount_path(const struct ops_request *request, const char *path,
				  struct ops_place *place)
{
	return ops_mount(request, (struct ops_bytes){ path, strlen(path) }, &place->object);
}

/* Goes to a path that is an export or leads to one, whatever `place` held before. */
static enum fsal_error enter(const struct ops_request *request, const char *path,
			     enum export_relation relation, struct ops_place *place)
{
	ops_place_release(place);
	if (relation == EXPORT_IS_HERE)
		return mount_path(request, path, place);
	pseudo_directory(request, must_strdup(path), place);
	return FSAL_OK;
}

/* The caller frees *path. */
static enum fsal_error path_of_entry(struct ops_object *directory, const char *name, char **path)
{
	char own[FSAL_PATH_MAX];
	enum fsal_error error = fsal_path(&directory->file, own);

	*path = error ? NULL : pseudo_join(own, name);
	return error;
}

/*
 * The root
 */

/* The time until which the client counts as mounting. Addresses that share one only prolong it. */
static _Atomic uint64_t *mounting_until(const struct ops_request *request)
{
	const struct address *address = request->caller.address;

	return &request->ops
			->mounting[XXH3_64bits(&address->ip, sizeof(address->ip)) % MOUNTING_SLOTS];
}

static enum fsal_error enter_short_root(const struct ops_request *request, const char *path,
					struct ops_place *root)
{
	struct location location;
	enum fsal_error error =
		handles_enter_short_root(request->ops->handles, &request->caller, path, &location);

	if (error)
		return error;
	ops_object_at(request, &location, &root->object);
	*mounting_until(request) = clock_now() + MOUNTING_SECONDS * NS_PER_SECOND;
	error = ops_verify(request, &root->object, EXPORT_TO_PROBE);
	return error ? error : ops_check_not_bare(request, &root->object);
}

/* An export with fsid=0 that cannot be entered must not keep the client from its other exports. */
enum fsal_error ops_place_root(const struct ops_request *request, struct ops_place *root)
{
	bool is_only = false;
	char *short_root = exports_short_root(request->ops->exports, &request->caller, &is_only);
	bool has_short_root = short_root && strcmp(short_root, "/") != 0;
	bool is_kerberos = export_is_kerberos(request->caller.flavor);

	if (has_short_root && is_kerberos && relation_of(request, short_root) == EXPORT_IS_BELOW) {
		pseudo_directory(request, short_root, root);
		return FSAL_OK;
	}

	enum fsal_error error =
		has_short_root ? enter_short_root(request, short_root, root) : FSAL_OK;

	free(short_root);
	if (has_short_root &&
	    (is_only || (!error && (root->object.grant.readable || !is_kerberos))))
		return error;

	enum export_relation relation = relation_of(request, "/");

	if (relation)
		return enter(request, "/", relation, root);
	exports_refuse_stranger(request->ops->exports, &request->caller);
	return FSAL_ACCES;
}

/*
 * Looking up
 */

/*
 * Under Kerberos a pseudo directory may stand for the export with fsid=0. Full paths start there
 * too.
 */
static char *path_in_pseudo(const struct ops_request *request, const char *directory,
			    const char *name)
{
	char *path = pseudo_join(directory, name);

	if (!export_is_kerberos(request->caller.flavor) || relation_of(request, path))
		return path;

	char *short_root =
		exports_short_root(request->ops->exports, &request->caller, &(bool){ false });

	if (short_root && strcmp(short_root, directory) == 0) {
		free(path);
		path = pseudo_join("/", name);
	}
	free(short_root);
	return path;
}

/* Any other path may still be a symbolic link to an export. If it is not, the log says so. */
static enum fsal_error look_in_pseudo(const struct ops_request *request, const char *directory,
				      const char *name, bool may_enter, struct ops_place *found)
{
	char *path = path_in_pseudo(request, directory, name);
	enum export_relation relation = relation_of(request, path);
	enum fsal_error error;

	if (relation != EXPORT_IS_BELOW && !may_enter) {
		error = FSAL_OTHER_VOLUME;
	} else if (relation) {
		error = enter(request, path, relation, found);
	} else {
		error = mount_path(request, path, found);
		error = error && error != FSAL_TRY_LATER ? FSAL_NOENT : error;
	}
	free(path);
	return error;
}

/*
 * A client of version 3 enters an export that lies within another by MOUNT, but here it comes by
 * LOOKUP. A hidden mount is passed as a pseudo directory if an export lies below it.
 */
static enum fsal_error enter_if_nested(const struct ops_request *request,
				       struct ops_object *directory, const char *name,
				       bool may_enter, struct ops_place *found)
{
	struct exports *exports = request->ops->exports;
	bool hidden = found->object.location.hidden;
	char *path;

	if (found->object.file.attr.type != FSAL_DIRECTORY ||
	    !exports_are_below(exports, handles_export_of(&directory->location)) ||
	    path_of_entry(directory, name, &path) != FSAL_OK)
		return FSAL_OK;

	enum fsal_error error = FSAL_OK;

	if (hidden || exports_are_at(exports, path)) {
		enum export_relation relation =
			request->caller.nowait ? EXPORT_IS_ELSEWHERE : relation_of(request, path);

		if (request->caller.nowait)
			error = FSAL_WOULD_BLOCK;
		else if (relation == EXPORT_IS_HERE || (relation && hidden))
			error = may_enter ? enter(request, path, relation, found)
					  : FSAL_OTHER_VOLUME;
	}
	free(path);
	return error;
}

/*
 * While a client mounts, its path is also tried as a full one. An export at just that path wins
 * over a short path, and a short path that exists wins over a mere way to an export.
 */
static enum fsal_error try_as_full_path(const struct ops_request *request,
					struct ops_object *directory, const char *name,
					enum fsal_error error, struct ops_place *found)
{
	char *path;

	if (path_of_entry(directory, name, &path) != FSAL_OK)
		return error;

	const char *rest = path_under(handles_export_of(&directory->location), path);
	const char *full = rest ? rest - 1 : NULL;
	enum export_relation relation = full ? relation_of(request, full) : EXPORT_IS_ELSEWHERE;

	if (relation == EXPORT_IS_HERE ||
	    (relation && (error || found->object.file.attr.type != FSAL_DIRECTORY)))
		error = enter(request, full, relation, found);
	free(path);
	return error;
}

enum fsal_error ops_place_lookup(const struct ops_request *request, struct ops_place *directory,
				 struct ops_bytes name, struct ops_place *found)
{
	struct ops_object *object = &directory->object;
	bool is_mounting = !directory->pseudo_path &&
			   handles_is_under_short_root(&object->location) &&
			   clock_now() < *mounting_until(request);
	struct name clean;
	enum fsal_error error = ops_read_name(name, &clean);

	if (error || (request->caller.nowait && (directory->pseudo_path || is_mounting)))
		return error ? error : FSAL_WOULD_BLOCK;
	if (directory->pseudo_path) {
		ops_trace_name_at(request, directory->pseudo_path, name);
		return look_in_pseudo(request, directory->pseudo_path, clean.text, true, found);
	}
	error = ops_lookup(request, object, name, &found->object);
	if (!error)
		error = enter_if_nested(request, object, clean.text, true, found);
	if (is_mounting && error != FSAL_NOTDIR)
		error = try_as_full_path(request, object, clean.text, error, found);
	return error || found->pseudo_path ? error
					   : ops_check(request, &found->object, EXPORT_TO_PROBE);
}

enum fsal_error ops_place_lookup_listed(const struct ops_request *request,
					struct ops_place *directory, const char *name,
					struct ops_place *found)
{
	if (directory->pseudo_path)
		return look_in_pseudo(request, directory->pseudo_path, name, false, found);

	enum fsal_error error =
		ops_lookup_in_volume(request, &directory->object, name, &found->object);

	return error ? error : enter_if_nested(request, &directory->object, name, false, found);
}

/* Its path is not absolute, so its handle leads nowhere. */
void ops_place_stand_in(const struct ops_request *request, const char *name,
			struct ops_place *place)
{
	pseudo_directory(request, must_strdup(name), place);
}

enum fsal_error ops_place_list(const struct ops_request *request, struct ops_place *directory,
			       struct fsal_listing *listing)
{
	if (!directory->pseudo_path)
		return ops_list(request, &directory->object, listing);
	pseudo_list(request, directory->pseudo_path, listing);
	return FSAL_OK;
}

/*
 * Going up
 */

static enum fsal_error parent_of_path(const struct ops_request *request, const char *path,
				      struct ops_place *parent)
{
	size_t length = path_parent_length(path, strlen(path));

	if (length <= 1)
		return length ? ops_place_root(request, parent) : FSAL_NOENT;

	char *above = must_format("%.*s", (int)length, path);
	bool is_real = exports_contain(request->ops->exports, &request->caller, above);
	enum fsal_error error = is_real ? mount_path(request, above, parent) : FSAL_OK;

	if (!is_real || error == FSAL_ACCES)
		error = enter(request, above, EXPORT_IS_BELOW, parent);
	free(above);
	return error;
}

enum fsal_error ops_place_parent(const struct ops_request *request, struct ops_place *directory,
				 struct ops_place *parent)
{
	const struct location *location = &directory->object.location;

	if (directory->pseudo_path)
		return parent_of_path(request, directory->pseudo_path, parent);

	enum fsal_error error = ops_lookup(request, &directory->object,
					   (struct ops_bytes){ "..", 2 }, &parent->object);

	if (error)
		return error;

	/* Only the root of an export is its own parent. */
	if (parent->object.location.volume != location->volume ||
	    !fsal_same_id(&parent->object.location.id, &location->id))
		return ops_check(request, &parent->object, EXPORT_TO_PROBE);
	ops_place_release(parent);
	return handles_is_under_short_root(location)
		       ? FSAL_NOENT
		       : parent_of_path(request, handles_export_of(location), parent);
}

enum fsal_error ops_place_change_attribute(const struct ops_request *request,
					   struct ops_place *place, uint64_t *change)
{
	if (!place->pseudo_path)
		return ops_change_attribute(request, &place->object, change);
	*change =
		state_change_at_start(request->ops->state) + exports_serial(request->ops->exports);
	return FSAL_OK;
}
