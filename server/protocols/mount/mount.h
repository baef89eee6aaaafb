/* The MOUNT protocol: from a path to its handle, and who exports and mounts what. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/call.h"

/* The program's state. */
struct mountd {
	struct ops *ops;
	struct exports *exports;
	struct mount_list *mounts;
};

extern const struct rpc_program mount_program_v1;
extern const struct rpc_program mount_program_v2;
extern const struct rpc_program mount_program_v3;
