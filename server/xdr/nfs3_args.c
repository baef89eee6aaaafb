/* Names and paths are not limited here, so that a long one gets an NFS error, not an RPC error. */
#include "server/xdr/nfs3.h"

bool xdr_nfs_fh3(XDR *xdr, struct nfs_fh3 *handle)
{
	return xdr_uint32_t(xdr, &handle->length) && handle->length <= NFS3_FHSIZE &&
	       xdr_opaque(xdr, (char *)handle->data, handle->length);
}

bool xdr_nfstime3(XDR *xdr, struct nfstime3 *time)
{
	return xdr_uint32_t(xdr, &time->seconds) && xdr_uint32_t(xdr, &time->nseconds);
}

bool xdr_specdata3(XDR *xdr, struct specdata3 *spec)
{
	return xdr_uint32_t(xdr, &spec->major) && xdr_uint32_t(xdr, &spec->minor);
}

static bool xdr_choice(XDR *xdr, uint32_t *value, uint32_t last)
{
	return xdr_uint32_t(xdr, value) && *value <= last;
}

static bool xdr_set_word(XDR *xdr, bool *set, uint32_t *value)
{
	return xdr_flag(xdr, set) && (!*set || xdr_uint32_t(xdr, value));
}

static bool xdr_set_time3(XDR *xdr, struct set_time3 *set)
{
	return xdr_choice(xdr, &set->how, SET_TO_CLIENT_TIME) &&
	       (set->how != SET_TO_CLIENT_TIME || xdr_nfstime3(xdr, &set->time));
}

static bool xdr_sattr3(XDR *xdr, struct sattr3 *attr)
{
	return xdr_set_word(xdr, &attr->set_mode, &attr->mode) &&
	       xdr_set_word(xdr, &attr->set_uid, &attr->uid) &&
	       xdr_set_word(xdr, &attr->set_gid, &attr->gid) && xdr_flag(xdr, &attr->set_size) &&
	       (!attr->set_size || xdr_uint64_t(xdr, &attr->size)) &&
	       xdr_set_time3(xdr, &attr->atime) && xdr_set_time3(xdr, &attr->mtime);
}

bool xdr_diropargs3(XDR *xdr, struct diropargs3 *args)
{
	return xdr_nfs_fh3(xdr, &args->dir) && xdr_span(xdr, &args->name, UINT32_MAX);
}

bool xdr_setattr3args(XDR *xdr, struct setattr3args *args)
{
	return xdr_nfs_fh3(xdr, &args->object) && xdr_sattr3(xdr, &args->new_attributes) &&
	       xdr_flag(xdr, &args->guarded) &&
	       (!args->guarded || xdr_nfstime3(xdr, &args->guard_ctime));
}

bool xdr_access3args(XDR *xdr, struct access3args *args)
{
	return xdr_nfs_fh3(xdr, &args->object) && xdr_uint32_t(xdr, &args->access);
}

bool xdr_read3args(XDR *xdr, struct read3args *args)
{
	return xdr_nfs_fh3(xdr, &args->file) && xdr_uint64_t(xdr, &args->offset) &&
	       xdr_uint32_t(xdr, &args->count);
}

bool xdr_write3args(XDR *xdr, struct write3args *args)
{
	return xdr_read3args(xdr, &args->range) && xdr_choice(xdr, &args->stable, FILE_SYNC) &&
	       xdr_span(xdr, &args->data, UINT32_MAX);
}

bool xdr_create3args(XDR *xdr, struct create3args *args)
{
	if (!xdr_diropargs3(xdr, &args->where) || !xdr_choice(xdr, &args->mode, EXCLUSIVE))
		return false;
	if (args->mode == EXCLUSIVE)
		return xdr_uint64_t(xdr, &args->verifier);
	return xdr_sattr3(xdr, &args->attributes);
}

bool xdr_mkdir3args(XDR *xdr, struct mkdir3args *args)
{
	return xdr_diropargs3(xdr, &args->where) && xdr_sattr3(xdr, &args->attributes);
}

bool xdr_symlink3args(XDR *xdr, struct symlink3args *args)
{
	return xdr_diropargs3(xdr, &args->where) && xdr_sattr3(xdr, &args->attributes) &&
	       xdr_span(xdr, &args->target, UINT32_MAX);
}

bool xdr_mknod3args(XDR *xdr, struct mknod3args *args)
{
	if (!xdr_diropargs3(xdr, &args->where) || !xdr_uint32_t(xdr, &args->type))
		return false;
	if (args->type == NF3CHR || args->type == NF3BLK)
		return xdr_sattr3(xdr, &args->attributes) && xdr_specdata3(xdr, &args->spec);
	if (args->type == NF3SOCK || args->type == NF3FIFO)
		return xdr_sattr3(xdr, &args->attributes);
	return true;
}

bool xdr_rename3args(XDR *xdr, struct rename3args *args)
{
	return xdr_diropargs3(xdr, &args->from) && xdr_diropargs3(xdr, &args->to);
}

bool xdr_link3args(XDR *xdr, struct link3args *args)
{
	return xdr_nfs_fh3(xdr, &args->file) && xdr_diropargs3(xdr, &args->link);
}

bool xdr_readdir3args(XDR *xdr, struct readdir3args *args)
{
	return xdr_nfs_fh3(xdr, &args->dir) && xdr_uint64_t(xdr, &args->cookie) &&
	       xdr_uint64_t(xdr, &args->cookieverf) && xdr_uint32_t(xdr, &args->count);
}

bool xdr_readdirplus3args(XDR *xdr, struct readdirplus3args *args)
{
	return xdr_readdir3args(xdr, &args->names) && xdr_uint32_t(xdr, &args->maxcount);
}
