/* From a record to a procedure and its arguments, or to the error that RFC 5531 names. */
#include <assert.h>
#include <stdlib.h>

#include "server/base/counters.h"
#include "server/rpc/meter.h"
#include "server/rpc/reply.h"
#include "server/rpc/saved_call.h"

void rpc_offer(struct rpc_service *service, const struct rpc_program *program, void *state)
{
	assert(service->offer_count < RPC_OFFERS_MAX);
	for (uint32_t i = 0; i < program->procedure_count; i++)
		assert(program->procedures[i].args_size <= RPC_ARGS_MAX &&
		       program->procedures[i].result_size <= RPC_RESULT_MAX);
	service->offers[service->offer_count++] =
		(struct rpc_offer){ program, state, meter_new(program->procedure_count) };
}

void rpc_offer_flavor(struct rpc_service *service, const struct rpc_flavor *flavor)
{
	assert(service->flavor_count < RPC_FLAVORS_MAX);
	service->flavors[service->flavor_count++] = flavor;
}

void rpc_withdraw_offers(struct rpc_service *service)
{
	while (service->offer_count)
		free(service->offers[--service->offer_count].meters);
}

static bool accepted_as(struct reply_header *answer, enum accept_stat stat)
{
	answer->reply_stat = MSG_ACCEPTED;
	answer->stat = stat;
	return stat == SUCCESS;
}

static bool denied_as(struct reply_header *answer, enum auth_stat why)
{
	answer->reply_stat = MSG_DENIED;
	answer->stat = AUTH_ERROR;
	answer->auth_stat = why;
	return false;
}

static bool check_rpc_version(const struct rpc_call *call, struct reply_header *answer)
{
	if (call->header.rpc_version == RPC_MSG_VERSION)
		return true;
	answer->reply_stat = MSG_DENIED;
	answer->stat = RPC_MISMATCH;
	answer->low = answer->high = RPC_MSG_VERSION;
	return false;
}

static const struct rpc_flavor *find_flavor(const struct rpc_service *service, uint32_t number)
{
	for (size_t i = 0; i < service->flavor_count; i++)
		if (service->flavors[i]->number == number)
			return service->flavors[i];
	return rpc_flavor_built_in(number);
}

static bool authenticate(struct rpc_call *call, const void *record, XDR *xdr,
			 struct reply_header *answer)
{
	if (!xdr_rpc_auth(xdr, &call->header.credential))
		return denied_as(answer, AUTH_BADCRED);
	call->signed_header = (struct span){ record, xdr_getpos(xdr) };
	if (!xdr_rpc_auth(xdr, &call->header.verifier))
		return denied_as(answer, AUTH_BADVERF);
	call->flavor = find_flavor(call->service, call->header.credential.flavor);

	enum auth_stat verdict = call->flavor ? call->flavor->accept(call) : AUTH_BADCRED;

	call->is_for_flavor = call->procedure != NULL;
	return verdict == AUTH_OK || denied_as(answer, verdict);
}

static bool find_offer(struct rpc_call *call, struct reply_header *answer)
{
	const struct rpc_service *service = call->service;

	answer->low = UINT32_MAX;
	for (size_t i = 0; i < service->offer_count; i++) {
		const struct rpc_program *program = service->offers[i].program;

		if (program->number != call->header.program ||
		    (program->needs_stream && !rpc_is_stream(call)))
			continue;
		if (program->version == call->header.version) {
			call->offer = &service->offers[i];
			return true;
		}
		if (program->version < answer->low)
			answer->low = program->version;
		if (program->version > answer->high)
			answer->high = program->version;
	}
	if (service->on_missing_version)
		service->on_missing_version(call);
	return accepted_as(answer, answer->high ? PROG_MISMATCH : PROG_UNAVAIL);
}

static bool find_procedure(struct rpc_call *call, struct reply_header *answer)
{
	const struct rpc_program *program = call->offer->program;
	uint32_t number = call->header.procedure;

	if (number >= program->procedure_count || !program->procedures[number].name)
		return accepted_as(answer, PROC_UNAVAIL);
	if (!call->is_for_flavor)
		call->procedure = &program->procedures[number];
	return true;
}

/* Bytes after the decoded arguments are ignored, because U-Boot sends trailing garbage. */
static bool read_arguments(struct rpc_call *call, struct span args, struct reply_header *answer)
{
	XDR xdr;

	call->encoded_args = args;
	if (!call->procedure->decode)
		return true;
	xdrmem_create(&xdr, (char *)args.data, args.length, XDR_DECODE);
	if (!call->procedure->decode(&xdr, call->args))
		return accepted_as(answer, GARBAGE_ARGS);
	call->encoded_args.length = xdr_getpos(&xdr);
	return true;
}

static bool make_plan(struct rpc_call *call, struct reply_header *answer)
{
	const struct rpc_procedure *procedure = call->procedure;
	const struct rpc_program *program = call->offer->program;
	struct rpc_plan *plan = &call->plan;

	*plan = (struct rpc_plan){ procedure->kind, .result_max = procedure->result_max };
	if (procedure->plan && !procedure->plan(call))
		return accepted_as(answer, GARBAGE_ARGS);
	if (program->plan && rpc_is_for_program(call))
		program->plan(call);
	call->reply_capacity =
		RPC_REPLY_HEADER_SIZE + plan->result_max + xdr_padded(plan->payload_size);
	return true;
}

static enum rpc_step refuse(struct rpc_call *call, struct reply_header *answer)
{
	counter_add(COUNT_BAD_CALLS);
	call->plan = (struct rpc_plan){ 0 };
	call->reply_capacity = RPC_ERROR_REPLY_MAX;
	rpc_allocate_reply(call);
	rpc_reply_encode(call, answer);
	if (answer->reply_stat == MSG_DENIED && answer->auth_stat == AUTH_FAILED)
		call->reply_length = 0;
	if (!call->offer)
		call->procedure = NULL;
	call->failed = true;
	meter_start(call);
	meter_finish(call);
	if (answer->reply_stat == MSG_ACCEPTED)
		rpc_reply_wrap(call);
	return RPC_STEP_SEND;
}

enum rpc_step rpc_accept(struct rpc_call *call, void *record, size_t length)
{
	XDR xdr;

	xdrmem_create(&xdr, record, (unsigned)length, XDR_DECODE);
	if (!xdr_call_start(&xdr, &call->header))
		return RPC_STEP_UNREADABLE;
	counter_add(COUNT_CALLS);
	meter_arrival(call, length);

	struct reply_header answer = { .xid = call->header.xid };

	if (!check_rpc_version(call, &answer) || !authenticate(call, record, &xdr, &answer) ||
	    !find_offer(call, &answer) || !find_procedure(call, &answer))
		return refuse(call, &answer);

	uint32_t start = xdr_getpos(&xdr);
	struct span args = { (uint8_t *)record + start, (uint32_t)length - start };

	if (call->flavor->unwrap && !call->flavor->unwrap(call, &args)) {
		accepted_as(&answer, GARBAGE_ARGS);
		return refuse(call, &answer);
	}
	if (!read_arguments(call, args, &answer) || !make_plan(call, &answer))
		return refuse(call, &answer);
	return RPC_STEP_ENTER;
}

bool rpc_accept_arguments(struct rpc_call *call, uint32_t flavor, struct span args)
{
	struct reply_header unused = { 0 };

	call->flavor = find_flavor(call->service, flavor);
	return call->flavor && find_offer(call, &unused) && find_procedure(call, &unused) &&
	       read_arguments(call, args, &unused) && make_plan(call, &unused);
}
