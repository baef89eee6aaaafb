/* Sessions, and the promise of their slots that a call runs at most once. */
#include <string.h>

#include "tests/nfs4state/suite.h"
#include "tests/support/box/filesystems.h"
#include "tests/support/faulty/faulty.h"

/* The duplicate-request cache does not know it, so only the slot can tell that it is a retry. */
static struct call with_new_xid(struct call call)
{
	call.xid = rpc_call(call.program, call.version, call.procedure).xid;
	return call;
}

/* The same client and session, on one more connection. */
static struct client4 *trunk_of(const struct client4 *self, const char *server_address)
{
	struct client4 *trunk = memcpy(keep(sizeof(*trunk)), self, sizeof(*trunk));

	trunk->rpc = dial((struct route){ .from = self->rpc.route.from, .to = server_address });
	return trunk;
}

static struct call on_slot(const struct client4 *self, uint32_t number, uint32_t seqid,
			   struct ops ops)
{
	struct slot slot = { self->slot.session, number, .seqid = seqid };

	return nfs4_compound(self->minor, ops_joined(OPS(op_sequence(slot)), ops));
}

static void expect_replay(struct client4 *self, struct call call, struct results first)
{
	struct results again = nfs4_exchange(self, with_new_xid(call));

	ck_assert_uint_eq(again.status, first.status);
	ck_assert(same_bytes(again.bytes, first.bytes));
}

START_TEST(a_retry_gets_the_first_reply_and_does_not_run)
{
	serve_state();

	struct client4 *ann = join(ANN, 1 + _i % 2);

	ann->slot.uncached = _i / 2;

	struct call call = nfs4_call(ann, OPS(op_putfh(root), op_remove("file")));
	struct results first = nfs4_exchange(ann, call);

	ck_assert_uint_eq(first.status, NFS4_OK);
	local_file("file", "another", 0666);
	expect_replay(ann, call, first);
	expect_replay(trunk_of(ann, NULL), call, first);
	ck_assert(same_bytes(nfs4_exchange(ann, call).bytes, first.bytes));
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(a_retried_write_does_not_undo_a_later_one)
{
	serve_state();

	struct client4 *ann = join(ANN, 2);
	struct open_file open = opens(NFS4_OK, ann);
	struct call call =
		nfs4_call(ann, OPS(op_putfh(file), op_write_text(open.stateid, 0, "old!")));
	struct results first = nfs4_exchange(ann, call);

	ck_assert_str_eq(text_of(file), "old!");
	succeeds(nfs3_write_text(file, 0, "new!"));
	nfs4_reconnect(ann);
	ck_assert(same_bytes(nfs4_exchange(ann, call).bytes, first.bytes));
	ck_assert_str_eq(text_of(file), "new!");
	ck_assert_int_eq(nfs4_statistic("slot_retries"), 1);
}
END_TEST

START_TEST(a_retry_of_a_call_that_failed_fails_in_the_same_way)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct call call = nfs4_call(ann, OPS(op_putfh(root), op_remove("late")));
	struct results first = nfs4_exchange(ann, call);

	ck_assert_uint_eq(first.status, NFS4ERR_NOENT);
	local_file("late", "", 0666);
	expect_replay(ann, call, first);
	ck_assert(local_exists("late"));
}
END_TEST

START_TEST(a_retry_waits_for_a_call_that_is_still_running)
{
	faulty_use(&server);
	serve_state();

	struct client4 *ann = join(ANN, 2);
	struct client4 *trunk = trunk_of(ann, NULL);
	struct op change = _i % 2 ? op_mkdir("made") : op_write_text(ANONYMOUS_STATEID, 0, "once");
	struct call call = nfs4_call(ann, OPS(op_putfh(_i % 2 ? root : file), change));
	struct call retry = _i / 2 ? call : with_new_xid(call);
	struct fault *stall =
		_i % 2 ? FAULTY_ARM(make, FAULTY_HANG) : FAULTY_ARM(write, FAULTY_HANG);
	size_t operation = stall->rule.operation;

	rpc_send(&ann->rpc, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&trunk->rpc, retry);

	/* Another slot goes on meanwhile, and its reply shows that the retry has been read. */
	rpc_send(&trunk->rpc, on_slot(ann, 1, 1, (struct ops){ 0 }));

	struct results other = nfs4_decode(rpc_receive(&trunk->rpc));

	faulty_disarm(stall);

	struct results first = nfs4_receive(ann, call.xid);

	ck_assert_uint_eq(other.status, NFS4_OK);
	ck_assert_uint_eq(other.last->slot, 1);
	ck_assert_uint_eq(first.status, NFS4_OK);
	ck_assert(same_bytes(nfs4_receive(trunk, retry.xid).bytes, first.bytes));
	ck_assert_uint_eq(faulty_calls(operation), 1);
}
END_TEST

