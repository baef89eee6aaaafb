/* From names and paths to handles, also across mount points. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/path.h"
#include "server/ops/internal.h"

/* As with Linux's mountd, the path to a directory that is being mounted is followed as root. */
static const struct fsal_context as_root = { .uid = 0, .gid = 0 };

enum fsal_error ops_read_name(struct ops_bytes bytes, struct name *name)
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

bool ops_name_is_dots(const struct name *name)
{
	return strcmp(name->text, ".") == 0 || strcmp(name->text, "..") == 0;
}

static enum fsal_error cross_down(const struct ops_request *request, const struct location *from,
				  struct fsal_file *directory, const char *name,
				  struct location *to)
{
	char path[FSAL_PATH_MAX + 1 + FSAL_NAME_MAX];
	enum fsal_error error = fsal_path(directory, path);

	if (error)
		return error;

	size_t length = strlen(path);

	snprintf(path + length, sizeof(path) - length, "/%s", name);
	path_tidy(path);
	return handles_cross(request->ops->handles, &request->caller, from, path, to);
}

static enum fsal_error step(const struct ops_request *request, struct location *location,
			    const char *name)
{
	struct fsal_file directory;
	struct fsal_entry entry = { 0 };
	struct location beyond;
	enum fsal_error error = fsal_find(&as_root, location->files, &location->id, &directory);

	if (!error)
		error = fsal_lookup(&as_root, &directory, name, &entry);
	if (error == FSAL_OTHER_VOLUME) {
		error = cross_down(request, location, &directory, name, &beyond);
		if (!error)
			*location = beyond;
	} else if (!error) {
		location->id = entry.id;
		error = entry.attr.type == FSAL_DIRECTORY ? FSAL_OK : FSAL_NOTDIR;
	}
	fsal_release(&directory);
	if (!error && location->hidden)
		return handles_refuse_hidden(request->ops->handles, &request->caller, location);
	return error;
}

/* `path` is relative, has no "." or "..", and is overwritten. */
static enum fsal_error walk(const struct ops_request *request, struct location *location,
			    char *path)
{
	enum fsal_error error = FSAL_OK;

	while (!error && path && path[0])
		error = step(request, location, strsep(&path, "/"));
	return error;
}

/*
 * The parent of an export's root is itself. That of a submount's root is the directory that
 * contains the mount point.
 */
static enum fsal_error cross_up(const struct ops_request *request, struct ops_object *from,
				struct location *to)
{
	char path[FSAL_PATH_MAX + sizeof("/..")];
	const char *export_path;

	*to = from->location;
	if (!handles_is_submount(&from->location))
		return FSAL_OK;

	enum fsal_error error = fsal_path(&from->file, path);

	if (!error)
		error = handles_export_root(request->ops->handles, &request->caller,
					    &from->location, to, &export_path);
	if (error)
		return error;
	memcpy(path + strlen(path), "/..", sizeof("/.."));
	path_tidy(path);

	const char *rest = path_under(export_path, path);

	return rest ? walk(request, to, path + (rest - path)) : FSAL_STALE;
}

/* The object has no grant, as it may be in another export. ops_verify() will check that. */
void ops_object_at(const struct ops_request *request, const struct location *location,
		   struct ops_object *object)
{
	object->location = *location;
	handles_issue(request->ops->handles, location, &object->handle);
}

static enum fsal_error cross(const struct ops_request *request, struct ops_object *directory,
			     const char *name, struct ops_object *found)
{
	struct location location;

	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;

	enum fsal_error error = strcmp(name, "..") == 0
					? cross_up(request, directory, &location)
					: cross_down(request, &directory->location,
						     &directory->file, name, &location);

	if (!error)
		error = fsal_find(&as_root, location.files, &location.id, &found->file);
	if (error)
		return error;
	fsal_release(&found->file);
	ops_object_at(request, &location, found);
	found->has_attr = true;
	if (location.hidden)
		ops_hide_attr(&found->file.attr);
	return FSAL_OK;
}

enum fsal_error ops_lookup_in_volume(const struct ops_request *request,
				     struct ops_object *directory, const char *name,
				     struct ops_object *found)
{
	struct fsal_context context = context_for(request, directory);
	struct fsal_entry entry = { directory->file.id, directory->file.attr };
	enum fsal_error error = FSAL_OK;

	if (!directory->location.hidden)
		error = fsal_lookup(&context, &directory->file, name, &entry);
	else if (strcmp(name, ".") != 0)
		error = strcmp(name, "..") == 0 ? FSAL_OTHER_VOLUME : FSAL_NOENT;
	if (!error)
		ops_object_for_entry(request, directory, &entry, found);
	return error;
}

enum fsal_error ops_lookup(const struct ops_request *request, struct ops_object *directory,
			   struct ops_bytes name, struct ops_object *found)
{
	struct name clean;
	enum fsal_error error = ops_read_name(name, &clean);

	ops_trace_name(request, directory, name);
	if (!error)
		error = ops_lookup_in_volume(request, directory, clean.text, found);
	return error == FSAL_OTHER_VOLUME ? cross(request, directory, clean.text, found) : error;
}

/* The listing succeeds, but the log says why it is empty. */
static void list_hidden(const struct ops_request *request, const struct ops_object *directory,
			struct fsal_listing *listing)
{
	static const char *const names[] = { ".", ".." };

	handles_refuse_hidden(request->ops->handles, &request->caller, &directory->location);
	listing->at_end = true;
	for (uint64_t i = listing->cookie; i < 2 && listing->at_end; i++)
		listing->at_end = listing->take(
			listing->context,
			&(struct fsal_listed){ names[i], directory->file.attr.fileid, i + 1 });
}

enum fsal_error ops_list(const struct ops_request *request, struct ops_object *directory,
			 struct fsal_listing *listing)
{
	struct fsal_context context = context_for(request, directory);

	if (directory->location.hidden) {
		list_hidden(request, directory, listing);
		return FSAL_OK;
	}

	/* A backup must not take an absent disk for an empty one. */
	enum fsal_error error = ops_check_not_bare(request, directory);

	return error ? error : fsal_list(&context, &directory->file, listing);
}

enum fsal_error ops_mount(const struct ops_request *request, struct ops_bytes path,
			  struct ops_object *found)
{
	char text[FSAL_PATH_MAX] = "";
	struct location location;
	char *rest;

	if (path.length >= sizeof(text))
		return FSAL_NAMETOOLONG;
	if (memchr(path.data, '\0', path.length))
		return FSAL_INVAL;
	memcpy(text, path.data, path.length);

	enum fsal_error error =
		handles_enter(request->ops->handles, &request->caller, text, &location, &rest);

	if (error)
		return error;
	error = walk(request, &location, rest);
	free(rest);
	if (error && !location.hidden)
		exports_log_mount_error(&request->caller, text, error);
	if (error)
		return error;
	ops_object_at(request, &location, found);
	error = ops_verify(request, found, EXPORT_TO_PROBE);
	return error ? error : ops_check_not_bare(request, found);
}
