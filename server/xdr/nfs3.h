/*
 * NFS version 3: RFC 1813. Procedures whose arguments or results are alike share a type. All
 * arguments begin with a handle, and all results with a status.
 */
#pragma once

#include "server/xdr/common.h"

enum {
	NFS3_VERSION = 3,
	NFS3_FHSIZE = 64,
};

enum nfs3_procedure {
	NFS3_NULL,
	NFS3_GETATTR,
	NFS3_SETATTR,
	NFS3_LOOKUP,
	NFS3_ACCESS,
	NFS3_READLINK,
	NFS3_READ,
	NFS3_WRITE,
	NFS3_CREATE,
	NFS3_MKDIR,
	NFS3_SYMLINK,
	NFS3_MKNOD,
	NFS3_REMOVE,
	NFS3_RMDIR,
	NFS3_RENAME,
	NFS3_LINK,
	NFS3_READDIR,
	NFS3_READDIRPLUS,
	NFS3_FSSTAT,
	NFS3_FSINFO,
	NFS3_PATHCONF,
	NFS3_COMMIT,
};

enum nfsstat3 {
	NFS3_OK = 0,
	NFS3ERR_PERM = 1,
	NFS3ERR_NOENT = 2,
	NFS3ERR_IO = 5,
	NFS3ERR_NXIO = 6,
	NFS3ERR_ACCES = 13,
	NFS3ERR_EXIST = 17,
	NFS3ERR_XDEV = 18,
	NFS3ERR_NODEV = 19,
	NFS3ERR_NOTDIR = 20,
	NFS3ERR_ISDIR = 21,
	NFS3ERR_INVAL = 22,
	NFS3ERR_FBIG = 27,
	NFS3ERR_NOSPC = 28,
	NFS3ERR_ROFS = 30,
	NFS3ERR_MLINK = 31,
	NFS3ERR_NAMETOOLONG = 63,
	NFS3ERR_NOTEMPTY = 66,
	NFS3ERR_DQUOT = 69,
	NFS3ERR_STALE = 70,
	NFS3ERR_BADHANDLE = 10001,
	NFS3ERR_NOT_SYNC = 10002,
	NFS3ERR_BAD_COOKIE = 10003,
	NFS3ERR_NOTSUPP = 10004,
	NFS3ERR_TOOSMALL = 10005,
	NFS3ERR_SERVERFAULT = 10006,
	NFS3ERR_BADTYPE = 10007,
	NFS3ERR_JUKEBOX = 10008,
};

enum ftype3 {
	NF3REG = 1,
	NF3DIR,
	NF3BLK,
	NF3CHR,
	NF3LNK,
	NF3SOCK,
	NF3FIFO
};
enum time_how {
	DONT_CHANGE,
	SET_TO_SERVER_TIME,
	SET_TO_CLIENT_TIME
};
enum stable_how {
	UNSTABLE,
	DATA_SYNC,
	FILE_SYNC
};
enum createmode3 {
	UNCHECKED,
	GUARDED,
	EXCLUSIVE
};

enum {
	ACCESS3_READ = 0x01,
	ACCESS3_LOOKUP = 0x02,
	ACCESS3_MODIFY = 0x04,
	ACCESS3_EXTEND = 0x08,
	ACCESS3_DELETE = 0x10,
	ACCESS3_EXECUTE = 0x20,
};

enum {
	FSF3_LINK = 0x01,
	FSF3_SYMLINK = 0x02,
	FSF3_HOMOGENEOUS = 0x08,
	FSF3_CANSETTIME = 0x10,
};

/* The largest encoded size of each type, in bytes. */
enum {
	FATTR3_SIZE = 21 * XDR_UNIT,
	POST_OP_ATTR_SIZE = XDR_UNIT + FATTR3_SIZE,
	WCC_DATA_SIZE = 7 * XDR_UNIT + POST_OP_ATTR_SIZE,
	NFS_FH3_SIZE = XDR_UNIT + NFS3_FHSIZE,
	ATTRSTAT3_SIZE = XDR_UNIT + POST_OP_ATTR_SIZE, /* a status and a post_op_attr */
	WCCSTAT3_SIZE = XDR_UNIT + WCC_DATA_SIZE,