START_TEST(a_hung_disk_leaves_slots_for_the_other_disks)
{
	enum {
		SLOTS = 4,
		LAST = SLOTS - 1
	};

	mount_new(TMPFS, SRV "/other");
	local_file("other/file", "", 0666);
	faulty_use(&server);
	serve_state();
	reload_with(SRV TO_ALL SRV "/other" TO_ALL);

	struct client4 *ann = new_client(ANN, 2);
	struct op write = op_write_text(ANONYMOUS_STATEID, 0, "next");

	ann->fore.slots = SLOTS;
	nfs4_register(ann);

	struct client4 *trunk = trunk_of(ann, NULL);
	struct call to_hung = on_slot(ann, LAST, 1, OPS(op_putfh(file), write));
	struct call to_other =
		on_slot(ann, LAST, 2, OPS(op_putfh(nfs4_walk(ann, SRV "/other/file")), write));
	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG, .volume = SRV);

	rpc_send(&ann->rpc, nfs4_call(ann, OPS(op_putfh(file), write)));
	for (uint32_t slot = 1; slot < LAST; slot++)
		rpc_send(&ann->rpc,
			 on_slot(ann, slot, 1,
				 OPS(op_putfh(file), op_write_text(ANONYMOUS_STATEID,
								   4 * (uint64_t)slot, "more"))));
	faulty_await_hanging(stall, LAST);
	wait_until(times_logged("is not answering"));
	ck_assert_uint_eq(nfs4_exchange(trunk, to_hung).status, NFS4ERR_DELAY);
	ck_assert_uint_eq(nfs4_exchange(trunk, to_other).status, NFS4_OK);
	faulty_disarm(stall);
	for (uint32_t slot = 0; slot < LAST; slot++)
		ck_assert_uint_eq(nfs4_decode(rpc_receive(&ann->rpc)).status, NFS4_OK);
}
END_TEST

START_TEST(another_call_with_a_used_number_is_a_false_retry)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct call call = on_slot(ann, 1, 1, OPS(op_putfh(root), op_mkdir("one")));
	struct results first = nfs4_exchange(ann, call);
	const struct call others[] = {
		on_slot(ann, 1, 1, OPS(op_putfh(root), op_mkdir("two"))),
		on_slot(ann, 1, 1, OPS(op_putfh(root), op_remove("file"))),
		on_slot(ann, 1, 1, OPS(op_putfh(root), op_mkdir("one"), op_getfh())),
	};

	for (int i = 0; i < COUNT_OF(others); i++)
		ck_assert_uint_eq(nfs4_exchange(ann, others[i]).status, NFS4ERR_SEQ_FALSE_RETRY);
	ann->rpc.identity.uid = BOB;
	ck_assert_uint_eq(nfs4_exchange(ann, with_new_xid(call)).status, NFS4ERR_SEQ_FALSE_RETRY);
	ann->rpc.identity.uid = 0;
	expect_replay(ann, call, first);
	ck_assert_str_eq(names_in(root), "file one ");
}
END_TEST

START_TEST(a_long_reply_that_was_not_to_be_cached_is_not_given_again)
{
	serve_state();
	local_data("file", keep_pattern(MIB), MIB, 0666);

	struct client4 *ann = join(ANN, 1);

	fails4(ann, NFS4ERR_REP_TOO_BIG_TO_CACHE, op_putfh(file),
	       op_read(ANONYMOUS_STATEID, 0, 65536));
	ann->slot.uncached = true;

	struct call call =
		nfs4_call(ann, OPS(op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 65536)));

	ck_assert_uint_eq(nfs4_exchange(ann, call).last->data.length, 65536);

	struct results again = nfs4_exchange(ann, call);

	ck_assert_uint_eq(again.status, NFS4ERR_RETRY_UNCACHED_REP);
	ck_assert_uint_eq(result_of(again, OP_SEQUENCE).status, NFS4_OK);
	ck_assert_uint_eq(renew(ann), NFS4_OK);
}
END_TEST

START_TEST(a_sequence_that_fails_changes_neither_the_number_nor_the_reply)
{
	struct ops many = { 0 };

	serve_state();

	struct client4 *ann = new_client(ANN, 1);

	ann->fore.request_max = 1024;
	nfs4_register(ann);
	while ((uint32_t)many.count < ann->fore.operations_max)
		many = ops_joined(many, OPS(op_putfh(root)));

	struct call call = on_slot(ann, 1, 1, OPS(op_putfh(root), op_mkdir("made")));
	struct results first = nfs4_exchange(ann, call);
	struct ops removal = OPS(op_putfh(root), op_remove("file"));
	struct ops large = OPS(op_putfh(root), op_remove(keep_repeated('x', 1024)));
	const struct {
		struct call call;
		uint32_t status;
	} refusals[] = {
		{ on_slot(ann, 1, 0, removal), NFS4ERR_SEQ_MISORDERED },
		{ on_slot(ann, 1, 3, removal), NFS4ERR_SEQ_MISORDERED },
		{ on_slot(ann, 2, 0, removal), NFS4ERR_SEQ_MISORDERED },
		{ on_slot(ann, ann->fore.slots, 1, removal), NFS4ERR_BADSLOT },
		{ on_slot(ann, 1, 2, large), NFS4ERR_REQ_TOO_BIG },
		{ on_slot(ann, 1, 2, many), NFS4ERR_TOO_MANY_OPS },
	};

	for (int i = 0; i < COUNT_OF(refusals); i++) {
		ck_assert_uint_eq(nfs4_exchange(ann, refusals[i].call).status, refusals[i].status);
		expect_replay(ann, call, first);
	}
	ck_assert_uint_eq(nfs4_exchange(ann, on_slot(ann, 1, 2, removal)).status, NFS4_OK);
}
END_TEST

