/* From a record to a procedure and its arguments, or to the error that RFC 5531 names. */
#include <assert.h>
#include <stdlib.h>

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/rpc/meter.h"
#include "server/rpc/record.h"

void rpc_offer(struct rpc_service *service, const struct rpc_program *program, void *state)
{
	assert(service->offer_count < RPC_OFFERS_MAX);
	for (uint32_t i = 0; i < program->procedure_count; i++)
		assert(program->procedures[i].args_size <= RPC_ARGS_MAX &&
		       program->procedures[i].result_size <= RPC_RESULT_MAX);
	service->offers[service->offer_count++] =
		(struct rpc_offer){ program, state, meters_new(program) };
}

void rpc_withdraw_offers(struct rpc_service *service)
{
	while (service->offer_count)
		free(service->offers[--service->offer_count].meters);
}

void rpc_allocate_reply(struct rpc_call *call)
{
	if (!call->reply)
		call->reply =
			(uint8_t *)must_malloc(RECORD_MARK_SIZE + (size_t)call->reply_capacity) +
			RECORD_MARK_SIZE;
}

void rpc_release(struct rpc_call *call)
{
	if (call->reply)
		free(call->reply - RECORD_MARK_SIZE);
	call->reply = NULL;
	bypass_close(&call->bypass);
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

static bool read_credentials(struct rpc_call *call, XDR *xdr, struct reply_header *answer)
{
	struct rpc_auth *credential = &call->header.credential;
	XDR body;

	if (!xdr_rpc_auth(xdr, credential))
		return denied_as(answer, AUTH_BADCRED);
	if (!xdr_rpc_auth(xdr, &call->header.verifier))
		return denied_as(answer, AUTH_BADVERF);
	if (credential->flavor == AUTH_NONE)
		return true;
	if (credential->flavor != AUTH_SYS)
		return denied_as(answer, AUTH_BADCRED);
	xdrmem_create(&body, (char *)credential->body.data, credential->body.length, XDR_DECODE);
	return xdr_authsys(&body, &call->caller) || denied_as(answer, AUTH_BADCRED);
}

static bool find_offer(struct rpc_call *call, struct reply_header *answer)
{
	const struct rpc_service *service = call->service;

	answer->low = UINT32_MAX;
	for (size_t i = 0; i < service->offer_count; i++) {
		const struct rpc_program *program = service->offers[i].program;

		if (program->number != call->header.program)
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
	return accepted_as(answer, answer->high ? PROG_MISMATCH : PROG_UNAVAIL);
}

static bool find_procedure(struct rpc_call *call, struct reply_header *answer)
{
	const struct rpc_program *program = call->offer->program;
	uint32_t number = call->header.procedure;

	if (number >= program->procedure_count || !program->procedures[number].name)
		return accepted_as(answer, PROC_UNAVAIL);
	call->procedure = &program->procedures[number];
	return true;
}

/* Surplus bytes after the arguments are no part of the call: U-Boot sends whatever it had there. */
static bool read_arguments(struct rpc_call *call, XDR *xdr, const uint8_t *record,
			   struct reply_header *answer)
{
	unsigned start = xdr_getpos(xdr);

	if (!call->procedure->decode(xdr, call->args))
		return accepted_as(answer, GARBAGE_ARGS);
	call->encoded_args = (struct drc_bytes){ record + start, xdr_getpos(xdr) - start };
	return true;
}

static enum rpc_step refuse(struct rpc_call *call, struct reply_header *answer)
{
	XDR xdr;

	counter_add(COUNT_BAD_CALLS);
	call->reply_capacity = RPC_ERROR_REPLY_MAX;
	rpc_allocate_reply(call);
	xdrmem_create(&xdr, (char *)call->reply, call->reply_capacity, XDR_ENCODE);
	xdr_reply_header(&xdr, answer);
	call->reply_length = xdr_getpos(&xdr);
	call->failed = true;
	meter_finish(call);
	return RPC_STEP_SEND;
}

enum rpc_step rpc_accept(struct rpc_call *call, void *record, size_t length)
{
	XDR xdr;

	xdrmem_create(&xdr, record, (unsigned)length, XDR_DECODE);
	if (!xdr_call_start(&xdr, &call->header)) {
		counter_add(COUNT_BAD_RECORDS);
		return RPC_STEP_UNREADABLE;
	}
	counter_add(COUNT_CALLS);
	meter_arrival(call, length);

	struct reply_header answer = { .xid = call->header.xid };

	if (!check_rpc_version(call, &answer) || !read_credentials(call, &xdr, &answer) ||
	    !find_offer(call, &answer) || !find_procedure(call, &answer) ||
	    !read_arguments(call, &xdr, record, &answer))
		return refuse(call, &answer);

	if (call->procedure->payload)
		call->payload_size = call->procedure->payload(call);
	call->reply_capacity =
		RPC_REPLY_HEADER_SIZE + call->procedure->reply_max + xdr_padded(call->payload_size);
	return RPC_STEP_ENTER;
}

uint32_t rpc_max_transfer(const struct rpc_call *call)
{
	uint32_t most = call->service->max_transfer;

	return call->link || most < RPC_DATAGRAM_TRANSFER ? most : RPC_DATAGRAM_TRANSFER;
}

void *rpc_payload(const struct rpc_call *call, uint32_t offset)
{
	assert(offset <= call->procedure->reply_max);
	return call->reply + RPC_REPLY_HEADER_SIZE + offset;
}

/* The cache hands a reply's memory to the calls that have joined it. */
bool rpc_open_bypass(struct rpc_call *call, uint32_t offset)
{
	return call->link && !call->identified &&
	       bypass_open(&call->bypass, RPC_REPLY_HEADER_SIZE + offset, call->payload_size);
}
