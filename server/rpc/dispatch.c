/* Running a call's handler at most once, by way of the duplicate-request cache. */
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/rpc/meter.h"
#include "server/rpc/reply.h"
#include "server/rpc/saved_call.h"

enum {
	PROTECTION_SHIFT = 28
};

enum rpc_outcome rpc_null(struct rpc_call *call, const struct nothing *args, struct nothing *result)
{
	(void)call;
	(void)args;
	(void)result;
	return RPC_DONE;
}

static bool belongs_in_cache(const struct rpc_call *call)
{
	const struct rpc_service *service = call->service;

	return (rpc_changes(call) || (service->cache_all && call->header.procedure != NULLPROC)) &&
	       !call->plan.has_own_cache && !drc_is_off(service->drc);
}

/* Saved digests depend on this layout. The credential's stamp and machine name are left out. */
struct identity {
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	uint32_t payload_size; /* tells a read over UDP from the same over TCP */
	uint32_t scope;
	uint32_t reserved_port;
	uint32_t flavor; /* with the transport's protection in its top bits */
	uint32_t uid;
	uint32_t gid;
	/*
	 * The groups that there are. The state's epoch and a principal may follow.
	 */
	uint8_t rest[RPC_GROUPS_MAX * sizeof(uint32_t) + 2 * sizeof(uint64_t)];
};

static uint8_t *append_unless_zero(uint8_t *end, uint64_t value)
{
	return value ? mempcpy(end, &value, sizeof(value)) : end;
}

/*
 * A client with a certificate may retry from another address, so the certificate stands for that.
 */
static struct address sender_of(const struct rpc_call *call)
{
	uint64_t digest = call->transport->certificate_digest;
	struct address sender = { .ip.s6_addr = { 0xff } }; /* multicast, which no client has */

	if (!digest)
		return call->peer;
	memcpy(sender.ip.s6_addr + sizeof(digest), &digest, sizeof(digest));
	return sender;
}

struct drc_key rpc_key_of(const struct rpc_call *call)
{
	struct address sender = sender_of(call);
	struct identity identity = {
		.program = call->header.program,
		.version = call->header.version,
		.procedure = call->header.procedure,
		.payload_size = call->plan.payload_size,
		.scope = sender.scope,
		.reserved_port = address_is_reserved_port(&sender),
		.flavor = call->flavor->number | (uint32_t)call->transport->protection
							 << PROTECTION_SHIFT,
		.uid = call->caller.uid,
		.gid = call->caller.gid,
	};
	uint8_t *end = mempcpy(identity.rest, call->caller.groups,
			       call->caller.group_count * sizeof(uint32_t));

	if (call->plan.needs_live_state && call->service->store)
		end = append_unless_zero(end, store_epoch(call->service->store));
	end = append_unless_zero(end, call->principal);

	struct drc_bytes header = { &identity, (size_t)(end - (uint8_t *)&identity) };
	struct drc_bytes args = { call->encoded_args.data, call->encoded_args.length };

	return drc_identify(call->service->drc, sender.ip.s6_addr, call->header.xid, header, args);
}

void rpc_identify(struct rpc_call *call, struct drc_key key)
{
	call->cached = (struct drc_call){
		.key = key,
		.link = call->transport->link,
		.port = call->peer.port,
		.is_plentiful = call->plan.kind == RPC_CHANGES_DATA,
		.reply_max = rpc_changes(call) ? call->reply_capacity : 0,
	};
	call->identified = true;
}

static enum rpc_step ask_cache(struct rpc_call *call)
{
	if (!belongs_in_cache(call))
		return RPC_STEP_RUN;
	if (!call->identified)
		rpc_identify(call, rpc_key_of(call));

	enum drc_verdict verdict =
		drc_begin(call->service->drc, &call->cached, call->reply, clock_now());

	/*
	 * A call that has joined belongs to another thread now. One that is being settled may have
	 * a sync or a session's slot left, even if its reply was saved.
	 */
	if (verdict != DRC_JOINED && call->intent)
		return RPC_STEP_RUN;
	switch (verdict) {
	case DRC_JOINED:
		return RPC_STEP_JOINED;
	case DRC_SURPLUS:
		return RPC_STEP_SEND;
	case DRC_WAIT:
		return RPC_STEP_ENTER_LATER;
	case DRC_REPLAY:
		call->replaying = true;
		call->reply_length = call->cached.reply_length;
		break;
	case DRC_RUN:
		break;
	}
	return RPC_STEP_RUN;
}

