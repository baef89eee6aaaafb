/*
 * Between the back end's ACLs and the protocol's. On the wire an ACL always has a mask entry, and
 * the entries of the owner and the owning group carry their ids.
 */
#include "server/protocols/nfsacl/secattr.h"

#include <stdlib.h>

#include "server/base/memory.h"

enum {
	ACL_SIZE_MAX = ACL_ENTRIES_MAX * ACLENT_SIZE,
	MINIMAL_ENTRIES = 3,
	ALL_RIGHTS = FSAL_MAY_READ | FSAL_MAY_WRITE | FSAL_MAY_EXECUTE,
};

static const uint32_t entries_bit[] = { [FSAL_ACCESS_ACL] = NA_ACL, [FSAL_DEFAULT_ACL] = NA_DFACL };
static const uint32_t count_bit[] = {
	[FSAL_ACCESS_ACL] = NA_ACLCNT, [FSAL_DEFAULT_ACL] = NA_DFACLCNT
};

bool secattr_plan(struct rpc_call *rpc)
{
	rpc->plan.payload_size = FSAL_ACL_KINDS * ACL_SIZE_MAX;
	return true;
}

/* Returns false if there are too many entries. */
static bool encode(XDR *xdr, const struct fsal_acl *acl, uint32_t flag,
		   const struct fsal_attr *attr)
{
	bool fits = true;

	for (size_t i = 0; fits && i < acl->count; i++) {
		const struct fsal_acl_entry *from = &acl->entries[i];
		struct aclent entry = { from->tag | flag, from->id, from->rights };

		if (from->tag == FSAL_ACL_OWNER || from->tag == FSAL_ACL_OWNING_GROUP)
			entry.id = from->tag == FSAL_ACL_OWNER ? attr->uid : attr->gid;
		fits = xdr_aclent(xdr, &entry);
		if (fits && from->tag == FSAL_ACL_OWNING_GROUP && acl->count == MINIMAL_ENTRIES)
			fits = xdr_aclent(
				xdr, &(struct aclent){ FSAL_ACL_MASK | flag, 0, from->rights });
	}
	return fits;
}

/* The entries lie behind the rest of the result, and encoding that moves them forward. */
static enum fsal_error get_one(struct nfs_call *call, enum fsal_acl_kind kind,
			       struct secattr *result)
{
	char *memory = (char *)rpc_payload(call->rpc, call->rpc->plan.result_max) +
		       (size_t)kind * ACL_SIZE_MAX;
	struct fsal_acl acl;
	enum fsal_error error = ops_get_acl(&call->object, kind, &acl);
	XDR xdr;

	if (error)
		return error;
	xdrmem_create(&xdr, memory, ACL_SIZE_MAX, XDR_ENCODE);

	bool fits = encode(&xdr, &acl, kind == FSAL_DEFAULT_ACL ? NA_ACL_DEFAULT : 0,
			   &call->object.file.attr);

	free(acl.entries);
	result->acls[kind].count = xdr_getpos(&xdr) / ACLENT_SIZE;
	if (result->mask & entries_bit[kind])
		result->acls[kind].entries = (struct span){ memory, xdr_getpos(&xdr) };
	return fits ? FSAL_OK : FSAL_INVAL;
}

enum fsal_error secattr_get(struct nfs_call *call, uint32_t mask, struct secattr *result)
{
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	if (!error && mask & ~(uint32_t)NA_ALL)
		return FSAL_INVAL;
	result->mask = mask;
	for (unsigned kind = 0; !error && kind < FSAL_ACL_KINDS; kind++)
		if (mask & (entries_bit[kind] | count_bit[kind]))
			error = get_one(call, kind, result);
	return error;
}

static struct fsal_acl_entry *find_entry(const struct fsal_acl *acl, enum fsal_acl_tag tag)
{
	for (size_t i = 0; i < acl->count; i++)
		if (acl->entries[i].tag == tag)
			return &acl->entries[i];
	return NULL;
}

/* Such a mask only fills the protocol's form, and would make `ls -l` show an ACL. */
static void drop_needless_mask(struct fsal_acl *acl)
{
	const struct fsal_acl_entry *group = find_entry(acl, FSAL_ACL_OWNING_GROUP);
	struct fsal_acl_entry *mask = find_entry(acl, FSAL_ACL_MASK);

	if (acl->count == MINIMAL_ENTRIES + 1 && group && mask && mask->rights == group->rights)
		*mask = acl->entries[--acl->count];
}

/* Free the entries, also after an error. */
static enum fsal_error decode(struct span encoded, uint32_t count, struct fsal_acl *acl)
{
	struct aclent entry;
	XDR xdr;

	acl->entries = must_calloc(encoded.length / ACLENT_SIZE + 1, sizeof(*acl->entries));
	xdrmem_create(&xdr, (char *)encoded.data, encoded.length, XDR_DECODE);
	while (xdr_aclent(&xdr, &entry)) {
		uint32_t tag = entry.type & ~(uint32_t)NA_ACL_DEFAULT;

		/* Solaris sets further bits in a mask. */
		if (tag != FSAL_ACL_MASK && entry.perm & ~(uint32_t)ALL_RIGHTS)
			return FSAL_INVAL;
		acl->entries[acl->count++] =
			(struct fsal_acl_entry){ tag, entry.id, entry.perm & ALL_RIGHTS };
	}
	if (acl->count != count)
		return FSAL_INVAL;
	drop_needless_mask(acl);
	return FSAL_OK;
}

enum fsal_error secattr_set(struct nfs_call *call, const struct secattr *wanted)
{
	struct fsal_acl decoded[FSAL_ACL_KINDS] = { 0 };
	const struct fsal_acl *acls[FSAL_ACL_KINDS] = { NULL };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	if (!error && wanted->mask & ~(uint32_t)NA_ALL)
		return FSAL_INVAL;
	for (unsigned kind = 0; !error && kind < FSAL_ACL_KINDS; kind++) {
		if (!(wanted->mask & entries_bit[kind]))
			continue;
		error = decode(wanted->acls[kind].entries, wanted->acls[kind].count,
			       &decoded[kind]);
		acls[kind] = &decoded[kind];
	}
	if (!error)
		error = ops_set_acls(&call->request, &call->object, acls);
	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++)
		free(decoded[kind].entries);
	return error;
}
