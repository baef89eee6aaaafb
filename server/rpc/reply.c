#include "server/rpc/reply.h"

#include <assert.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/rpc/record.h"

enum {
	VERIFIER_OFFSET = 3 * XDR_UNIT, /* after the xid, REPLY and MSG_ACCEPTED */
	BODY_OFFSET = VERIFIER_OFFSET + 2 * XDR_UNIT, /* after an empty verifier */
};

static uint8_t *reply_new(uint32_t capacity)
{
	return (uint8_t *)must_malloc(RECORD_MARK_SIZE + (size_t)capacity) + RECORD_MARK_SIZE;
}

static void reply_free(uint8_t *reply)
{
	if (reply)
		free(reply - RECORD_MARK_SIZE);
}

void rpc_allocate_reply(struct rpc_call *call)
{
	if (!call->reply)
		call->reply = reply_new(call->reply_capacity);
}

void rpc_release(struct rpc_call *call)
{
	reply_free(call->reply);
	call->reply = NULL;
	if (call->flavor_state)
		call->flavor->release(call);
	call->flavor_state = NULL;
	traced_call_free(call->traced);
	call->traced = NULL;
	rpc_splice_close(&call->splice);
}

uint32_t rpc_max_transfer(const struct rpc_call *call)
{
	uint32_t most = call->service->max_transfer;

	return rpc_is_stream(call) || most < RPC_DATAGRAM_TRANSFER ? most : RPC_DATAGRAM_TRANSFER;
}

void *rpc_payload(const struct rpc_call *call, uint32_t offset)
{
	assert(offset <= call->plan.result_max);
	return call->reply + RPC_REPLY_HEADER_SIZE + offset;
}

/*
 * The reply must be in memory if the cache may copy it to a retry, or it has to be signed or
 * encrypted.
 */
bool rpc_splice_payload(struct rpc_call *call, uint32_t offset)
{
	return rpc_is_stream(call) && !call->identified && !call->flavor->wrap &&
	       !call->transport->protection &&
	       rpc_splice_open(&call->splice, RPC_REPLY_HEADER_SIZE + offset,
			       call->plan.payload_size);
}

static bool encode_result(const struct rpc_call *call, XDR *reply)
{
	if (call->procedure->encode)
		return call->procedure->encode(reply, call->result);

	/* A handler that works on streams has encoded it in place. */
	return xdr_setpos(reply, RPC_REPLY_HEADER_SIZE + xdr_getpos((XDR *)call->result));
}

bool rpc_reply_encode(struct rpc_call *call, struct reply_header *header)
{
	bool has_result = header->reply_stat == MSG_ACCEPTED && header->stat == SUCCESS;
	XDR xdr;

	xdrmem_create(&xdr, (char *)call->reply, call->reply_capacity, XDR_ENCODE);

	bool fits = xdr_reply_header(&xdr, header) && (!has_result || encode_result(call, &xdr));

	call->reply_length = xdr_getpos(&xdr);
	return fits;
}

void rpc_reply_wrap(struct rpc_call *call)
{
	if (!call->flavor->wrap || !call->reply_length)
		return;

	struct span body = { call->reply + BODY_OFFSET, call->reply_length - BODY_OFFSET };
	uint32_t capacity = call->reply_length + call->flavor->overhead;
	uint8_t *wrapped = reply_new(capacity);
	XDR xdr;

	xdrmem_create(&xdr, (char *)wrapped, capacity, XDR_ENCODE);

	bool done = xdr_opaque(&xdr, (char *)call->reply, VERIFIER_OFFSET) &&
		    call->flavor->wrap(call, body, &xdr);

	reply_free(call->reply);
	call->reply = wrapped;
	call->reply_length = done ? xdr_getpos(&xdr) : 0;
}
