/* Who gets a delegation, what it is good for, and how it is lost. */
#include "tests/nfs4state/suite.h"

START_TEST(several_clients_hold_read_delegations_while_others_read)
{
	serve_with(LONG_LEASE, "on");

	struct delegated ann =
		get_delegation(join_with_callbacks(ANN, (uint32_t)_i), "file", READING);
	struct delegated ben = get_delegation(join_with_callbacks(BEN, 2), "file", READING);
	struct open_file cat = opens(NFS4_OK, join(CAT, 1), .access = READING);

	ck_assert_str_eq(nfs4_read(&cat), "text");
	ck_assert_str_eq(text_of(file), "text");
	succeeds4(ann.holder, op_putfh(file), op_read(ann.stateid, 0, 4));
	fails4(ann.holder, NFS4ERR_OPENMODE, op_putfh(file), op_write_text(ann.stateid, 0, "lost"));
	give_back(&ann);
	give_back(&ben);
	fails4(ann.holder, NFS4ERR_BAD_STATEID, op_putfh(file), op_read(ann.stateid, 0, 4));
	succeeds(nfs3_write_text(file, 0, "free"));
	ck_assert_int_eq(nfs4_statistic("recalls"), 0);
}
END_TEST

START_TEST(the_holder_of_a_write_delegation_changes_the_file_with_no_recall)
{
	serve_with(LONG_LEASE, "on");

	struct delegated ann =
		get_delegation(join_with_callbacks(ANN, (uint32_t)_i), "file", WRITING);

	succeeds4(ann.holder, op_putfh(file), op_write_text(ann.stateid, 0, "mine"),
		  op_setattr(ann.stateid, with_number(FATTR4_SIZE, 2)),
		  op_setattr(ann.stateid, with_number(FATTR4_MODE, 0600)),
		  op_read(ann.stateid, 0, 4));
	ck_assert_str_eq(local_contents("file", NULL), "mi");
	ck_assert_int_eq(nfs4_statistic("recalls"), 0);
}
END_TEST

START_TEST(none_is_given_unless_the_client_wants_one_and_can_be_called)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);
	struct client4 *silent = join_with_callbacks(CAT, 0);

	ck_assert_uint_eq(delegation_offered(join(BEN, 1), READING), OPEN_DELEGATE_NONE);
	ck_assert_uint_eq(delegation_offered(ann, READING | OPEN4_SHARE_ACCESS_WANT_NO_DELEG),
			  OPEN_DELEGATE_NONE_EXT);

	/* It does not answer CB_NULL. Its first OPEN would get none anyway, being unconfirmed. */
	for (int i = 0; i < 2; i++)
		opens(NFS4_OK, silent, .access = READING);
	ck_assert_int_eq(nfs4_statistic("resources.delegations.used"), 0);
	get_delegation(ann, "file", READING);
}
END_TEST

START_TEST(none_is_given_while_another_client_uses_the_file_in_a_conflicting_way)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);
	struct client4 *ben = join(BEN, 1);
	struct machine *old = nlm_machine(CAT);
	struct open_file open = opens(NFS4_OK, ben, .access = READING);

	ck_assert_uint_eq(delegation_offered(ann, WRITING), OPEN_DELEGATE_NONE);
	open = opens(NFS4_OK, ben, .access = WRITING);
	ck_assert_uint_eq(delegation_offered(ann, READING), OPEN_DELEGATE_NONE);
	nfs4_close(&open);
	nlm_gives(GRANTED, LOCK, old, 0);
	ck_assert_uint_eq(delegation_offered(ann, READING), OPEN_DELEGATE_NONE);
	nlm_gives(GRANTED, UNLOCK, old, 0);
	get_delegation(ann, "file", READING);
}
END_TEST

START_TEST(none_is_given_when_they_are_off)
{
	serve_with(LONG_LEASE, "off");

	struct client4 *ann = join_with_callbacks(ANN, 2);

	ck_assert_uint_eq(delegation_offered(ann, READING), OPEN_DELEGATE_NONE);
	ck_assert_uint_eq(delegation_offered(ann, WRITING), OPEN_DELEGATE_NONE);
}
END_TEST

/* A client may have let its programs open and lock the file, and now tells the daemon of that. */
START_TEST(a_recalled_client_turns_its_cached_opens_and_locks_into_real_ones)
{
	serve_with(LONG_LEASE, "on");

	struct delegated ann =
		get_delegation(join_with_callbacks(ANN, (uint32_t)_i), "file", WRITING);
	struct client4 *ben = join(BEN, 1);
	struct opening claim = { .name = "file",
				 .claim = _i == 2 ? CLAIM_DELEG_CUR_FH : CLAIM_DELEGATE_CUR,
				 .delegation = ann.stateid };

	opens(NFS4ERR_DELAY, ben);
	take_recall(&ann);

	struct open_file open = nfs4_open(ann.holder, _i == 2 ? file : root, claim);

	ck_assert_uint_eq(open.result.delegation.type, OPEN_DELEGATE_NONE);
	locks(NFS4_OK, new_locker(open, "locker"), 0);
	succeeds4(ann.holder, op_putfh(file), op_write_text(ann.stateid, 0, "kept"));
	give_back(&ann);
	locks(NFS4ERR_DENIED, locker_of(ben), 0);
	ck_assert_str_eq(nfs4_read(&open), "kept");
}
END_TEST

