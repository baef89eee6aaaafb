#include "server/xdr/nfs3.h"

static bool xdr_fattr3(XDR *xdr, struct fattr3 *attr)
{
	return xdr_uint32_t(xdr, &attr->type) && xdr_uint32_t(xdr, &attr->mode) &&
	       xdr_uint32_t(xdr, &attr->nlink) && xdr_uint32_t(xdr, &attr->uid) &&
	       xdr_uint32_t(xdr, &attr->gid) && xdr_uint64_t(xdr, &attr->size) &&
	       xdr_uint64_t(xdr, &attr->used) && xdr_specdata3(xdr, &attr->rdev) &&
	       xdr_uint64_t(xdr, &attr->fsid) && xdr_uint64_t(xdr, &attr->fileid) &&
	       xdr_nfstime3(xdr, &attr->atime) && xdr_nfstime3(xdr, &attr->mtime) &&
	       xdr_nfstime3(xdr, &attr->ctime);
}

bool xdr_post_op_attr(XDR *xdr, struct post_op_attr *attr)
{
	return xdr_flag(xdr, &attr->present) &&
	       (!attr->present || xdr_fattr3(xdr, &attr->attributes));
}

static bool xdr_pre_op_attr(XDR *xdr, struct pre_op_attr *attr)
{
	return xdr_flag(xdr, &attr->present) &&
	       (!attr->present ||
		(xdr_uint64_t(xdr, &attr->size) && xdr_nfstime3(xdr, &attr->mtime) &&
		 xdr_nfstime3(xdr, &attr->ctime)));
}

static bool xdr_wcc_data(XDR *xdr, struct wcc_data *wcc)
{
	return xdr_pre_op_attr(xdr, &wcc->before) && xdr_post_op_attr(xdr, &wcc->after);
}

static bool xdr_post_op_fh3(XDR *xdr, struct post_op_fh3 *post)
{
	return xdr_flag(xdr, &post->present) && (!post->present || xdr_nfs_fh3(xdr, &post->handle));
}

/* A status and attributes: the start of many results, on success and on failure. */
static bool xdr_attrstat3(XDR *xdr, uint32_t *status, struct post_op_attr *attr)
{
	return xdr_uint32_t(xdr, status) && xdr_post_op_attr(xdr, attr);
}

bool xdr_getattr3res(XDR *xdr, struct getattr3res *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status || xdr_fattr3(xdr, &res->attributes));
}

bool xdr_wccstat3(XDR *xdr, struct wccstat3 *res)
{
	return xdr_uint32_t(xdr, &res->status) && xdr_wcc_data(xdr, &res->wcc);
}

bool xdr_lookup3res(XDR *xdr, struct lookup3res *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status ||
		(xdr_nfs_fh3(xdr, &res->object) && xdr_post_op_attr(xdr, &res->attributes))) &&
	       xdr_post_op_attr(xdr, &res->dir_attributes);
}

bool xdr_access3res(XDR *xdr, struct access3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status || xdr_uint32_t(xdr, &res->access));
}

bool xdr_readlink3res(XDR *xdr, struct readlink3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status || xdr_span(xdr, &res->target, UINT32_MAX));
}

bool xdr_read3res(XDR *xdr, struct read3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status || (xdr_uint32_t(xdr, &res->count) && xdr_flag(xdr, &res->eof) &&
				xdr_span(xdr, &res->data, UINT32_MAX)));
}

bool xdr_write3res(XDR *xdr, struct write3res *res)
{
	return xdr_uint32_t(xdr, &res->status) && xdr_wcc_data(xdr, &res->wcc) &&
	       (res->status ||
		(xdr_uint32_t(xdr, &res->count) && xdr_uint32_t(xdr, &res->committed) &&
		 xdr_uint64_t(xdr, &res->verifier)));
}

bool xdr_create3res(XDR *xdr, struct create3res *res)
{
	return xdr_uint32_t(xdr, &res->status) &&
	       (res->status ||
		(xdr_post_op_fh3(xdr, &res->object) && xdr_post_op_attr(xdr, &res->attributes))) &&
	       xdr_wcc_data(xdr, &res->dir_wcc);
}

bool xdr_rename3res(XDR *xdr, struct rename3res *res)
{
	return xdr_uint32_t(xdr, &res->status) && xdr_wcc_data(xdr, &res->from_wcc) &&
	       xdr_wcc_data(xdr, &res->to_wcc);
}

bool xdr_link3res(XDR *xdr, struct link3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       xdr_wcc_data(xdr, &res->dir_wcc);
}

bool xdr_entry3(XDR *xdr, struct entry3 *entry)
{
	return xdr_uint64_t(xdr, &entry->fileid) && xdr_span(xdr, &entry->name, UINT32_MAX) &&
	       xdr_uint64_t(xdr, &entry->cookie);
}

bool xdr_entryplus3(XDR *xdr, struct entryplus3 *entry)
{
	return xdr_entry3(xdr, &entry->entry) && xdr_post_op_attr(xdr, &entry->attributes) &&
	       xdr_post_op_fh3(xdr, &entry->handle);
}

bool xdr_readdir3res(XDR *xdr, struct readdir3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status ||
		(xdr_uint64_t(xdr, &res->cookieverf) && xdr_list(xdr, &res->entries) &&
		 (xdr->x_op == XDR_DECODE || xdr_flag(xdr, &res->eof))));
}

bool xdr_fsstat3res(XDR *xdr, struct fsstat3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status ||
		(xdr_uint64_t(xdr, &res->tbytes) && xdr_uint64_t(xdr, &res->fbytes) &&
		 xdr_uint64_t(xdr, &res->abytes) && xdr_uint64_t(xdr, &res->tfiles) &&
		 xdr_uint64_t(xdr, &res->ffiles) && xdr_uint64_t(xdr, &res->afiles) &&
		 xdr_uint32_t(xdr, &res->invarsec)));
}

bool xdr_fsinfo3res(XDR *xdr, struct fsinfo3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status ||
		(xdr_uint32_t(xdr, &res->rtmax) && xdr_uint32_t(xdr, &res->rtpref) &&
		 xdr_uint32_t(xdr, &res->rtmult) && xdr_uint32_t(xdr, &res->wtmax) &&
		 xdr_uint32_t(xdr, &res->wtpref) && xdr_uint32_t(xdr, &res->wtmult) &&
		 xdr_uint32_t(xdr, &res->dtpref) && xdr_uint64_t(xdr, &res->maxfilesize) &&
		 xdr_nfstime3(xdr, &res->time_delta) && xdr_uint32_t(xdr, &res->properties)));
}

bool xdr_pathconf3res(XDR *xdr, struct pathconf3res *res)
{
	return xdr_attrstat3(xdr, &res->status, &res->attributes) &&
	       (res->status ||
		(xdr_uint32_t(xdr, &res->linkmax) && xdr_uint32_t(xdr, &res->name_max) &&
		 xdr_flag(xdr, &res->no_trunc) && xdr_flag(xdr, &res->chown_restricted) &&
		 xdr_flag(xdr, &res->case_insensitive) && xdr_flag(xdr, &res->case_preserving)));
}

bool xdr_commit3res(XDR *xdr, struct commit3res *res)
{
	return xdr_uint32_t(xdr, &res->status) && xdr_wcc_data(xdr, &res->wcc) &&
	       (res->status || xdr_uint64_t(xdr, &res->verifier));
}
