/* NFS version 3. Its state is a struct ops. */
#pragma once

#include "server/rpc/call.h"

extern const struct rpc_program nfs3_program;