START_TEST(a_file_that_was_just_recalled_is_not_delegated_again)
{
	serve_with(LONG_LEASE, "on");

	struct delegated ann = get_delegation(join_with_callbacks(ANN, 1), "file", READING);

	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	take_recall(&ann);
	give_back(&ann);
	ck_assert_uint_eq(delegation_offered(ann.holder, READING), OPEN_DELEGATE_NONE);
	succeeds(nfs3_write_text(file, 0, "next"));
}
END_TEST

/* The holder keeps its lease, by renewing at each attempt. */
static void outwait(const struct delegated *delegated)
{
	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	take_recall(delegated);
	wait_until(renew(delegated->holder) != NFS4_OK ||
		   nfs3_ask(&client, nfs3_write_text(file, 0, "next")).status == NFS3_OK);
	ck_assert_int_eq(nfs4_statistic("revocations"), 1);
}

START_TEST(a_delegation_that_is_not_returned_is_revoked_and_flagged_until_it_is_freed)
{
	serve_with("4", "on");

	struct client4 *holder = join_with_callbacks(ANN, 1);
	struct open_file other = nfs4_create(holder, root, "other");
	struct delegated ann = get_delegation(holder, "file", WRITING);

	ck_assert_uint_eq(tested(holder, ann.stateid), NFS4_OK);
	fails4(holder, NFS4ERR_LOCKS_HELD, op_with_stateid(OP_FREE_STATEID, ann.stateid));
	outwait(&ann);
	fails4(holder, NFS4ERR_DELEG_REVOKED, op_putfh(file),
	       op_write_text(ann.stateid, 0, "lost"));
	ck_assert_uint_eq(tested(holder, ann.stateid), NFS4ERR_DELEG_REVOKED);
	ck_assert_uint_eq(holder->status_flags, SEQ4_STATUS_RECALLABLE_STATE_REVOKED);
	succeeds4(holder, op_with_stateid(OP_FREE_STATEID, ann.stateid));
	ck_assert_uint_eq(tested(holder, ann.stateid), NFS4ERR_BAD_STATEID);
	ck_assert_uint_eq(holder->status_flags, 0);
	nfs4_write(&other, 0, "still open");
	ck_assert_str_eq(text_of(file), "next");
	expect_logged_once("has not returned its delegation of " SRV "/file");
}
END_TEST

START_TEST(a_client_that_does_not_know_of_a_revocation_cannot_reclaim)
{
	serve_with("4", "on");

	struct delegated ann = get_delegation(join_with_callbacks(ANN, 0), "file", WRITING);

	opens(NFS4_OK, ann.holder);
	outwait(&ann);
	fails4(ann.holder, NFS4ERR_BAD_STATEID, op_putfh(file),
	       op_write_text(ann.stateid, 0, "lost"));
	restart_with(true, LONG_LEASE);
	come_back(ann.holder);
	reclaims(NFS4ERR_NO_GRACE, ann.holder, .delegation_type = OPEN_DELEGATE_WRITE);
}
END_TEST

START_TEST(nobody_waits_for_the_delegation_of_a_lapsed_client)
{
	serve_with("1", "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);

	wait_until(delegation_offered(ann, READING) == OPEN_DELEGATE_READ);
	await_lapsed_clients(1);
	succeeds(nfs3_write_text(file, 0, "next"));
	ck_assert_uint_eq(renew(ann), NFS4ERR_BADSESSION);
}
END_TEST

START_TEST(the_holder_of_only_a_delegation_reclaims_its_open_after_a_kill)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = get_delegation(join_with_callbacks(ANN, 1), "file", WRITING).holder;

	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();
	opens(NFS4ERR_GRACE, join(BEN, 1));
	come_back(ann);

	struct open_file open = reclaims(NFS4_OK, ann, .delegation_type = OPEN_DELEGATE_WRITE);

	nfs4_write(&open, 0, "back");
}
END_TEST

void add_delegation_tests(TCase *tests)
{
	tcase_add_loop_test(tests, several_clients_hold_read_delegations_while_others_read, 0, 2);
	tcase_add_loop_test(tests, the_holder_of_a_write_delegation_changes_the_file_with_no_recall,
			    0, 2);
	tcase_add_test(tests, none_is_given_unless_the_client_wants_one_and_can_be_called);
	tcase_add_test(tests,
		       none_is_given_while_another_client_uses_the_file_in_a_conflicting_way);
	tcase_add_test(tests, none_is_given_when_they_are_off);
	tcase_add_loop_test(tests,
			    a_recalled_client_turns_its_cached_opens_and_locks_into_real_ones, 0,
			    MINORS);
	tcase_add_test(tests, a_file_that_was_just_recalled_is_not_delegated_again);
	tcase_add_test(tests,
		       a_delegation_that_is_not_returned_is_revoked_and_flagged_until_it_is_freed);
	tcase_add_test(tests, a_client_that_does_not_know_of_a_revocation_cannot_reclaim);
	tcase_add_test(tests, nobody_waits_for_the_delegation_of_a_lapsed_client);
	tcase_add_test(tests, the_holder_of_only_a_delegation_reclaims_its_open_after_a_kill);
}
