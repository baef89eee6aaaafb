/* The calls that go to a client's own lock manager, and what comes back. */
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nlm/internal.h"

/* It is saved, so its layout is fixed. The arguments by which the client knows the grant follow. */
struct grant_notice {
	struct address asked;
	uint32_t version;
	uint16_t stream;
	uint16_t by_message;
};

struct lock_notice nlm_grant_notice_for(const struct rpc_call *call, const struct nlm_args *args)
{
	/* They are a part of LOCK's arguments, with a range that may have become wider. */
	uint32_t room = call->encoded_args.length + 2 * XDR_UNIT;
	struct grant_notice *notice = must_malloc(sizeof(*notice) + room);
	struct nlm_args copy = *args;
	XDR xdr;

	*notice = (struct grant_notice){ call->local, call->header.version, rpc_is_stream(call),
					 is_message(call) };
	xdrmem_create(&xdr, (char *)(notice + 1), room, XDR_ENCODE);
	xdr_nlm4_testargs(&xdr, &copy);
	return (struct lock_notice){ notice, sizeof(*notice) + xdr_getpos(&xdr) };
}

static struct nlm_args args_in(struct lock_notice notice)
{
	const struct grant_notice *asked = notice.data;
	struct nlm_args args = { 0 };
	XDR xdr;

	xdrmem_create(&xdr, (char *)(asked + 1), (uint32_t)(notice.length - sizeof(*asked)),
		      XDR_DECODE);
	xdr_nlm4_testargs(&xdr, &args);
	return args;
}

/* A status other than granted or denied does not say whether the client took the lock. */
static enum lock_answer answer_in(const struct nlm_res *res)
{
	if (res->status == LCK_GRANTED)
		return LOCK_ACCEPTED;
	return res->status == LCK_DENIED ? LOCK_REFUSED : LOCK_UNANSWERED;
}

static void on_grant_ended(void *state, uint64_t ticket, enum rpc_delivery delivery,
			   struct span result)
{
	struct nlm_res res;
	XDR xdr;

	xdrmem_create(&xdr, (char *)result.data, result.length, XDR_DECODE);
	if (delivery == RPC_UNDELIVERED)
		locks_grant_answered(state, ticket, NULL, LOCK_UNDELIVERED);
	else if (delivery == RPC_ANSWERED && xdr_nlm_res(&xdr, &res))
		locks_grant_answered(state, ticket, NULL, answer_in(&res));
}

/* Uses the version, the transport and the form (plain or _MSG) of the client's own LOCK call. */
void nlm_send_grant(struct lockd *lockd, const struct state_client_id *client,
		    struct lock_notice notice, uint64_t ticket)
{
	const struct grant_notice *asked = notice.data;
	struct nlm_args args = args_in(notice);

	args.subject.cookie = (struct span){ &ticket, sizeof(ticket) };
	lockd->sender->send(lockd->sender,
			    &(struct rpc_outgoing){
				    .peer = client->address,
				    .source = asked->asked,
				    .stream = asked->stream,
				    .program = NLM_PROGRAM,
				    .version = asked->version,
				    .procedure = asked->by_message ? NLM_GRANTED_MSG : NLM_GRANTED,
				    .encode = (xdr_codec *)(asked->version == 4 ? xdr_nlm4_testargs
										: xdr_nlm_testargs),
				    .args = &args,
				    .one_way = asked->by_message,
				    .ended = on_grant_ended,
				    .context = lockd->state,
				    .ticket = ticket,
			    });
}

static bool xdr_encoded(XDR *xdr, const struct span *bytes)
{
	return xdr_opaque(xdr, (char *)bytes->data, bytes->length);
}

/*
 * Answers a _MSG call with a _RES call, but only if an export lists the client, since the source
 * address may be forged.
 */
void nlm_send_result(const struct rpc_call *call, struct span result)
{
	struct rpc_sender *sender = lockd_of(call)->sender;

	if (!exports_list_client(
		    lockd_of(call)->exports,
		    &(struct export_caller){ .address = &call->peer, .protocol = EXPORT_BY_NLM }))
		return;
	sender->send(sender,
		     &(struct rpc_outgoing){
			     .peer = call->peer,
			     .source = call->local,
			     .stream = rpc_is_stream(call),
			     .program = NLM_PROGRAM,
			     .version = call->header.version,
			     .procedure = call->header.procedure - NLM_TEST_MSG + NLM_TEST_RES,
			     .encode = (xdr_codec *)xdr_encoded,
			     .args = &result,
			     .one_way = true,
		     });
}

/* The daemon is not an NLM client and never waits for a lock, so it refuses every grant. */
enum rpc_outcome nlm_granted(struct rpc_call *call, const struct nlm_args *args,
			     struct nlm_res *res)
{
	(void)call;
	*res = (struct nlm_res){ args->subject.cookie, .status = LCK_DENIED };
	return RPC_DONE;
}

/* Of the five _RES calls, only GRANTED_RES answers anything that the daemon has asked. */
enum rpc_outcome nlm_result(struct rpc_call *call, const struct nlm_res *args, struct nothing *res)
{
	uint64_t ticket;

	(void)res;
	if (call->header.procedure == NLM_GRANTED_RES && args->cookie.length == sizeof(ticket)) {
		memcpy(&ticket, args->cookie.data, sizeof(ticket));
		locks_grant_answered(lockd_of(call)->state, ticket, &call->peer, answer_in(args));
	}
	return RPC_DONE;
}
