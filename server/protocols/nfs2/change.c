/* The procedures that change something. One that ends in FBIG has changed nothing. */
#include <sys/stat.h>

#include "server/protocols/nfs2/internal.h"

uint32_t nfs2_setattr(struct nfs_call *call, const struct sattrargs2 *args, struct attrstat2 *res)
{
	struct fsal_new_attr attr = nfs2_new_attr(&args->attributes);
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	if (error)
		return nfs2_status(error);
	if (object_attr(call)->size > UINT32_MAX && !(attr.fields & FSAL_SET_SIZE))
		return NFS2ERR_FBIG;
	error = ops_setattr(&call->request, &call->object, &attr, &change);
	return nfs_save_and_sync(call, nfs2_attrstat(error, object_attr(call), &res->attributes),
				 &call->object, NULL);
}

/* In this version every write is stable. */
uint32_t nfs2_write(struct nfs_call *call, const struct writeargs2 *args, struct attrstat2 *res)
{
	struct ops_object *file = &call->object;
	size_t length = args->data.length;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, file, EXPORT_TO_CHANGE);

	if (error)
		return nfs2_status(error);
	if (object_attr(call)->size > UINT32_MAX || length > UINT32_MAX - args->offset)
		return NFS2ERR_FBIG;
	error = ops_write(&call->request, file, args->offset, args->data.data, &length, &change);

	/* The result has no count, so a partial write must be reported as a failure. */
	if (!error && length < args->data.length)
		error = FSAL_NOSPC;
	return nfs_sync_write(call, nfs2_attrstat(error, object_attr(call), &res->attributes));
}

/* There is no MKNOD. By custom, CREATE takes the type in the mode, and a device in the size. */
static enum fsal_type type_asked(const struct sattr2 *sattr)
{
	switch (sattr->mode & S_IFMT) {
	case S_IFBLK:
		return FSAL_BLOCK_DEVICE;
	case S_IFCHR:
		return sattr->size == NFS2_UNSET ? FSAL_FIFO : FSAL_CHAR_DEVICE;
	case S_IFIFO:
		return FSAL_FIFO;
	case S_IFSOCK:
		return FSAL_SOCKET;
	default:
		return FSAL_REGULAR;
	}
}

static uint32_t make(struct nfs_call *call, enum fsal_type type, const struct createargs2 *args,
		     struct diropres2 *res)
{
	struct ops_new_file what = {
		.type = type,
		.attr = nfs2_new_attr(&args->attributes),
		.if_exists = type == FSAL_REGULAR ? OPS_REUSE : OPS_FAIL,
	};
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	if (error)
		return nfs2_status(error);
	if (type == FSAL_BLOCK_DEVICE || type == FSAL_CHAR_DEVICE)
		what.device = nfs2_device(args->attributes.size);
	error = ops_make(&call->request, &call->object, span_bytes(args->where.name), &what,
			 &call->other, &change);
	return nfs_save_and_sync(call, nfs2_diropres(error, &call->other, res), &call->object,
				 &call->other);
}

uint32_t nfs2_create(struct nfs_call *call, const struct createargs2 *args, struct diropres2 *res)
{
	return make(call, type_asked(&args->attributes), args, res);
}

uint32_t nfs2_mkdir(struct nfs_call *call, const struct createargs2 *args, struct diropres2 *res)
{
	return make(call, FSAL_DIRECTORY, args, res);
}

uint32_t nfs2_symlink(struct nfs_call *call, const struct symlinkargs2 *args, struct word *res)
{
	struct ops_new_file what = {
		.type = FSAL_SYMLINK,
		.attr = nfs2_new_attr(&args->attributes),
		.target = span_bytes(args->to),
	};
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	(void)res;
	if (error)
		return nfs2_status(error);
	if (args->to.length > NFS2_MAXPATHLEN)
		return NFS2ERR_NAMETOOLONG;
	error = ops_make(&call->request, &call->object, span_bytes(args->from.name), &what,
			 &call->other, &change);
	return nfs_save_and_sync(call, nfs2_status(error), &call->object, &call->other);
}

/* Also handles RMDIR. */
uint32_t nfs2_remove(struct nfs_call *call, const struct diropargs2 *args, struct word *res)
{
	bool is_directory = call->rpc->header.procedure == NFS2_RMDIR;
	struct ops_change change;
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	(void)res;
	if (!error)
		error = ops_remove(&call->request, &call->object, span_bytes(args->name),
				   is_directory, &change);
	return nfs_save_and_sync(call, nfs2_status(error), &call->object, NULL);
}

uint32_t nfs2_rename(struct nfs_call *call, const struct renameargs2 *args, struct word *res)
{
	struct ops_object *from = &call->object;
	struct ops_object *to = &call->other;
	struct ops_change changes[2];
	enum fsal_error error = nfs_verify_both(call, handle_bytes(&args->to.dir));

	(void)res;
	if (!error)
		error = ops_rename(&call->request, from, span_bytes(args->from.name), to,
				   span_bytes(args->to.name), changes);
	return nfs_save_and_sync(call, nfs2_status(error), to, from);
}

uint32_t nfs2_link(struct nfs_call *call, const struct linkargs2 *args, struct word *res)
{
	struct ops_object *file = &call->object;
	struct ops_object *directory = &call->other;
	struct ops_change change;
	enum fsal_error error = nfs_verify_both(call, handle_bytes(&args->to.dir));

	(void)res;
	if (!error)
		error = ops_link(&call->request, file, directory, span_bytes(args->to.name),
				 &change);
	return nfs_save_and_sync(call, nfs2_status(error), file, directory);
}
