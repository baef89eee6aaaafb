/*
 * The MOUNT protocol: version 1 in RFC 1094, appendix A, and 3 in RFC 1813, appendix I. Version 2
 * is Sun's, and only adds PATHCONF to version 1.
 */
#pragma once

#include "server/xdr/nfs2.h"
#include "server/xdr/nfs3.h"

enum {
	MNTPATHLEN = 1024,
	MNTNAMLEN = 255,
	MOUNT_FLAVORS_MAX = 8,
	MOUNTRES3_SIZE = (2 + MOUNT_FLAVORS_MAX) * XDR_UNIT + NFS_FH3_SIZE,
	FHSTATUS_SIZE = XDR_UNIT + NFS2_FHSIZE,
	PPATHCNF_SIZE = 10 * XDR_UNIT,
};

enum mount_procedure {
	MOUNT_NULL,
	MOUNT_MNT,
	MOUNT_DUMP,
	MOUNT_UMNT,
	MOUNT_UMNTALL,
	MOUNT_EXPORT,
	MOUNT_EXPORTALL, /* not in version 3 */
	MOUNT_PATHCONF,
};

/* These are Unix errno values, which versions 1 and 2 also use. */
enum mountstat3 {
	MNT3_OK = 0,
	MNT3ERR_NOENT = 2,
	MNT3ERR_IO = 5,
	MNT3ERR_ACCES = 13,
	MNT3ERR_NOTDIR = 20,
	MNT3ERR_INVAL = 22,
	MNT3ERR_NAMETOOLONG = 63,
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

struct fhstatus {
	uint32_t status;
	struct fhandle2 handle;
};

/* The result of PATHCONF. Its fields for terminals and pipes are sent as zeros. */
struct ppathcnf {
	uint32_t link_max;
	uint32_t name_max;
	uint32_t path_max;
	bool failed;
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
bool xdr_fhstatus(XDR *xdr, struct fhstatus *res);
bool xdr_ppathcnf(XDR *xdr, struct ppathcnf *res);
bool xdr_mountbody(XDR *xdr, struct mountbody *item);
bool xdr_exportnode(XDR *xdr, struct exportnode *item);
bool xdr_groupnode(XDR *xdr, struct groupnode *item);
