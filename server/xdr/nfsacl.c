#include "server/xdr/nfsacl.h"

bool xdr_aclent(XDR *xdr, struct aclent *entry)
{
	return xdr_uint32_t(xdr, &entry->type) && xdr_uint32_t(xdr, &entry->id) &&
	       xdr_uint32_t(xdr, &entry->perm);
}

static bool xdr_secattr(XDR *xdr, struct secattr *acl)
{
	bool sound = xdr_uint32_t(xdr, &acl->mask);

	for (int i = 0; sound && i < 2; i++)
		sound = xdr_uint32_t(xdr, &acl->acls[i].count) &&
			xdr_array_in_place(xdr, &acl->acls[i].entries, ACLENT_SIZE,
					   ACL_ENTRIES_MAX);
	return sound;
}

bool xdr_getacl2args(XDR *xdr, struct getacl2args *args)
{
	return xdr_fhandle2(xdr, &args->file) && xdr_uint32_t(xdr, &args->mask);
}

bool xdr_setacl2args(XDR *xdr, struct setacl2args *args)
{
	return xdr_fhandle2(xdr, &args->file) && xdr_secattr(xdr, &args->acl);
}

bool xdr_getacl2res(XDR *xdr, struct getacl2res *res)
{
	return xdr_attrstat2(xdr, &res->head) && (res->head.status || xdr_secattr(xdr, &res->acl));
}

bool xdr_access2res(XDR *xdr, struct access2res *res)
{
	return xdr_attrstat2(xdr, &res->head) &&
	       (res->head.status || xdr_uint32_t(xdr, &res->access));
}

bool xdr_getacl3args(XDR *xdr, struct getacl3args *args)
{
	return xdr_nfs_fh3(xdr, &args->file) && xdr_uint32_t(xdr, &args->mask);
}

bool xdr_setacl3args(XDR *xdr, struct setacl3args *args)
{
	return xdr_nfs_fh3(xdr, &args->file) && xdr_secattr(xdr, &args->acl);
}

bool xdr_setacl3res(XDR *xdr, struct setacl3res *res)
{
	return xdr_uint32_t(xdr, &res->status) && xdr_post_op_attr(xdr, &res->attributes);
}

bool xdr_getacl3res(XDR *xdr, struct getacl3res *res)
{
	return xdr_setacl3res(xdr, &res->head) && (res->head.status || xdr_secattr(xdr, &res->acl));
}
