/* Who may see whose quota. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/ways.h"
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

/* The client names the path as it has mounted it, which over NFSv4 may be one below fsid=0. */
static enum fsal_error enter(const struct ops_request *request, struct ops_bytes path,
			     struct ops_object *directory)
{
	struct exports *exports = request->ops->exports;
	const struct export_caller *client = &request->caller;
	char *short_root = exports_short_root(exports, client, &(bool){ false });
	char *asked = must_format("/%.*s", (int)path.length, (const char *)path.data);

	path_tidy(asked);

	bool is_short = short_root && !exports_contain(exports, client, asked) &&
			exports_relation(exports, client, asked) != EXPORT_IS_HERE;
	char *full = is_short ? must_format("%s%s", short_root, asked) : NULL;
	enum fsal_error error = ops_mount(
		request, full ? (struct ops_bytes){ full, strlen(full) } : path, directory);

	free(full);
	free(asked);
	free(short_root);
	return error;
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

	enum fsal_error error = enter(&admitted, path, &directory);

	if (!error)
		error = id_to_show(&request->caller, &directory.grant, kind, &id)
				? fsal_quota(&directory.file, kind, id, quota)
				: FSAL_ACCES;
	ops_object_release(&directory);
	return error;
}
