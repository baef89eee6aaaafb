/* The MOUNT protocol: from a path to its handle, and who exports and mounts what. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/program.h"

/* The program's state. */
struct mountd {
	struct ops *ops;
	struct exports *exports;
	struct mount_list *mounts;
};

extern const struct rpc_program mount1_program;
extern const struct rpc_program mount2_program;
extern const struct rpc_program mount3_program;
