/* The procedures that change nothing, but for listing. */
#include "server/protocols/nfs3/internal.h"

enum {
	/* A longer copy would hold up the loop's other connections, and can use another core. */
	LOOP_READ_MAX = 64 * 1024,
	PREFERRED_MULTIPLE = 4096,
	PREFERRED_LISTING = 64 * 1024,
};

uint32_t nfs3_getattr(struct nfs_call *call, const struct nfs_fh3 *args, struct getattr3res *res)
{
	(void)args;
	res->attributes = nfs3_fattr(&call->request.object.file.attr);
	return NFS3_OK;
}

uint32_t nfs3_lookup(struct nfs_call *call, const struct diropargs3 *args, struct lookup3res *res)
{
	struct ops_found found;
	enum fsal_error error = ops_lookup(&call->request, span_bytes(args->name), &found);

	res->dir_attributes = nfs3_object_attr(call);
	if (!error) {
		res->object = nfs3_handle(&found.handle);
		res->attributes = nfs3_post_op(&found.attr);
	}
	return nfs3_status(error);
}

uint32_t nfs3_access(struct nfs_call *call, const struct access3args *args, struct access3res *res)
{
	bool directory = call->request.object.file.attr.type == FSAL_DIRECTORY;
	uint32_t writing = ACCESS3_MODIFY | ACCESS3_EXTEND | (directory ? ACCESS3_DELETE : 0);
	uint32_t executing = directory ? ACCESS3_LOOKUP : ACCESS3_EXECUTE;
	struct ops_rights rights = {
		.read = args->access & ACCESS3_READ,
		.write = args->access & writing,
		.execute = args->access & (directory ? executing | writing : executing),
	};
	enum fsal_error error = ops_access(&call->request, &rights);

	/* A directory cannot be changed without the right to search it. */
	if (directory && !rights.execute)
		rights.write = false;
	res->attributes = nfs3_object_attr(call);
	res->access =
		args->access & ((rights.read ? ACCESS3_READ : 0) | (rights.write ? writing : 0) |
				(rights.execute ? executing : 0));
	return nfs3_status(error);
}

uint32_t nfs3_readlink(struct nfs_call *call, const struct nfs_fh3 *args, struct readlink3res *res)
{
	char *target = rpc_payload(call->rpc, READLINK3RES_SIZE);
	size_t length = 0;
	enum fsal_error error = fsal_readlink(&call->request.object.file, target, &length);

	(void)args;
	res->attributes = nfs3_object_attr(call);
	res->target = (struct span){ target, (uint32_t)length };
	return nfs3_status(error);
}

/* False if the data must be copied after all, which also finds the cause of any error. */
static bool read_without_copy(struct nfs_call *call, uint64_t offset, size_t *length, bool *at_end)
{
	struct bypass *bypass = &call->rpc->bypass;
	size_t moved = *length;

	if (!rpc_open_bypass(call->rpc, READ3RES_SIZE))
		return false;
	if (ops_read_to_pipe(&call->request, offset, bypass->into, &moved, at_end) != FSAL_OK) {
		bypass_close(bypass);
		return false;
	}
	bypass->length = (uint32_t)moved;
	*length = moved;
	return true;
}

uint32_t nfs3_read(struct nfs_call *call, const struct read3args *args, struct read3res *res)
{
	void *data = rpc_payload(call->rpc, READ3RES_SIZE);
	size_t length = call->rpc->payload_size;
	bool is_long =
		length > LOOP_READ_MAX && call->request.object.file.attr.size > LOOP_READ_MAX;
	enum fsal_error error = FSAL_OK;

	if (is_long && call->rpc->nowait)
		return STATUS_WOULD_BLOCK;
	if (!is_long || !read_without_copy(call, args->offset, &length, &res->eof))
		error = ops_read(&call->request, args->offset, data, &length, &res->eof);
	res->attributes = nfs3_object_attr(call);
	res->count = (uint32_t)length;
	res->data = (struct span){ data, res->count };
	return nfs3_status(error);
}

uint32_t nfs3_fsstat(struct nfs_call *call, const struct nfs_fh3 *args, struct fsstat3res *res)
{
	struct fsal_space space = { 0 };
	enum fsal_error error = fsal_space(&call->request.object.file, &space);

	(void)args;
	*res = (struct fsstat3res){
		.attributes = nfs3_object_attr(call),
		.tbytes = space.total_bytes,
		.fbytes = space.free_bytes,
		.abytes = space.available_bytes,
		.tfiles = space.total_files,
		.ffiles = space.free_files,
		.afiles = space.available_files,
	};
	return nfs3_status(error);
}

uint32_t nfs3_fsinfo(struct nfs_call *call, const struct nfs_fh3 *args, struct fsinfo3res *res)
{
	uint32_t most = rpc_max_transfer(call->rpc);
	uint32_t multiple = most < PREFERRED_MULTIPLE ? most : PREFERRED_MULTIPLE;

	(void)args;
	*res = (struct fsinfo3res){
		.attributes = nfs3_object_attr(call),
		.rtmax = most,
		.rtpref = most,
		.rtmult = multiple,
		.wtmax = most,
		.wtpref = most,
		.wtmult = multiple,
		.dtpref = most < PREFERRED_LISTING ? most : PREFERRED_LISTING,
		.maxfilesize = INT64_MAX,
		.time_delta = { .nseconds = 1 },
		.properties = FSF3_LINK | FSF3_SYMLINK | FSF3_HOMOGENEOUS | FSF3_CANSETTIME,
	};
	return NFS3_OK;
}

uint32_t nfs3_pathconf(struct nfs_call *call, const struct nfs_fh3 *args, struct pathconf3res *res)
{
	struct fsal_space space = { 0 };
	enum fsal_error error = fsal_space(&call->request.object.file, &space);

	(void)args;
	*res = (struct pathconf3res){
		.attributes = nfs3_object_attr(call),
		.linkmax = space.link_max,
		.name_max = space.name_max,
		.no_trunc = true,
		.chown_restricted = true,
		.case_preserving = true,
	};
	return nfs3_status(error);
}
