/* NFS version 2. Its state is a struct ops. */
#pragma once

#include "server/protocols/common/nfs.h"
#include "server/xdr/nfs2.h"

extern const struct rpc_program nfs2_program;

/* NFSACL shares these. The first two suit any procedure whose arguments begin with a handle. */
void nfs2_plan(struct rpc_call *rpc);
enum rpc_outcome nfs2_run(struct rpc_call *rpc);
uint32_t nfs2_getattr(struct nfs_call *call, const struct fhandle2 *args, struct attrstat2 *res);

/* Returns the status: that of `error`, or FBIG if the file is too large to describe. */
uint32_t nfs2_attrstat(enum fsal_error error, const struct fsal_attr *attr, struct fattr2 *fattr);
