/* The procedures that change nothing, except READDIR and READDIRPLUS. */
#include "server/protocols/nfs3/internal.h"

enum {
	PREFERRED_MULTIPLE = 4096,
	PREFERRED_LISTING = 64 * 1024,
};

uint32_t nfs3_getattr(struct nfs_call *call, const struct nfs_fh3 *args, struct getattr3res *res)
{
	enum fsal_error error = nfs_verify_probe(call);

	(void)args;
	if (!error)
		res->attributes = nfs3_fattr(&call->object.file.attr);
	return nfs3_status(error);
}

uint32_t nfs3_lookup(struct nfs_call *call, const struct diropargs3 *args, struct lookup3res *res)
{
	struct ops_object *directory = &call->object;
	struct ops_object *found = &call->other;
	enum fsal_error error = ops_verify(&call->request, directory, EXPORT_TO_READ);

	if (!error)
		error = ops_lookup(&call->request, directory, span_bytes(args->name), found);
	res->dir_attributes = nfs3_post_op(directory);
	if (!error) {
		res->object = nfs3_handle(&found->handle);
		res->attributes = nfs3_post_op(found);
	}
	return nfs3_status(error);
}

uint32_t nfs3_access(struct nfs_call *call, const struct access3args *args, struct access3res *res)
{
	enum fsal_error error =
		nfs_access(&call->request, &call->object, args->access, &res->access);

	res->attributes = nfs3_post_op(&call->object);
	return nfs3_status(error);
}

uint32_t nfs3_readlink(struct nfs_call *call, const struct nfs_fh3 *args, struct readlink3res *res)
{
	char *target = rpc_payload(call->rpc, READLINK3RES_SIZE);
	size_t length = 0;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	(void)args;
	if (!error)
		error = fsal_readlink(&call->object.file, target, &length);
	res->attributes = nfs3_post_op(&call->object);
	res->target = (struct span){ target, (uint32_t)length };
	return nfs3_status(error);
}

uint32_t nfs3_read(struct nfs_call *call, const struct read3args *args, struct read3res *res)
{
	struct ops_object *file = &call->object;
	struct ops_reading reading = { args->offset, call->rpc->plan.payload_size,
				       .data = rpc_payload(call->rpc, READ3RES_SIZE) };
	enum fsal_error error = ops_verify(&call->request, file, EXPORT_TO_READ);

	if (error)
		return nfs3_status(error);
	error = nfs_read(call->rpc, &call->request, file, READ3RES_SIZE, true, &reading);
	res->attributes = nfs3_post_op(file);
	res->count = (uint32_t)reading.length;
	res->eof = reading.at_end;
	res->data = (struct span){ reading.data, res->count };
	return nfs3_status(error);
}

uint32_t nfs3_fsstat(struct nfs_call *call, const struct nfs_fh3 *args, struct fsstat3res *res)
{
	struct fsal_space space = { 0 };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	(void)args;
	if (!error)
		error = fsal_space(&call->object.file, &space);
	*res = (struct fsstat3res){
		.attributes = nfs3_post_op(&call->object),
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
	enum fsal_error error = nfs_verify_probe(call);

	(void)args;
	*res = (struct fsinfo3res){
		.attributes = nfs3_post_op(&call->object),
		.rtmax = most,
		.rtpref = most,
		.rtmult = multiple,
		.wtmax = most,
		.wtpref = most,
		.wtmult = multiple,
		.dtpref = most < PREFERRED_LISTING ? most : PREFERRED_LISTING,
		.maxfilesize = INT64_MAX,
		.time_delta = { .nseconds = 1 },
		.properties = FSF3_HOMOGENEOUS | FSF3_CANSETTIME,
	};
	if (!error && fsal_has(call->object.file.volume, FSAL_HAS_LINKS))
		res->properties |= FSF3_LINK | FSF3_SYMLINK;
	return nfs3_status(error);
}

uint32_t nfs3_pathconf(struct nfs_call *call, const struct nfs_fh3 *args, struct pathconf3res *res)
{
	struct fsal_pathconf pathconf = { 0 };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	(void)args;
	if (!error)
		error = fsal_pathconf(&call->object.file, &pathconf);
	*res = (struct pathconf3res){
		.attributes = nfs3_post_op(&call->object),
		.linkmax = pathconf.link_max,
		.name_max = pathconf.name_max,
		.case_insensitive = pathconf.case_insensitive,
		.no_trunc = true,
		.chown_restricted = true,
		.case_preserving = true,
	};
	return nfs3_status(error);
}
