/* Reading and changing POSIX ACLs. */
#include "server/ops/once.h"

bool ops_shows_acls(const struct ops_object *object)
{
	return !object->grant.options.no_acl && !object->location.hidden;
}

enum fsal_error ops_get_acl(struct ops_object *object, enum fsal_acl_kind kind,
			    struct fsal_acl *acl)
{
	return ops_shows_acls(object) ? fsal_get_acl(&object->file, kind, acl) : FSAL_NOTSUPP;
}

enum fsal_error ops_set_acls(const struct ops_request *request, struct ops_object *object,
			     const struct fsal_acl *const acls[FSAL_ACL_KINDS])
{
	if (!ops_shows_acls(object))
		return FSAL_NOTSUPP;

	struct ops_change unused;
	struct pending_change pending = ops_begin_change(request, object, &unused);
	enum fsal_error error =
		pending.error ? pending.error : once_set_acls(request, object, acls);

	ops_end_change(&pending, error);

	/* If there was no room for the second ACL, the first has been set all the same. */
	if (!error || error == FSAL_NOSPC || error == FSAL_DQUOT || error == FSAL_IO)
		mark_changed(object);
	return error;
}
