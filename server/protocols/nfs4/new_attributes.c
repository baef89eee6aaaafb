/* The attributes that a client sets. */
#include <stdlib.h>
#include <sys/stat.h>

#include "server/protocols/nfs4/attributes.h"

static uint32_t read_owner(const struct compound *compound, XDR *xdr, enum fsal_principal kind,
			   uint32_t *id)
{
	struct span name;

	if (!xdr_span(xdr, &name, UINT32_MAX))
		return NFS4ERR_BADXDR;
	if (!name.length)
		return NFS4ERR_INVAL;
	return nfs4_read_id(compound, name, kind, id);
}

static uint32_t read_time(XDR *xdr, struct timespec *time, unsigned *fields, unsigned given,
			  unsigned touched)
{
	uint32_t how;

	if (!xdr_uint32_t(xdr, &how) || how > SET_TO_CLIENT_TIME4 ||
	    (how == SET_TO_CLIENT_TIME4 && !xdr_nfstime4(xdr, time)))
		return NFS4ERR_BADXDR;
	*fields |= how == SET_TO_CLIENT_TIME4 ? given : touched;
	return NFS4_OK;
}

static uint32_t read_mode(XDR *xdr, bool with_umask, struct new_attributes *attributes)
{
	struct fsal_new_attr *attr = &attributes->attr;
	bool given_twice = attr->fields & FSAL_SET_MODE;

	if (!xdr_uint32_t(xdr, &attr->mode) ||
	    (with_umask && !xdr_uint32_t(xdr, &attributes->umask)))
		return NFS4ERR_BADXDR;
	attr->fields |= FSAL_SET_MODE;
	return given_twice || attributes->umask & ~(uint32_t)ACCESSPERMS ? NFS4ERR_INVAL : NFS4_OK;
}

static uint32_t read_value(const struct compound *compound, XDR *xdr, unsigned number,
			   enum fsal_type type, struct new_attributes *attributes)
{
	struct fsal_new_attr *attr = &attributes->attr;

	switch (number) {
	case FATTR4_SIZE:
		attr->fields |= FSAL_SET_SIZE;
		return xdr_uint64_t(xdr, &attr->size) ? NFS4_OK : NFS4ERR_BADXDR;
	case FATTR4_ACL:
		return nfs4_read_acl(compound, xdr, type == FSAL_DIRECTORY, attributes->acls);
	case FATTR4_MODE:
	case FATTR4_MODE_UMASK:
		return read_mode(xdr, number == FATTR4_MODE_UMASK, attributes);
	case FATTR4_OWNER:
		attr->fields |= FSAL_SET_UID;
		return read_owner(compound, xdr, FSAL_USER, &attr->uid);
	case FATTR4_OWNER_GROUP:
		attr->fields |= FSAL_SET_GID;
		return read_owner(compound, xdr, FSAL_GROUP, &attr->gid);
	case FATTR4_TIME_ACCESS_SET:
		return read_time(xdr, &attr->atime, &attr->fields, FSAL_SET_ATIME,
				 FSAL_TOUCH_ATIME);
	case FATTR4_TIME_MODIFY_SET:
		return read_time(xdr, &attr->mtime, &attr->fields, FSAL_SET_MTIME,
				 FSAL_TOUCH_MTIME);
	case FATTR4_TIME_CREATE:
		/* Linux cannot set it, and macOS cannot create a file if that fails. */
		bitmap4_remove(&attributes->mask, FATTR4_TIME_CREATE);
		return xdr_nfstime4(xdr, &(struct timespec){ 0 }) ? NFS4_OK : NFS4ERR_BADXDR;
	default:
		return NFS4ERR_INVAL;
	}
}

uint32_t nfs4_read_new_attributes(const struct compound *compound, const struct ops_place *place,
				  const struct fattr4 *given, enum fsal_type type,
				  struct new_attributes *attributes)
{
	struct bitmap4 supported = nfs4_supported_attrs(compound, place);
	struct bitmap4 left = given->mask;
	uint32_t status = NFS4_OK;
	XDR xdr;

	*attributes = (struct new_attributes){ .mask = given->mask };
	if (!bitmap4_is_within(&given->mask, &supported))
		return NFS4ERR_ATTRNOTSUPP;
	xdrmem_create(&xdr, (char *)given->values.data, given->values.length, XDR_DECODE);
	for (unsigned number; !status && bitmap4_take_first(&left, &number);)
		status = read_value(compound, &xdr, number, type, attributes);
	return status || xdr_getpos(&xdr) == given->values.length ? status : NFS4ERR_BADXDR;
}

void nfs4_release_new_attributes(struct new_attributes *attributes)
{
	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++)
		free(attributes->acls[kind].entries);
}

uint32_t nfs4_apply_acl(struct compound *compound, struct ops_place *place,
			const struct new_attributes *attributes)
{
	const struct fsal_acl *access = &attributes->acls[FSAL_ACCESS_ACL];
	const struct fsal_acl *const acls[FSAL_ACL_KINDS] = { access->count ? access : NULL,
							      &attributes->acls[FSAL_DEFAULT_ACL] };

	if (!bitmap4_has(&attributes->mask, FATTR4_ACL))
		return NFS4_OK;

	uint32_t status = nfs4_verify(compound, place, EXPORT_TO_CHANGE);

	if (!status)
		status = nfs4_status(ops_set_acls(&compound->request, &place->object, acls));
	return status == NFS4ERR_NOTSUPP ? NFS4ERR_ATTRNOTSUPP : status;
}
