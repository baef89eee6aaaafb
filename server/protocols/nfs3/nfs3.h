/* NFS version 3. Its state is a struct ops. */
#pragma once

#include "server/protocols/common/nfs.h"
#include "server/xdr/nfs3.h"

extern const struct rpc_program nfs3_program;

/* NFSACL shares these. The first two suit any procedure whose arguments begin with a handle. */
void nfs3_plan(struct rpc_call *rpc);
enum rpc_outcome nfs3_run(struct rpc_call *rpc);
uint32_t nfs3_status(enum fsal_error error);
struct post_op_attr nfs3_post_op(const struct ops_object *object);
