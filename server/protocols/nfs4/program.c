/* COMPOUND: running its operations in turn, until one fails or would block. */
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/protocols/common/versions.h"
#include "server/protocols/nfs4/plan.h"

/* RFC 8881, 2.10.6.4 and 18.46.3. */
static uint32_t check_position(const struct compound *compound,
			       const struct decoded_operation *operation)
{
	bool is_sequence = operation->number == OP_SEQUENCE;

	if (compound->running.index == OPERATIONS_MAX)
		return NFS4ERR_RESOURCE;
	if (!compound->minor_version || !operation->number)
		return NFS4_OK;
	if (compound->running.index)
		return is_sequence ? NFS4ERR_SEQUENCE_POS : NFS4_OK;
	if (!(operation->row->flags & NEEDS_NO_SESSION))
		return NFS4ERR_OP_NOT_IN_SESSION;
	return is_sequence || compound->count == 1 ? NFS4_OK : NFS4ERR_NOT_ONLY_OP;
}

/* SECINFO takes any flavor, and in version 4.0 leaves its file handle for the next operation. */
static bool has_wrong_flavor(const struct compound *compound, uint32_t operation)
{
	return !allows_flavor(&compound->current) && operation != OP_SECINFO &&
	       operation != OP_SECINFO_NO_NAME;
}

static uint32_t check(const struct compound *compound, const struct decoded_operation *operation)
{
	const struct operation *row = operation->row;
	uint32_t status = compound->is_uncached_retry ? NFS4ERR_RETRY_UNCACHED_REP
						      : check_position(compound, operation);

	if (status || operation->status)
		return status ? status : operation->status;
	if (compound->rpc->refused && operation->number != OP_SEQUENCE)
		return NFS4ERR_DELAY;
	if (row->flags & NEEDS_HANDLE && !has_handle(&compound->current))
		return NFS4ERR_NOFILEHANDLE;
	if (row->flags & NEEDS_HANDLE && has_wrong_flavor(compound, operation->number))
		return NFS4ERR_WRONGSEC;

	/* A change whose result cannot be sent must not be made. */
	return row->flags & CHANGES && row->result_max > nfs4_room_in_session(compound)
		       ? compound->status_at_limit
		       : NFS4_OK;
}

/* Makes the marked operation the last of the reply, with this status and no more of its result. */
static void end_with_error(const struct compound *compound, struct result_mark mark,
			   uint32_t status)
{
	XDR *reply = compound->reply;

	if (compound->rpc->splice.start > RPC_REPLY_HEADER_SIZE + mark.position)
		rpc_splice_close(&compound->rpc->splice);
	xdr_setpos(reply, mark.position);
	xdr_put32(reply, mark.operation ? mark.operation : OP_ILLEGAL);
	xdr_put32(reply, status);
	if (mark.operation == OP_SETATTR)
		xdr_bitmap4(reply, &(struct bitmap4){ 0 });
}

static uint32_t run_operation(struct compound *compound, const struct decoded_operation *operation)
{
	XDR *reply = compound->reply;

	compound->running.position = xdr_getpos(reply);
	compound->running.operation = operation->number;
	compound->has_error_body = false;
	xdr_put32(reply, operation->number);
	xdr_put32(reply, NFS4_OK);

	uint32_t status = check(compound, operation);

	if (!status)
		status = operation->row->handler(compound, operation->args);
	holding_release(compound->holding);
	compound->holding = NULL;
	compound->request.lease = compound->client ? compound->client->lease : NULL;
	if (compound->is_answered)
		return status;
	if (!status && xdr_getpos(reply) > compound->reply_limit)
		status = compound->status_at_limit;
	if (status == NFS4ERR_RESOURCE && compound->minor_version)
		status = NFS4ERR_REP_TOO_BIG;
	compound->has_changed |= !status && operation->row->flags & CHANGES;
	compound->is_resuming = false;
	if (compound->rpc->intent)
		compound->rpc->intent->has_begun |= compound->has_changed;
	if (compound->has_error_body)
		xdr_put32_at(reply, compound->running.position + XDR_UNIT, status);
	else if (status)
		end_with_error(compound, compound->running, status);
	return status;
}

