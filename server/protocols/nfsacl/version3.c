/* NFSACL version 3. */
#include "server/base/memory.h"
#include "server/protocols/nfs3/nfs3.h"
#include "server/protocols/nfsacl/nfsacl.h"
#include "server/protocols/nfsacl/secattr.h"

static uint32_t getacl(struct nfs_call *call, const struct getacl3args *args,
		       struct getacl3res *res)
{
	enum fsal_error error = secattr_get(call, args->mask, &res->acl);

	res->head.attributes = nfs3_post_op(&call->object);
	return nfs3_status(error);
}

static uint32_t setacl(struct nfs_call *call, const struct setacl3args *args,
		       struct setacl3res *res)
{
	enum fsal_error error = secattr_set(call, &args->acl);

	res->attributes = nfs3_post_op(&call->object);
	return nfs_save_and_sync(call, nfs3_status(error), &call->object, NULL);
}

static const struct rpc_procedure procedures[] = {
	[NFSACL_NULL] = RPC_NULL_PROCEDURE,
	[NFSACL_GETACL] = { RPC_PROCEDURE("getacl", getacl3args, getacl, getacl3res,
					  GETACL3RES_SIZE),
			    RPC_MAY_BLOCK, secattr_plan },
	[NFSACL_SETACL] = { RPC_PROCEDURE("setacl", setacl3args, setacl, setacl3res,
					  SETACL3RES_SIZE),
			    RPC_CHANGES_NAMES },
};

const struct rpc_program nfsacl_program_v3 = {
	.name = "nfsacl3",
	.number = NFSACL_PROGRAM,
	.version = 3,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = nfs3_run,
	.plan = nfs3_plan,
};
