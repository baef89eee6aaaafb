/* The procedures that change something. One that ends in FBIG has changed nothing. */
#include <sys/stat.h>

#include "server/protocols/nfs2/internal.h"

uint32_t nfs2_setattr(struct nfs_call *call, const struct sattrargs2 *args, struct attrstat2 *res)
{
	struct fsal_new_attr attr = nfs2_new_attr(&args->attributes);
	struct ops_change change;

	if (object_attr(call)->size > UINT32_MAX && !(attr.fields & FSAL_SET_SIZE))
		return NFS2ERR_FBIG;
	return nfs2_attrstat(ops_setattr(&call->request, &attr, &change), object_attr(call),
			     &res->attributes);
}

uint32_t nfs2_write(struct nfs_call *call, const struct writeargs2 *args, struct attrstat2 *res)
{
	size_t length = args->data.length;
	struct ops_change change;

	if (object_attr(call)->size > UINT32_MAX || length > UINT32_MAX - args->offset)
		return NFS2ERR_FBIG;

	enum fsal_error error =
		ops_write(&call->request, args->offset, args->data.data, &length, true, &change);

	/* The result has no count, so a part is a failure. */
	if (!error && length < args->data.length)
		error = FSAL_NOSPC;
	return nfs2_attrstat(error, object_attr(call), &res->attributes);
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
	struct ops_found made;

	if (type == FSAL_BLOCK_DEVICE || type == FSAL_CHAR_DEVICE)
		what.device = nfs2_device(args->attributes.size);
	return nfs2_diropres(
		ops_make(&call->request, span_bytes(args->where.name), &what, &made, &change),
		&made, res);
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
	struct ops_found made;

	(void)res;
	if (args->to.length > NFS2_MAXPATHLEN)
		return NFS2ERR_NAMETOOLONG;
	return nfs2_status(
		ops_make(&call->request, span_bytes(args->from.name), &what, &made, &change));
}

/* RMDIR too. */
uint32_t nfs2_remove(struct nfs_call *call, const struct diropargs2 *args, struct word *res)
{
	struct ops_change change;

	(void)res;
	return nfs2_status(ops_remove(&call->request, span_bytes(args->name),
				      call->rpc->header.procedure == NFS2_RMDIR, &change));
}

uint32_t nfs2_rename(struct nfs_call *call, const struct renameargs2 *args, struct word *res)
{
	struct ops_change changes[2];

	(void)res;
	return nfs2_status(ops_rename(&call->request, span_bytes(args->from.name),
				      handle_bytes(&args->to.dir), span_bytes(args->to.name),
				      changes));
}

uint32_t nfs2_link(struct nfs_call *call, const struct linkargs2 *args, struct word *res)
{
	struct ops_change change;

	(void)res;
	return nfs2_status(ops_link(&call->request, handle_bytes(&args->to.dir),
				    span_bytes(args->to.name), &change));
}