/* After STATUS_WOULD_BLOCK, both streams are back where that operation began. */
static uint32_t run_operations(struct compound *compound)
{
	uint64_t began = compound->rpc->started;
	uint32_t status = NFS4_OK;

	while (!status && !compound->is_answered && compound->running.index < compound->count) {
		uint32_t args_position = xdr_getpos(compound->args);
		uint32_t payload_left = compound->payload_left;
		struct decoded_operation operation;
		struct compound_position position;

		if (!nfs4_decode_operation(compound->args, compound->minor_version, &operation))
			return NFS4ERR_BADXDR;
		nfs4_note_position(compound, args_position, operation.row->flags & CHANGES,
				   &position);
		status = run_operation(compound, &operation);
		if (status == STATUS_WOULD_BLOCK) {
			xdr_setpos(compound->args, args_position);
			xdr_setpos(compound->reply, compound->running.position);
			compound->payload_left = payload_left;
			return status;
		}

		uint64_t ended = clock_now();

		meter_add(compound->server->meters, operation.number, ended - began,
			  status != NFS4_OK);
		if (compound->rpc->traced)
			nfs4_trace_operation(compound, operation.number, status);
		began = ended;
		compound->running.index++;
	}
	return status;
}

static void put_outcome(const struct compound *compound, uint32_t status, uint32_t count)
{
	xdr_put32_at(compound->reply, 0, status);
	if (!compound->is_answered)
		xdr_put32_at(compound->reply, compound->count_position, count);
}

/* The reply is saved before the syncs, because a kill is most likely to arrive during them. */
static uint32_t save_and_sync(struct compound *compound, uint32_t status)
{
	struct result_mark failed;

	rpc_save_result(compound->rpc);

	uint32_t failure = nfs4_finish_syncs(compound, &failed);

	if (!failure)
		return status;
	end_with_error(compound, failed, failure);
	put_outcome(compound, failure, failed.index + 1);
	rpc_save_result(compound->rpc);
	return failure;
}

static enum rpc_outcome finish(struct compound *compound, uint32_t status)
{
	const struct ops_object *object = &compound->current.object;
	struct rpc_call *rpc = compound->rpc;
	bool was_turned_away =
		!compound->has_changed && (status == NFS4ERR_DELAY || status == NFS4ERR_GRACE ||
					   (compound->minor_version && !compound->slot));

	put_outcome(compound, status, compound->running.index);
	if (compound->unsynced)
		status = save_and_sync(compound, status);
	if (compound->slot)
		nfs4_finish_slot(compound, status);
	if (compound->client && object->location.volume)
		nfs4_client_note_export(compound->client, handles_export_of(&object->location));
	rpc->failed = status != NFS4_OK;
	rpc->export_traffic = ops_traffic(object);
	if (rpc->traced)
		nfs4_trace_outcome(compound, status);
	nfs4_session_release(compound->session);
	ops_place_release(&compound->current);
	ops_place_release(&compound->saved);
	return was_turned_away ? RPC_TRY_AGAIN : RPC_DONE;
}

static void attach(struct compound *compound, struct rpc_call *rpc)
{
	compound->rpc = rpc;
	compound->server = rpc->offer->state;
	compound->args = rpc->input;
	compound->reply = rpc->result;
	compound->request =
		(struct ops_request){ compound->server->config.ops,
				      nfs_caller_of(rpc),
				      true,
				      .lease = compound->client ? compound->client->lease : NULL,
				      .asked_at = rpc->arrived - clock_offset,
				      .intent = rpc->intent,
				      .traced = rpc->traced };
}

