/* NFSACL, which carries POSIX ACLs beside NFS versions 2 and 3. Its state is a struct ops. */
#pragma once

#include "server/rpc/call.h"

extern const struct rpc_program nfsacl_program_v2;
extern const struct rpc_program nfsacl_program_v3;