	/* These do not count the data or the entries. */
	GETATTR3RES_SIZE = XDR_UNIT + FATTR3_SIZE,
	LOOKUP3RES_SIZE = ATTRSTAT3_SIZE + NFS_FH3_SIZE + POST_OP_ATTR_SIZE,
	ACCESS3RES_SIZE = ATTRSTAT3_SIZE + XDR_UNIT,
	READLINK3RES_SIZE = ATTRSTAT3_SIZE + XDR_UNIT,
	READ3RES_SIZE = ATTRSTAT3_SIZE + 3 * XDR_UNIT,
	WRITE3RES_SIZE = WCCSTAT3_SIZE + 4 * XDR_UNIT,
	CREATE3RES_SIZE = WCCSTAT3_SIZE + XDR_UNIT + NFS_FH3_SIZE + POST_OP_ATTR_SIZE,
	RENAME3RES_SIZE = WCCSTAT3_SIZE + WCC_DATA_SIZE,
	LINK3RES_SIZE = WCCSTAT3_SIZE + POST_OP_ATTR_SIZE,
	READDIR3RES_SIZE = ATTRSTAT3_SIZE + 4 * XDR_UNIT,
	FSSTAT3RES_SIZE = ATTRSTAT3_SIZE + 13 * XDR_UNIT,
	FSINFO3RES_SIZE = ATTRSTAT3_SIZE + 12 * XDR_UNIT,
	PATHCONF3RES_SIZE = ATTRSTAT3_SIZE + 6 * XDR_UNIT,
	COMMIT3RES_SIZE = WCCSTAT3_SIZE + 2 * XDR_UNIT,
};

struct nfs_fh3 {
	uint32_t length;
	uint8_t data[NFS3_FHSIZE];
};

struct nfstime3 {
	uint32_t seconds;
	uint32_t nseconds;
};

struct specdata3 {
	uint32_t major;
	uint32_t minor;
};

struct fattr3 {
	uint32_t type;
	uint32_t mode;
	uint32_t nlink;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	uint64_t used;
	struct specdata3 rdev;
	uint64_t fsid;
	uint64_t fileid;
	struct nfstime3 atime;
	struct nfstime3 mtime;
	struct nfstime3 ctime;
};

struct post_op_attr {
	bool present;
	struct fattr3 attributes;
};

struct pre_op_attr {
	bool present;
	uint64_t size;
	struct nfstime3 mtime;
	struct nfstime3 ctime;
};

struct wcc_data {
	struct pre_op_attr before;
	struct post_op_attr after;
};

struct post_op_fh3 {
	bool present;
	struct nfs_fh3 handle;
};

struct set_time3 {
	uint32_t how;
	struct nfstime3 time;
};

struct sattr3 {
	bool set_mode;
	bool set_uid;
	bool set_gid;
	bool set_size;
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	struct set_time3 atime;
	struct set_time3 mtime;
};

/* Arguments */

struct diropargs3 {
	struct nfs_fh3 dir;
	struct span name;
};

struct setattr3args {
	struct nfs_fh3 object;
	struct sattr3 new_attributes;
	bool guarded;
	struct nfstime3 guard_ctime;
};

struct access3args {
	struct nfs_fh3 object;
	uint32_t access;
};

/* Also for COMMIT. */
struct read3args {
	struct nfs_fh3 file;
	uint64_t offset;
	uint32_t count;
};

struct write3args {
	struct read3args range;
	uint32_t stable;
	struct span data;
};

struct create3args {
	struct diropargs3 where;
	uint32_t mode;
	struct sattr3 attributes;
	uint64_t verifier;
};

struct mkdir3args {
	struct diropargs3 where;
	struct sattr3 attributes;
};

struct symlink3args {
	struct diropargs3 where;
	struct sattr3 attributes;
	struct span target;
};

struct mknod3args {
	struct diropargs3 where;
	uint32_t type;
	struct sattr3 attributes;
	struct specdata3 spec;
};

struct rename3args {
	struct diropargs3 from;
	struct diropargs3 to;
};

struct link3args {
	struct nfs_fh3 file;
	struct diropargs3 link;
};

struct readdir3args {
	struct nfs_fh3 dir;
	uint64_t cookie;
	uint64_t cookieverf;
	uint32_t count;
};

struct readdirplus3args {
	struct readdir3args names; /* its count is the RFC's dircount */
	uint32_t maxcount;
};

/* Results */

struct getattr3res {
	uint32_t status;
	struct fattr3 attributes;
};

/* For SETATTR, REMOVE and RMDIR. */
struct wccstat3 {
	uint32_t status;
	struct wcc_data wcc;
};

struct lookup3res {
	uint32_t status;
	struct nfs_fh3 object;
	struct post_op_attr attributes;
	struct post_op_attr dir_attributes;
};

struct access3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint32_t access;
};

struct readlink3res {
	uint32_t status;
	struct post_op_attr attributes;
	struct span target;
};

struct read3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint32_t count;
	bool eof;
	struct span data;
};

