/* Removing, renaming and linking. */
#include <string.h>

#include "server/ops/internal.h"

static enum fsal_error read_name_to_remove(struct ops_bytes bytes, bool is_directory,
					   struct name *name)
{
	enum fsal_error error = read_name(bytes, name);

	if (error || !is_dots(name))
		return error;
	if (!is_directory)
		return FSAL_ISDIR;
	/* RFC 1813, 3.3.13. */
	return strcmp(name->text, ".") == 0 ? FSAL_INVAL : FSAL_EXIST;
}

enum fsal_error ops_remove(struct ops_request *request, struct ops_bytes name, bool is_directory,
			   struct ops_change *change)
{
	struct fsal_file *directory = &request->object.file;
	struct watch watch = watch_begin(request, directory, change);
	struct name clean;
	enum fsal_error error = read_name_to_remove(name, is_directory, &clean);

	if (!error)
		error = fsal_remove(context_of(request), directory, clean.text, is_directory);
	watch_end(&watch);
	if (!error)
		sync_later(request, directory);
	return error;
}

/* Two exports of one filesystem are two volumes, so nothing moves past an export's options. */
static enum fsal_error open_other(struct ops_request *request, struct ops_bytes handle)
{
	enum fsal_error error = open_object(request, &request->other, handle, TO_CHANGE);

	if (!error && request->other.file.volume != request->object.file.volume)
		return FSAL_XDEV;
	return error;
}

static enum fsal_error rename_names(struct ops_request *request, struct ops_bytes from_bytes,
				    struct ops_bytes to_bytes)
{
	struct name from;
	struct name to;
	enum fsal_error error = read_name(from_bytes, &from);

	if (!error)
		error = read_name(to_bytes, &to);
	if (error)
		return error;
	if (is_dots(&from) || is_dots(&to))
		return FSAL_INVAL;
	return fsal_rename(context_of(request), &request->object.file, from.text,
			   &request->other.file, to.text);
}

enum fsal_error ops_rename(struct ops_request *request, struct ops_bytes from_name,
			   struct ops_bytes to_directory, struct ops_bytes to_name,
			   struct ops_change changes[2])
{
	struct fsal_file *from = &request->object.file;
	struct fsal_file *to = &request->other.file;
	enum fsal_error error = open_other(request, to_directory);

	if (error)
		return error;

	bool one_directory = fsal_same_id(&from->id, &to->id);
	struct watch from_watch = watch_begin(request, from, &changes[0]);
	struct watch to_watch = one_directory ? from_watch : watch_begin(request, to, &changes[1]);

	error = rename_names(request, from_name, to_name);
	watch_end(&from_watch);
	if (one_directory)
		changes[1] = changes[0];
	else
		watch_end(&to_watch);
	if (error)
		return error;

	/* The new name first: without a journal, a crash must not leave the file with neither. */
	sync_later(request, to);
	if (!one_directory)
		sync_later(request, from);
	return FSAL_OK;
}

enum fsal_error ops_link(struct ops_request *request, struct ops_bytes handle,
			 struct ops_bytes name, struct ops_change *change)
{
	struct fsal_file *file = &request->object.file;
	struct fsal_file *directory = &request->other.file;
	enum fsal_error error = open_other(request, handle);
	struct ops_change unused;
	struct name clean;

	if (error)
		return error;

	struct watch directory_watch = watch_begin(request, directory, change);
	struct watch file_watch = watch_begin(request, file, &unused);

	error = read_name(name, &clean);
	if (!error)
		error = is_dots(&clean)
				? FSAL_EXIST
				: fsal_link(context_of(request), file, directory, clean.text);
	watch_end(&file_watch);
	watch_end(&directory_watch);
	if (error)
		return error;
	if (file->attr.type == FSAL_REGULAR)
		sync_later(request, file);
	sync_later(request, directory);
	return FSAL_OK;
}
