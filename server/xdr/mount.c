#include "server/xdr/mount.h"

bool xdr_dirpath(XDR *xdr, struct dirpath *args)
{
	return xdr_span(xdr, &args->path, MNTPATHLEN);
}

bool xdr_mountres3(XDR *xdr, struct mountres3 *res)
{
	if (!xdr_uint32_t(xdr, &res->status))
		return false;
	return res->status || (xdr_nfs_fh3(xdr, &res->handle) &&
			       xdr_words(xdr, res->flavors, &res->flavor_count, MOUNT_FLAVORS_MAX));
}

bool xdr_fhstatus(XDR *xdr, struct fhstatus *res)
{
	return xdr_uint32_t(xdr, &res->status) && (res->status || xdr_fhandle2(xdr, &res->handle));
}

bool xdr_ppathcnf(XDR *xdr, struct ppathcnf *res)
{
	return xdr_uint32_t(xdr, &res->link_max) && xdr_unused(xdr, 2) &&
	       xdr_uint32_t(xdr, &res->name_max) && xdr_uint32_t(xdr, &res->path_max) &&
	       xdr_unused(xdr, 3) && xdr_flag(xdr, &res->failed) && xdr_unused(xdr, 1);
}

bool xdr_mountbody(XDR *xdr, struct mountbody *item)
{
	return xdr_span(xdr, &item->hostname, MNTNAMLEN) &&
	       xdr_span(xdr, &item->directory, MNTPATHLEN);
}

bool xdr_exportnode(XDR *xdr, struct exportnode *item)
{
	return xdr_span(xdr, &item->directory, MNTPATHLEN) && xdr_list(xdr, &item->groups);
}

bool xdr_groupnode(XDR *xdr, struct groupnode *item)
{
	return xdr_span(xdr, &item->name, MNTNAMLEN);
}
