/* What the dispatcher offers to a protocol, shown by a small one that works as COMPOUND does. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "server/rpc/call.h"
#include "tests/support/unit/common.h"

enum {
	PROGRAM = 400000,
	FLAVOR = 400001,
	STEPS_MAX = 8,
	LONG_WORDS = 2000,
	HEADER_WORDS = 10, /* of a call with an empty credential and verifier */
	REPLY_WORDS = RPC_REPLY_HEADER_SIZE / XDR_UNIT,
};

/* The arguments are a list of steps. Each adds the number of steps run so far to the result. */
enum step {
	END,
	LOOK, /* needs no disk */
	WAIT, /* would block */
	CHANGE,
	CHANGE_AT_LENGTH, /* adds LONG_WORDS more words */
};

static struct rpc_service service;
static struct rpc_transport transport;
static uint32_t steps_run;
static uint64_t not_before; /* the flavor gives it to each call */

static bool plan_steps(struct rpc_call *call)
{
	const uint32_t *words = call->encoded_args.data;

	for (uint32_t i = 0; i < call->encoded_args.length / XDR_UNIT; i++) {
		if (ntohl(words[i]) > CHANGE_AT_LENGTH)
			return false;
		if (ntohl(words[i]) >= CHANGE)
			call->plan.kind = RPC_CHANGES_DATA;
		if (ntohl(words[i]) == CHANGE_AT_LENGTH)
			call->plan.payload_size += LONG_WORDS * XDR_UNIT;
	}
	return true;
}

static enum rpc_outcome run_steps(struct rpc_call *call, XDR *args, XDR *result)
{
	for (uint32_t step; xdr_uint32_t(args, &step) && step != END;) {
		if (step == WAIT && call->nowait) {
			xdr_setpos(args, xdr_getpos(args) - XDR_UNIT);
			return RPC_WOULD_BLOCK;
		}
		steps_run++;
		for (int i = 0; i <= (step == CHANGE_AT_LENGTH ? LONG_WORDS : 0); i++)
			if (!xdr_uint32_t(result, &steps_run))
				return RPC_SYSTEM_ERROR;
	}
	return RPC_DONE;
}

static const struct rpc_procedure procedures[] = {
	RPC_NULL_PROCEDURE,
	{ RPC_STREAM_PROCEDURE("steps", run_steps, STEPS_MAX *XDR_UNIT), RPC_QUICK, plan_steps },
};

static const struct rpc_program program = { "steps", PROGRAM, 1, procedures,
					    .procedure_count = COUNT_OF(procedures) };

/* Like RPCSEC_GSS, this flavor puts a sequence number before the arguments and in the verifier. */
static uint32_t sequence_of(const struct rpc_call *call)
{
	return ntohl(((const uint32_t *)call->encoded_args.data)[-1]);
}

static enum auth_stat accept_sequenced(struct rpc_call *call)
{
	call->not_before = not_before;
	return call->header.xid ? AUTH_OK : AUTH_TOOWEAK;
}

static bool unwrap_sequenced(struct rpc_call *call, struct span *args)
{
	(void)call;
	if (args->length < XDR_UNIT)
		return false;
	*args = (struct span){ (const uint8_t *)args->data + XDR_UNIT, args->length - XDR_UNIT };
	return true;
}

static bool wrap_sequenced(const struct rpc_call *call, struct span body, XDR *reply)
{
	uint32_t sequence = call->encoded_args.data ? htonl(sequence_of(call)) : 0;

	return xdr_rpc_auth(reply, &(struct rpc_auth){ FLAVOR, { &sequence, XDR_UNIT } }) &&
	       xdr_opaque(reply, (char *)body.data, body.length);
}

static const struct rpc_flavor sequenced = { FLAVOR,           XDR_UNIT,       accept_sequenced,
					     unwrap_sequenced, wrap_sequenced, NULL };

static void start(void)
{
	service.drc = drc_new(&(struct drc_config){ .max_bytes = 1 << 20 });
	rpc_offer(&service, &program, NULL);
	rpc_offer_flavor(&service, &sequenced);
}

static void stop(void)
{
	rpc_withdraw_offers(&service);
	drc_free(service.drc);
}

