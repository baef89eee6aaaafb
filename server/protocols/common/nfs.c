#include "server/protocols/common/nfs.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/protocols/common/activity.h"
#include "server/protocols/common/status_names.h"
#include "server/xdr/nfs3.h"

static_assert((int)RPC_GROUPS_MAX <= EXPORT_GROUPS_MAX, "");
static_assert((int)RPC_ENCRYPTED == EXPORT_TLS && (int)RPC_ENCRYPTED_AND_CERTIFIED == EXPORT_MTLS,
	      "");

enum {
	/* A longer READ goes to a worker, so that the loop's other connections do not wait. */
	LOOP_READ_MAX = 64 * 1024
};

static bool move_call(void *call, uint64_t disk)
{
	struct rpc_call *rpc = call;

	return rpc->nowait || rpc->move(rpc, disk);
}

static const uint32_t flavor_numbers[EXPORT_FLAVORS] = { AUTH_NONE, AUTH_SYS, RPC_KRB5, RPC_KRB5I,
							 RPC_KRB5P };

uint32_t nfs_flavor_number(enum export_flavor flavor)
{
	return flavor_numbers[flavor];
}

static enum export_flavor flavor_of(const struct rpc_call *rpc)
{
	for (enum export_flavor flavor = EXPORT_AUTH_SYS; flavor < EXPORT_FLAVORS; flavor++)
		if (flavor_numbers[flavor] == rpc->flavor->number)
			return flavor;
	return EXPORT_AUTH_NONE;
}

struct export_caller nfs_caller_of(struct rpc_call *rpc)
{
	const struct authsys *sys = &rpc->caller;

	return (struct export_caller){
		.address = &rpc->peer,
		.flavor = flavor_of(rpc),
		.uid = sys->uid,
		.gid = sys->gid,
		.group_count = sys->group_count,
		.groups = sys->groups,
		.nowait = rpc->nowait,
		.transport = (enum export_transport)rpc->transport->protection,
		.certificate = rpc->transport->certificate,
		.move = rpc->move ? move_call : NULL,
		.call = rpc,
	};
}

bool nfs_plan_link(struct rpc_call *rpc)
{
	rpc->plan.payload_size = FSAL_PATH_MAX;
	return true;
}

uint32_t nfs_wire_seconds(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : at_most((uint64_t)time.tv_sec, UINT32_MAX);
}

uint64_t nfs_sync_key(struct ops_bytes handle, struct handle_hint hint)
{
	return hint.local && !hint.async ? XXH3_64bits(handle.data, handle.length) | 1 : 0;
}

void nfs_plan(struct rpc_call *rpc, struct ops_bytes handle, enum nfs_syncing syncing)
{
	struct handle_hint hint = ops_hint(rpc->offer->state, handle);

	rpc->plan.filesystem = hint.filesystem;
	rpc->plan.brief =
		rpc_changes(rpc) && hint.local && (hint.async || syncing == SYNCS_NOTHING);
	if (syncing == SYNCS_ITS_DATA)
		rpc->plan.sync_key = nfs_sync_key(handle, hint);
}

char *nfs_tidy_path(struct span path)
{
	char *tidy = must_format("/%.*s", (int)path.length, (const char *)path.data);

	path_tidy(tidy);
	return tidy;
}

void nfs_plan_path(struct rpc_call *rpc, struct span path)
{
	char *tidy = nfs_tidy_path(path);

	rpc->plan.filesystem = disk_of_path(tidy);
	free(tidy);
}

enum fsal_error nfs_verify_probe(struct nfs_call *call)
{
	struct ops_object *object = &call->object;
	enum fsal_error error = ops_verify(&call->request, object, EXPORT_TO_PROBE);

	if (error || object->grant.readable || !export_needs_kerberos(&object->grant.options) ||
	    object->file.attr.is_root)
		return error;
	object->has_attr = false;
	return ops_check(&call->request, object, EXPORT_TO_READ);
}

