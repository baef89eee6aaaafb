/* The NLM handlers. Each checks the export and the file, and then makes a request to state/. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/protocols/common/status_names.h"
#include "server/protocols/nlm/internal.h"

static_assert((int)NLM_SHARE_READ == SHARE_READ && (int)NLM_SHARE_WRITE == SHARE_WRITE, "");

struct lock_call {
	struct rpc_call *rpc;
	struct nlm_res *res;
	struct ops_object file;
	struct lock_request request;
	bool file_is_busy;
};

static uint32_t status_for_error(enum fsal_error error)
{
	switch (error) {
	case FSAL_BAD_HANDLE:
	case FSAL_STALE:
		return NLM4_STALE_FH;
	case FSAL_ROFS:
		return NLM4_ROFS;
	case FSAL_FBIG:
		return NLM4_FBIG;
	case FSAL_TRY_LATER:
		return LCK_DENIED_GRACE_PERIOD; /* the one answer after which clients ask again */
	default:
		return NLM4_FAILED;
	}
}

static uint32_t status_of(enum lock_status status)
{
	static const uint32_t statuses[] = {
		[LOCK_GRANTED] = LCK_GRANTED,
		[LOCK_DENIED] = LCK_DENIED,
		[LOCK_BLOCKED] = LCK_BLOCKED,
		[LOCK_DEADLOCK] = NLM4_DEADLCK,
		[LOCK_IN_GRACE] = LCK_DENIED_GRACE_PERIOD,
		[LOCK_TRY_LATER] = LCK_DENIED_GRACE_PERIOD,
		[LOCK_GONE] = NLM4_FAILED,
		[LOCK_NO_ROOM] = LCK_DENIED_NOLOCKS,
		[LOCK_READ_ONLY] = NLM4_ROFS,
		[LOCK_FAILED] = NLM4_FAILED,
	};

	return statuses[status];
}

static enum fsal_error read_client(const struct rpc_call *rpc, struct span name,
				   struct state_client_id *client)
{
	*client = (struct state_client_id){ rpc->peer, rpc->local, "" };
	if (span_to_text(name, client->name, sizeof(client->name)))
		return FSAL_OK;
	log_limited("refused %s a lock: its name holds a NUL, or has over %d bytes",
		    address_show(&rpc->peer).text, STATE_NAME_MAX);
	return FSAL_INVAL;
}

/* False if the call has been refused, or is to get its first reply again. */
static bool begin(struct lock_call *call, const struct nlm_subject *subject, enum ops_lock_use use)
{
	struct rpc_call *rpc = call->rpc;
	struct ops_request request = { lockd_of(rpc)->ops, .caller = nfs_caller_of(rpc) };

	request.caller.protocol = EXPORT_BY_NLM;
	call->res->cookie = subject->cookie;
	ops_object_init(&call->file, span_bytes(subject->handle));

	enum fsal_error error = read_client(rpc, subject->caller_name, &call->request.client);

	if (!error) {
		state_hear_from(lockd_of(rpc)->state, &call->request.client);
		error = ops_check_lock(&request, &call->file, use);
	}
	if (!error && !rpc->replaying)
		error = ops_prepare_lock(&request, &call->file, use, &call->request);
	call->file_is_busy = error == FSAL_TRY_LATER;
	if (error)
		call->res->status = status_for_error(error);
	return !error && !rpc->replaying;
}

/* Linux clients assign svids separately for each NLM version and transport. */
static struct lock_owner range_owner(const struct rpc_call *rpc, int32_t svid)
{
	const int32_t name[] = { NLM_LOCK, rpc->header.version == 4, rpc_is_stream(rpc), svid };

	return locks_owner_from(name, sizeof(name), svid);
}

static struct lock_owner share_owner(struct span handle)
{
	uint8_t name[1 + NLM_NETOBJ_MAX] = { NLM_SHARE };

	memcpy(name + 1, handle.data, handle.length);
	return locks_owner_from(name, 1 + handle.length, 0);
}

static void trace(struct lock_call *call)
{
	ops_trace_object(call->rpc->traced, &call->file);
	call->rpc->traced->error = nlm_status_name(call->res->status);
}

static enum rpc_outcome end(struct lock_call *call)
{
	uint32_t *status = &call->res->status;

	call->rpc->export_traffic = ops_traffic(&call->file);
	if (call->rpc->traced)
		trace(call);
	call->rpc->failed = *status == LCK_DENIED_NOLOCKS || *status > NLM4_DEADLCK;
	ops_object_release(&call->file);
	if (call->rpc->replaying && *status == LCK_GRANTED)
		return RPC_REPLAY;
	if (call->rpc->header.version < 4 && *status >= NLM4_DEADLCK)
		*status = *status == NLM4_DEADLCK ? LCK_DENIED : LCK_DENIED_NOLOCKS;
	return *status == LCK_DENIED_GRACE_PERIOD ? RPC_TRY_AGAIN : RPC_DONE;
}