struct exchange {
	struct rpc_call call;
	uint32_t record[HEADER_WORDS + STEPS_MAX];
};

#define ARGS(...) (const uint32_t[]){ __VA_ARGS__ }, COUNT_OF(((const uint32_t[]){ __VA_ARGS__ }))

static enum rpc_step receive(struct exchange *exchange, uint32_t xid, uint32_t flavor,
			     const uint32_t *args, size_t count)
{
	const uint32_t header[HEADER_WORDS] = { xid, CALL, RPC_MSG_VERSION, PROGRAM, 1, 1, flavor };

	for (size_t i = 0; i < HEADER_WORDS + count; i++)
		exchange->record[i] = htonl(i < HEADER_WORDS ? header[i] : args[i - HEADER_WORDS]);
	exchange->call = (struct rpc_call){ &service, .transport = &transport };

	enum rpc_step step =
		rpc_accept(&exchange->call, exchange->record, (HEADER_WORDS + count) * XDR_UNIT);

	if (step != RPC_STEP_ENTER)
		return step;
	rpc_allocate_reply(&exchange->call);
	return rpc_enter(&exchange->call);
}

static void resume(struct rpc_call *joined)
{
	ck_assert(rpc_run(joined, true, resume));
}

static uint32_t reply_word(const struct exchange *exchange, size_t index)
{
	ck_assert_uint_lt(index, exchange->call.reply_length / XDR_UNIT);
	return ntohl(((const uint32_t *)exchange->call.reply)[index]);
}

/* Runs a call to its end, and returns the last word of its reply. */
static uint32_t ask(uint32_t xid, uint32_t flavor, const uint32_t *args, size_t count)
{
	struct exchange exchange;

	if (receive(&exchange, xid, flavor, args, count) == RPC_STEP_RUN)
		ck_assert(rpc_run(&exchange.call, false, resume));

	uint32_t last = reply_word(&exchange, exchange.call.reply_length / XDR_UNIT - 1);

	rpc_release(&exchange.call);
	return last;
}

START_TEST(a_call_that_would_block_resumes_where_it_stopped)
{
	struct exchange exchange;

	ck_assert_int_eq(receive(&exchange, 1, AUTH_NONE, ARGS(LOOK, LOOK, WAIT, LOOK)),
			 RPC_STEP_RUN);
	ck_assert(!rpc_run(&exchange.call, true, resume));
	ck_assert_uint_eq(steps_run, 2);
	ck_assert(rpc_run(&exchange.call, false, resume));
	ck_assert_uint_eq(exchange.call.reply_length, (REPLY_WORDS + 4UL) * XDR_UNIT);
	for (uint32_t i = 0; i < 4; i++)
		ck_assert_uint_eq(reply_word(&exchange, REPLY_WORDS + i), i + 1);
	rpc_release(&exchange.call);
}
END_TEST

START_TEST(the_plan_decides_whether_a_reply_is_cached)
{
	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(LOOK)), 1);
	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(LOOK)), 2);
	ck_assert_uint_eq(ask(2, AUTH_NONE, ARGS(LOOK, CHANGE)), 4);
	ck_assert_uint_eq(ask(2, AUTH_NONE, ARGS(LOOK, CHANGE)), 4);
	ck_assert_uint_eq(ask(3, AUTH_NONE, ARGS(CHANGE, CHANGE_AT_LENGTH + 1)), GARBAGE_ARGS);
	ck_assert_uint_eq(steps_run, 4);
}
END_TEST

START_TEST(a_long_reply_is_cached_whole)
{
	struct exchange retry;

	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(CHANGE_AT_LENGTH, CHANGE)), 2);
	receive(&retry, 1, AUTH_NONE, ARGS(CHANGE_AT_LENGTH, CHANGE));
	ck_assert(rpc_run(&retry.call, true, resume));
	ck_assert_uint_eq(reply_word(&retry, REPLY_WORDS + LONG_WORDS), 1);
	ck_assert_uint_eq(reply_word(&retry, REPLY_WORDS + LONG_WORDS + 1), 2);
	ck_assert_uint_eq(steps_run, 2);
	rpc_release(&retry.call);
}
END_TEST

