/* The table of procedures, and what happens around each handler. */
#include <assert.h>

#include "server/base/memory.h"
#include "server/nfs3/internal.h"

static_assert(RPC_REPLY_HEADER_SIZE + CREATE3RES_SIZE <= DRC_SAVED_REPLY_MAX,
	      "the longest saved reply");
static_assert((int)RPC_GROUPS_MAX <= CALLER_GROUPS_MAX, "");

/* However small transfers are set, a listing must have room for an entry with the longest name. */
enum {
	LISTING_MIN = 4096
};

static uint32_t at_most(uint32_t asked, uint32_t most)
{
	return asked < most ? asked : most;
}

static uint32_t link_payload(const struct rpc_call *call)
{
	(void)call;
	return FSAL_PATH_MAX;
}

static uint32_t read_payload(const struct rpc_call *call)
{
	const struct read3args *args = (const void *)call->args;

	return at_most(args->count, rpc_max_transfer(call));
}

static uint32_t listing_payload(const struct rpc_call *call)
{
	const struct readdirplus3args *args = (const void *)call->args;
	uint32_t count =
		call->header.procedure == NFS3_READDIR ? args->names.count : args->maxcount;
	uint32_t most = rpc_max_transfer(call);

	return at_most(count, most > LISTING_MIN ? most : LISTING_MIN);
}

#define ROW(name, args, result, size) RPC_PROCEDURE(#name, args, nfs3_##name, result, size)

static const struct rpc_procedure procedures[] = {
	[NFS3_NULL] = RPC_NULL_PROCEDURE,
	[NFS3_GETATTR] = { ROW(getattr, nfs_fh3, getattr3res, GETATTR3RES_SIZE), RPC_QUICK },
	[NFS3_SETATTR] = { ROW(setattr, setattr3args, wccstat3, WCCSTAT3_SIZE), RPC_CHANGES_NAMES },
	[NFS3_LOOKUP] = { ROW(lookup, diropargs3, lookup3res, LOOKUP3RES_SIZE), RPC_QUICK },
	[NFS3_ACCESS] = { ROW(access, access3args, access3res, ACCESS3RES_SIZE), RPC_QUICK },
	[NFS3_READLINK] = { ROW(readlink, nfs_fh3, readlink3res, READLINK3RES_SIZE), RPC_MAY_BLOCK,
			    link_payload },
	[NFS3_READ] = { ROW(read, read3args, read3res, READ3RES_SIZE), RPC_QUICK, read_payload },
	[NFS3_WRITE] = { ROW(write, write3args, write3res, WRITE3RES_SIZE), RPC_CHANGES_DATA },
	[NFS3_CREATE] = { ROW(create, create3args, create3res, CREATE3RES_SIZE),
			  RPC_CHANGES_NAMES },
	[NFS3_MKDIR] = { ROW(mkdir, mkdir3args, create3res, CREATE3RES_SIZE), RPC_CHANGES_NAMES },
	[NFS3_SYMLINK] = { ROW(symlink, symlink3args, create3res, CREATE3RES_SIZE),
			   RPC_CHANGES_NAMES },
	[NFS3_MKNOD] = { ROW(mknod, mknod3args, create3res, CREATE3RES_SIZE), RPC_CHANGES_NAMES },
	[NFS3_REMOVE] = { ROW(remove, diropargs3, wccstat3, WCCSTAT3_SIZE), RPC_CHANGES_NAMES },
	[NFS3_RMDIR] = { ROW(rmdir, diropargs3, wccstat3, WCCSTAT3_SIZE), RPC_CHANGES_NAMES },
	[NFS3_RENAME] = { ROW(rename, rename3args, rename3res, RENAME3RES_SIZE),
			  RPC_CHANGES_NAMES },
	[NFS3_LINK] = { ROW(link, link3args, link3res, LINK3RES_SIZE), RPC_CHANGES_NAMES },
	[NFS3_READDIR] = { ROW(readdir, readdir3args, readdir3res, READDIR3RES_SIZE), RPC_MAY_BLOCK,
			   listing_payload },
	[NFS3_READDIRPLUS] = { ROW(readdirplus, readdirplus3args, readdir3res, READDIR3RES_SIZE),
			       RPC_MAY_BLOCK, listing_payload },
	[NFS3_FSSTAT] = { ROW(fsstat, nfs_fh3, fsstat3res, FSSTAT3RES_SIZE), RPC_MAY_BLOCK },
	[NFS3_FSINFO] = { ROW(fsinfo, nfs_fh3, fsinfo3res, FSINFO3RES_SIZE), RPC_QUICK },
	[NFS3_PATHCONF] = { ROW(pathconf, nfs_fh3, pathconf3res, PATHCONF3RES_SIZE),
			    RPC_MAY_BLOCK },
	[NFS3_COMMIT] = { ROW(commit, read3args, commit3res, COMMIT3RES_SIZE), RPC_MAY_BLOCK },
};

static enum purpose_of_call purpose_of(const struct rpc_call *rpc)
{
	uint32_t number = rpc->header.procedure;

	if (rpc->procedure->kind >= RPC_CHANGES_DATA)
		return TO_CHANGE;
	return number == NFS3_GETATTR || number == NFS3_FSINFO ? TO_PROBE : TO_READ;
}

/* The reply is saved before the wait for the disk, which is where a kill would mostly fall. */
static void settle(struct nfs3_call *call, uint32_t *status)
{
	rpc_save_result(call->rpc);

	enum fsal_error error = ops_settle(&call->request);

	if (error) {
		*status = nfs3_status(error);
		rpc_save_result(call->rpc);
	}
}

static enum rpc_outcome serve(struct nfs3_call *call)
{
	struct rpc_call *rpc = call->rpc;
	struct ops_bytes handle = handle_bytes((const struct nfs_fh3 *)rpc->args);
	uint32_t *status = rpc->result;

	if (rpc->replaying) {
		*status = nfs3_status(ops_allow_replay(&call->request, handle, purpose_of(rpc),
						       rpc->cached.restored));
		if (*status == NFS3_OK)
			return RPC_REPLAY;
	} else {
		*status = nfs3_status(ops_open(&call->request, handle, purpose_of(rpc)));
		if (*status == NFS3_OK)
			*status = rpc->procedure->handler(call, rpc->args, rpc->result);
	}
	if (ops_is_unsettled(&call->request))
		settle(call, status);
	/* After JUKEBOX a client uses a new xid, and a call that has run would run again. */
	if (*status == NFS3ERR_JUKEBOX)
		return rpc->replaying ? RPC_SILENT : RPC_TRY_AGAIN;
	return *status == NFS3_WOULD_BLOCK ? RPC_WOULD_BLOCK : RPC_DONE;
}

static enum rpc_outcome run(struct rpc_call *rpc)
{
	const struct authsys *sys = &rpc->caller;
	struct caller caller = {
		.address = &rpc->peer,
		.flavor = rpc->header.credential.flavor == AUTH_SYS ? EXPORT_AUTH_SYS
								    : EXPORT_AUTH_NONE,
		.uid = sys->uid,
		.gid = sys->gid,
		.group_count = sys->group_count,
		.groups = sys->groups,
		.nowait = rpc->nowait,
	};
	struct nfs3_call call;

	call.rpc = rpc;
	ops_begin(&call.request, rpc->offer->state, &caller);

	enum rpc_outcome outcome = serve(&call);

	ops_end(&call.request);
	return outcome;
}

const struct rpc_program nfs3_program = {
	.name = "nfs3",
	.number = NFS_PROGRAM,
	.version = NFS3_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = run,
};