START_TEST(connections_to_several_addresses_share_one_session)
{
	enum {
		TRUNKS = 4,
		ROUNDS = 20,
	};
	struct client4 *trunks[TRUNKS];
	struct call calls[TRUNKS];

	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct result4 known = *nfs4_ask_bare(ann, OPS(op_exchange_id(ANN, 1, 0))).last;

	for (int i = 0; i < TRUNKS; i++) {
		trunks[i] = trunk_of(ann, keep_text("127.0.1.%d", i + 1));

		struct result4 told =
			*nfs4_ask_bare(trunks[i], OPS(op_exchange_id(ANN, 1, 0))).last;

		ck_assert(told.client_id == ann->id && told.flags & EXCHGID4_FLAG_CONFIRMED_R);
		ck_assert(same_bytes(told.server_owner, known.server_owner));
	}

	/* Each slot moves from one connection to the next. */
	for (uint32_t round = 1; round <= ROUNDS; round++) {
		for (uint32_t i = 0; i < TRUNKS; i++) {
			calls[i] = on_slot(
				ann, 1 + (i + round) % TRUNKS, round,
				OPS(op_putfh(root), op_mkdir(keep_text("%u.%u", round, i))));
			rpc_send(&trunks[i]->rpc, calls[i]);
		}
		for (int i = 0; i < TRUNKS; i++)
			ck_assert_uint_eq(nfs4_receive(trunks[i], calls[i].xid).status, NFS4_OK);
	}
	ck_assert_int_eq(nfs4_statistic("resources.sessions.used"), 1);
}
END_TEST

START_TEST(a_session_from_before_a_restart_never_matches_a_new_one)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct client4 before = *ann;

	restart_with(_i, LONG_LEASE);
	come_back(ann);
	nfs4_finish_reclaims(ann);
	before.rpc = ann->rpc;
	for (before.slot.seqid = 0; before.slot.seqid < 4; before.slot.seqid++)
		ck_assert_uint_eq(renew(&before), NFS4ERR_BADSESSION);
	fails4(ann, NFS4ERR_STALE_CLIENTID,
	       op_create_session(before.id, before.sequence, 0, before.fore));
}
END_TEST

START_TEST(a_retried_create_session_makes_no_second_session)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct ops creation = OPS(op_create_session(ann->id, ann->sequence, 0, ann->fore));
	struct results first = nfs4_ask_bare(ann, creation);

	ck_assert_uint_eq(first.status, NFS4_OK);
	ck_assert(same_bytes(nfs4_ask_bare(ann, creation).bytes, first.bytes));
	ck_assert_int_eq(nfs4_statistic("resources.sessions.used"), 2);
}
END_TEST

START_TEST(state_outlives_a_session_and_keeps_its_client_from_being_destroyed)
{
	serve_state();

	struct client4 *ann = join(ANN, 2);
	struct open_file open = opens(NFS4_OK, ann);
	struct ops destruction = OPS(op_with_client(OP_DESTROY_CLIENTID, ann->id));

	succeeds4(ann, op_destroy_session(ann->slot.session));
	ck_assert_uint_eq(renew(ann), NFS4ERR_BADSESSION);
	ck_assert_uint_eq(nfs4_ask_bare(ann, destruction).status, NFS4ERR_CLIENTID_BUSY);
	nfs4_register(ann);
	ck_assert_str_eq(nfs4_read(&open), "text");
	nfs4_close(&open);
	succeeds4(ann, op_destroy_session(ann->slot.session));
	ck_assert_uint_eq(nfs4_ask_bare(ann, destruction).status, NFS4_OK);
	wait_until(nfs4_statistic("resources.clients.used") == 0);
}
END_TEST

void add_slot_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_retry_gets_the_first_reply_and_does_not_run, 0, 4);
	tcase_add_test(tests, a_retried_write_does_not_undo_a_later_one);
	tcase_add_test(tests, a_retry_of_a_call_that_failed_fails_in_the_same_way);
	tcase_add_loop_test(tests, a_retry_waits_for_a_call_that_is_still_running, 0, 4);
	tcase_add_test(tests, a_hung_disk_leaves_slots_for_the_other_disks);
	tcase_add_test(tests, another_call_with_a_used_number_is_a_false_retry);
	tcase_add_test(tests, a_long_reply_that_was_not_to_be_cached_is_not_given_again);
	tcase_add_test(tests, a_sequence_that_fails_changes_neither_the_number_nor_the_reply);
	tcase_add_test(tests, connections_to_several_addresses_share_one_session);
	tcase_add_loop_test(tests, a_session_from_before_a_restart_never_matches_a_new_one, 0, 2);
	tcase_add_test(tests, a_retried_create_session_makes_no_second_session);
	tcase_add_test(tests, state_outlives_a_session_and_keeps_its_client_from_being_destroyed);
}