/* A change that is made late could follow the client's next call, so only its replay may wait. */
static bool must_wait(const struct rpc_call *call)
{
	return call->not_before && (call->replaying || !rpc_changes(call)) &&
	       clock_now() < call->not_before;
}

/* A call that must wait asks the cache first, since its reply could be evicted meanwhile. */
enum rpc_step rpc_enter(struct rpc_call *call)
{
	enum rpc_step step = call->has_entered ? RPC_STEP_RUN : ask_cache(call);

	if (step != RPC_STEP_RUN)
		return step;
	call->has_entered = true;
	return must_wait(call) ? RPC_STEP_ENTER_LATER : RPC_STEP_RUN;
}

static bool encode_reply(struct rpc_call *call, enum accept_stat stat)
{
	return rpc_reply_encode(
		call, &(struct reply_header){ call->header.xid, MSG_ACCEPTED, .stat = stat });
}

static void encode_system_error(struct rpc_call *call)
{
	counter_add(COUNT_BAD_CALLS);
	call->failed = true;
	rpc_splice_close(&call->splice);
	encode_reply(call, SYSTEM_ERR);
}

static void encode_result(struct rpc_call *call)
{
	if (encode_reply(call, SUCCESS))
		return;
	log_limited("the reply to %s %s does not fit its bound", call->offer->program->name,
		    call->procedure->name);
	encode_system_error(call);
}

static struct drc_bytes reply_of(const struct rpc_call *call)
{
	return (struct drc_bytes){ call->reply, call->reply_length };
}

void rpc_save_result(struct rpc_call *call)
{
	if (!rpc_changes(call) || intent_is_void(call->intent))
		return;
	encode_result(call);
	if (call->identified)
		drc_save(call->service->drc, &call->cached, reply_of(call), clock_now());
	call->saved = true;
}

static enum rpc_outcome call_handler(struct rpc_call *call)
{
	const struct rpc_program *program = call->offer->program;

	if (program->run && rpc_is_for_program(call))
		return program->run(call);
	if (call->refused)
		return RPC_SILENT;
	return call->replaying ? RPC_REPLAY
			       : call->procedure->handler(call, call->input, call->result);
}

static void conclude(struct rpc_call *call, enum rpc_outcome outcome)
{
	/*
	 * A retry that has joined such a call gets no reply either, so its client must send it
	 * again.
	 */
	if (intent_is_void(call->intent)) {
		outcome = RPC_SILENT;
		call->hangs_up = true;
	}
	if (outcome == RPC_SYSTEM_ERROR)
		encode_system_error(call);
	else if (outcome == RPC_SILENT)
		call->reply_length = 0;
	else if (outcome == RPC_DONE && rpc_changes(call) && !call->saved)
		rpc_save_result(call);
	else if (outcome == RPC_DONE || outcome == RPC_TRY_AGAIN)
		encode_result(call);
	if (outcome == RPC_TRY_AGAIN || outcome == RPC_SILENT)
		call->cached.reply_max = 0;
}

static void finish(struct rpc_call *call, void (*resume)(struct rpc_call *joined))
{
	struct drc_call *next =
		drc_finish(call->service->drc, &call->cached, reply_of(call), clock_now());

	while (next) {
		struct rpc_call *joined = CONTAINER_OF(next, struct rpc_call, cached);

		next = next->next_joined;
		memcpy(joined->reply, call->reply, call->reply_length);
		joined->reply_length = call->reply_length;
		joined->replaying = true;
		joined->hangs_up = call->hangs_up;
		resume(joined);
	}
}

static enum rpc_outcome run_on_structures(struct rpc_call *call)
{
	alignas(uint64_t) uint8_t result[RPC_RESULT_MAX];

	memset(result, 0, call->procedure->result_size);
	call->input = call->args;
	call->result = result;

	enum rpc_outcome outcome = call_handler(call);

	conclude(call, outcome);
	call->result = NULL;
	return outcome;
}

static enum rpc_outcome run_on_streams(struct rpc_call *call)
{
	XDR args;
	XDR result;

	xdrmem_create(&args, (char *)call->encoded_args.data, call->encoded_args.length,
		      XDR_DECODE);
	xdrmem_create(&result, rpc_payload(call, 0), call->reply_capacity - RPC_REPLY_HEADER_SIZE,
		      XDR_ENCODE);
	xdr_setpos(&args, call->args_position);
	xdr_setpos(&result, call->result_position);
	call->input = &args;
	call->result = &result;

	enum rpc_outcome outcome = call_handler(call);

	conclude(call, outcome);
	call->args_position = xdr_getpos(&args);
	call->result_position = xdr_getpos(&result);
	call->input = call->result = NULL;
	return outcome;
}