/* The loop index says whether the retry comes while the first call still runs. */
START_TEST(a_retry_is_recognised_in_another_wrapping_and_wrapped_afresh)
{
	enum {
		VERIFIER_WORD = 5
	};
	struct exchange both[2];

	receive(&both[0], 1, FLAVOR, ARGS(70, CHANGE));
	if (_i)
		ck_assert_int_eq(receive(&both[1], 1, FLAVOR, ARGS(71, CHANGE)), RPC_STEP_JOINED);
	ck_assert(rpc_run(&both[0].call, false, resume));
	if (!_i) {
		ck_assert_int_eq(receive(&both[1], 1, FLAVOR, ARGS(71, CHANGE)), RPC_STEP_RUN);
		resume(&both[1].call);
	}
	for (uint32_t i = 0; i < 2; i++) {
		ck_assert_uint_eq(reply_word(&both[i], VERIFIER_WORD), 70 + i);
		ck_assert_uint_eq(reply_word(&both[i], REPLY_WORDS + 1), 1);
		rpc_release(&both[i].call);
	}
}
END_TEST

START_TEST(a_flavor_can_refuse_a_credential_or_its_arguments)
{
	ck_assert_uint_eq(ask(0, FLAVOR, ARGS(70, CHANGE)), AUTH_TOOWEAK);
	ck_assert_uint_eq(ask(1, FLAVOR, NULL, 0), GARBAGE_ARGS);
	ck_assert_uint_eq(ask(1, FLAVOR + 1, ARGS(CHANGE)), AUTH_BADCRED);
	ck_assert_uint_eq(steps_run, 0);
}
END_TEST

START_TEST(a_reply_is_not_replayed_with_another_flavor_or_less_protection)
{
	transport.protection = RPC_ENCRYPTED;
	ck_assert_uint_eq(ask(1, FLAVOR, ARGS(70, CHANGE)), 1);
	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(CHANGE)), 2);
	transport.protection = RPC_UNPROTECTED;
	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(CHANGE)), 3);
	transport.protection = RPC_ENCRYPTED;
	ck_assert_uint_eq(ask(1, AUTH_NONE, ARGS(CHANGE)), 2);
}
END_TEST

/* The client may have its answer meanwhile, so a change that waited could undo a later one. */
START_TEST(a_flavor_can_delay_a_replay_or_a_look_but_no_change)
{
	struct exchange replay;
	struct exchange look;

	not_before = UINT64_MAX;
	ck_assert_uint_eq(ask(1, FLAVOR, ARGS(70, CHANGE)), 1);
	ck_assert_int_eq(receive(&look, 2, FLAVOR, ARGS(71, LOOK)), RPC_STEP_ENTER_LATER);
	rpc_release(&look.call);
	ck_assert_int_eq(receive(&replay, 1, FLAVOR, ARGS(72, CHANGE)), RPC_STEP_ENTER_LATER);

	/* It has its reply already, whatever becomes of the cache. */
	drc_free(service.drc);
	service.drc = drc_new(&(struct drc_config){ .max_bytes = 1 << 20 });
	replay.call.not_before = 1;
	ck_assert_int_eq(rpc_enter(&replay.call), RPC_STEP_RUN);
	ck_assert(rpc_run(&replay.call, true, resume));
	ck_assert_uint_eq(steps_run, 1);
	rpc_release(&replay.call);
	not_before = 0;
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("dispatch");
	TCase *tests = test_case(suite, "dispatch");

	tcase_add_checked_fixture(tests, start, stop);
	tcase_add_test(tests, a_call_that_would_block_resumes_where_it_stopped);
	tcase_add_test(tests, the_plan_decides_whether_a_reply_is_cached);
	tcase_add_test(tests, a_long_reply_is_cached_whole);
	tcase_add_loop_test(tests, a_retry_is_recognised_in_another_wrapping_and_wrapped_afresh, 0,
			    2);
	tcase_add_test(tests, a_flavor_can_refuse_a_credential_or_its_arguments);
	tcase_add_test(tests, a_reply_is_not_replayed_with_another_flavor_or_less_protection);
	tcase_add_test(tests, a_flavor_can_delay_a_replay_or_a_look_but_no_change);
	return suite;
}
