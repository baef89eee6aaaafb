/* The procedures that change nothing, except READDIR. */
#include "server/protocols/nfs2/internal.h"

enum {
	LEAST_BLOCK_SIZE = 4096
};

uint32_t nfs2_getattr(struct nfs_call *call, const struct fhandle2 *args, struct attrstat2 *res)
{
	enum fsal_error error = nfs_verify_probe(call);

	(void)args;
	return nfs2_attrstat(error, object_attr(call), &res->attributes);
}

uint32_t nfs2_lookup(struct nfs_call *call, const struct diropargs2 *args, struct diropres2 *res)
{
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	if (!error)
		error = ops_lookup(&call->request, &call->object, span_bytes(args->name),
				   &call->other);
	return nfs2_diropres(error, &call->other, res);
}

uint32_t nfs2_readlink(struct nfs_call *call, const struct fhandle2 *args, struct readlinkres2 *res)
{
	char *target = rpc_payload(call->rpc, READLINKRES2_SIZE);
	size_t length = 0;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	(void)args;
	if (!error)
		error = fsal_readlink(&call->object.file, target, &length);
	res->path = (struct span){ target, (uint32_t)length };
	return length > NFS2_MAXPATHLEN ? NFS2ERR_NAMETOOLONG : nfs2_status(error);
}

uint32_t nfs2_read(struct nfs_call *call, const struct readargs2 *args, struct readres2 *res)
{
	struct ops_reading reading = { args->offset, call->rpc->plan.payload_size,
				       .data = rpc_payload(call->rpc, READRES2_SIZE) };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	if (!error)
		error = ops_read(&call->request, &call->object, &reading);
	res->data = (struct span){ reading.data, (uint32_t)reading.length };
	return nfs2_attrstat(error, object_attr(call), &res->file.attributes);
}

/* A large disk is reported in large blocks, so that their number fits. */
uint32_t nfs2_statfs(struct nfs_call *call, const struct fhandle2 *args, struct statfsres2 *res)
{
	struct fsal_space space = { 0 };
	enum fsal_error error = nfs_verify_probe(call);
	uint32_t block = LEAST_BLOCK_SIZE;

	(void)args;
	if (!error)
		error = fsal_space(&call->object.file, &space);
	while (space.total_bytes / block > INT32_MAX && block <= INT32_MAX / 2)
		block *= 2;
	*res = (struct statfsres2){
		.tsize = at_most(rpc_max_transfer(call->rpc), NFS2_MAXDATA),
		.bsize = block,
		.blocks = at_most(space.total_bytes / block, INT32_MAX),
		.bfree = at_most(space.free_bytes / block, INT32_MAX),
		.bavail = at_most(space.available_bytes / block, INT32_MAX),
	};
	return nfs2_status(error);
}