enum fsal_error nfs_access(const struct ops_request *request, struct ops_object *object,
			   uint32_t asked, uint32_t *granted)
{
	enum fsal_error error = ops_verify(request, object, EXPORT_TO_READ);

	if (error)
		return error;

	bool directory = object->file.attr.type == FSAL_DIRECTORY;
	uint32_t writing = ACCESS3_MODIFY | ACCESS3_EXTEND | (directory ? ACCESS3_DELETE : 0);
	uint32_t executing = directory ? ACCESS3_LOOKUP : ACCESS3_EXECUTE;
	struct ops_rights rights = {
		.read = asked & ACCESS3_READ,
		.write = asked & writing,
		.execute = asked & (directory ? executing | writing : executing),
	};

	error = ops_access(request, object, &rights);

	/* A directory cannot be changed without the right to search it. */
	if (directory && !rights.execute)
		rights.write = false;
	*granted = asked & ((rights.read ? ACCESS3_READ : 0) | (rights.write ? writing : 0) |
			    (rights.execute ? executing : 0));
	return error;
}

/* False if the data must be copied after all. Copying also finds the cause of any error. */
static bool read_by_splice(struct rpc_call *rpc, const struct ops_request *request,
			   struct ops_object *file, uint32_t offset, struct ops_reading *reading)
{
	if (!rpc_splice_payload(rpc, offset))
		return false;

	struct ops_reading piped = { reading->offset, reading->length, .pipe = rpc->splice.into };

	if (ops_read(request, file, &piped) != FSAL_OK) {
		rpc_splice_close(&rpc->splice);
		return false;
	}
	rpc->splice.length = (uint32_t)piped.length;
	reading->length = piped.length;
	reading->at_end = piped.at_end;
	return true;
}

enum fsal_error nfs_read(struct rpc_call *rpc, const struct ops_request *request,
			 struct ops_object *file, uint32_t offset, bool may_splice,
			 struct ops_reading *reading)
{
	bool is_long = reading->length > LOOP_READ_MAX && file->file.attr.size > LOOP_READ_MAX;

	if (is_long && rpc->nowait)
		return FSAL_WOULD_BLOCK;
	if (is_long && may_splice && read_by_splice(rpc, request, file, offset, reading))
		return FSAL_OK;
	return ops_read(request, file, reading);
}

/* The second may be on another disk, which the call must not wait for only to fail afterwards. */
enum fsal_error nfs_verify_both(struct nfs_call *call, struct ops_bytes second)
{
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_CHANGE);

	ops_object_init(&call->other, second);
	if (!error)
		error = ops_check(&call->request, &call->other, EXPORT_TO_CHANGE);
	if (!error && call->other.location.volume != call->object.location.volume)
		return FSAL_XDEV;
	return error ? error : ops_verify(&call->request, &call->other, EXPORT_TO_CHANGE);
}

/* The reply is saved before the sync, because a kill is most likely to arrive during the sync. */
uint32_t nfs_save_and_sync(struct nfs_call *call, uint32_t status, struct ops_object *first,
			   struct ops_object *second)
{
	uint32_t *status_in_result = call->rpc->result;

	if (!first->needs_sync && !(second && second->needs_sync))
		return status;
	*status_in_result = status;
	if (status != call->dialect->status(FSAL_TRY_LATER))
		rpc_save_result(call->rpc);

	enum fsal_error error = ops_sync(&call->request, first);

	if (!error && second)
		error = ops_sync(&call->request, second);
	if (error) {
		*status_in_result = call->dialect->status(error);
		rpc_save_result(call->rpc);
	}
	return *status_in_result;
}

uint32_t nfs_sync_write(struct nfs_call *call, uint32_t status)
{
	if (status == call->dialect->status(FSAL_OK) && call->object.needs_sync &&
	    rpc_defer_sync(call->rpc)) {
		ops_defer_sync(&call->object);
		return STATUS_WOULD_BLOCK;
	}

	enum fsal_error error = ops_sync(&call->request, &call->object);

	return error ? call->dialect->status(error) : status;
}

enum fsal_error nfs_check_replay(const struct rpc_call *rpc, const struct ops_request *request,
				 struct ops_object *object, enum export_purpose purpose)
{
	enum fsal_error error = ops_check(request, object, purpose);
	bool may_be_unsynced = rpc->cached.restored && rpc->plan.kind == RPC_CHANGES_NAMES;

