/* The operations that only ask about a file. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/attributes.h"
#include "server/protocols/nfs4/handlers.h"
#include "server/xdr/nfs3.h"

/* Only the holder of a write delegation knows the file's size and whether it has changed. */
static uint32_t recall_if_asked(struct compound *compound, const struct bitmap4 *asked)
{
	struct ops_place *place = &compound->current;

	if (place->pseudo_path || !delegations_may_exist(state_of(compound)) ||
	    !(bitmap4_has(asked, FATTR4_SIZE) || bitmap4_has(asked, FATTR4_CHANGE)))
		return NFS4_OK;

	uint32_t status = nfs4_verify(compound, place, EXPORT_TO_PROBE);
	struct ops_request asker = compound->request;

	/* A GETATTR of version 4.0 does not say whose it is, so its address has to. */
	asker.lease_by_address = !asker.lease;
	return status ? status
		      : nfs4_status(ops_break_delegations(&asker, &place->object, SHARE_READ));
}

static uint32_t gather(struct compound *compound, const struct bitmap4 *asked,
		       struct file_facts *facts)
{
	uint32_t status =
		nfs4_has_write_only(asked) ? NFS4ERR_INVAL : recall_if_asked(compound, asked);

	memset(facts->acls, 0, sizeof(facts->acls));
	return status ? status : nfs4_gather(compound, &compound->current, asked, facts);
}

uint32_t nfs4_getattr(struct compound *compound, const struct bitmap4 *args)
{
	uint32_t room =
		ATTRIBUTES_SIZE + nfs4_names_size(compound->rpc) +
		(bitmap4_has(args, FATTR4_ACL) ? nfs4_take_payload(compound, ACL4_SIZE) : 0);
	uint32_t start = xdr_getpos(compound->reply);
	struct file_facts facts;
	uint32_t status = gather(compound, args, &facts);

	if (!status && (!nfs4_put_fattr(compound, compound->reply, &facts) ||
			xdr_getpos(compound->reply) - start > room))
		status = NFS4ERR_RESOURCE;
	nfs4_release_facts(&facts);
	return status;
}

static bool has_values(const struct compound *compound, const struct file_facts *facts,
		       struct span values)
{
	char *own = must_malloc((size_t)values.length + XDR_UNIT);
	XDR xdr;

	xdrmem_create(&xdr, own, values.length, XDR_ENCODE);

	bool same = nfs4_put_values(compound, &xdr, facts) && xdr_getpos(&xdr) == values.length &&
		    memcmp(own, values.data, values.length) == 0;

	free(own);
	return same;
}

/* Gives NFS4ERR_SAME or NFS4ERR_NOT_SAME, unless there is an error. */
static uint32_t compare(struct compound *compound, const struct fattr4 *expected)
{
	struct file_facts facts;
	uint32_t status = gather(compound, &expected->mask, &facts);

	if (!status && !bitmap4_is_within(&expected->mask, &facts.supported))
		status = NFS4ERR_ATTRNOTSUPP;
	if (!status && bitmap4_has(&expected->mask, FATTR4_RDATTR_ERROR))
		status = NFS4ERR_INVAL;
	if (!status)
		status = has_values(compound, &facts, expected->values) ? NFS4ERR_SAME
									: NFS4ERR_NOT_SAME;
	nfs4_release_facts(&facts);
	return status;
}

uint32_t nfs4_verify_attrs(struct compound *compound, const struct fattr4 *args)
{
	uint32_t status = compare(compound, args);

	return status == NFS4ERR_SAME ? NFS4_OK : status;
}

uint32_t nfs4_nverify_attrs(struct compound *compound, const struct fattr4 *args)
{
	uint32_t status = compare(compound, args);

	return status == NFS4ERR_NOT_SAME ? NFS4_OK : status;
}

/* Extended attributes take the rights that the data does (RFC 8276, 8.5). */
static uint32_t xattr_rights(uint32_t granted)
{
	return (granted & ACCESS3_READ ? ACCESS4_XAREAD | ACCESS4_XALIST : 0) |
	       (granted & ACCESS3_MODIFY ? ACCESS4_XAWRITE : 0);
}

uint32_t nfs4_check_access(struct compound *compound, const struct word *args)
{
	struct ops_place *place = &compound->current;
	uint32_t of_xattrs = compound->minor_version >= 2 ? xattr_rights(UINT32_MAX) : 0;
	uint32_t granted = ACCESS3_READ | ACCESS3_LOOKUP;
	uint32_t status = nfs4_verify(compound, place, EXPORT_TO_READ);

	if (status)
		return status;

	uint32_t meaningless = attr_of(place)->type == FSAL_DIRECTORY
				       ? ACCESS3_EXECUTE
				       : ACCESS3_LOOKUP | ACCESS3_DELETE;
	uint32_t supported = args->value & ((ACCESS4_VERSION3_BITS & ~meaningless) | of_xattrs);
	uint32_t asked = (supported & ACCESS4_VERSION3_BITS) |
			 (supported & of_xattrs ? ACCESS3_READ | ACCESS3_MODIFY : 0);

	if (!place->pseudo_path)
		status = nfs4_status(
			nfs_access(&compound->request, &place->object, asked, &granted));
	xdr_put32(compound->reply, supported);
	xdr_put32(compound->reply, supported & (granted | xattr_rights(granted)));
	return status;
}

uint32_t nfs4_readlink(struct compound *compound, const struct nothing *args)
{
	struct ops_place *place = &compound->current;
	char target[FSAL_PATH_MAX];
	size_t length = 0;
	uint32_t status = nfs4_verify(compound, place, EXPORT_TO_READ);

	(void)args;
	if (!status && attr_of(place)->type != FSAL_SYMLINK)
		status = compound->minor_version ? NFS4ERR_WRONG_TYPE : NFS4ERR_INVAL;
	if (!status)
		status = nfs4_status(fsal_readlink(&place->object.file, target, &length));
	xdr_put_span(compound->reply, (struct span){ target, (uint32_t)length });
	return status;
}
