/* The handlers, and the conversions that they share. */
#pragma once

#include "server/protocols/nfs3/nfs3.h"

/* convert.c */
struct nfstime3 nfs3_time(struct timespec time);
struct fattr3 nfs3_fattr(const struct fsal_attr *attr);
struct wcc_data nfs3_wcc(const struct ops_change *change);
struct nfs_fh3 nfs3_handle(const struct handle *handle);
struct fsal_new_attr nfs3_new_attr(const struct sattr3 *sattr);

static inline struct ops_bytes handle_bytes(const struct nfs_fh3 *handle)
{
	return (struct ops_bytes){ handle->data, handle->length };
}

/* Each returns the status, and fills in the rest of the result. */

/* read.c */
uint32_t nfs3_getattr(struct nfs_call *call, const struct nfs_fh3 *args, struct getattr3res *res);
uint32_t nfs3_lookup(struct nfs_call *call, const struct diropargs3 *args, struct lookup3res *res);
uint32_t nfs3_access(struct nfs_call *call, const struct access3args *args, struct access3res *res);
uint32_t nfs3_readlink(struct nfs_call *call, const struct nfs_fh3 *args, struct readlink3res *res);
uint32_t nfs3_read(struct nfs_call *call, const struct read3args *args, struct read3res *res);
uint32_t nfs3_fsstat(struct nfs_call *call, const struct nfs_fh3 *args, struct fsstat3res *res);
uint32_t nfs3_fsinfo(struct nfs_call *call, const struct nfs_fh3 *args, struct fsinfo3res *res);
uint32_t nfs3_pathconf(struct nfs_call *call, const struct nfs_fh3 *args, struct pathconf3res *res);

/* list.c */
uint32_t nfs3_readdir(struct nfs_call *call, const struct readdir3args *args,
		      struct readdir3res *res);
uint32_t nfs3_readdirplus(struct nfs_call *call, const struct readdirplus3args *args,
			  struct readdir3res *res);

/* change.c */
uint32_t nfs3_setattr(struct nfs_call *call, const struct setattr3args *args, struct wccstat3 *res);
uint32_t nfs3_write(struct nfs_call *call, const struct write3args *args, struct write3res *res);
uint32_t nfs3_create(struct nfs_call *call, const struct create3args *args, struct create3res *res);
uint32_t nfs3_mkdir(struct nfs_call *call, const struct mkdir3args *args, struct create3res *res);
uint32_t nfs3_symlink(struct nfs_call *call, const struct symlink3args *args,
		      struct create3res *res);
uint32_t nfs3_mknod(struct nfs_call *call, const struct mknod3args *args, struct create3res *res);
uint32_t nfs3_remove(struct nfs_call *call, const struct diropargs3 *args, struct wccstat3 *res);
uint32_t nfs3_rmdir(struct nfs_call *call, const struct diropargs3 *args, struct wccstat3 *res);
uint32_t nfs3_rename(struct nfs_call *call, const struct rename3args *args, struct rename3res *res);
uint32_t nfs3_link(struct nfs_call *call, const struct link3args *args, struct link3res *res);
uint32_t nfs3_commit(struct nfs_call *call, const struct read3args *args, struct commit3res *res);
