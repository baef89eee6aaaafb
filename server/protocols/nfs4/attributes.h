/* File attributes as version 4 has them, ACLs among them. */
#pragma once

#include "server/protocols/nfs4/compound.h"

enum {
	ATTRIBUTES_SIZE = 512, /* all attributes but the ACL, with their bitmap */
	ACL4_SIZE = 64 * 1024,
	OWNER_NAME_SIZE = 128,
};

/*
 * Reading (attributes.c)
 */

/* All that is needed to encode a file's attributes, so that encoding touches no disk. */
struct file_facts {
	struct bitmap4 mask; /* what was asked for, and is supported */
	struct bitmap4 supported;
	const struct ops_object *object;
	unsigned capabilities;
	uint64_t change;
	struct fsal_space space;
	struct fsal_pathconf pathconf;
	struct fsal_acl acls[FSAL_ACL_KINDS];
};

/* The place must be a pseudo directory, or have been found. */
struct bitmap4 nfs4_supported_attrs(const struct compound *compound, const struct ops_place *place);

/* Whether any of these attributes can only be set. */
bool nfs4_has_write_only(const struct bitmap4 *mask);

/* Release the facts, also after an error. They point into the place. */
uint32_t nfs4_gather(struct compound *compound, struct ops_place *place,
		     const struct bitmap4 *asked, struct file_facts *facts);
void nfs4_release_facts(struct file_facts *facts);

/* The first encodes a whole fattr4, and the second only its values. False if there is no room. */
bool nfs4_put_fattr(const struct compound *compound, XDR *xdr, const struct file_facts *facts);
bool nfs4_put_values(const struct compound *compound, XDR *xdr, const struct file_facts *facts);

/*
 * Setting (new_attributes.c)
 */

struct new_attributes {
	struct bitmap4 mask;
	struct fsal_new_attr attr;
	uint32_t umask;
	struct fsal_acl acls[FSAL_ACL_KINDS]; /* set only if the mask has the ACL */
};

/*
 * `place` is the file, or the directory that it is to be made in. Release them, also after an
 * error.
 */
uint32_t nfs4_read_new_attributes(const struct compound *compound, const struct ops_place *place,
				  const struct fattr4 *given, enum fsal_type type,
				  struct new_attributes *attributes);
void nfs4_release_new_attributes(struct new_attributes *attributes);

/* Sets the ACL, if one was given. */
uint32_t nfs4_apply_acl(struct compound *compound, struct ops_place *place,
			const struct new_attributes *attributes);

/* What can be set together with an exclusive create, whose verifier is kept in the times. */
struct bitmap4 nfs4_exclusive_attrs(const struct bitmap4 *supported);

/*
 * Owners and ACLs (owners.c, acl_from_posix.c, acl_to_posix.c)
 */

/* How much the names of the owner and the group may add to ATTRIBUTES_SIZE. */
static inline uint32_t nfs4_names_size(const struct rpc_call *rpc)
{
	return rpc->principal ? 2 * OWNER_NAME_SIZE : 0;
}

/* False if encoding the file's owner or group would have to ask the name service. */
bool nfs4_knows_owners(const struct compound *compound, const struct fsal_attr *attr);

bool nfs4_put_id(const struct compound *compound, XDR *xdr, enum fsal_principal kind, uint32_t id);
uint32_t nfs4_read_id(const struct compound *compound, struct span name, enum fsal_principal kind,
		      uint32_t *id);

bool nfs4_put_acl(const struct compound *compound, XDR *xdr,
		  const struct fsal_acl acls[FSAL_ACL_KINDS], bool is_directory);

/* The caller frees the entries, also after an error. An access ACL with none was not given. */
uint32_t nfs4_read_acl(const struct compound *compound, XDR *xdr, bool is_directory,
		       struct fsal_acl acls[FSAL_ACL_KINDS]);
