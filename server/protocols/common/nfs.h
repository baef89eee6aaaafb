/* What NFS versions 2 and 3 do around each handler, and what other protocols share of that. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/call.h"

/* How a version of NFS differs. Its handlers return a status, with which its results begin. */
struct nfs_dialect {
	uint32_t (*status)(enum fsal_error error);
	enum rpc_outcome when_busy; /* for FSAL_TRY_LATER */
};

/* The status to which a dialect maps FSAL_WOULD_BLOCK. It never goes on the wire. */
enum {
	STATUS_WOULD_BLOCK = UINT16_MAX
};

/* What a handler gets. The objects are released for it. */
struct nfs_call {
	struct rpc_call *rpc;
	const struct nfs_dialect *dialect;
	struct ops_request request;
	struct ops_object object; /* the first handle of the arguments, not checked yet */
	struct ops_object other; /* empty: for a second handle, or for what is found or made */
};

/* What a change waits for on an export that is not `async`. */
enum nfs_syncing {
	SYNCS_NOTHING,
	SYNCS_ITS_DATA, /* it is a stable WRITE, whose handler ends with nfs_sync_write() */
	SYNCS_ITS_CHANGE,
};

/* For a program's `plan`. */
void nfs_plan(struct rpc_call *rpc, struct ops_bytes handle, enum nfs_syncing syncing);

/* The plan's `sync_key` for a stable WRITE to this file. */
uint64_t nfs_sync_key(struct ops_bytes handle, struct handle_hint hint);

/* For a program's `run`: runs the handler, or decides on a replay. Its state is a struct ops. */
enum rpc_outcome nfs_run(struct rpc_call *rpc, const struct nfs_dialect *dialect,
			 struct ops_bytes handle);

/* Part of the plan of a call that names a path. Symbolic links may yet lead it to another disk. */
void nfs_plan_path(struct rpc_call *rpc, struct span path);

/*
 * The access check of a call that a client makes while it mounts, with any flavor. An export that
 * demands Kerberos answers those only for its root.
 */
enum fsal_error nfs_verify_probe(struct nfs_call *call);

/* ACCESS, with the bits of NFSv3. It includes the access check of the object. */
enum fsal_error nfs_access(const struct ops_request *request, struct ops_object *object,
			   uint32_t asked, uint32_t *granted);

/* The access check of RENAME and LINK, which makes `second` the call's other object. */
enum fsal_error nfs_verify_both(struct nfs_call *call, struct ops_bytes second);

/*
 * The last step of a handler that changes names or attributes, once the rest of its result is
 * filled in. It saves the reply for a retry after a crash, and then syncs the objects in turn.
 * `second` may be NULL. Returns `status`, or else that of a failed sync.
 */
uint32_t nfs_save_and_sync(struct nfs_call *call, uint32_t status, struct ops_object *first,
			   struct ops_object *second);

/*
 * The last step of a stable WRITE, once the rest of its result is filled in. Returns `status`, or
 * that of a failed sync, or STATUS_WOULD_BLOCK if the sync is deferred.
 */
uint32_t nfs_sync_write(struct nfs_call *call, uint32_t status);

/* For a retry that the cache has recognised: it gets its reply only if this gives FSAL_OK. */
enum fsal_error nfs_check_replay(const struct rpc_call *rpc, const struct ops_request *request,
				 struct ops_object *object, enum export_purpose purpose);

/*
 * Reads the data of a reply, which begins `offset` bytes into the result. Long data is spliced if
 * `may_splice` allows it, and never read under `nowait`.
 */
enum fsal_error nfs_read(struct rpc_call *rpc, const struct ops_request *request,
			 struct ops_object *file, uint32_t offset, bool may_splice,
			 struct ops_reading *reading);

/* READLINK's plan. */
bool nfs_plan_link(struct rpc_call *rpc);

/* The result points into the call, which must outlive it. */
struct export_caller nfs_caller_of(struct rpc_call *rpc);

/* As MOUNT and SECINFO name it. */
uint32_t nfs_flavor_number(enum export_flavor flavor);

/* A time outside 1970 to 2106 becomes the nearest one inside, rather than wrapping round. */
uint32_t nfs_wire_seconds(struct timespec time);

static inline uint32_t at_most(uint64_t asked, uint32_t most)
{
	return asked < most ? (uint32_t)asked : most;
}

static inline struct ops_bytes span_bytes(struct span span)
{
	return (struct ops_bytes){ span.data, span.length };
}

/*
 * For a call of version 2 or 3, or of MOUNT, that has its answer: notes its object and status for
 * the statistics, the list of clients and anyone who watches.
 */
void nfs_note_outcome(struct rpc_call *rpc, struct ops_object *object, uint32_t status);

/* A client's path as path_tidy() gives it, for the caller to free. */
char *nfs_tidy_path(struct span path);
