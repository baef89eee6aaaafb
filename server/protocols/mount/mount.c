#include "server/protocols/mount/mount.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/exports/ways.h"
#include "server/protocols/common/activity.h"
#include "server/protocols/common/nfs.h"
#include "server/protocols/common/versions.h"
#include "server/protocols/mount/list.h"
#include "server/xdr/mount.h"

enum {
	STREAM_LIST_MAX = 1024 * 1024
};

static struct mountd *mountd_of(const struct rpc_call *call)
{
	return call->offer->state;
}

static uint32_t mount_status(enum fsal_error error)
{
	switch (error) {
	case FSAL_OK:
		return MNT3_OK;
	case FSAL_NOENT:
	case FSAL_STALE:
		return MNT3ERR_NOENT;
	case FSAL_ACCES:
	case FSAL_PERM:
		return MNT3ERR_ACCES;
	case FSAL_NOTDIR:
		return MNT3ERR_NOTDIR;
	case FSAL_INVAL:
		return MNT3ERR_INVAL;
	case FSAL_NAMETOOLONG:
		return MNT3ERR_NAMETOOLONG;
	default:
		return MNT3ERR_IO;
	}
}

/* What a path leads to, for any version. */
struct mounted {
	struct handle handle;
	struct export_options options;
	struct fsal_pathconf pathconf;
};

/*
 * Linux sends MOUNT in the clear, so a client that only a certificate or ticket admits looks like a
 * stranger.
 */
static bool may_prove_itself_later(const struct rpc_call *call, const struct export_caller *caller,
				   struct span path, const char *tidy)
{
	struct exports *exports = mountd_of(call)->exports;

	return !caller->certificate &&
	       exports_protections(exports) & (EXPORT_HAS_AUTHORITY | EXPORT_HAS_KERBEROS) &&
	       !memmem(path.data, path.length, "..", 2) && !exports_contain(exports, caller, tidy);
}

static enum fsal_error follow(struct rpc_call *call, struct span path, struct mounted *mounted)
{
	struct ops_request request = { mountd_of(call)->ops, .caller = nfs_caller_of(call) };
	struct ops_object directory;
	char *asked = nfs_tidy_path(path);

	/*
	 * No user's groups are looked up for AUTH_NONE. Kerberos spares its callers the reserved
	 * port.
	 */
	if (!export_is_kerberos(request.caller.flavor))
		request.caller.flavor = EXPORT_AUTH_NONE;
	request.caller.protocol = EXPORT_BY_MOUNT;
	if (may_prove_itself_later(call, &request.caller, path, asked))
		request.caller.asked_path = asked;
	ops_object_init(&directory, (struct ops_bytes){ 0 });

	enum fsal_error error = ops_mount(&request, span_bytes(path), &directory);

	if (!error) {
		mounted->handle = directory.handle;
		mounted->options = directory.grant.options;
	}
	if (!error && call->header.procedure == MOUNT_PATHCONF)
		error = fsal_pathconf(&directory.file, &mounted->pathconf);
	if (call->traced) {
		traced_call_set_path(call->traced, nfs_tidy_path(path));
		call->traced->has_name = true;
	}
	nfs_note_outcome(call, &directory, mount_status(error));
	call->failed = error != FSAL_OK;
	ops_object_release(&directory);
	free(asked);
	return error;
}

static bool plan_path(struct rpc_call *call)
{
	nfs_plan_path(call, ((const struct dirpath *)call->args)->path);
	return true;
}

static void note_mount(const struct rpc_call *call, struct span path)
{
	mount_list_add(mountd_of(call)->mounts, &call->peer, path);
	log_debug("%s mounted %.*s", address_show(&call->peer).text, (int)path.length,
		  (const char *)path.data);
}

static enum rpc_outcome mount3_mnt(struct rpc_call *call, const struct dirpath *args,
				   struct mountres3 *res)
{
	struct mounted mounted;
	enum fsal_error error = follow(call, args->path, &mounted);