struct write3res {
	uint32_t status;
	struct wcc_data wcc;
	uint32_t count;
	uint32_t committed;
	uint64_t verifier;
};

/* Also for MKDIR, SYMLINK and MKNOD. */
struct create3res {
	uint32_t status;
	struct post_op_fh3 object;
	struct post_op_attr attributes;
	struct wcc_data dir_wcc;
};

struct rename3res {
	uint32_t status;
	struct wcc_data from_wcc;
	struct wcc_data to_wcc;
};

struct link3res {
	uint32_t status;
	struct post_op_attr attributes;
	struct wcc_data dir_wcc;
};

struct entry3 {
	uint64_t fileid;
	struct span name;
	uint64_t cookie;
};

struct entryplus3 {
	struct entry3 entry;
	struct post_op_attr attributes;
	struct post_op_fh3 handle;
};

/* Also for READDIRPLUS. Decoding stops before the entries, which the caller reads, and then eof. */
struct readdir3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint64_t cookieverf;
	struct list entries;
	bool eof;
};

struct fsstat3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint64_t tbytes;
	uint64_t fbytes;
	uint64_t abytes;
	uint64_t tfiles;
	uint64_t ffiles;
	uint64_t afiles;
	uint32_t invarsec;
};

struct fsinfo3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint32_t rtmax;
	uint32_t rtpref;
	uint32_t rtmult;
	uint32_t wtmax;
	uint32_t wtpref;
	uint32_t wtmult;
	uint32_t dtpref;
	uint64_t maxfilesize;
	struct nfstime3 time_delta;
	uint32_t properties;
};

struct pathconf3res {
	uint32_t status;
	struct post_op_attr attributes;
	uint32_t linkmax;
	uint32_t name_max;
	bool no_trunc;
	bool chown_restricted;
	bool case_insensitive;
	bool case_preserving;
};

struct commit3res {
	uint32_t status;
	struct wcc_data wcc;
	uint64_t verifier;
};

bool xdr_nfstime3(XDR *xdr, struct nfstime3 *time);
bool xdr_specdata3(XDR *xdr, struct specdata3 *spec);

bool xdr_nfs_fh3(XDR *xdr, struct nfs_fh3 *handle);
bool xdr_diropargs3(XDR *xdr, struct diropargs3 *args);
bool xdr_setattr3args(XDR *xdr, struct setattr3args *args);
bool xdr_access3args(XDR *xdr, struct access3args *args);
bool xdr_read3args(XDR *xdr, struct read3args *args);
bool xdr_write3args(XDR *xdr, struct write3args *args);
bool xdr_create3args(XDR *xdr, struct create3args *args);
bool xdr_mkdir3args(XDR *xdr, struct mkdir3args *args);
bool xdr_symlink3args(XDR *xdr, struct symlink3args *args);
bool xdr_mknod3args(XDR *xdr, struct mknod3args *args);
bool xdr_rename3args(XDR *xdr, struct rename3args *args);
bool xdr_link3args(XDR *xdr, struct link3args *args);
bool xdr_readdir3args(XDR *xdr, struct readdir3args *args);
bool xdr_readdirplus3args(XDR *xdr, struct readdirplus3args *args);

bool xdr_post_op_attr(XDR *xdr, struct post_op_attr *attr);
bool xdr_getattr3res(XDR *xdr, struct getattr3res *res);
bool xdr_wccstat3(XDR *xdr, struct wccstat3 *res);
bool xdr_lookup3res(XDR *xdr, struct lookup3res *res);
bool xdr_access3res(XDR *xdr, struct access3res *res);
bool xdr_readlink3res(XDR *xdr, struct readlink3res *res);
bool xdr_read3res(XDR *xdr, struct read3res *res);
bool xdr_write3res(XDR *xdr, struct write3res *res);
bool xdr_create3res(XDR *xdr, struct create3res *res);
bool xdr_rename3res(XDR *xdr, struct rename3res *res);
bool xdr_link3res(XDR *xdr, struct link3res *res);
bool xdr_entry3(XDR *xdr, struct entry3 *entry);
bool xdr_entryplus3(XDR *xdr, struct entryplus3 *entry);
bool xdr_readdir3res(XDR *xdr, struct readdir3res *res);
bool xdr_fsstat3res(XDR *xdr, struct fsstat3res *res);
bool xdr_fsinfo3res(XDR *xdr, struct fsinfo3res *res);
bool xdr_pathconf3res(XDR *xdr, struct pathconf3res *res);
bool xdr_commit3res(XDR *xdr, struct commit3res *res);
