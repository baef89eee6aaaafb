/* Who may see whose quota. */
#include "server/ops/internal.h"

/*
 * Gives the id whose quota answers the question, or false if the caller may not ask it. A caller's
 * own is that of the user and group that it acts as. Root on a client could claim any id anyway.
 */
static bool id_to_show(const struct export_caller *caller, const struct export_grant *grant,
		       enum fsal_principal kind, uint32_t *id)
{
	struct fsal_context acting = export_grant_context(grant, false);

	if (!grant->readable)
		return false;
	if (*id == (kind == FSAL_USER ? caller->uid : caller->gid)) {
		*id = kind == FSAL_USER ? acting.uid : acting.gid;
		return true;
	}
	for (uint32_t i = 0; kind == FSAL_GROUP && i < acting.group_count; i++)
		if (acting.groups[i] == *id)
			return true;
	return caller->flavor == EXPORT_AUTH_SYS && caller->uid == 0 &&
	       !grant->options.rights[EXPORT_AUTH_SYS].all_squash &&
	       (!grant->options.secure || address_is_reserved_port(caller->address));
}

/* quota(1) runs as the user, who can have no reserved port, so `secure` does not keep it out. */
enum fsal_error ops_get_quota(const struct ops_request *request, struct ops_bytes path,
			      enum fsal_principal kind, uint32_t id, struct fsal_quota *quota)
{
	struct address from_reserved_port = *request->caller.address;
	struct ops_request admitted = *request;
	struct ops_object directory;

	from_reserved_port.port = 1;
	admitted.caller.address = &from_reserved_port;
	ops_object_init(&directory, (struct ops_bytes){ 0 });

	enum fsal_error error = ops_mount(&admitted, path, &directory);

	if (!error)
		error = id_to_show(&request->caller, &directory.grant, kind, &id)
				? fsal_quota(&directory.file, kind, id, quota)
				: FSAL_ACCES;
	ops_object_release(&directory);
	return error;
}
