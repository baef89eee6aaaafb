/* The procedures that change something. */
#include "server/protocols/nfs3/internal.h"

static bool passes_guard(const struct setattr3args *args, const struct fsal_attr *attr)
{
	struct nfstime3 ctime = nfs3_time(attr->ctime);

	return !args->guarded || (ctime.seconds == args->guard_ctime.seconds &&
				  ctime.nseconds == args->guard_ctime.nseconds);
}

uint32_t nfs3_setattr(struct nfs_call *call, const struct setattr3args *args, struct wccstat3 *res)
{
	struct fsal_new_attr attr = nfs3_new_attr(&args->new_attributes);
	struct ops_object *object = &call->object;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, object, EXPORT_TO_CHANGE);

	if (error)
		return nfs3_status(error);
	/* A call that is being settled has passed its guard, and may have moved the ctime since. */
	if (!intent_is_settling(call->request.intent) && !passes_guard(args, &object->file.attr)) {
		res->wcc.after = nfs3_post_op(object);
		return NFS3ERR_NOT_SYNC;
	}
	error = ops_setattr(&call->request, object, &attr, &change);
	res->wcc = nfs3_wcc(&change);
	return nfs_save_and_sync(call, nfs3_status(error), object, NULL);
}

uint32_t nfs3_write(struct nfs_call *call, const struct write3args *args, struct write3res *res)
{
	struct ops_object *file = &call->object;
	bool stable = args->stable != UNSTABLE;
	size_t length = args->range.count;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, file, EXPORT_TO_CHANGE);

	if (error)
		return nfs3_status(error);
	if (length > args->data.length)
		return NFS3ERR_INVAL;
	res->verifier = ops_write_verifier(call->request.ops);
	error = ops_write(&call->request, file, args->range.offset, args->data.data, &length,
			  &change);
	res->wcc = nfs3_wcc(&change);
	res->count = (uint32_t)length;
	res->committed = stable ? FILE_SYNC : UNSTABLE;
	return stable ? nfs_sync_write(call, nfs3_status(error)) : nfs3_status(error);
}

/* It always commits the whole file, as fsync() does. */
uint32_t nfs3_commit(struct nfs_call *call, const struct read3args *args, struct commit3res *res)
{
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	(void)args;
	if (error)
		return nfs3_status(error);
	error = ops_commit(&call->request, &call->object, &change);
	res->wcc = nfs3_wcc(&change);
	res->verifier = ops_write_verifier(call->request.ops);
	return nfs3_status(error);
}

/* `what` is NULL for a type that MKNOD cannot make. */
static uint32_t make(struct nfs_call *call, const struct diropargs3 *where,
		     const struct ops_new_file *what, struct create3res *res)
{
	struct ops_object *directory = &call->object;
	struct ops_object *made = &call->other;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, directory, EXPORT_TO_CHANGE);

	if (error || !what)
		return error ? nfs3_status(error) : NFS3ERR_BADTYPE;
	error = ops_make(&call->request, directory, span_bytes(where->name), what, made, &change);
	res->dir_wcc = nfs3_wcc(&change);
	if (!error) {
		res->object = (struct post_op_fh3){ true, nfs3_handle(&made->handle) };
		res->attributes = nfs3_post_op(made);
	}
	return nfs_save_and_sync(call, nfs3_status(error), directory, made);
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
		return make(call, &args->where, NULL, res);
	return make(call, &args->where, &what, res);
}

static uint32_t remove_name(struct nfs_call *call, struct span name, bool is_directory,
			    struct wccstat3 *res)
{
	struct ops_object *directory = &call->object;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, directory, EXPORT_TO_CHANGE);

	if (error)
		return nfs3_status(error);
	error = ops_remove(&call->request, directory, span_bytes(name), is_directory, &change);
	res->wcc = nfs3_wcc(&change);
	return nfs_save_and_sync(call, nfs3_status(error), directory, NULL);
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
	struct ops_object *from = &call->object;
	struct ops_object *to = &call->other;
	struct ops_change changes[2] = { 0 };
	enum fsal_error error = nfs_verify_both(call, handle_bytes(&args->to.dir));

	if (error)
		return nfs3_status(error);
	error = ops_rename(&call->request, from, span_bytes(args->from.name), to,
			   span_bytes(args->to.name), changes);
	res->from_wcc = nfs3_wcc(&changes[0]);
	res->to_wcc = nfs3_wcc(&changes[1]);
	return nfs_save_and_sync(call, nfs3_status(error), to, from);
}

uint32_t nfs3_link(struct nfs_call *call, const struct link3args *args, struct link3res *res)
{
	struct ops_object *file = &call->object;
	struct ops_object *directory = &call->other;
	struct ops_change change = { 0 };
	enum fsal_error error = nfs_verify_both(call, handle_bytes(&args->link.dir));

	if (!error)
		error = ops_link(&call->request, file, directory, span_bytes(args->link.name),
				 &change);
	res->attributes = nfs3_post_op(file);
	res->dir_wcc = nfs3_wcc(&change);
	return nfs_save_and_sync(call, nfs3_status(error), file, directory);
}
