/* The handlers, and the conversions that they share. */
#pragma once

#include "server/protocols/nfs2/nfs2.h"

/* This version cannot say "try later", so such a call gets no reply, and its client asks again. */
enum {
	STATUS_BUSY = STATUS_WOULD_BLOCK - 1
};

/* convert.c */
uint32_t nfs2_status(enum fsal_error error);
uint32_t nfs2_fold(uint64_t id);
struct fsal_new_attr nfs2_new_attr(const struct sattr2 *sattr);
struct fsal_device nfs2_device(uint32_t rdev);

/* Returns the status, as nfs2_attrstat() does. */
uint32_t nfs2_diropres(enum fsal_error error, const struct ops_object *found,
		       struct diropres2 *res);

static inline struct ops_bytes handle_bytes(const struct fhandle2 *handle)
{
	return (struct ops_bytes){ handle->data, sizeof(handle->data) };
}

static inline const struct fsal_attr *object_attr(const struct nfs_call *call)
{
	return &call->object.file.attr;
}

/* Each returns the status, and fills in the rest of the result. */

/* read.c */
uint32_t nfs2_lookup(struct nfs_call *call, const struct diropargs2 *args, struct diropres2 *res);
uint32_t nfs2_readlink(struct nfs_call *call, const struct fhandle2 *args,
		       struct readlinkres2 *res);
uint32_t nfs2_read(struct nfs_call *call, const struct readargs2 *args, struct readres2 *res);
uint32_t nfs2_statfs(struct nfs_call *call, const struct fhandle2 *args, struct statfsres2 *res);

/* list.c */
uint32_t nfs2_readdir(struct nfs_call *call, const struct readdirargs2 *args,
		      struct readdirres2 *res);

/* change.c */
uint32_t nfs2_setattr(struct nfs_call *call, const struct sattrargs2 *args, struct attrstat2 *res);
uint32_t nfs2_write(struct nfs_call *call, const struct writeargs2 *args, struct attrstat2 *res);
uint32_t nfs2_create(struct nfs_call *call, const struct createargs2 *args, struct diropres2 *res);
uint32_t nfs2_mkdir(struct nfs_call *call, const struct createargs2 *args, struct diropres2 *res);
uint32_t nfs2_symlink(struct nfs_call *call, const struct symlinkargs2 *args, struct word *res);
uint32_t nfs2_remove(struct nfs_call *call, const struct diropargs2 *args, struct word *res);
uint32_t nfs2_rename(struct nfs_call *call, const struct renameargs2 *args, struct word *res);
uint32_t nfs2_link(struct nfs_call *call, const struct linkargs2 *args, struct word *res);
