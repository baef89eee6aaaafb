/*
 * The tables of procedures. Whatever changes a lock goes through the cache: a late copy of an
 * UNLOCK would free the lock that its owner has taken since.
 */
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/protocols/common/nfs.h"
#include "server/protocols/nlm/internal.h"

/* Every result repeats the cookie, with which all arguments begin. */
static bool plan_cookie(struct rpc_call *call)
{
	call->plan.payload_size = ((const struct nlm_subject *)call->args)->cookie.length;
	return true;
}

#define ROW(text, decoder, function, encoder, size, kind) \
	RPC_CODED_PROCEDURE(text, nlm_args, decoder, function, nlm_res, encoder, size), kind, \
		plan_cookie

#define AND_AS_MESSAGE(number, text, ...) \
	[number] = { ROW(text, __VA_ARGS__) }, \
	[number##_MSG] = { ROW(text "_msg", __VA_ARGS__), nlm_send_result }

#define RESULT(text, decoder) \
	{ \
		RPC_CODED_PROCEDURE(text, nlm_res, decoder, nlm_result, nothing, nothing, 0), \
			RPC_MAY_BLOCK \
	}

#define SHARE(text) \
	{ \
		RPC_CODED_PROCEDURE(text, nlm_shareargs, nlm_shareargs, nlm_share, nlm_res, \
				    nlm_shareres, NLM_SHARERES_SIZE), \
			RPC_CHANGES_DATA, plan_cookie \
	}

/* clang-format off */
#define PROCEDURES(nlm) { \
	[NLM_NULL] = RPC_NULL_PROCEDURE, \
	AND_AS_MESSAGE(NLM_TEST, "test", nlm##_testargs, nlm_test, nlm##_testres, NLM_TESTRES_SIZE, RPC_MAY_BLOCK), \
	AND_AS_MESSAGE(NLM_LOCK, "lock", nlm##_lockargs, nlm_lock, nlm_res, NLM_RES_SIZE, RPC_CHANGES_DATA), \
	AND_AS_MESSAGE(NLM_CANCEL, "cancel", nlm##_cancargs, nlm_cancel, nlm_res, NLM_RES_SIZE, RPC_CHANGES_DATA), \
	AND_AS_MESSAGE(NLM_UNLOCK, "unlock", nlm##_unlockargs, nlm_unlock, nlm_res, NLM_RES_SIZE, RPC_CHANGES_DATA), \
	AND_AS_MESSAGE(NLM_GRANTED, "granted", nlm##_testargs, nlm_granted, nlm_res, NLM_RES_SIZE, RPC_MAY_BLOCK), \
	[NLM_TEST_RES] = RESULT("test_res", nlm##_testres), \
	[NLM_LOCK_RES] = RESULT("lock_res", nlm_res), \
	[NLM_CANCEL_RES] = RESULT("cancel_res", nlm_res), \
	[NLM_UNLOCK_RES] = RESULT("unlock_res", nlm_res), \
	[NLM_GRANTED_RES] = RESULT("granted_res", nlm_res), \
	[NLM_SHARE] = SHARE("share"), \
	[NLM_UNSHARE] = SHARE("unshare"), \
	[NLM_NM_LOCK] = { ROW("nm_lock", nlm##_lockargs, nlm_lock, nlm_res, NLM_RES_SIZE, RPC_CHANGES_DATA) }, \
	[NLM_FREE_ALL] = { RPC_PROCEDURE("free_all", stat_chge, nlm_free_all, nothing, 0), RPC_CHANGES_DATA }, \
}
/* clang-format on */

static const struct rpc_procedure narrow[] = PROCEDURES(nlm);
static const struct rpc_procedure wide[] = PROCEDURES(nlm4);

/* The handlers decide on replays themselves, and ask the exports, which may block. */
static enum rpc_outcome run(struct rpc_call *call)
{
	if (call->nowait)
		return RPC_WOULD_BLOCK;
	if (call->refused)
		return RPC_SILENT;
	return call->procedure->handler(call, call->args, call->result);
}

/*
 * A client that is interrupted sends UNLOCK or CANCEL without waiting for the reply to its LOCK.
 * If the UNLOCK ran first, the lock would stay for ever, so one owner's calls run in order.
 */
static uint64_t order_of(const struct rpc_call *call)
{
	const struct nlm_args *args = (const void *)call->args;
	uint32_t number = call->header.procedure;
	bool is_share = number == NLM_SHARE || number == NLM_UNSHARE;
	uint64_t owner = XXH3_64bits_withSeed(&call->peer.ip, sizeof(call->peer.ip),
					      is_share ? 0 : (uint32_t)args->svid);

	return XXH3_64bits_withSeed(args->subject.handle.data, args->subject.handle.length, owner) |
	       1;
}

static void plan(struct rpc_call *call)
{
	const struct nlm_subject *subject = (const void *)call->args;

	call->plan.needs_live_state = rpc_changes(call);

	/* The other procedures' arguments name no file. */
	if (call->procedure->plan != plan_cookie)
		return;
	call->plan.filesystem =
		ops_hint(lockd_of(call)->ops, span_bytes(subject->handle)).filesystem;
	if (rpc_changes(call))
		call->plan.order = order_of(call);
}

/* clang-format off */
const struct rpc_program nlm_program_v1 = { "nlm1", NLM_PROGRAM, 1, narrow, NLM_GRANTED_RES + 1, .run = run, plan };
const struct rpc_program nlm_program_v3 = { "nlm3", NLM_PROGRAM, 3, narrow, COUNT_OF(narrow), .run = run, plan };
const struct rpc_program nlm_program_v4 = { "nlm4", NLM_PROGRAM, 4, wide, COUNT_OF(wide), .run = run, plan };
/* clang-format on */
