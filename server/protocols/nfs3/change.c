/* The procedures that change something. */
#include "server/protocols/nfs3/internal.h"

uint32_t nfs3_setattr(struct nfs_call *call, const struct setattr3args *args, struct wccstat3 *res)
{
	struct nfstime3 ctime = nfs3_time(call->request.object.file.attr.ctime);
	struct fsal_new_attr attr = nfs3_new_attr(&args->new_attributes);
	struct ops_change change = { 0 };

	if (args->guarded && (ctime.seconds != args->guard_ctime.seconds ||
			      ctime.nseconds != args->guard_ctime.nseconds)) {
		res->wcc.after = nfs3_object_attr(call);
		return NFS3ERR_NOT_SYNC;
	}

	enum fsal_error error = ops_setattr(&call->request, &attr, &change);

	res->wcc = nfs3_wcc(&change);
	return nfs3_status(error);
}

uint32_t nfs3_write(struct nfs_call *call, const struct write3args *args, struct write3res *res)
{
	bool stable = args->stable != UNSTABLE;
	size_t length = args->range.count;
	struct ops_change change = { 0 };

	if (length > args->data.length)
		return NFS3ERR_INVAL;
	res->verifier = ops_write_verifier(call->request.ops);

	enum fsal_error error = ops_write(&call->request, args->range.offset, args->data.data,
					  &length, stable, &change);

	res->wcc = nfs3_wcc(&change);
	res->count = (uint32_t)length;
	res->committed = stable ? FILE_SYNC : UNSTABLE;
	return nfs3_status(error);
}

uint32_t nfs3_commit(struct nfs_call *call, const struct read3args *args, struct commit3res *res)
{
	struct ops_change change = { 0 };
	enum fsal_error error = ops_commit(&call->request, &change);

	(void)args;
	res->wcc = nfs3_wcc(&change);
	res->verifier = ops_write_verifier(call->request.ops);
	return nfs3_status(error);
}

static uint32_t make(struct nfs_call *call, const struct diropargs3 *where,
		     const struct ops_new_file *what, struct create3res *res)
{
	struct ops_change change = { 0 };
	struct ops_found made;
	enum fsal_error error =
		ops_make(&call->request, span_bytes(where->name), what, &made, &change);

	res->dir_wcc = nfs3_wcc(&change);
	if (!error) {
		res->object = (struct post_op_fh3){ true, nfs3_handle(&made.handle) };
		res->attributes = nfs3_post_op(&made.attr);
	}
	return nfs3_status(error);
}

uint32_t nfs3_create(struct nfs_call *call, const struct create3args *args, struct create3res *res)
{
	static const enum ops_if_exists if_exists[] = {
		[UNCHECKED] = OPS_REUSE,
		[GUARDED] = OPS_FAIL,
		[EXCLUSIVE] = OPS_REUSE_IF_VERIFIED,
	};
	struct ops_new_file what = {
		.type = FSAL_REGULAR,
		.attr = nfs3_new_attr(&args->attributes),
		.if_exists = if_exists[args->mode],
		.verifier = args->verifier,
	};

	return make(call, &args->where, &what, res);
}

uint32_t nfs3_mkdir(struct nfs_call *call, const struct mkdir3args *args, struct create3res *res)
{
	struct ops_new_file what = { .type = FSAL_DIRECTORY,
				     .attr = nfs3_new_attr(&args->attributes) };

	return make(call, &args->where, &what, res);
}

uint32_t nfs3_symlink(struct nfs_call *call, const struct symlink3args *args,
		      struct create3res *res)
{
	struct ops_new_file what = {
		.type = FSAL_SYMLINK,
		.attr = nfs3_new_attr(&args->attributes),
		.target = span_bytes(args->target),
	};

	return make(call, &args->where, &what, res);
}

uint32_t nfs3_mknod(struct nfs_call *call, const struct mknod3args *args, struct create3res *res)
{
	struct ops_new_file what = {
		.attr = nfs3_new_attr(&args->attributes),
		.device = { args->spec.major, args->spec.minor },
	};

	if (args->type == NF3CHR || args->type == NF3BLK)
		what.type = args->type == NF3CHR ? FSAL_CHAR_DEVICE : FSAL_BLOCK_DEVICE;
	else if (args->type == NF3SOCK || args->type == NF3FIFO)
		what.type = args->type == NF3SOCK ? FSAL_SOCKET : FSAL_FIFO;
	else
		return NFS3ERR_BADTYPE;
	return make(call, &args->where, &what, res);
}

static uint32_t remove_name(struct nfs_call *call, struct span name, bool is_directory,
			    struct wccstat3 *res)
{
	struct ops_change change = { 0 };
	enum fsal_error error = ops_remove(&call->request, span_bytes(name), is_directory, &change);

	res->wcc = nfs3_wcc(&change);
	return nfs3_status(error);
}

uint32_t nfs3_remove(struct nfs_call *call, const struct diropargs3 *args, struct wccstat3 *res)
{
	return remove_name(call, args->name, false, res);
}

uint32_t nfs3_rmdir(struct nfs_call *call, const struct diropargs3 *args, struct wccstat3 *res)
{
	return remove_name(call, args->name, true, res);
}

uint32_t nfs3_rename(struct nfs_call *call, const struct rename3args *args, struct rename3res *res)
{
	struct ops_change changes[2] = { 0 };
	enum fsal_error error =
		ops_rename(&call->request, span_bytes(args->from.name), handle_bytes(&args->to.dir),
			   span_bytes(args->to.name), changes);

	res->from_wcc = nfs3_wcc(&changes[0]);
	res->to_wcc = nfs3_wcc(&changes[1]);
	return nfs3_status(error);
}

uint32_t nfs3_link(struct nfs_call *call, const struct link3args *args, struct link3res *res)
{
	struct ops_change change = { 0 };
	enum fsal_error error = ops_link(&call->request, handle_bytes(&args->link.dir),
					 span_bytes(args->link.name), &change);

	res->attributes = nfs3_object_attr(call);
	res->dir_wcc = nfs3_wcc(&change);
	return nfs3_status(error);
}