	return error || !may_be_unsynced ? error : ops_sync_volume(request, object);
}

static enum rpc_outcome serve(struct nfs_call *call)
{
	const struct nfs_dialect *dialect = call->dialect;
	struct rpc_call *rpc = call->rpc;
	uint32_t *status = rpc->result;

	if (rpc->deferral == RPC_HAS_DEFERRED)
		*status = nfs_sync_write(call, dialect->status(FSAL_OK));
	else if (rpc->refused)
		*status = dialect->status(FSAL_TRY_LATER);
	else if (rpc->replaying)
		*status = dialect->status(
			nfs_check_replay(rpc, &call->request, &call->object,
					 rpc_changes(rpc) ? EXPORT_TO_CHANGE : EXPORT_TO_PROBE));
	else
		*status = rpc->procedure->handler(call, rpc->args, rpc->result);
	if (*status == STATUS_WOULD_BLOCK)
		return RPC_WOULD_BLOCK;
	rpc->failed = *status != dialect->status(FSAL_OK);

	/* After "try later" a client uses a new xid, so a call that has run would run again. */
	if (*status == dialect->status(FSAL_TRY_LATER))
		return rpc->replaying ? RPC_SILENT : dialect->when_busy;
	return rpc->replaying && !rpc->failed ? RPC_REPLAY : RPC_DONE;
}

/* A call that would block keeps its checked object, and goes on with it on another thread. */
struct progress {
	struct ops_object object;
	uint8_t result[]; /* if it has deferred its sync */
};

static size_t kept_result_size(const struct rpc_call *rpc)
{
	return rpc->deferral == RPC_HAS_DEFERRED ? rpc->procedure->result_size : 0;
}

static void suspend(struct nfs_call *call)
{
	struct rpc_call *rpc = call->rpc;
	struct progress *progress = must_malloc(sizeof(*progress) + kept_result_size(rpc));

	ops_object_suspend(&call->object);
	progress->object = call->object;
	memcpy(progress->result, rpc->result, kept_result_size(rpc));
	rpc->progress = progress;
}

static void resume(struct nfs_call *call)
{
	struct rpc_call *rpc = call->rpc;
	struct progress *progress = rpc->progress;

	call->object = progress->object;
	memcpy(rpc->result, progress->result, kept_result_size(rpc));
	free(progress);
	rpc->progress = NULL;
}

/* Versions 1 and 2 of MOUNT serve NFSv2. */
void nfs_note_outcome(struct rpc_call *rpc, struct ops_object *object, uint32_t status)
{
	uint32_t version = rpc->header.version < 2 ? 2 : rpc->header.version;
	const char *export_path = ops_export_of(object);

	rpc->export_traffic = ops_traffic(object);
	if (export_path)
		activity_note(&(struct activity){ rpc->peer, export_path, version, rpc->started });
	if (!rpc->traced)
		return;
	ops_trace_object(rpc->traced, object);
	rpc->traced->error = nfs_status_name(status, version);
}

enum rpc_outcome nfs_run(struct rpc_call *rpc, const struct nfs_dialect *dialect,
			 struct ops_bytes handle)
{
	struct nfs_call call;

	call.rpc = rpc;
	call.dialect = dialect;
	call.request = (struct ops_request){ rpc->offer->state, .caller = nfs_caller_of(rpc),
					     .asked_at = rpc->arrived - clock_offset,
					     .intent = rpc->intent, .traced = rpc->traced };
	ops_object_init(&call.other, (struct ops_bytes){ 0 });
	if (rpc->progress)
		resume(&call);
	else
		ops_object_init(&call.object, handle);

	enum rpc_outcome outcome = serve(&call);

	if (outcome != RPC_WOULD_BLOCK)
		nfs_note_outcome(rpc, &call.object,
				 rpc->failed ? *(const uint32_t *)rpc->result : 0);
	ops_object_release(&call.other);
	if (outcome == RPC_WOULD_BLOCK)
		suspend(&call);
	else
		ops_object_release(&call.object);
	return outcome;
}
