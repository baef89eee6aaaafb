/* The paths of a call that someone watches. Nothing here waits for a disk. */

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/ops/internal.h"

/* A file that was found by its handle may have no path. */
static bool read_path(struct fsal_file *file, char path[FSAL_PATH_MAX])
{
	return fsal_path(file, path) == FSAL_OK &&
	       (strcmp(path, "/") != 0 || file->attr.type == FSAL_DIRECTORY);
}

/* Closing and unlocking do not look for their file. */
static bool find_path(const struct ops_object *object, char path[FSAL_PATH_MAX])
{
	const struct location *location = &object->location;
	struct fsal_context context = export_grant_context(&object->grant, true);
	struct fsal_file file;

	if (!object->grant.serial || !location->files ||
	    fsal_find(&context, location->files, &location->id, &file))
		return false;

	bool found = read_path(&file, path);

	fsal_release(&file);
	return found;
}

/* Returns NULL for a handle of no export. */
static char *path_of(struct ops_object *object)
{
	char path[FSAL_PATH_MAX];

	if (!object->location.volume)
		return NULL;
	if (object->file.volume ? read_path(&object->file, path) : find_path(object, path))
		return must_strdup(path);
	return state_path_by_number(handles_export_of(&object->location), ops_inode(object).number);
}

static char *joined(const char *directory, struct ops_bytes name)
{
	int length = name.length < FSAL_NAME_MAX ? (int)name.length : FSAL_NAME_MAX;

	return must_format("%s/%.*s", strcmp(directory, "/") == 0 ? "" : directory, length,
			   length ? (const char *)name.data : "");
}

void ops_trace_object(struct traced_call *traced, struct ops_object *object)
{
	if (!traced->has_name)
		traced_call_set_path(traced, path_of(object));
}

void ops_trace_name_at(const struct ops_request *request, const char *directory,
		       struct ops_bytes name)
{
	if (!request->traced)
		return;
	traced_call_set_path(request->traced, joined(directory, name));
	request->traced->has_name = true;
}

void ops_trace_name(const struct ops_request *request, struct ops_object *directory,
		    struct ops_bytes name)
{
	char *path = request->traced ? path_of(directory) : NULL;

	if (path)
		ops_trace_name_at(request, path, name);
	free(path);
}

void ops_trace_new_name(const struct ops_request *request, struct ops_object *directory,
			struct ops_bytes name)
{
	char *path = request->traced ? path_of(directory) : NULL;

	if (path && !request->traced->new_path)
		request->traced->new_path = joined(path, name);
	free(path);
}

void ops_trace_link(const struct ops_request *request, struct ops_object *file,
		    struct ops_object *directory, struct ops_bytes name)
{
	if (!request->traced)
		return;
	ops_trace_object(request->traced, file);
	request->traced->has_name = true;
	ops_trace_new_name(request, directory, name);
}
