/* The table of procedures. */
#include <assert.h>

#include "server/base/memory.h"
#include "server/protocols/nfs3/internal.h"

static_assert(RPC_REPLY_HEADER_SIZE + CREATE3RES_SIZE <= DRC_SAVED_REPLY_MAX,
	      "the longest saved reply");

/* However small transfers are set, a listing must have room for an entry with the longest name. */
enum {
	LISTING_MIN = 4096
};

static bool plan_read(struct rpc_call *call)
{
	const struct read3args *args = (const void *)call->args;

	call->plan.payload_size = at_most(args->count, rpc_max_transfer(call));
	return true;
}

static bool plan_listing(struct rpc_call *call)
{
	const struct readdirplus3args *args = (const void *)call->args;
	uint32_t count =
		call->header.procedure == NFS3_READDIR ? args->names.count : args->maxcount;
	uint32_t most = rpc_max_transfer(call);

	call->plan.payload_size = at_most(count, most > LISTING_MIN ? most : LISTING_MIN);
	return true;
}

#define ROW(name, args, result, size) RPC_PROCEDURE(#name, args, nfs3_##name, result, size)

static const struct rpc_procedure procedures[] = {
	[NFS3_NULL] = RPC_NULL_PROCEDURE,
	[NFS3_GETATTR] = { ROW(getattr, nfs_fh3, getattr3res, GETATTR3RES_SIZE), RPC_QUICK },
	[NFS3_SETATTR] = { ROW(setattr, setattr3args, wccstat3, WCCSTAT3_SIZE), RPC_CHANGES_NAMES },
	[NFS3_LOOKUP] = { ROW(lookup, diropargs3, lookup3res, LOOKUP3RES_SIZE), RPC_QUICK },
	[NFS3_ACCESS] = { ROW(access, access3args, access3res, ACCESS3RES_SIZE), RPC_QUICK },
	[NFS3_READLINK] = { ROW(readlink, nfs_fh3, readlink3res, READLINK3RES_SIZE), RPC_MAY_BLOCK,
			    nfs_plan_link },
	[NFS3_READ] = { ROW(read, read3args, read3res, READ3RES_SIZE), RPC_QUICK, plan_read },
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
			   plan_listing },
	[NFS3_READDIRPLUS] = { ROW(readdirplus, readdirplus3args, readdir3res, READDIR3RES_SIZE),
			       RPC_MAY_BLOCK, plan_listing },
	[NFS3_FSSTAT] = { ROW(fsstat, nfs_fh3, fsstat3res, FSSTAT3RES_SIZE), RPC_MAY_BLOCK },
	[NFS3_FSINFO] = { ROW(fsinfo, nfs_fh3, fsinfo3res, FSINFO3RES_SIZE), RPC_QUICK },
	[NFS3_PATHCONF] = { ROW(pathconf, nfs_fh3, pathconf3res, PATHCONF3RES_SIZE),
			    RPC_MAY_BLOCK },
	[NFS3_COMMIT] = { ROW(commit, read3args, commit3res, COMMIT3RES_SIZE), RPC_MAY_BLOCK },
};

/* Every procedure's arguments begin with a handle. */
static struct ops_bytes first_handle(const struct rpc_call *rpc)
{
	return handle_bytes((const struct nfs_fh3 *)rpc->args);
}

static enum nfs_syncing syncing_of(const struct rpc_call *rpc)
{
	if (rpc->procedure != &procedures[NFS3_WRITE])
		return SYNCS_ITS_CHANGE;
	return ((const struct write3args *)rpc->args)->stable == UNSTABLE ? SYNCS_NOTHING
									  : SYNCS_ITS_DATA;
}

void nfs3_plan(struct rpc_call *rpc)
{
	nfs_plan(rpc, first_handle(rpc), syncing_of(rpc));
}

enum rpc_outcome nfs3_run(struct rpc_call *rpc)
{
	static const struct nfs_dialect dialect = { nfs3_status, .when_busy = RPC_TRY_AGAIN };

	return nfs_run(rpc, &dialect, first_handle(rpc));
}

const struct rpc_program nfs3_program = {
	.name = "nfs3",
	.number = NFS_PROGRAM,
	.version = NFS3_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = nfs3_run,
	.plan = nfs3_plan,
};
