/* The arguments of the operations on files and directories. */
#include "server/xdr/nfs4.h"

bool xdr_commit4args(XDR *xdr, struct commit4args *args)
{
	return xdr_uint64_t(xdr, &args->offset) && xdr_uint32_t(xdr, &args->count);
}

bool xdr_create4args(XDR *xdr, struct create4args *args)
{
	if (!xdr_uint32_t(xdr, &args->type))
		return false;
	if (args->type == NF4LNK && !xdr_span(xdr, &args->linkdata, UINT32_MAX))
		return false;
	if ((args->type == NF4BLK || args->type == NF4CHR) &&
	    !(xdr_uint32_t(xdr, &args->major) && xdr_uint32_t(xdr, &args->minor)))
		return false;
	return xdr_component4(xdr, &args->name) && xdr_fattr4(xdr, &args->attrs);
}

bool xdr_read4args(XDR *xdr, struct read4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_uint64_t(xdr, &args->offset) &&
	       xdr_uint32_t(xdr, &args->count);
}

bool xdr_readdir4args(XDR *xdr, struct readdir4args *args)
{
	return xdr_uint64_t(xdr, &args->cookie) && xdr_uint64_t(xdr, &args->cookieverf) &&
	       xdr_uint32_t(xdr, &args->dircount) && xdr_uint32_t(xdr, &args->maxcount) &&
	       xdr_bitmap4(xdr, &args->attr_request);
}

bool xdr_rename4args(XDR *xdr, struct rename4args *args)
{
	return xdr_component4(xdr, &args->oldname) && xdr_component4(xdr, &args->newname);
}

bool xdr_setattr4args(XDR *xdr, struct setattr4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_fattr4(xdr, &args->attrs);
}

bool xdr_write4args(XDR *xdr, struct write4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_uint64_t(xdr, &args->offset) &&
	       xdr_uint32_t(xdr, &args->stable) && args->stable <= FILE_SYNC4 &&
	       xdr_span(xdr, &args->data, UINT32_MAX);
}

bool xdr_allocate4args(XDR *xdr, struct allocate4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_uint64_t(xdr, &args->offset) &&
	       xdr_uint64_t(xdr, &args->length);
}

bool xdr_seek4args(XDR *xdr, struct seek4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_uint64_t(xdr, &args->offset) &&
	       xdr_uint32_t(xdr, &args->what);
}

bool xdr_clone4args(XDR *xdr, struct clone4args *args)
{
	return xdr_stateid4(xdr, &args->src_stateid) && xdr_stateid4(xdr, &args->dst_stateid) &&
	       xdr_uint64_t(xdr, &args->src_offset) && xdr_uint64_t(xdr, &args->dst_offset) &&
	       xdr_uint64_t(xdr, &args->count);
}

bool xdr_copy4args(XDR *xdr, struct copy4args *args)
{
	return xdr_clone4args(xdr, &args->range) && xdr_flag(xdr, &args->consecutive) &&
	       xdr_flag(xdr, &args->synchronous) && xdr_uint32_t(xdr, &args->source_server_count);
}

bool xdr_setxattr4args(XDR *xdr, struct setxattr4args *args)
{
	return xdr_uint32_t(xdr, &args->option) && xdr_component4(xdr, &args->key) &&
	       xdr_span(xdr, &args->value, UINT32_MAX);
}

bool xdr_listxattrs4args(XDR *xdr, struct listxattrs4args *args)
{
	return xdr_uint64_t(xdr, &args->cookie) && xdr_uint32_t(xdr, &args->maxcount);
}
