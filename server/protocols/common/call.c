#include "server/protocols/common/call.h"

#include <assert.h>

static_assert((int)RPC_GROUPS_MAX <= CALLER_GROUPS_MAX, "");

struct caller caller_of(const struct rpc_call *rpc)
{
	const struct authsys *sys = &rpc->caller;

	return (struct caller){
		.address = &rpc->peer,
		.flavor = rpc->header.credential.flavor == AUTH_SYS ? EXPORT_AUTH_SYS
								    : EXPORT_AUTH_NONE,
		.uid = sys->uid,
		.gid = sys->gid,
		.group_count = sys->group_count,
		.groups = sys->groups,
		.nowait = rpc->nowait,
	};
}

uint32_t link_payload(const struct rpc_call *call)
{
	(void)call;
	return FSAL_PATH_MAX;
}

uint32_t wire_seconds(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : at_most((uint64_t)time.tv_sec, UINT32_MAX);
}

/* The reply is saved before the wait for the disk, which is where a kill would mostly fall. */
static void settle(struct nfs_call *call, const struct nfs_dialect *dialect, uint32_t *status)
{
	rpc_save_result(call->rpc);

	enum fsal_error error = ops_settle(&call->request);

	if (error) {
		*status = dialect->status(error);
		rpc_save_result(call->rpc);
	}
}

static enum rpc_outcome serve(struct nfs_call *call, const struct nfs_dialect *dialect,
			      struct ops_bytes handle, enum purpose_of_call purpose)
{
	struct rpc_call *rpc = call->rpc;
	uint32_t *status = rpc->result;
	enum fsal_error error = rpc->replaying ? ops_allow_replay(&call->request, handle, purpose,
								  rpc->cached.restored)
					       : ops_open(&call->request, handle, purpose);

	if (!error && rpc->replaying)
		return RPC_REPLAY;
	*status = error ? dialect->status(error)
			: rpc->procedure->handler(call, rpc->args, rpc->result);
	if (ops_is_unsettled(&call->request))
		settle(call, dialect, status);
	rpc->failed = *status != dialect->status(FSAL_OK) && *status != STATUS_WOULD_BLOCK;
	/* After "try later" a client uses a new xid, and a call that has run would run again. */
	if (*status == dialect->status(FSAL_TRY_LATER))
		return rpc->replaying ? RPC_SILENT : dialect->when_busy;
	return *status == STATUS_WOULD_BLOCK ? RPC_WOULD_BLOCK : RPC_DONE;
}

enum rpc_outcome bridge_run(struct rpc_call *rpc, const struct nfs_dialect *dialect,
			    struct ops_bytes handle, bool is_probe)
{
	enum purpose_of_call purpose = rpc_changes(rpc) ? TO_CHANGE : is_probe ? TO_PROBE : TO_READ;
	struct caller caller = caller_of(rpc);
	struct nfs_call call;

	call.rpc = rpc;
	ops_begin(&call.request, rpc->offer->state, &caller);

	enum rpc_outcome outcome = serve(&call, dialect, handle, purpose);

	rpc->export_traffic = ops_traffic(&call.request);
	ops_end(&call.request);
	return outcome;
}
