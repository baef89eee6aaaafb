/* The table of procedures. */
#include "server/base/memory.h"
#include "server/protocols/nfs2/internal.h"

/* Clients take a short READ for the end of the file, so --max-xfer does not shorten these. */
static bool plan_read(struct rpc_call *call)
{
	call->plan.payload_size =
		at_most(((const struct readargs2 *)call->args)->count, NFS2_MAXDATA);
	return true;
}

static bool plan_listing(struct rpc_call *call)
{
	call->plan.payload_size =
		at_most(((const struct readdirargs2 *)call->args)->count, NFS2_MAXDATA);
	return true;
}

#define ROW(name, args, result, size) RPC_PROCEDURE(#name, args, nfs2_##name, result, size)

static const struct rpc_procedure procedures[] = {
	[NFS2_NULL] = RPC_NULL_PROCEDURE,
	[NFS2_GETATTR] = { ROW(getattr, fhandle2, attrstat2, ATTRSTAT2_SIZE), RPC_QUICK },
	[NFS2_SETATTR] = { ROW(setattr, sattrargs2, attrstat2, ATTRSTAT2_SIZE), RPC_CHANGES_NAMES },
	[NFS2_ROOT] = RPC_EMPTY_PROCEDURE("root"),
	[NFS2_LOOKUP] = { ROW(lookup, diropargs2, diropres2, DIROPRES2_SIZE), RPC_QUICK },
	[NFS2_READLINK] = { ROW(readlink, fhandle2, readlinkres2, READLINKRES2_SIZE), RPC_MAY_BLOCK,
			    nfs_plan_link },
	[NFS2_READ] = { ROW(read, readargs2, readres2, READRES2_SIZE), RPC_QUICK, plan_read },
	[NFS2_WRITECACHE] = RPC_EMPTY_PROCEDURE("writecache"),
	[NFS2_WRITE] = { ROW(write, writeargs2, attrstat2, ATTRSTAT2_SIZE), RPC_CHANGES_DATA },
	[NFS2_CREATE] = { ROW(create, createargs2, diropres2, DIROPRES2_SIZE), RPC_CHANGES_NAMES },
	[NFS2_REMOVE] = { ROW(remove, diropargs2, word, XDR_UNIT), RPC_CHANGES_NAMES },
	[NFS2_RENAME] = { ROW(rename, renameargs2, word, XDR_UNIT), RPC_CHANGES_NAMES },
	[NFS2_LINK] = { ROW(link, linkargs2, word, XDR_UNIT), RPC_CHANGES_NAMES },
	[NFS2_SYMLINK] = { ROW(symlink, symlinkargs2, word, XDR_UNIT), RPC_CHANGES_NAMES },
	[NFS2_MKDIR] = { ROW(mkdir, createargs2, diropres2, DIROPRES2_SIZE), RPC_CHANGES_NAMES },
	[NFS2_RMDIR] = { RPC_PROCEDURE("rmdir", diropargs2, nfs2_remove, word, XDR_UNIT),
			 RPC_CHANGES_NAMES },
	[NFS2_READDIR] = { ROW(readdir, readdirargs2, readdirres2, READDIRRES2_SIZE), RPC_MAY_BLOCK,
			   plan_listing },
	[NFS2_STATFS] = { ROW(statfs, fhandle2, statfsres2, STATFSRES2_SIZE), RPC_MAY_BLOCK },
};

/* Every procedure's arguments begin with a handle. */
static struct ops_bytes first_handle(const struct rpc_call *rpc)
{
	return handle_bytes((const struct fhandle2 *)rpc->args);
}

void nfs2_plan(struct rpc_call *rpc)
{
	nfs_plan(rpc, first_handle(rpc),
		 rpc->procedure == &procedures[NFS2_WRITE] ? SYNCS_ITS_DATA : SYNCS_ITS_CHANGE);
}

enum rpc_outcome nfs2_run(struct rpc_call *rpc)
{
	static const struct nfs_dialect dialect = { nfs2_status, .when_busy = RPC_SILENT };

	return nfs_run(rpc, &dialect, first_handle(rpc));
}

const struct rpc_program nfs2_program = {
	.name = "nfs2",
	.number = NFS_PROGRAM,
	.version = NFS2_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = nfs2_run,
	.plan = nfs2_plan,
};
