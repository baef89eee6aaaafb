/* Extended attributes. A hidden mount shows as an empty directory, and so has none. */
#include <string.h>

#include "server/ops/once.h"

static enum fsal_error read_xattr_name(struct ops_bytes bytes, struct name *name)
{
	if (bytes.length > FSAL_XATTR_NAME_MAX)
		return FSAL_NAMETOOLONG;
	if (!bytes.length || memchr(bytes.data, '\0', bytes.length))
		return FSAL_INVAL;
	memcpy(name->text, bytes.data, bytes.length);
	name->text[bytes.length] = '\0';
	return FSAL_OK;
}

enum fsal_error ops_get_xattr(const struct ops_request *request, struct ops_object *object,
			      struct ops_bytes name, void *value, size_t *length)
{
	struct fsal_context context = context_for(request, object);
	struct name clean;
	enum fsal_error error =
		object->location.hidden ? FSAL_NOXATTR : read_xattr_name(name, &clean);

	return error ? error : fsal_get_xattr(&context, &object->file, clean.text, value, length);
}

enum fsal_error ops_list_xattrs(const struct ops_request *request, struct ops_object *object,
				char names[FSAL_XATTR_SIZE_MAX], size_t *length)
{
	struct fsal_context context = context_for(request, object);

	*length = 0;
	return object->location.hidden ? FSAL_OK
				       : fsal_list_xattrs(&context, &object->file, names, length);
}

enum fsal_error ops_set_xattr(const struct ops_request *request, struct ops_object *object,
			      enum fsal_xattr_action action, struct ops_bytes name,
			      struct ops_bytes value, struct ops_change *change)
{
	struct pending_change pending = ops_begin_reported_change(request, object, change);
	struct name clean;
	enum fsal_error error = pending.error ? pending.error : read_xattr_name(name, &clean);

	if (!error)
		error = once_set_xattr(
			request, object,
			&(struct fsal_new_xattr){ action, clean.text, value.data, value.length });
	ops_end_change(&pending, error);
	if (!error)
		mark_changed(object);
	return error;
}
