#include "server/protocols/mount/mount.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/protocols/common/call.h"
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
	struct fsal_space space;
};

static enum fsal_error follow(struct rpc_call *call, struct span path, struct mounted *mounted)
{
	struct caller caller = { .address = &call->peer, .flavor = EXPORT_AUTH_NONE };
	struct ops_request request;

	ops_begin(&request, mountd_of(call)->ops, &caller);

	enum fsal_error error = ops_mount(&request, span_bytes(path), &mounted->handle);

	if (!error)
		mounted->options = request.object.grant.options;
	if (!error && call->header.procedure == MOUNT_PATHCONF)
		error = fsal_space(&request.object.file, &mounted->space);
	call->export_traffic = ops_traffic(&request);
	call->failed = error != FSAL_OK;
	ops_end(&request);
	return error;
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

	res->status = mount_status(error);
	if (error)
		return RPC_DONE;
	res->handle.length = mounted.handle.length;
	memcpy(res->handle.data, mounted.handle.bytes, mounted.handle.length);
	if (mounted.options.rights[EXPORT_AUTH_SYS].allowed)
		res->flavors[res->flavor_count++] = AUTH_SYS;
	if (mounted.options.rights[EXPORT_AUTH_NONE].allowed)
		res->flavors[res->flavor_count++] = AUTH_NONE;
	note_mount(call, args->path);
	return RPC_DONE;
}

static enum rpc_outcome mount1_mnt(struct rpc_call *call, const struct dirpath *args,
				   struct fhstatus *res)
{
	struct mounted mounted;
	enum fsal_error error = follow(call, args->path, &mounted);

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
		*res = (struct ppathcnf){ .link_max = at_most(mounted.space.link_max, INT32_MAX),
					  .name_max = mounted.space.name_max,
					  .path_max = NFS2_MAXPATHLEN };
	return RPC_DONE;
}

static enum rpc_outcome mount_umnt(struct rpc_call *call, const struct dirpath *args,
				   struct nothing *res)
{
	(void)res;
	mount_list_remove(mountd_of(call)->mounts, &call->peer, &args->path);
	return RPC_DONE;
}

static enum rpc_outcome mount_umntall(struct rpc_call *call, const struct nothing *args,
				      struct nothing *res)
{
	(void)args;
	(void)res;
	mount_list_remove(mountd_of(call)->mounts, &call->peer, NULL);
	return RPC_DONE;
}

static uint32_t list_payload(const struct rpc_call *call)
{
	return call->link ? STREAM_LIST_MAX : RPC_DATAGRAM_TRANSFER;
}

/* Half a list would pass for the whole. */
static enum rpc_outcome list_outcome(const struct rpc_call *call, bool fits)
{
	if (!fits)
		log_limited("the %s list for %s does not fit in %u bytes%s", call->procedure->name,
			    address_show(&call->peer).text, call->payload_size,
			    call->link ? "" : ": ask over TCP");
	return fits ? RPC_DONE : RPC_SYSTEM_ERROR;
}

static bool add_mount(void *writer, const struct address *client, struct span path)
{
	struct address_text name = address_show(client);
	struct mountbody body = { span_of(name.text), path };

	return xdr_list_add(writer, (xdr_codec *)xdr_mountbody, &body);
}

static enum rpc_outcome mount_dump(struct rpc_call *call, const struct nothing *args,
				   struct list *res)
{
	struct list_writer writer;

	(void)args;
	xdr_list_begin(&writer, rpc_payload(call, 0), call->payload_size);

	bool fits = mount_list_each(mountd_of(call)->mounts, add_mount, &writer);

	*res = xdr_list_end(&writer);
	return list_outcome(call, fits);
}

static bool add_export(struct list_writer *writer, const struct export_entry *entry)
{
	uint32_t room = (uint32_t)entry->rule_count * (2 * XDR_UNIT + xdr_padded(MNTNAMLEN));
	struct exportnode node = { .directory = span_of(entry->path) };
	struct list_writer groups;

	/* No client could name it. */
	if (node.directory.length > MNTPATHLEN)
		return true;
	xdr_list_begin(&groups, must_malloc(room), room);
	for (size_t i = 0; i < entry->rule_count; i++)
		xdr_list_add(&groups, (xdr_codec *)xdr_groupnode,
			     &(struct groupnode){ span_of(entry->rules[i].client_text) });
	node.groups = xdr_list_end(&groups);

	bool fits = xdr_list_add(writer, (xdr_codec *)xdr_exportnode, &node);

	free(groups.memory);
	return fits;
}

/* From the table alone: some clients give up if this waits for a disk or a name. */
static enum rpc_outcome mount_export(struct rpc_call *call, const struct nothing *args,
				     struct list *res)
{
	struct exports_view view = exports_view(mountd_of(call)->exports);
	struct list_writer writer;
	bool fits = true;

	(void)args;
	xdr_list_begin(&writer, rpc_payload(call, 0), call->payload_size);
	for (size_t i = 0; fits && i < view.table->count; i++)
		fits = add_export(&writer, &view.table->exports[i]);
	exports_view_close(&view);
	*res = xdr_list_end(&writer);
	return list_outcome(call, fits);
}

#define ROW(name, args, result, size) RPC_PROCEDURE(#name, args, mount_##name, result, size)

#define IN_EVERY_VERSION \
	[MOUNT_NULL] = RPC_NULL_PROCEDURE, \
	[MOUNT_DUMP] = { ROW(dump, nothing, list, XDR_UNIT), RPC_QUICK, list_payload }, \
	[MOUNT_UMNT] = { ROW(umnt, dirpath, nothing, 0), RPC_QUICK }, \
	[MOUNT_UMNTALL] = { ROW(umntall, nothing, nothing, 0), RPC_QUICK }, \
	[MOUNT_EXPORT] = { ROW(export, nothing, list, XDR_UNIT), RPC_QUICK, list_payload }

/* Version 1 is the part of version 2 that comes before PATHCONF. */
static const struct rpc_procedure version2[] = {
	IN_EVERY_VERSION,
	[MOUNT_MNT] = { RPC_PROCEDURE("mnt", dirpath, mount1_mnt, fhstatus, FHSTATUS_SIZE),
			RPC_MAY_BLOCK },
	[MOUNT_EXPORTALL] = { RPC_PROCEDURE("exportall", nothing, mount_export, list, XDR_UNIT),
			      RPC_QUICK, list_payload },
	[MOUNT_PATHCONF] = { ROW(pathconf, dirpath, ppathcnf, PPATHCNF_SIZE), RPC_MAY_BLOCK },
};

static const struct rpc_procedure version3[] = {
	IN_EVERY_VERSION,
	[MOUNT_MNT] = { RPC_PROCEDURE("mnt", dirpath, mount3_mnt, mountres3, MOUNTRES3_SIZE),
			RPC_MAY_BLOCK },
};

/* clang-format off */
const struct rpc_program mount1_program = { "mount1", MOUNT_PROGRAM, 1, version2, MOUNT_PATHCONF, .run = NULL };
const struct rpc_program mount2_program = { "mount2", MOUNT_PROGRAM, 2, version2, COUNT_OF(version2), .run = NULL };
const struct rpc_program mount3_program = { "mount3", MOUNT_PROGRAM, 3, version3, COUNT_OF(version3), .run = NULL };
/* clang-format on */
