/* From names and paths to handles, also across mount points. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/path.h"
#include "server/ops/internal.h"

/* As with Linux's mountd, the way to a directory that is being mounted is walked as root. */
static const struct fsal_context pathfinder = { .uid = 0, .gid = 0 };

enum fsal_error read_name(struct ops_bytes bytes, struct name *name)
{
	if (bytes.length > FSAL_NAME_MAX)
		return FSAL_NAMETOOLONG;
	/* RFC 1813, 3.2. */
	if (!bytes.length || memchr(bytes.data, '/', bytes.length) ||
	    memchr(bytes.data, '\0', bytes.length))
		return FSAL_ACCES;
	memcpy(name->text, bytes.data, bytes.length);
	name->text[bytes.length] = '\0';
	return FSAL_OK;
}

bool is_dots(const struct name *name)
{
	return strcmp(name->text, ".") == 0 || strcmp(name->text, "..") == 0;
}

/* For an entry on the same volume as the request's object. */
void issue_beside(const struct ops_request *request, const struct fsal_entry *entry,
		  struct ops_found *found)
{
	struct place place = { .volume = request->object.grant.place.volume, .id = entry->id };

	exports_issue(request->ops->exports, &place, &found->handle);
	found->attr = entry->attr;
}

static enum fsal_error cross_down(const struct ops_request *request, const struct place *from,
				  struct fsal_file *directory, const char *name, struct place *to)
{
	char path[FSAL_PATH_MAX + 1 + FSAL_NAME_MAX];
	enum fsal_error error = fsal_path(directory, path);

	if (error)
		return error;

	size_t length = strlen(path);

	snprintf(path + length, sizeof(path) - length, "/%s", name);
	path_tidy(path);
	return exports_cross(request->ops->exports, &request->caller, from, path, to);
}

static enum fsal_error step(const struct ops_request *request, struct place *place,
			    const char *name)
{
	struct fsal_file directory;
	struct fsal_entry entry = { 0 };
	struct place beyond;
	enum fsal_error error = fsal_find(&pathfinder, place->files, &place->id, &directory);

	if (!error)
		error = fsal_lookup(&pathfinder, &directory, name, &entry);
	if (error == FSAL_OTHER_VOLUME) {
		error = cross_down(request, place, &directory, name, &beyond);
		if (!error)
			*place = beyond;
	} else if (!error) {
		place->id = entry.id;
		error = entry.attr.type == FSAL_DIRECTORY ? FSAL_OK : FSAL_NOTDIR;
	}
	fsal_release(&directory);
	if (!error && place->veiled)
		return exports_refuse_veiled(request->ops->exports, &request->caller, place);
	return error;
}

/* `path` is tidy and relative, and is cut to pieces. */
static enum fsal_error walk(const struct ops_request *request, struct place *place, char *path)
{
	enum fsal_error error = FSAL_OK;

	while (!error && path && path[0])
		error = step(request, place, strsep(&path, "/"));
	return error;
}

/* Above an export's root is that root again; above a mount in it, the mount point's directory. */
static enum fsal_error cross_up(struct ops_request *request, struct place *to)
{
	const struct place *from = &request->object.grant.place;
	char path[FSAL_PATH_MAX + sizeof("/..")];
	const char *export_path;

	*to = *from;
	if (!place_is_on_submount(from))
		return FSAL_OK;

	enum fsal_error error = fsal_path(&request->object.file, path);

	if (!error)
		error = exports_top(request->ops->exports, &request->caller, from, to,
				    &export_path);
	if (error)
		return error;
	memcpy(path + strlen(path), "/..", sizeof("/.."));
	path_tidy(path);

	const char *rest = path_under(export_path, path);

	return rest ? walk(request, to, path + (rest - path)) : FSAL_STALE;
}

static enum fsal_error cross(struct ops_request *request, const char *name, struct ops_found *found)
{
	struct fsal_file file;
	struct place place;

	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;

	enum fsal_error error = strcmp(name, "..") == 0
					? cross_up(request, &place)
					: cross_down(request, &request->object.grant.place,
						     &request->object.file, name, &place);

	if (!error)
		error = fsal_find(&pathfinder, place.files, &place.id, &file);
	if (error)
		return error;
	exports_issue(request->ops->exports, &place, &found->handle);
	found->attr = file.attr;
	if (place.veiled)
		veil(&found->attr);
	fsal_release(&file);
	return FSAL_OK;
}

static enum fsal_error look_within_volume(struct ops_request *request, const char *name,
					  struct ops_found *found)
{
	struct fsal_file *directory = &request->object.file;
	struct fsal_entry entry = { directory->id, directory->attr };
	enum fsal_error error = FSAL_OK;

	if (!request->object.grant.place.veiled)
		error = fsal_lookup(context_of(request), directory, name, &entry);
	else if (strcmp(name, ".") != 0)
		error = strcmp(name, "..") == 0 ? FSAL_OTHER_VOLUME : FSAL_NOENT;
	if (!error)
		issue_beside(request, &entry, found);
	return error;
}

enum fsal_error ops_lookup(struct ops_request *request, struct ops_bytes name,
			   struct ops_found *found)
{
	struct name clean;
	enum fsal_error error = read_name(name, &clean);

	if (!error)
		error = look_within_volume(request, clean.text, found);
	return error == FSAL_OTHER_VOLUME ? cross(request, clean.text, found) : error;
}

bool ops_peek(struct ops_request *request, const char *name, struct ops_found *found)
{
	return look_within_volume(request, name, found) == FSAL_OK;
}

static void list_veiled(struct ops_request *request, struct fsal_listing *listing)
{
	static const char *const names[] = { ".", ".." };

	exports_refuse_veiled(request->ops->exports, &request->caller,
			      &request->object.grant.place);
	listing->at_end = true;
	for (uint64_t i = listing->cookie; i < 2 && listing->at_end; i++)
		listing->at_end = listing->take(
			listing->taker,
			&(struct fsal_listed){ names[i], request->object.file.attr.fileid, i + 1 });
}

enum fsal_error ops_list(struct ops_request *request, struct fsal_listing *listing)
{
	if (!request->object.grant.place.veiled)
		return fsal_list(context_of(request), &request->object.file, listing);
	list_veiled(request, listing);
	return FSAL_OK;
}

enum fsal_error ops_mount(struct ops_request *request, struct ops_bytes path, struct handle *handle)
{
	struct exports *exports = request->ops->exports;
	char text[FSAL_PATH_MAX] = "";
	struct place place;
	char *rest;

	if (path.length >= sizeof(text))
		return FSAL_NAMETOOLONG;
	if (memchr(path.data, '\0', path.length))
		return FSAL_INVAL;
	memcpy(text, path.data, path.length);

	enum fsal_error error = exports_enter(exports, &request->caller, text, &place, &rest);

	if (error)
		return error;
	error = walk(request, &place, rest);
	free(rest);
	if (error && !place.veiled)
		exports_log_obstacle(&request->caller, text, error);
	if (error)
		return error;
	exports_issue(exports, &place, handle);
	return ops_open(request, (struct ops_bytes){ handle->bytes, handle->length }, TO_PROBE);
}
