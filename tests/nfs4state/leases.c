/* Clients that fall silent, restart, or share a name. */
#include <unistd.h>

#include "tests/nfs4state/suite.h"

static struct locker *holder_at(const char *address, uint32_t minor, struct range range)
{
	struct locker *holder = locker_of(join(address, minor));

	ck_assert_uint_eq(try_lock(holder, range).status, NFS4_OK);
	return holder;
}

START_TEST(after_ten_silent_leases_with_no_conflict_everything_still_works)
{
	struct locker *sleepers[MINORS];

	serve_with("1", "off");

	/* libnfs never renews, and may have no file open. */
	struct client4 *idle = join(CAT, 0);
	struct open_file closed = opens(NFS4_OK, idle);

	nfs4_close(&closed);
	for (uint32_t i = 0; i < MINORS; i++)
		sleepers[i] = holder_at(keep_text("127.0.1.%u", i + 1), i,
					(struct range){ i, .length = 1 });
	sleep(10);
	ck_assert_int_eq(nfs4_statistic("lapsed_clients"), MINORS + 1);
	opens(NFS4_OK, idle);
	for (uint32_t i = 0; i < MINORS; i++) {
		ck_assert_uint_eq(renew(sleepers[i]->open.client), NFS4_OK);
		ck_assert_uint_eq(sleepers[i]->open.client->status_flags, 0);
		nfs4_write(&sleepers[i]->open, i, "!");
		unlocks(sleepers[i], i, 1);
		nfs4_close(&sleepers[i]->open);
	}
	ck_assert_str_eq(text_of(file), "!!!t");
}
END_TEST

START_TEST(the_first_conflicting_lock_after_a_lapse_succeeds_and_ends_all_of_the_holders_state)
{
	serve_with("1", "off");

	struct locker *ann = holder_at(ANN, (uint32_t)_i, (struct range){ 0 });
	struct client4 *sleeper = ann->open.client;
	struct open_file other = nfs4_create(sleeper, root, "other");

	await_lapsed_clients(1);
	if (_i == 2) {
		struct machine *old = nlm_machine(CAT);

		nlm_gives(GRANTED, LOCK, old, 0);
	} else {
		holder_at(BEN, 1, (struct range){ 0 });
	}
	ck_assert_uint_eq(renew(sleeper), status_when_ended(sleeper));
	fails4(sleeper, status_when_ended(sleeper), op_putfh(file),
	       op_write_text(ann->stateid, 0, "lost"));
	fails4(sleeper, status_when_ended(sleeper), op_putfh(other.handle),
	       op_read(other.stateid, 0, 1));
	ck_assert_int_eq(nfs4_statistic("evicted_clients"), 1);
}
END_TEST

START_TEST(the_first_conflicting_open_after_a_lapse_succeeds)
{
	serve_with("1", "off");

	struct client4 *ann = join(ANN, (uint32_t)_i);

	opens(NFS4_OK, ann, .deny = DENY_BOTH);
	await_lapsed_clients(1);
	opens(NFS4_OK, join(BEN, 2));
	ck_assert_uint_eq(renew(ann), status_when_ended(ann));
}
END_TEST

START_TEST(a_request_that_does_not_conflict_leaves_a_lapsed_client_alone)
{
	serve_with("1", "off");

	struct locker *ann = holder_at(ANN, 1, (struct range){ .length = 10, .shared = true });

	await_lapsed_clients(1);

	struct locker *ben = holder_at(BEN, 1, (struct range){ .shared = true });

	locks(NFS4_OK, ben, 10, 10);
	unlocks(ann, 0, 10);
}
END_TEST

/* If the test is slow, the holders have lapsed before it asks, and it need not wait. */
START_TEST(a_waiter_gets_a_lock_that_two_lapsed_clients_held)
{
	serve_with("2", "off");

	struct machine *old = nlm_machine(CAT);
	struct locker *ann = holder_at(ANN, 0, (struct range){ .shared = true });
	struct locker *ben = holder_at(BEN, 1, (struct range){ .shared = true });
	struct call waiting = nlm_call(old, NLM4_LOCK, file, (struct lock){ .wait = true });

	if (nlm_ask(old, waiting).status != NLM4_GRANTED) {
		struct grant grant = nlm_await_grant(old, waiting);

		nlm_answer_grant(old, &grant, NLM4_GRANTED);
	}
	ck_assert_uint_eq(renew(ann->open.client), NFS4ERR_EXPIRED);
	ck_assert_uint_eq(renew(ben->open.client), NFS4ERR_BADSESSION);
	expect_in(control(WORDS("locks")), "held " CAT " old ");
}
END_TEST