/* Some clients write "to the end" as a length of all ones. */
static bool begin_range(struct lock_call *call, const struct nlm_args *args, enum ops_lock_use use)
{
	uint64_t first = args->range.offset;
	bool to_end = args->range.length == 0 || args->range.length == UINT64_MAX;

	if (!begin(call, &args->subject, use))
		return false;
	if (first > FSAL_LAST_BYTE ||
	    (!to_end && args->range.length - 1 > FSAL_LAST_BYTE - first)) {
		call->res->status = NLM4_FBIG;
		return false;
	}
	call->request.owner = range_owner(call->rpc, args->svid);
	call->request.lock =
		(struct fsal_lock){ args->exclusive ? FSAL_EXCLUSIVE : FSAL_SHARED, first,
				    to_end ? FSAL_LAST_BYTE : first + args->range.length - 1 };
	return true;
}

static void describe_holder(const struct lock_conflict *conflict, struct nlm_res *res)
{
	const struct fsal_lock *lock = &conflict->lock;

	res->holder.exclusive = lock->type == FSAL_EXCLUSIVE;
	res->holder.svid = conflict->process;
	res->holder.range = (struct nlm_range){
		lock->first, lock->last == FSAL_LAST_BYTE ? 0 : lock->last - lock->first + 1
	};
}

enum rpc_outcome nlm_test(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res)
{
	struct lock_call call = { .rpc = rpc, .res = res };
	struct lock_conflict conflict = { 0 };

	if (begin_range(&call, args, OPS_TO_LOCK_SHARED)) {
		res->status = status_of(locks_test(lockd_of(rpc)->state, &call.request, &conflict));
		describe_holder(&conflict, res);
	}
	return end(&call);
}

static enum rpc_outcome take_lock(struct rpc_call *rpc, const struct nlm_args *args,
				  struct nlm_res *res)
{
	struct lock_call call = { .rpc = rpc, .res = res };
	bool monitored = rpc->header.procedure != NLM_NM_LOCK;

	if (begin_range(&call, args,
			args->exclusive ? OPS_TO_LOCK_EXCLUSIVE : OPS_TO_LOCK_SHARED)) {
		struct lock_notice notice = nlm_grant_notice_for(rpc, args);

		call.request.boot = args->state;
		call.request.monitored = monitored;
		call.request.reclaim = args->reclaim;

		enum lock_status status = locks_lock(lockd_of(rpc)->state, &call.request,
						     args->block && monitored ? &notice : NULL);

		res->status = status_of(status);
		call.file_is_busy = status == LOCK_TRY_LATER;
		free((void *)notice.data);
	}

	enum rpc_outcome outcome = end(&call);

	/* Linux takes any answer to a reclaim as final, but repeats one that gets no answer. */
	if (args->reclaim && call.file_is_busy &&
	    state_await_reclaim(lockd_of(rpc)->state, &call.request.client))
		return RPC_SILENT;
	return outcome;
}

/* Also handles NM_LOCK, for a client that has no status monitor and cannot be called back. */
enum rpc_outcome nlm_lock(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res)
{
	if (!args->reclaim)
		return take_lock(rpc, args, res);
	state_begin_reclaim(lockd_of(rpc)->state);

	enum rpc_outcome outcome = take_lock(rpc, args, res);

	state_end_reclaim(lockd_of(rpc)->state, !rpc_is_stream(rpc));
	return outcome;
}

enum rpc_outcome nlm_cancel(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res)
{
	struct lock_call call = { .rpc = rpc, .res = res };

	if (begin_range(&call, args, OPS_TO_UNLOCK))
		res->status = status_of(locks_cancel(lockd_of(rpc)->state, &call.request));
	return end(&call);
}

enum rpc_outcome nlm_unlock(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res)
{
	struct lock_call call = { .rpc = rpc, .res = res };

	if (begin_range(&call, args, OPS_TO_UNLOCK))
		res->status = status_of(locks_unlock(lockd_of(rpc)->state, &call.request));
	return end(&call);
}

/* Also handles UNSHARE. A share reservation does not stop I/O, so read permission is enough. */
enum rpc_outcome nlm_share(struct rpc_call *rpc, const struct nlm_shareargs *args,
			   struct nlm_res *res)
{
	struct lock_share share = { args->access, args->deny };
	struct lock_call call = { .rpc = rpc, .res = res };
	struct state *state = lockd_of(rpc)->state;
	bool taking = rpc->header.procedure == NLM_SHARE;

	if (begin(&call, &args->subject, taking ? OPS_TO_LOCK_SHARED : OPS_TO_UNLOCK)) {
		call.request.owner = share_owner(args->subject.owner);
		call.request.reclaim = args->reclaim;
		res->status = status_of(taking ? locks_share(state, &call.request, &share)
					       : locks_unshare(state, &call.request));
	}
	return end(&call);
}

enum rpc_outcome nlm_free_all(struct rpc_call *rpc, const struct stat_chge *args,
			      struct nothing *res)
{
	struct state_client_id client;

	(void)res;
	if (rpc->replaying)
		return RPC_REPLAY;
	if (read_client(rpc, args->name, &client) == FSAL_OK)
		locks_release(lockd_of(rpc)->state, &client.address, client.name, 0);
	return RPC_DONE;
}
