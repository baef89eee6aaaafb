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

static enum rpc_outcome run(struct rpc_call *rpc)
{
	static const struct nfs_dialect dialect = { nfs3_status, .when_busy = RPC_TRY_AGAIN };
	uint32_t number = rpc->header.procedure;

	return bridge_run(rpc, &dialect, handle_bytes((const struct nfs_fh3 *)rpc->args),
			  number == NFS3_GETATTR || number == NFS3_FSINFO);
}

const struct rpc_program nfs3_program = {
	.name = "nfs3",
	.number = NFS_PROGRAM,
	.version = NFS3_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = run,
};
