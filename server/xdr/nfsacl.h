/*
 * NFSACL, Sun's protocol for POSIX ACLs. Its versions 2 and 3 go with those of NFS, and use their
 * handles, attributes and statuses.
 */
#pragma once

#include "server/xdr/nfs2.h"
#include "server/xdr/nfs3.h"

enum nfsacl_procedure {
	NFSACL_NULL,
	NFSACL_GETACL,
	NFSACL_SETACL,
	NFSACL2_GETATTR,
	NFSACL2_ACCESS,
};

/* Which parts of a struct secattr are asked for, or to be set. */
enum nfsacl_mask {
	NA_ACL = 1,
	NA_ACLCNT = 2,
	NA_DFACL = 4,
	NA_DFACLCNT = 8,
	NA_ALL = 15,
};

enum {
	NA_ACL_DEFAULT = 0x1000, /* in the type of a default ACL's entries */
	NFSACL2ERR_OPNOTSUPP = 45,
	ACL_ENTRIES_MAX = 1024,
	ACLENT_SIZE = 3 * XDR_UNIT,
	SECATTR_SIZE = 5 * XDR_UNIT, /* without its entries */
	GETACL2RES_SIZE = ATTRSTAT2_SIZE + SECATTR_SIZE,
	ACCESS2RES_SIZE = ATTRSTAT2_SIZE + XDR_UNIT,
	SETACL3RES_SIZE = ATTRSTAT3_SIZE,
	GETACL3RES_SIZE = SETACL3RES_SIZE + SECATTR_SIZE,
};

struct aclent {
	uint32_t type;
	uint32_t id;
	uint32_t perm;
};

/* The access ACL, and then the default ACL. */
struct secattr {
	uint32_t mask;
	struct {
		uint32_t count; /* a result has this even where it leaves the entries out */
		struct span entries; /* encoded */
	} acls[2];
};

/* The arguments of GETACL, and of version 2's ACCESS. */
struct getacl2args {
	struct fhandle2 file;
	uint32_t mask;
};

struct setacl2args {
	struct fhandle2 file;
	struct secattr acl;
};

struct getacl2res {
	struct attrstat2 head;
	struct secattr acl;
};

struct access2res {
	struct attrstat2 head;
	uint32_t access;
};

struct getacl3args {
	struct nfs_fh3 file;
	uint32_t mask;
};

struct setacl3args {
	struct nfs_fh3 file;
	struct secattr acl;
};

struct setacl3res {
	uint32_t status;
	struct post_op_attr attributes;
};

struct getacl3res {
	struct setacl3res head;
	struct secattr acl;
};

bool xdr_aclent(XDR *xdr, struct aclent *entry);
bool xdr_getacl2args(XDR *xdr, struct getacl2args *args);
bool xdr_setacl2args(XDR *xdr, struct setacl2args *args);
bool xdr_getacl2res(XDR *xdr, struct getacl2res *res);
bool xdr_access2res(XDR *xdr, struct access2res *res);
bool xdr_getacl3args(XDR *xdr, struct getacl3args *args);
bool xdr_setacl3args(XDR *xdr, struct setacl3args *args);
bool xdr_getacl3res(XDR *xdr, struct getacl3res *res);
bool xdr_setacl3res(XDR *xdr, struct setacl3res *res);
