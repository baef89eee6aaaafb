#include "server/net/outgoing_call.h"

#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/rpc/record.h"

/* By default a call has root's AUTH_SYS credential, like those of the kernel's lock manager. */
static bool encode(XDR *xdr, uint32_t xid, const struct rpc_outgoing *call)
{
	alignas(uint32_t) char body[MAX_AUTH_BYTES];
	char name[HOST_NAME_MAX + 1] = "";
	XDR credential;

	gethostname(name, sizeof(name) - 1);
	xdrmem_create(&credential, body, sizeof(body), XDR_ENCODE);
	xdr_authsys(&credential, &(struct authsys){ .machine = span_of(name) });

	struct call_header header = {
		xid,
		RPC_MSG_VERSION,
		call->program,
		call->version,
		call->procedure,
		.credential = { AUTH_SYS, { body, xdr_getpos(&credential) } },
	};

	if (call->credential)
		header.credential = *call->credential;
	return xdr_call_start(xdr, &header) && xdr_rpc_auth(xdr, &header.credential) &&
	       xdr_rpc_auth(xdr, &header.verifier) && call->encode(xdr, (void *)call->args);
}

struct outgoing_call *outgoing_call_new(struct pool *pool, const struct rpc_outgoing *request)
{
	alignas(uint32_t) char message[RPC_OUTGOING_MAX];
	uint32_t xid = randombytes_random();
	XDR xdr;

	xdrmem_create(&xdr, message, sizeof(message), XDR_ENCODE);

	uint32_t length = encode(&xdr, xid, request) ? xdr_getpos(&xdr) : 0;
	struct outgoing_call *call = must_malloc(sizeof(*call) + RECORD_MARK_SIZE + length);

	*call = (struct outgoing_call){
		.pool = pool, .request = *request, .xid = xid, .length = length
	};
	call->request.args = NULL;
	call->request.credential = NULL;
	record_mark(call->record, length);
	memcpy(call->record + RECORD_MARK_SIZE, message, length);
	return call;
}

static void call_free(struct outgoing_call *call)
{
	free(call->result);
	free(call);
}

void outgoing_call_free_all(struct job_list *list)
{
	for (struct job *job = STAILQ_FIRST(list), *next; job; job = next) {
		next = STAILQ_NEXT(job, queue);
		call_free(call_of(job));
	}
}

static void report(struct job *job)
{
	struct outgoing_call *call = call_of(job);

	call->request.ended(call->request.context, call->request.ticket, call->delivery,
			    (struct span){ call->result, call->result_length });
	call_free(call);
}

void outgoing_call_end(struct outgoing_call *call, enum rpc_delivery delivery)
{
	if (delivery != (call->request.one_way ? RPC_UNANSWERED : RPC_ANSWERED))
		counter_add(COUNT_CALLBACKS_FAILED);
	call->delivery = delivery;
	call->job.run = report;
	if (call->request.ended)
		pool_submit(call->pool, &call->job);
	else
		call_free(call);
}

bool outgoing_call_read_reply(void *message, size_t length, struct outgoing_reply *reply)
{
	struct reply_header header;
	XDR xdr;

	xdrmem_create(&xdr, message, (unsigned)length, XDR_DECODE);
	if (!xdr_reply_header(&xdr, &header))
		return false;
	*reply = (struct outgoing_reply){
		.xid = header.xid,
		.has_run = header.reply_stat == MSG_ACCEPTED && header.stat == SUCCESS,
		.result = { (uint8_t *)message + xdr_getpos(&xdr),
			    (uint32_t)length - xdr_getpos(&xdr) },
	};
	return true;
}

bool outgoing_call_answer(struct job_list *list, const struct outgoing_reply *reply)
{
	struct outgoing_call *call = call_of(STAILQ_FIRST(list));

	while (call && (call->xid != reply->xid || !call->sent))
		call = call_of(STAILQ_NEXT(&call->job, queue));
	if (!call)
		return false;
	if (reply->has_run) {
		call->result_length = reply->result.length;
		call->result = memcpy(must_malloc(call->result_length + 1U), reply->result.data,
				      call->result_length);
	}
	STAILQ_REMOVE(list, &call->job, job, queue);
	outgoing_call_end(call, reply->has_run ? RPC_ANSWERED : RPC_UNDELIVERED);
	return true;
}
