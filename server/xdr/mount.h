/* The MOUNT protocol, version 3: RFC 1813, appendix I. */
#pragma once

#include "server/xdr/nfs3.h"

enum {
	MOUNT_PROGRAM = 100005,
	MOUNT3_VERSION = 3,
	MNTPATHLEN = 1024,
	MNTNAMLEN = 255,
	MOUNT_FLAVORS_MAX = 8,
	MOUNTRES3_SIZE = (2 + MOUNT_FLAVORS_MAX) * XDR_UNIT + NFS_FH3_SIZE,
};

enum mount_procedure {
	MOUNT_NULL,
	MOUNT_MNT,
	MOUNT_DUMP,
	MOUNT_UMNT,
	MOUNT_UMNTALL,
	MOUNT_EXPORT,
};

enum mountstat3 {
	MNT3_OK = 0,
	MNT3ERR_NOENT = 2,
	MNT3ERR_IO = 5,
	MNT3ERR_ACCES = 13,
	MNT3ERR_NOTDIR = 20,
	MNT3ERR_INVAL = 22,
	MNT3ERR_NAMETOOLONG = 63,
	MNT3ERR_SERVERFAULT = 10006,
};

struct dirpath {
	struct span path;
};

struct mountres3 {
	uint32_t status;
	struct nfs_fh3 handle;
	uint32_t flavor_count;
	uint32_t flavors[MOUNT_FLAVORS_MAX];
};

/* An item of DUMP's list. */
struct mountbody {
	struct span hostname;
	struct span directory;
};

/* An item of EXPORT's list. Its groups are a list of struct groupnode. */
struct exportnode {
	struct span directory;
	struct list groups;
};

struct groupnode {
	struct span name;
};

bool xdr_dirpath(XDR *xdr, struct dirpath *args);
bool xdr_mountres3(XDR *xdr, struct mountres3 *res);
bool xdr_mountbody(XDR *xdr, struct mountbody *item);
bool xdr_exportnode(XDR *xdr, struct exportnode *item);
bool xdr_groupnode(XDR *xdr, struct groupnode *item);
