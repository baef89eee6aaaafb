/* From an RPC call to a request of ops/: what the protocols that work on handles do alike. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/program.h"

/* What a handler gets: the call, with its first handle checked and open. */
struct nfs_call {
	struct rpc_call *rpc;
	struct ops_request request;
};

/* How a version of NFS differs. Its handlers return a status, with which its results begin. */
struct nfs_dialect {
	uint32_t (*status)(enum fsal_error error);
	enum rpc_outcome when_busy; /* for FSAL_TRY_LATER */
};

/* For a dialect to give FSAL_WOULD_BLOCK. It never goes on the wire. */
enum {
	STATUS_WOULD_BLOCK = UINT16_MAX
};

/*
 * Runs the handler and waits for the disk, or decides on a replay. The program's state is a struct
 * ops. `is_probe` is for the procedures that a client calls while it mounts.
 */
enum rpc_outcome bridge_run(struct rpc_call *rpc, const struct nfs_dialect *dialect,
			    struct ops_bytes handle, bool is_probe);

/* READLINK's payload. */
uint32_t link_payload(const struct rpc_call *call);

/* Points into the call. */
struct caller caller_of(const struct rpc_call *rpc);

/* A time outside 1970 to 2106 becomes the nearest one inside, rather than wrapping round. */
uint32_t wire_seconds(struct timespec time);

static inline uint32_t at_most(uint64_t asked, uint32_t most)
{
	return asked < most ? (uint32_t)asked : most;
}

static inline struct ops_bytes span_bytes(struct span span)
{
	return (struct ops_bytes){ span.data, span.length };
}
