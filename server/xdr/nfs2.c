/* Names and paths are not limited here, so that a long one gets an NFS error, not an RPC error. */
#include "server/xdr/nfs2.h"

bool xdr_fhandle2(XDR *xdr, struct fhandle2 *handle)
{
	return xdr_opaque(xdr, (char *)handle->data, sizeof(handle->data));
}

static bool xdr_timeval2(XDR *xdr, struct timeval2 *time)
{
	return xdr_uint32_t(xdr, &time->seconds) && xdr_uint32_t(xdr, &time->useconds);
}

static bool xdr_fattr2(XDR *xdr, struct fattr2 *attr)
{
	return xdr_uint32_t(xdr, &attr->type) && xdr_uint32_t(xdr, &attr->mode) &&
	       xdr_uint32_t(xdr, &attr->nlink) && xdr_uint32_t(xdr, &attr->uid) &&
	       xdr_uint32_t(xdr, &attr->gid) && xdr_uint32_t(xdr, &attr->size) &&
	       xdr_uint32_t(xdr, &attr->blocksize) && xdr_uint32_t(xdr, &attr->rdev) &&
	       xdr_uint32_t(xdr, &attr->blocks) && xdr_uint32_t(xdr, &attr->fsid) &&
	       xdr_uint32_t(xdr, &attr->fileid) && xdr_timeval2(xdr, &attr->atime) &&
	       xdr_timeval2(xdr, &attr->mtime) && xdr_timeval2(xdr, &attr->ctime);
}

static bool xdr_sattr2(XDR *xdr, struct sattr2 *attr)
{
	return xdr_uint32_t(xdr, &attr->mode) && xdr_uint32_t(xdr, &attr->uid) &&
	       xdr_uint32_t(xdr, &attr->gid) && xdr_uint32_t(xdr, &attr->size) &&
	       xdr_timeval2(xdr, &attr->atime) && xdr_timeval2(xdr, &attr->mtime);
}

bool xdr_sattrargs2(XDR *xdr, struct sattrargs2 *args)
{
	return xdr_fhandle2(xdr, &args->file) && xdr_sattr2(xdr, &args->attributes);
}

bool xdr_diropargs2(XDR *xdr, struct diropargs2 *args)
{
	return xdr_fhandle2(xdr, &args->dir) && xdr_span(xdr, &args->name, UINT32_MAX);
}

bool xdr_readargs2(XDR *xdr, struct readargs2 *args)
{
	return xdr_fhandle2(xdr, &args->file) && xdr_uint32_t(xdr, &args->offset) &&
	       xdr_uint32_t(xdr, &args->count) && xdr_unused(xdr, 1);
}

bool xdr_writeargs2(XDR *xdr, struct writeargs2 *args)
{
	return xdr_fhandle2(xdr, &args->file) && xdr_unused(xdr, 1) &&
	       xdr_uint32_t(xdr, &args->offset) && xdr_unused(xdr, 1) &&
	       xdr_span(xdr, &args->data, NFS2_MAXDATA);
}

bool xdr_createargs2(XDR *xdr, struct createargs2 *args)
{
	return xdr_diropargs2(xdr, &args->where) && xdr_sattr2(xdr, &args->attributes);
}

bool xdr_renameargs2(XDR *xdr, struct renameargs2 *args)
{
	return xdr_diropargs2(xdr, &args->from) && xdr_diropargs2(xdr, &args->to);
}

bool xdr_linkargs2(XDR *xdr, struct linkargs2 *args)
{
	return xdr_fhandle2(xdr, &args->from) && xdr_diropargs2(xdr, &args->to);
}

bool xdr_symlinkargs2(XDR *xdr, struct symlinkargs2 *args)
{
	return xdr_diropargs2(xdr, &args->from) && xdr_span(xdr, &args->to, UINT32_MAX) &&
	       xdr_sattr2(xdr, &args->attributes);
}

bool xdr_readdirargs2(XDR *xdr, struct readdirargs2 *args)
{
	return xdr_fhandle2(xdr, &args->dir) && xdr_uint32_t(xdr, &args->cookie) &&
	       xdr_uint32_t(xdr, &args->count);
}

bool xdr_attrstat2(XDR *xdr, struct attrstat2 *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status || xdr_fattr2(xdr, &res->attributes));
}

bool xdr_diropres2(XDR *xdr, struct diropres2 *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status ||
		(xdr_fhandle2(xdr, &res->file) && xdr_fattr2(xdr, &res->attributes)));
}

bool xdr_readlinkres2(XDR *xdr, struct readlinkres2 *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status || xdr_span(xdr, &res->path, NFS2_MAXPATHLEN));
}

bool xdr_readres2(XDR *xdr, struct readres2 *res)
{
	return xdr_attrstat2(xdr, &res->file) &&
	       (res->file.status || xdr_span(xdr, &res->data, NFS2_MAXDATA));
}

bool xdr_entry2(XDR *xdr, struct entry2 *entry)
{
	return xdr_uint32_t(xdr, &entry->fileid) && xdr_span(xdr, &entry->name, UINT32_MAX) &&
	       xdr_uint32_t(xdr, &entry->cookie);
}

bool xdr_readdirres2(XDR *xdr, struct readdirres2 *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status || (xdr_list(xdr, &res->entries) && xdr_flag(xdr, &res->eof)));
}

bool xdr_statfsres2(XDR *xdr, struct statfsres2 *res)
{
	if (!xdr_uint32_t(xdr, &res->status))
		return false;
	return res->status || (xdr_uint32_t(xdr, &res->tsize) && xdr_uint32_t(xdr, &res->bsize) &&
			       xdr_uint32_t(xdr, &res->blocks) && xdr_uint32_t(xdr, &res->bfree) &&
			       xdr_uint32_t(xdr, &res->bavail));
}