/* Some versions of Linux send no RECLAIM_COMPLETE after they have lost a lease. */
START_TEST(a_client_that_was_cut_off_can_create_a_file_without_reclaim_complete)
{
	struct opening creation = { .name = "new", .create = true };
	uint32_t status;

	serve_with("1", "off");

	struct client4 *ann = holder_at(ANN, 1, (struct range){ 0 })->open.client;

	await_lapsed_clients(1);
	holder_at(BEN, 1, (struct range){ 0 });
	ck_assert_uint_eq(renew(ann), NFS4ERR_BADSESSION);
	come_back(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
	wait_until((status = nfs4_try_open(ann, root, creation).status) != NFS4ERR_GRACE);
	ck_assert_uint_eq(status, NFS4_OK);
}
END_TEST

START_TEST(a_client_that_restarts_loses_its_state_once_it_is_confirmed)
{
	serve_state();

	struct client4 *before = holder_at(ANN, (uint32_t)_i, (struct range){ 0 })->open.client;
	struct locker *ben = locker_of(join(BEN, 1));
	struct client4 *after = new_client(ANN, before->minor);

	after->verifier++;

	struct op proposal = _i ? op_exchange_id(ANN, after->verifier, 0)
				: op_setclientid(ANN, after->verifier, after->callback_address);

	ck_assert_uint_eq(nfs4_ask_bare(after, OPS(proposal)).status, NFS4_OK);
	locks(NFS4ERR_DENIED, ben, 0);
	nfs4_register(after);
	locks(NFS4_OK, ben, 0);
	ck_assert_uint_eq(renew(before), status_when_ended(before));
}
END_TEST

START_TEST(another_user_cannot_take_the_name_of_a_client_that_has_state)
{
	serve_state();

	struct locker *ann = holder_at(ANN, (uint32_t)_i, (struct range){ 0 });
	struct client4 *user = new_client(ANN, (uint32_t)_i);
	struct op proposal =
		_i ? op_exchange_id(ANN, 2, 0) : op_setclientid(ANN, 2, user->callback_address);

	user->rpc.identity.uid = BOB;
	ck_assert_uint_eq(nfs4_ask_bare(user, OPS(proposal)).status, NFS4ERR_CLID_INUSE);
	unlocks(ann, 0);
}
END_TEST

START_TEST(two_machines_with_one_name_harm_nobody_and_are_logged)
{
	serve_state();

	struct locker *ann = holder_at(ANN, (uint32_t)_i, (struct range){ .length = 1 });
	struct locker *cat = holder_at(CAT, 2, (struct range){ 1, .length = 1 });
	struct client4 *clone = new_client(BEN, (uint32_t)_i);

	clone->name = ANN;
	clone->verifier++;
	nfs4_register(clone);
	nfs4_finish_reclaims(clone);

	struct locker *ben = locker_of(clone);

	for (int round = 0; round < 5; round++) {
		come_back(ann->open.client);
		come_back(clone);
		locks(NFS4ERR_DENIED, ben, 0, 1);
		nfs4_write(&ann->open, 0, "a");
		nfs4_write(&ben->open, 1, "b");
		nfs4_write(&cat->open, 2, "c");
	}
	ck_assert_str_eq(text_of(file), "abct");
	expect_in(daemon_log(&server), ANN " and " BEN " both call themselves");
}
END_TEST

START_TEST(io_with_a_stateid_renews_the_lease)
{
	serve_with("1", "off");

	struct open_file open = opens(NFS4_OK, join(ANN, (uint32_t)_i));

	await_lapsed_clients(1);
	wait_until(*nfs4_read(&open) && nfs4_statistic("lapsed_clients") == 0);
}
END_TEST

START_TEST(a_client_id_does_not_follow_from_the_earlier_ones)
{
	uint64_t ids[8];
	int equal_steps = 0;

	serve_state();
	for (int i = 0; i < COUNT_OF(ids); i++)
		ids[i] = join(keep_text("127.0.1.%d", i + 1), (uint32_t)_i)->id;
	for (int i = 2; i < COUNT_OF(ids); i++)
		equal_steps += ids[i] - ids[i - 1] == ids[i - 1] - ids[i - 2];
	ck_assert_int_eq(equal_steps, 0);
}
END_TEST

/* A denied lock tells anyone the id of its holder. */
START_TEST(another_host_must_name_a_client_before_it_can_use_its_id)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct client4 *other = new_client(BEN, 1);
	struct ops creation = OPS(op_create_session(ann->id, ann->sequence, 0, ann->fore));
	struct ops destruction = OPS(op_with_client(OP_DESTROY_CLIENTID, ann->id));

	succeeds4(ann, op_destroy_session(ann->slot.session));
	ck_assert_uint_eq(nfs4_ask_bare(other, creation).status, NFS4ERR_STALE_CLIENTID);
	ck_assert_uint_eq(nfs4_ask_bare(other, destruction).status, NFS4ERR_STALE_CLIENTID);

	/* A machine with two addresses does this. */
	other->name = ann->name;
	nfs4_register(other);
	ck_assert_uint_eq(other->id, ann->id);
	opens(NFS4_OK, other);
}
END_TEST

void add_lease_tests(TCase *tests)
{
	tcase_add_test(tests, after_ten_silent_leases_with_no_conflict_everything_still_works);
	tcase_add_loop_test(
		tests,
		the_first_conflicting_lock_after_a_lapse_succeeds_and_ends_all_of_the_holders_state,
		0, MINORS);
	tcase_add_loop_test(tests, the_first_conflicting_open_after_a_lapse_succeeds, 0, 2);
	tcase_add_test(tests, a_request_that_does_not_conflict_leaves_a_lapsed_client_alone);
	tcase_add_test(tests, a_waiter_gets_a_lock_that_two_lapsed_clients_held);
	tcase_add_test(tests, a_client_that_was_cut_off_can_create_a_file_without_reclaim_complete);
	tcase_add_loop_test(tests, a_client_that_restarts_loses_its_state_once_it_is_confirmed, 0,
			    2);
	tcase_add_loop_test(tests, another_user_cannot_take_the_name_of_a_client_that_has_state, 0,
			    2);
	tcase_add_loop_test(tests, two_machines_with_one_name_harm_nobody_and_are_logged, 0, 2);
	tcase_add_loop_test(tests, io_with_a_stateid_renews_the_lease, 0, 2);
	tcase_add_loop_test(tests, a_client_id_does_not_follow_from_the_earlier_ones, 0, 2);
	tcase_add_test(tests, another_host_must_name_a_client_before_it_can_use_its_id);
}