	nfs_log_mount_version_off(call);
	res->status = mount_status(error);
	if (error)
		return RPC_DONE;
	res->handle.length = mounted.handle.length;
	memcpy(res->handle.data, mounted.handle.bytes, mounted.handle.length);
	for (unsigned i = 0; i < mounted.options.flavor_count; i++)
		res->flavors[res->flavor_count++] = nfs_flavor_number(mounted.options.flavors[i]);

	/* A client that wants a flavor which is not listed gives up, and makes no call to refuse.
	 */
	if (export_needs_kerberos(&mounted.options))
		log_limited_at(LOG_LEVEL_INFO, NULL,
			       "%s is told that %.*s admits only `%s`: a mount with another "
			       "flavor, or without a ticket, is denied",
			       address_show(&call->peer).text, (int)args->path.length,
			       (const char *)args->path.data,
			       export_show_sec(&mounted.options).text);
	note_mount(call, args->path);
	return RPC_DONE;
}

static enum rpc_outcome mount1_mnt(struct rpc_call *call, const struct dirpath *args,
				   struct fhstatus *res)
{
	struct mounted mounted;
	enum fsal_error error = follow(call, args->path, &mounted);

	nfs_log_mount_version_off(call);
	if (!error && !handle_pad(&mounted.handle, res->handle.data)) {
		log_limited("refused %s: the handles of %.*s are too long for NFSv2: use vers=3",
			    address_show(&call->peer).text, (int)args->path.length,
			    (const char *)args->path.data);
		error = FSAL_NOTSUPP;
		call->failed = true;
	}
	res->status = mount_status(error);
	if (!error)
		note_mount(call, args->path);
	return RPC_DONE;
}

static enum rpc_outcome mount_pathconf(struct rpc_call *call, const struct dirpath *args,
				       struct ppathcnf *res)
{
	struct mounted mounted;

	res->failed = follow(call, args->path, &mounted) != FSAL_OK;
	if (!res->failed)
		*res = (struct ppathcnf){ .link_max = at_most(mounted.pathconf.link_max, INT32_MAX),
					  .name_max = mounted.pathconf.name_max,
					  .path_max = NFS2_MAXPATHLEN };
	return RPC_DONE;
}

static enum rpc_outcome mount_umnt(struct rpc_call *call, const struct dirpath *args,
				   struct nothing *res)
{
	char *tidy = nfs_tidy_path(args->path);

	(void)res;
	mount_list_remove(mountd_of(call)->mounts, &call->peer, &args->path);
	activity_forget(&call->peer, tidy);
	free(tidy);
	return RPC_DONE;
}

static enum rpc_outcome mount_umntall(struct rpc_call *call, const struct nothing *args,
				      struct nothing *res)
{
	(void)args;
	(void)res;
	mount_list_remove(mountd_of(call)->mounts, &call->peer, NULL);
	activity_forget(&call->peer, NULL);
	return RPC_DONE;
}

static bool plan_list(struct rpc_call *call)
{
	call->plan.payload_size = rpc_is_stream(call) ? STREAM_LIST_MAX : RPC_DATAGRAM_TRANSFER;
	return true;
}

/* A client would take part of a list for all of it, so a list that does not fit is an error. */
static enum rpc_outcome end_list(const struct rpc_call *call, XDR *result, bool fits)
{
	if (fits && xdr_flag(result, &(bool){ false }))
		return RPC_DONE;
	log_limited("the %s list for %s does not fit in %u bytes%s", call->procedure->name,
		    address_show(&call->peer).text, call->plan.payload_size,
		    rpc_is_stream(call) ? "" : ": ask over TCP");
	return RPC_SYSTEM_ERROR;
}

static bool add_mount(void *result, const struct address *client, struct span path)
{
	struct address_text name = address_show(client);
	struct mountbody body = { span_of(name.text), path };

	return xdr_flag(result, &(bool){ true }) && xdr_mountbody(result, &body);
}

