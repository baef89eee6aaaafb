/* The procedures that change nothing, but for listing. */
#include "server/protocols/nfs2/internal.h"

enum {
	LEAST_BLOCK_SIZE = 4096
};

uint32_t nfs2_getattr(struct nfs_call *call, const struct fhandle2 *args, struct attrstat2 *res)
{
	(void)args;
	return nfs2_attrstat(FSAL_OK, object_attr(call), &res->attributes);
}

uint32_t nfs2_lookup(struct nfs_call *call, const struct diropargs2 *args, struct diropres2 *res)
{
	struct ops_found found;

	return nfs2_diropres(ops_lookup(&call->request, span_bytes(args->name), &found), &found,
			     res);
}

uint32_t nfs2_readlink(struct nfs_call *call, const struct fhandle2 *args, struct readlinkres2 *res)
{
	char *target = rpc_payload(call->rpc, READLINKRES2_SIZE);
	size_t length = 0;
	enum fsal_error error = fsal_readlink(&call->request.object.file, target, &length);

	(void)args;
	res->path = (struct span){ target, (uint32_t)length };
	return length > NFS2_MAXPATHLEN ? NFS2ERR_NAMETOOLONG : nfs2_status(error);
}

uint32_t nfs2_read(struct nfs_call *call, const struct readargs2 *args, struct readres2 *res)
{
	void *data = rpc_payload(call->rpc, READRES2_SIZE);
	size_t length = call->rpc->payload_size;
	bool at_end;
	enum fsal_error error = ops_read(&call->request, args->offset, data, &length, &at_end);

	res->data = (struct span){ data, (uint32_t)length };
	return nfs2_attrstat(error, object_attr(call), &res->file.attributes);
}

/* A large disk is told in large blocks, so that their number fits. */
uint32_t nfs2_statfs(struct nfs_call *call, const struct fhandle2 *args, struct statfsres2 *res)
{
	struct fsal_space space = { 0 };
	enum fsal_error error = fsal_space(&call->request.object.file, &space);
	uint32_t block = LEAST_BLOCK_SIZE;

	(void)args;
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
