/* What GETACL and SETACL do in both versions. Each includes the access check of call->object. */
#pragma once

#include "server/protocols/common/nfs.h"
#include "server/xdr/nfsacl.h"

/* GETACL's plan. */
bool secattr_plan(struct rpc_call *rpc);

enum fsal_error secattr_get(struct nfs_call *call, uint32_t mask, struct secattr *result);

/* Afterwards, sync the object. */
enum fsal_error secattr_set(struct nfs_call *call, const struct secattr *wanted);