static enum rpc_outcome mount_dump(struct rpc_call *call, XDR *args, XDR *result)
{
	(void)args;
	return end_list(call, result, mount_list_each(mountd_of(call)->mounts, add_mount, result));
}

static bool add_export(XDR *result, const struct export_entry *entry)
{
	uint32_t room = (uint32_t)entry->rule_count * (2 * XDR_UNIT + xdr_padded(MNTNAMLEN));
	struct exportnode node = { .directory = span_of(entry->path) };
	struct list_writer groups;

	/* A path this long does not fit in a MOUNT call, so it is left out of the list. */
	if (node.directory.length > MNTPATHLEN)
		return true;
	xdr_list_begin(&groups, must_malloc(room), room);
	for (size_t i = 0; i < entry->rule_count; i++)
		xdr_list_add(&groups, (xdr_codec *)xdr_groupnode,
			     &(struct groupnode){ span_of(entry->rules[i].client_text) });
	node.groups = xdr_list_end(&groups);

	bool fits = xdr_flag(result, &(bool){ true }) && xdr_exportnode(result, &node);

	free(groups.memory);
	return fits;
}

/* Uses only the table, because some clients time out if this waits for a disk or for DNS. */
static enum rpc_outcome mount_export(struct rpc_call *call, XDR *args, XDR *result)
{
	struct exports_view view = exports_view(mountd_of(call)->exports);
	bool fits = true;

	(void)args;
	for (size_t i = 0; fits && i < view.table->count; i++)
		fits = add_export(result, &view.table->exports[i]);
	exports_view_close(&view);
	return end_list(call, result, fits);
}

#define LIST_ROW(name, handler) RPC_STREAM_PROCEDURE(name, handler, XDR_UNIT), RPC_QUICK, plan_list
#define ROW(name, args, result, size) RPC_PROCEDURE(#name, args, mount_##name, result, size)

#define IN_EVERY_VERSION \
	[MOUNT_NULL] = RPC_NULL_PROCEDURE, [MOUNT_DUMP] = { LIST_ROW("dump", mount_dump) }, \
	[MOUNT_UMNT] = { ROW(umnt, dirpath, nothing, 0), RPC_QUICK }, \
	[MOUNT_UMNTALL] = { ROW(umntall, nothing, nothing, 0), RPC_QUICK }, \
	[MOUNT_EXPORT] = { LIST_ROW("export", mount_export) }

/* Version 1 is the part of version 2 that comes before PATHCONF. */
static const struct rpc_procedure version2[] = {
	IN_EVERY_VERSION,
	[MOUNT_MNT] = { RPC_PROCEDURE("mnt", dirpath, mount1_mnt, fhstatus, FHSTATUS_SIZE),
			RPC_MAY_BLOCK, plan_path },
	[MOUNT_EXPORTALL] = { LIST_ROW("exportall", mount_export) },
	[MOUNT_PATHCONF] = { ROW(pathconf, dirpath, ppathcnf, PPATHCNF_SIZE), RPC_MAY_BLOCK,
			     plan_path },
};

static const struct rpc_procedure version3[] = {
	IN_EVERY_VERSION,
	[MOUNT_MNT] = { RPC_PROCEDURE("mnt", dirpath, mount3_mnt, mountres3, MOUNTRES3_SIZE),
			RPC_MAY_BLOCK, plan_path },
};

/* clang-format off */
const struct rpc_program mount_program_v1 = { "mount1", MOUNT_PROGRAM, 1, version2, MOUNT_PATHCONF, .run = NULL };
const struct rpc_program mount_program_v2 = { "mount2", MOUNT_PROGRAM, 2, version2, COUNT_OF(version2), .run = NULL };
const struct rpc_program mount_program_v3 = { "mount3", MOUNT_PROGRAM, 3, version3, COUNT_OF(version3), .run = NULL };
/* clang-format on */
