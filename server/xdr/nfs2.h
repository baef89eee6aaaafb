/*
 * NFS version 2: RFC 1094. Procedures whose arguments or results are alike share a type. All
 * arguments begin with a handle, and all results with a status.
 */
#pragma once

#include "server/xdr/common.h"

enum {
	NFS2_VERSION = 2,
	NFS2_FHSIZE = 32,
	NFS2_MAXDATA = 8192,
	NFS2_MAXPATHLEN = 1024,
};

enum nfs2_procedure {
	NFS2_NULL,
	NFS2_GETATTR,
	NFS2_SETATTR,
	NFS2_ROOT,
	NFS2_LOOKUP,
	NFS2_READLINK,
	NFS2_READ,
	NFS2_WRITECACHE,
	NFS2_WRITE,
	NFS2_CREATE,
	NFS2_REMOVE,
	NFS2_RENAME,
	NFS2_LINK,
	NFS2_SYMLINK,
	NFS2_MKDIR,
	NFS2_RMDIR,
	NFS2_READDIR,
	NFS2_STATFS,
};

/* The RFC omits XDEV, INVAL and MLINK, but its values are Unix errnos, and clients accept these. */
enum nfsstat2 {
	NFS2_OK = 0,
	NFS2ERR_PERM = 1,
	NFS2ERR_NOENT = 2,
	NFS2ERR_IO = 5,
	NFS2ERR_NXIO = 6,
	NFS2ERR_ACCES = 13,
	NFS2ERR_EXIST = 17,
	NFS2ERR_XDEV = 18,
	NFS2ERR_NODEV = 19,
	NFS2ERR_NOTDIR = 20,
	NFS2ERR_ISDIR = 21,
	NFS2ERR_INVAL = 22,
	NFS2ERR_FBIG = 27,
	NFS2ERR_NOSPC = 28,
	NFS2ERR_ROFS = 30,
	NFS2ERR_MLINK = 31,
	NFS2ERR_NAMETOOLONG = 63,
	NFS2ERR_NOTEMPTY = 66,
	NFS2ERR_DQUOT = 69,
	NFS2ERR_STALE = 70,
};

/* NF2SOCK is Sun's addition. */
enum ftype2 {
	NF2NON,
	NF2REG,
	NF2DIR,
	NF2BLK,
	NF2CHR,
	NF2LNK,
	NF2SOCK,
};

/* In a sattr2, marks an attribute that is not to be changed. */
#define NFS2_UNSET UINT32_MAX

/* The largest encoded size of each result, not counting its data, path or entries. */
enum {
	FATTR2_SIZE = 17 * XDR_UNIT,
	ATTRSTAT2_SIZE = XDR_UNIT + FATTR2_SIZE,
	DIROPRES2_SIZE = ATTRSTAT2_SIZE + NFS2_FHSIZE,
	READLINKRES2_SIZE = 2 * XDR_UNIT,
	READRES2_SIZE = ATTRSTAT2_SIZE + XDR_UNIT,
	READDIRRES2_SIZE = 3 * XDR_UNIT,
	STATFSRES2_SIZE = 6 * XDR_UNIT,
};

struct fhandle2 {
	uint8_t data[NFS2_FHSIZE];
};

struct timeval2 {
	uint32_t seconds;
	uint32_t useconds;
};

struct fattr2 {
	uint32_t type;
	uint32_t mode; /* includes the file type bits */
	uint32_t nlink;
	uint32_t uid;
	uint32_t gid;
	uint32_t size;
	uint32_t blocksize;
	uint32_t rdev;
	uint32_t blocks;
	uint32_t fsid;
	uint32_t fileid;
	struct timeval2 atime;
	struct timeval2 mtime;
	struct timeval2 ctime;
};

struct sattr2 {
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint32_t size;
	struct timeval2 atime;
	struct timeval2 mtime;
};

/* Arguments. The fields that the RFC calls unused are left out. */

struct sattrargs2 {
	struct fhandle2 file;
	struct sattr2 attributes;
};

struct diropargs2 {
	struct fhandle2 dir;
	struct span name;
};

struct readargs2 {
	struct fhandle2 file;
	uint32_t offset;
	uint32_t count;
};

struct writeargs2 {
	struct fhandle2 file;
	uint32_t offset;
	struct span data;
};

struct createargs2 {
	struct diropargs2 where;
	struct sattr2 attributes;
};

struct renameargs2 {
	struct diropargs2 from;
	struct diropargs2 to;
};

struct linkargs2 {
	struct fhandle2 from;
	struct diropargs2 to;
};

struct symlinkargs2 {
	struct diropargs2 from;
	struct span to;
	struct sattr2 attributes;
};

struct readdirargs2 {
	struct fhandle2 dir;
	uint32_t cookie;
	uint32_t count;
};

/* Results. One that is only a status is a struct word. */

struct attrstat2 {
	uint32_t status;
	struct fattr2 attributes;
};

struct diropres2 {
	uint32_t status;
	struct fhandle2 file;
	struct fattr2 attributes;
};

struct readlinkres2 {
	uint32_t status;
	struct span path;
};

struct readres2 {
	struct attrstat2 file;
	struct span data;
};

struct entry2 {
	uint32_t fileid;
	struct span name;
	uint32_t cookie;
};

struct readdirres2 {
	uint32_t status;
	struct list entries;
	bool eof;
};

struct statfsres2 {
	uint32_t status;
	uint32_t tsize;
	uint32_t bsize;
	uint32_t blocks;
	uint32_t bfree;
	uint32_t bavail;
};

bool xdr_fhandle2(XDR *xdr, struct fhandle2 *handle);
bool xdr_sattrargs2(XDR *xdr, struct sattrargs2 *args);
bool xdr_diropargs2(XDR *xdr, struct diropargs2 *args);
bool xdr_readargs2(XDR *xdr, struct readargs2 *args);
bool xdr_writeargs2(XDR *xdr, struct writeargs2 *args);
bool xdr_createargs2(XDR *xdr, struct createargs2 *args);
bool xdr_renameargs2(XDR *xdr, struct renameargs2 *args);
bool xdr_linkargs2(XDR *xdr, struct linkargs2 *args);
bool xdr_symlinkargs2(XDR *xdr, struct symlinkargs2 *args);
bool xdr_readdirargs2(XDR *xdr, struct readdirargs2 *args);

bool xdr_attrstat2(XDR *xdr, struct attrstat2 *res);
bool xdr_diropres2(XDR *xdr, struct diropres2 *res);
bool xdr_readlinkres2(XDR *xdr, struct readlinkres2 *res);
bool xdr_readres2(XDR *xdr, struct readres2 *res);
bool xdr_entry2(XDR *xdr, struct entry2 *entry);
bool xdr_readdirres2(XDR *xdr, struct readdirres2 *res);
bool xdr_statfsres2(XDR *xdr, struct statfsres2 *res);