/* The places are large, and clearing them would slow every call. */
static uint32_t begin(struct compound *compound, struct rpc_call *rpc)
{
	struct compound4args header;

	memset(compound, 0, offsetof(struct compound, current));
	attach(compound, rpc);
	ops_place_init(&compound->current);
	ops_place_init(&compound->saved);
	xdr_compound4args(compound->args, &header);
	xdr_put32(compound->reply, NFS4_OK);
	xdr_put_span(compound->reply, header.tag);
	compound->count_position = xdr_getpos(compound->reply);
	xdr_put32(compound->reply, 0);
	compound->minor_version = header.minorversion;
	compound->count = header.count;
	compound->payload_left = rpc->plan.payload_size;
	compound->reply_limit = UINT32_MAX;
	compound->disk = rpc->plan.filesystem;
	if (serves_minor_version(compound->server, header.minorversion))
		return NFS4_OK;
	nfs_log_minor_version_off(rpc, header.minorversion);
	return NFS4ERR_MINOR_VERS_MISMATCH;
}

static void suspend(struct compound *compound)
{
	if (!compound->current.pseudo_path)
		ops_object_suspend(&compound->current.object);
	if (!compound->saved.pseudo_path)
		ops_object_suspend(&compound->saved.object);
	compound->rpc->progress =
		memcpy(must_malloc(sizeof(*compound)), compound, sizeof(*compound));
}

static uint32_t resume(struct compound *compound, struct rpc_call *rpc)
{
	memcpy(compound, rpc->progress, sizeof(*compound));
	free(rpc->progress);
	rpc->progress = NULL;
	attach(compound, rpc);
	return NFS4_OK;
}

static enum rpc_outcome nfs4_compound(struct rpc_call *rpc, XDR *args, XDR *reply)
{
	struct compound compound;
	uint32_t status = rpc->progress ? resume(&compound, rpc) : begin(&compound, rpc);

	(void)args;
	(void)reply;
	if (!status && intent_is_settling(rpc->intent) && !nfs4_return_to_position(&compound))
		status = NFS4ERR_DELAY;
	if (!status)
		status = run_operations(&compound);
	if (status != STATUS_WOULD_BLOCK)
		return finish(&compound, status);
	suspend(&compound);
	return RPC_WOULD_BLOCK;
}

static enum fsal_error check_replay(struct rpc_call *rpc)
{
	const struct nfs4_server *server = rpc->offer->state;
	struct ops_request request = { server->config.ops, .caller = nfs_caller_of(rpc) };
	struct span handle = plan_of(rpc)->first_handle;
	struct ops_place place;

	if (!handle.length)
		return FSAL_OK;
	request.caller.nowait |= rpc->refused;
	ops_place_init(&place);

	enum fsal_error error = ops_place_of_handle(&request, span_bytes(handle), &place);

	if (!error && !place.pseudo_path)
		error = nfs_check_replay(rpc, &request, &place.object, EXPORT_TO_PROBE);
	ops_place_release(&place);
	return error == FSAL_WOULD_BLOCK && rpc->refused ? FSAL_TRY_LATER : error;
}

/* A retry gets its first reply only if the exports still admit the caller. */
static enum rpc_outcome replay(struct rpc_call *rpc)
{
	enum fsal_error error = check_replay(rpc);
	struct compound compound;

	if (!error || error == FSAL_WOULD_BLOCK)
		return error ? RPC_WOULD_BLOCK : RPC_REPLAY;

	/* After "try later" a client sends a new call, so the one that has run would run again. */
	if (error == FSAL_TRY_LATER) {
		rpc->hangs_up = true;
		return RPC_SILENT;
	}
	begin(&compound, rpc);
	finish(&compound, nfs4_status(error));
	return RPC_TRY_AGAIN;
}

static enum rpc_outcome run(struct rpc_call *rpc)
{
	return rpc->replaying ? replay(rpc) : nfs4_compound(rpc, rpc->input, rpc->result);
}

static const struct rpc_procedure procedures[] = {
	[NFS4_NULL] = RPC_NULL_PROCEDURE,
	[NFS4_COMPOUND] = { RPC_STREAM_PROCEDURE("compound", nfs4_compound, 0), .plan = nfs4_plan },
};

const struct rpc_program nfs4_program = {
	.name = "nfs4",
	.number = NFS_PROGRAM,
	.version = NFS4_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
	.needs_stream = true,
	.run = run,
};