static enum rpc_outcome run(struct rpc_call *call)
{
	if (call->deferral != RPC_HAS_DEFERRED)
		meter_start(call);
	return call->procedure->decode ? run_on_structures(call) : run_on_streams(call);
}

/* Returns how many of its bytes are used. */
static size_t describe_call(const struct rpc_call *call, struct saved_caller *caller)
{
	const char *names = call->transport->certificate ? call->transport->certificate : "";
	struct saved_call saved = {
		.key = call->cached.key,
		.peer = call->peer,
		.local = call->local,
		.xid = call->header.xid,
		.program = call->header.program,
		.version = call->header.version,
		.procedure = call->header.procedure,
		.flavor = call->flavor->number,
		.protection = (uint8_t)call->transport->protection,
		.is_stream = rpc_is_stream(call),
		.is_cached = call->identified,
		.group_count = (uint8_t)call->caller.group_count,
		.uid = call->caller.uid,
		.gid = call->caller.gid,
	};
	uint8_t *end = mempcpy(caller->bytes, &saved, offsetof(struct saved_call, groups));

	end = mempcpy(end, call->caller.groups, call->caller.group_count * sizeof(uint32_t));
	if (call->principal || call->transport->certificate) {
		end = mempcpy(end, &call->principal, sizeof(call->principal));
		end = mempcpy(end, names, strlen(names) + 1);
	}
	return (size_t)(end - caller->bytes);
}

struct kept_intent {
	struct intent intent;
	struct saved_caller caller;
};

static void begin_intent(struct rpc_call *call, struct kept_intent *kept)
{
	intent_init(&kept->intent, call->service->store,
		    call->arrived ^ (uint64_t)call->header.xid << 32,
		    (struct iovec){ &kept->caller, describe_call(call, &kept->caller) },
		    (struct iovec){ (void *)call->encoded_args.data, call->encoded_args.length });
	call->intent = &kept->intent;
}

/* Most changes run in one go, so their intent can be on the stack. */
static enum rpc_outcome run_with_intent(struct rpc_call *call)
{
	struct kept_intent on_stack;

	if (call->deferral == RPC_MAY_DEFER)
		call->kept_intent = must_malloc(sizeof(*call->kept_intent));
	if (!call->intent)
		begin_intent(call, call->kept_intent ? call->kept_intent : &on_stack);

	enum rpc_outcome outcome = run(call);

	if (outcome == RPC_WOULD_BLOCK && call->kept_intent)
		return outcome;
	intent_finish(call->intent);
	free(call->kept_intent);
	call->kept_intent = NULL;
	call->intent = NULL;
	return outcome;
}

static bool needs_intent(const struct rpc_call *call)
{
	return call->intent || (rpc_changes(call) && call->service->store && !call->replaying &&
				(call->identified || call->plan.has_own_cache));
}

static void divert(struct rpc_call *call)
{
	call->procedure->divert(call, (struct span){ rpc_payload(call, 0),
						     call->reply_length - RPC_REPLY_HEADER_SIZE });
	call->reply_length = 0;
}

/* The cache does not know the call, so the client may safely send it as a new one. */
static void deny(struct rpc_call *call, void (*resume)(struct rpc_call *joined))
{
	counter_add(COUNT_BAD_CALLS);
	call->cached.reply_max = call->reply_length = 0;
	if (call->identified)
		finish(call, resume);
	rpc_reply_encode(call, &(struct reply_header){ call->header.xid, MSG_DENIED, AUTH_ERROR,
						       .auth_stat = call->denial_unless_retry });
}

bool rpc_run(struct rpc_call *call, bool nowait, void (*resume)(struct rpc_call *joined))
{
	enum rpc_outcome outcome = RPC_WOULD_BLOCK;

	if (call->denial_unless_retry && !(call->replaying && call->reply_length)) {
		deny(call, resume);
		return true;
	}
	fence_await();
	call->nowait = nowait;
	if (!nowait || rpc_may_try_nowait(call))
		outcome = needs_intent(call) ? run_with_intent(call) : run(call);
	if (outcome == RPC_WOULD_BLOCK)
		return false;
	meter_finish(call);
	if (call->identified)
		finish(call, resume);
	if (call->procedure->divert && call->reply_length)
		divert(call);
	rpc_reply_wrap(call);
	return true;
}

void rpc_sending(const struct rpc_call *call, uint64_t position)
{
	if (call->identified)
		drc_sending(call->service->drc, &call->cached, position);
}
