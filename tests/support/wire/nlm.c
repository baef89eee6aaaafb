#include "tests/support/wire/nlm.h"

#include <string.h>

#include "tests/support/wire/basics.h"

static bool is_message(uint32_t procedure)
{
	return procedure >= NLM4_TEST_MSG && procedure <= NLM4_GRANT_MSG;
}

static uint32_t plain(uint32_t procedure)
{
	if (procedure == NLM4_NM_LOCK)
		return NLM4_LOCK;
	return is_message(procedure) ? procedure - TO_MESSAGE : procedure;
}

static void put_number(struct call *call, uint64_t number)
{
	if (call->version == NLM_V4)
		put_u64(&call->arguments, number);
	else
		put_u32(&call->arguments, (uint32_t)number);
}

static uint64_t get_number(uint32_t version, struct xdr *xdr)
{
	return version == NLM_V4 ? get_u64(xdr) : get_u32(xdr);
}

struct call nlm_call(const struct machine *machine, uint32_t procedure, struct handle file,
		     struct lock lock)
{
	struct call call = rpc_call(NLM_PROGRAM, machine->version, procedure);
	struct xdr *xdr = &call.arguments;
	uint32_t kind = plain(procedure);

	put_text(xdr, lock.cookie ? lock.cookie : keep_text("c%x", call.xid));
	if (kind == NLM4_LOCK || kind == NLM4_CANCEL)
		put_u32(xdr, lock.wait);
	if (kind < NLM4_SHARE && kind != NLM4_UNLOCK)
		put_u32(xdr, !lock.shared);
	put_text(xdr, machine->name);
	put_opaque(xdr, file.bytes, file.length);
	put_text(xdr, keep_text("owner %d", lock.process));
	if (kind >= NLM4_SHARE) {
		put_u32(xdr, lock.deny);
		put_u32(xdr, lock.access);
		put_u32(xdr, lock.reclaim);
		return call;
	}
	put_u32(xdr, (uint32_t)lock.process);
	put_number(&call, lock.offset);
	put_number(&call, lock.length);
	if (kind == NLM4_LOCK) {
		put_u32(xdr, lock.reclaim);
		put_u32(xdr, machine->state);
	}
	return call;
}

struct answer nlm_decode(struct call call, struct xdr results)
{
	require(same_bytes(get_opaque(&results), get_opaque(&call.arguments)),
		"the answer has another cookie");

	struct answer answer = { .status = get_u32(&results) };

	if (plain(call.procedure) == NLM4_TEST && answer.status == NLM4_DENIED) {
		answer.holder.shared = !get_bool(&results);
		answer.holder.process = (int32_t)get_u32(&results);
		get_opaque(&results);
		answer.holder.offset = get_number(call.version, &results);
		answer.holder.length = get_number(call.version, &results);
	}
	if (plain(call.procedure) >= NLM4_SHARE)
		get_u32(&results);
	get_end(&results);
	return answer;
}

/* A client recognises its server by the address that it called, and may require a reserved port. */
static struct callback await_callback(struct machine *machine, uint32_t version, uint32_t procedure)
{
	struct callback callback = machine_await(machine, NLM_PROGRAM, procedure);

	ck_assert_uint_eq(callback.call.version, version);
	ck_assert(callback.udp == machine->client.route.udp);
	ck_assert_str_eq(callback.from, machine->client.route.to);
	ck_assert_uint_lt(callback.from_port, IPPORT_RESERVED);
	return callback;
}

struct answer nlm_ask(struct machine *machine, struct call call)
{
	if (!is_message(call.procedure))
		return nlm_decode(call, rpc_results(rpc_ask(&machine->client, call)));
	rpc_send(&machine->client, call);

	struct callback result =
		await_callback(machine, call.version, plain(call.procedure) + TO_RESULT);

	return nlm_decode(call, result.call.arguments);
}

struct grant nlm_await_grant(struct machine *machine, struct call lock)
{
	uint32_t procedure = is_message(lock.procedure) ? NLM4_GRANT_MSG : NLM4_GRANT;
	struct grant grant = { .callback = await_callback(machine, lock.version, procedure) };
	struct xdr told = grant.callback.call.arguments;
	struct xdr asked = lock.arguments;

	/* LOCK has a flag before what the two have in common, and two words after it. */
	grant.cookie = get_opaque(&told);
	get_opaque(&asked);
	get_bool(&asked);
	ck_assert_uint_eq(told.length - told.position,
			  asked.length - asked.position - 2 * sizeof(uint32_t));
	ck_assert_mem_eq(told.bytes + told.position, asked.bytes + asked.position,
			 told.length - told.position);
	return grant;
}

void nlm_answer_grant(struct machine *machine, const struct grant *grant, uint32_t status)
{
	struct call result = rpc_call(NLM_PROGRAM, grant->callback.call.version, NLM4_GRANT_RES);

	put_opaque(&result.arguments, grant->cookie.bytes, grant->cookie.length);
	put_u32(&result.arguments, status);
	if (grant->callback.call.procedure == NLM4_GRANT)
		callback_reply(&grant->callback, result.arguments);
	else
		rpc_results(rpc_ask(&machine->client, result));
}

struct call restart_notice(uint32_t program, const char *name, uint32_t state)
{
	struct call call = program == NSM_PROGRAM ? rpc_call(program, NSM_V1, NSM1_NOTIFY)
						  : rpc_call(program, 3, NLM4_FREE_ALL);

	put_text(&call.arguments, name);
	put_u32(&call.arguments, state);
	return call;
}
