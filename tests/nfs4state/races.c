/* Calls that arrive at the same time, and state that ends while a call is using it. */
#include "tests/nfs4state/suite.h"
#include "tests/support/faulty/faulty.h"

enum {
	RIVALS = 4,
	ROUNDS = 100,
};

static struct client4 *join_rival(int number)
{
	return join(keep_text("127.0.1.%d", number + 1), (uint32_t)number % MINORS);
}

static uint32_t send_ops(struct client4 *self, struct ops ops)
{
	struct call call = nfs4_call(self, ops);

	rpc_send(&self->rpc, call);
	return call.xid;
}

static void await_no_state(void)
{
	static const char *const resources[] = { "clients", "sessions",      "slots",      "owners",
						 "opens",   "lock_stateids", "delegations" };

	for (int i = 0; i < COUNT_OF(resources); i++)
		wait_until(nfs4_statistic(keep_text("resources.%s.used", resources[i])) == 0);
	ck_assert_int_eq(nfs4_statistic("descriptors"), 0);
	ck_assert_str_eq(control(WORDS("locks")), "");
}

START_TEST(of_simultaneous_locks_exactly_one_is_granted)
{
	struct locker *rivals[RIVALS];
	uint32_t xids[RIVALS];

	serve_state();
	for (int i = 0; i < RIVALS; i++) {
		rivals[i] = locker_of(join_rival(i));
		locks(NFS4_OK, rivals[i], 1, .shared = true);
	}
	for (int round = 0; round < ROUNDS; round++) {
		struct locker *winner = NULL;

		for (int i = 0; i < RIVALS; i++)
			xids[i] = send_ops(
				rivals[i]->open.client,
				OPS(op_putfh(file), op_lock(rivals[i]->owner, rivals[i]->stateid,
							    (struct range){ .length = 1 })));
		for (int i = 0; i < RIVALS; i++) {
			struct results results = nfs4_receive(rivals[i]->open.client, xids[i]);

			rivals[i]->owner->seqid++;
			if (results.status == NFS4ERR_DENIED)
				continue;
			ck_assert(results.status == NFS4_OK && !winner);
			winner = rivals[i];
			winner->stateid = results.last->stateid;
		}
		require(winner, "nobody got the lock in round %d", round);
		unlocks(winner, 0, 1);
	}
}
END_TEST

START_TEST(of_simultaneous_creations_that_deny_all_exactly_one_opens)
{
	struct client4 *rivals[RIVALS];
	uint32_t xids[RIVALS];

	serve_state();
	for (int i = 0; i < RIVALS; i++)
		rivals[i] = opens(NFS4_OK, join_rival(i)).client;
	for (int round = 0; round < ROUNDS; round++) {
		struct opening creation = { keep_text("%d", round), .deny = DENY_BOTH,
					    .create = true };
		int opened = 0;

		for (int i = 0; i < RIVALS; i++)
			xids[i] = send_ops(rivals[i], OPS(op_putfh(root),
							  op_open(&rivals[i]->owner, creation)));
		for (int i = 0; i < RIVALS; i++) {
			uint32_t status = nfs4_receive(rivals[i], xids[i]).status;

			rivals[i]->owner.seqid++;
			require(status == NFS4_OK || status == NFS4ERR_SHARE_DENIED, "OPEN gave %u",
				status);
			opened += status == NFS4_OK;
		}
		ck_assert_int_eq(opened, 1);
	}
}
END_TEST

START_TEST(no_delegation_is_given_while_a_change_is_under_way)
{
	faulty_use(&server);
	local_file("other", "", 0666);
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);
	const struct {
		size_t operation;
		struct call call;
	} changes[] = {
		{ FAULTY_OP(write), nfs3_write_text(file, 0, "next") },
		{ FAULTY_OP(setattr), nfs3_setattr(file, with_mode(0600)) },
		{ FAULTY_OP(remove), nfs3_remove(root, "file") },
		{ FAULTY_OP(rename), nfs3_rename(root, "other", root, "file") },
	};
	struct fault *stall =
		faulty_arm((struct faulty_rule){ changes[_i].operation, .action = FAULTY_HANG });

	rpc_send(&client, changes[_i].call);
	faulty_await_hanging(stall, 1);

	struct open_file open =
		nfs4_open(ann, file, (struct opening){ .claim = CLAIM_FH, .access = READING });

	faulty_disarm(stall);
	ck_assert_uint_eq(open.result.delegation.type, OPEN_DELEGATE_NONE);
	ck_assert_uint_eq(nfs3_decode(changes[_i].call.procedure, rpc_receive(&client)).status,
			  NFS3_OK);
}
END_TEST

START_TEST(a_client_that_is_ended_in_the_middle_of_a_compound_leaves_nothing_behind)
{
	faulty_use(&server);
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *locker = locker_of(ann);

	locks(NFS4_OK, locker, 0, 1);

	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG);
	struct opening creation = { "new", .deny = DENY_BOTH, .create = true };
	uint32_t xid = send_ops(ann, OPS(op_putfh(file), op_write_text(locker->stateid, 0, "late"),
					 op_putfh(root), op_open(&ann->owner, creation)));

	faulty_await_hanging(stall, 1);
	control(WORDS("locks", "clear", ANN));
	locks(NFS4_OK, locker_of(join(BEN, 1)), 0);
	faulty_disarm(stall);
	nfs4_receive(ann, xid);
	control(WORDS("locks", "clear", BEN));
	await_no_state();
}
END_TEST

/* Sends a call that takes all kinds of state, and meanwhile confirms the client's successor. */
static void restart_during_call(struct client4 *before, struct client4 *after)
{
	struct owner *locker = nfs4_new_owner(before, "locker");
	struct ops ops =
		OPS(op_putfh(root), op_open(&before->owner, (struct opening){ .name = "file" }),
		    op_first_lock(&before->owner, CURRENT_STATEID, locker, (struct range){ 0 }),
		    op_write_text(CURRENT_STATEID, 0, "text"));

	after->verifier = before->verifier + 1;

	struct result4 offer =
		*nfs4_ask_bare(after, OPS(op_exchange_id(ANN, after->verifier, 0))).last;
	struct op confirmation = op_create_session(offer.client_id, offer.sequence, 0, after->fore);
	uint32_t xid = send_ops(before, ops);

	ck_assert_uint_eq(nfs4_ask_bare(after, OPS(confirmation)).status, NFS4_OK);
	nfs4_receive(before, xid);
	nfs4_register(after);
	nfs4_finish_reclaims(after);
}

START_TEST(a_client_that_restarts_during_its_calls_leaves_nothing_behind)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *twins[] = { join_with_callbacks(ANN, 1), new_client(ANN, 1) };

	nfs4_accept_callbacks(twins[1]);
	for (int round = 0; round < ROUNDS; round++)
		restart_during_call(twins[round % 2], twins[1 - round % 2]);
	opens(NFS4_OK, twins[ROUNDS % 2], .deny = DENY_BOTH);
	control(WORDS("locks", "clear", ANN));
	await_no_state();
}
END_TEST

void add_race_tests(TCase *tests)
{
	tcase_add_test(tests, of_simultaneous_locks_exactly_one_is_granted);
	tcase_add_test(tests, of_simultaneous_creations_that_deny_all_exactly_one_opens);
	tcase_add_loop_test(tests, no_delegation_is_given_while_a_change_is_under_way, 0, 4);
	tcase_add_loop_test(
		tests, a_client_that_is_ended_in_the_middle_of_a_compound_leaves_nothing_behind, 0,
		2);
	tcase_add_test(tests, a_client_that_restarts_during_its_calls_leaves_nothing_behind);
}
