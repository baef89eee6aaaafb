/* NFSACL version 2, which also gives NFSv2 the ACCESS that it lacks. */
#include "server/base/memory.h"
#include "server/protocols/nfs2/nfs2.h"
#include "server/protocols/nfsacl/nfsacl.h"
#include "server/protocols/nfsacl/secattr.h"

static uint32_t attrstat(const struct nfs_call *call, enum fsal_error error, struct attrstat2 *res)
{
	if (error == FSAL_NOTSUPP)
		return NFSACL2ERR_OPNOTSUPP;
	return nfs2_attrstat(error, &call->object.file.attr, &res->attributes);
}

static uint32_t getacl(struct nfs_call *call, const struct getacl2args *args,
		       struct getacl2res *res)
{
	return attrstat(call, secattr_get(call, args->mask, &res->acl), &res->head);
}

/* The result could not describe a file that is too large, so such a one is not changed. */
static uint32_t setacl(struct nfs_call *call, const struct setacl2args *args, struct attrstat2 *res)
{
	uint32_t status =
		attrstat(call, ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE), res);

	if (status != NFS2_OK)
		return status;
	status = attrstat(call, secattr_set(call, &args->acl), res);
	return nfs_save_and_sync(call, status, &call->object, NULL);
}

static uint32_t check_access(struct nfs_call *call, const struct getacl2args *args,
			     struct access2res *res)
{
	return attrstat(call, nfs_access(&call->request, &call->object, args->mask, &res->access),
			&res->head);
}

static const struct rpc_procedure procedures[] = {
	[NFSACL_NULL] = RPC_NULL_PROCEDURE,
	[NFSACL_GETACL] = { RPC_PROCEDURE("getacl", getacl2args, getacl, getacl2res,
					  GETACL2RES_SIZE),
			    RPC_MAY_BLOCK, secattr_plan },
	[NFSACL_SETACL] = { RPC_PROCEDURE("setacl", setacl2args, setacl, attrstat2, ATTRSTAT2_SIZE),
			    RPC_CHANGES_NAMES },
	[NFSACL2_GETATTR] = { RPC_PROCEDURE("getattr", fhandle2, nfs2_getattr, attrstat2,
					    ATTRSTAT2_SIZE),
			      RPC_QUICK },
	[NFSACL2_ACCESS] = { RPC_PROCEDURE("access", getacl2args, check_access, access2res,
					   ACCESS2RES_SIZE),
			     RPC_QUICK },
};

const struct rpc_program nfsacl_program_v2 = {
	.name = "nfsacl2",
	.number = NFSACL_PROGRAM,
	.version = 2,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.run = nfs2_run,
	.plan = nfs2_plan,
};
