/* Restarts that lose the live state: who may reclaim, and how long the others wait. */
#include <sys/mount.h>

#include "tests/nfs4state/suite.h"

static struct client4 *opener_at(const char *address, uint32_t minor)
{
	struct client4 *opener = join(address, minor);

	opens(NFS4_OK, opener);
	return opener;
}

/* A client of 4.0 can show that it has finished only by opening something new. */
static void finish_reclaims(struct client4 *self)
{
	if (self->minor)
		nfs4_finish_reclaims(self);
	else
		nfs4_try_open(self, root, (struct opening){ .name = "absent" });
}

START_TEST(there_is_no_grace_period_if_nothing_was_held)
{
	serve_state();
	join(CAT, 2);

	struct locker *ann = locker_of(join(ANN, (uint32_t)_i / 2));

	locks(NFS4_OK, ann, 0);
	nfs4_close(&ann->open);
	restart_with(_i % 2, LONG_LEASE);
	locks(NFS4_OK, locker_of(join(BEN, 1)), 0);
}
END_TEST

START_TEST(a_client_that_had_lapsed_is_not_waited_for)
{
	serve_with("1", "off");

	struct client4 *ann = opener_at(ANN, 1);

	await_lapsed_clients(1);
	restart_with(false, LONG_LEASE);
	come_back(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
	opener_at(BEN, 1);
	ck_assert_int_eq(times_logged("new opens and locks wait"), 0);
}
END_TEST

/* Its earlier open and close must not leave it marked as holding nothing. */
START_TEST(a_holder_of_only_opens_reclaims_before_any_rival_gets_in)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i / 2);
	struct open_file earlier = opens(NFS4_OK, ann);

	nfs4_close(&earlier);
	opens(NFS4_OK, ann, .deny = DENY_WRITE);
	restart_with(_i % 2, LONG_LEASE);

	struct client4 *ben = join(BEN, 2);
	struct machine *old = nlm_machine(CAT);

	opens(NFS4ERR_GRACE, ben);
	fails4(ben, NFS4ERR_GRACE, op_putfh(file), op_write_text(ANONYMOUS_STATEID, 0, "lost"));
	nlm_gives(DENIED_GRACE_PERIOD, SHARE, old, 0, .access = WRITING);
	come_back(ann);

	struct open_file open = reclaims(NFS4_OK, ann, .deny = DENY_WRITE);

	nfs4_write(&open, 0, "back");
	finish_reclaims(ann);
	opens(NFS4ERR_SHARE_DENIED, ben);
	opens(NFS4_OK, ben, .access = READING);
}
END_TEST

START_TEST(the_grace_period_ends_when_the_last_recorded_client_has_finished)
{
	serve_state();

	struct client4 *ann = opener_at(ANN, 1);
	struct client4 *ben = opener_at(BEN, (uint32_t)_i);

	restart_with(true, LONG_LEASE);

	struct client4 *cat = join(CAT, 1);

	come_back(ann);
	come_back(ben);
	reclaims(NFS4_OK, ann);
	reclaims(NFS4_OK, ben);
	finish_reclaims(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
	opens(NFS4ERR_GRACE, cat, .deny = DENY_WRITE);

	/* ESXi also sends it for each filesystem, which finishes nothing. */
	if (ben->minor)
		succeeds4(ben, op_putfh(root), op_with_word(OP_RECLAIM_COMPLETE, true));
	opens(NFS4ERR_GRACE, cat, .deny = DENY_WRITE);
	finish_reclaims(ben);
	opens(NFS4ERR_SHARE_DENIED, cat, .deny = DENY_WRITE);
}
END_TEST

START_TEST(a_lock_is_reclaimed_and_new_ones_wait)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);

	locks(NFS4_OK, locker_of(ann), 0, 10);
	restart_with(true, LONG_LEASE);
	come_back(ann);

	struct locker *locker = new_locker(reclaims(NFS4_OK, ann), "locker");

	locks(NFS4ERR_GRACE, locker, 20, 10);
	locks(NFS4_OK, locker, 0, 10, .reclaim = true);
	finish_reclaims(ann);
	locks(NFS4ERR_NO_GRACE, locker, 20, 10, .reclaim = true);
	locks(NFS4ERR_DENIED, locker_of(join(BEN, 1)), 9, 1);
}
END_TEST

START_TEST(a_client_that_was_not_recorded_cannot_reclaim)
{
	serve_state();
	opener_at(ANN, 1);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = new_client(BEN, (uint32_t)_i);

	nfs4_register(ben);
	reclaims(NFS4ERR_NO_GRACE, ben);
	finish_reclaims(ben);
	opens(NFS4ERR_GRACE, ben, .deny = DENY_WRITE);
}
END_TEST

START_TEST(a_client_that_missed_one_grace_period_cannot_reclaim_in_the_next)
{
	serve_with("2", "off");

	struct client4 *ann = opener_at(ANN, (uint32_t)_i);

	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, 1);

	wait_until(nfs4_try_open(ben, root, (struct opening){ .name = "file", .deny = DENY_WRITE })
			   .status == NFS4_OK);
	restart_with(true, LONG_LEASE);
	come_back(ann);
	come_back(ben);
	reclaims(NFS4ERR_NO_GRACE, ann);
	reclaims(NFS4_OK, ben);
}
END_TEST

START_TEST(a_client_whose_lock_was_taken_cannot_reclaim_it)
{
	serve_with("1", "off");

	struct client4 *ann = join(ANN, 1);

	locks(NFS4_OK, locker_of(ann), 0);
	await_lapsed_clients(1);
	locks(NFS4_OK, locker_of(join(BEN, 1)), 0);
	restart_with(true, LONG_LEASE);
	come_back(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
}
END_TEST

START_TEST(a_kill_within_the_grace_period_keeps_the_earlier_list)
{
	serve_state();

	struct client4 *ann = opener_at(ANN, (uint32_t)_i);
	struct client4 *ben = opener_at(BEN, 1);

	restart_with(true, LONG_LEASE);
	come_back(ann);
	reclaims(NFS4_OK, ann);
	finish_reclaims(ann);
	restart_with(true, LONG_LEASE);
	come_back(ben);
	come_back(ann);
	reclaims(NFS4_OK, ben);
	reclaims(NFS4_OK, ann);
	finish_reclaims(ben);
	finish_reclaims(ann);
	opener_at(CAT, 1);
}
END_TEST

START_TEST(new_locks_wait_for_the_clients_of_nlm_too)
{
	serve_state();

	struct machine *old = nlm_machine(CAT);

	nlm_gives(GRANTED, LOCK, old, 0);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	server.flags = WORDS("--grace-seconds", LONG_LEASE, "--delegations", "off");
	start_again();
	machine_reconnect(old);
	locks(NFS4ERR_GRACE, locker_of(join(ANN, 1)), 0);
	nlm_gives(GRANTED, LOCK, old, 0, .reclaim = true);
}
END_TEST

START_TEST(reloading_the_exports_starts_no_grace_period)
{
	serve_state();

	struct locker *ann = locker_of(join(ANN, 1));

	locks(NFS4_OK, ann, 0, 1);
	make_directories(WORDS("/run/added"));
	reload_with(SRV TO_ALL "/run/added" TO_ALL);

	struct client4 *ben = join(BEN, 0);

	nfs4_create(ben, nfs4_walk(ben, "/run/added"), "new");
	locks(NFS4ERR_DENIED, locker_of(ben), 0, 1);
	locks(NFS4_OK, ann, 1, 1);
}
END_TEST

/* macOS does this when the server has not restarted. */
START_TEST(an_owner_may_reclaim_an_open_that_it_still_holds)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct open_file held = opens(NFS4_OK, ann, .access = READING);
	struct open_file again = reclaims(NFS4_OK, ann, .access = READING);

	ck_assert(same_state(again.stateid, held.stateid));
	reclaims(NFS4ERR_NO_GRACE, ann, .access = READING | WRITING);
	nfs4_close(&again);
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 0);
	reclaims(NFS4ERR_NO_GRACE, ann, .access = READING);
}
END_TEST

START_TEST(a_lock_that_a_local_program_took_meanwhile_cannot_be_reclaimed)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);

	locks(NFS4_OK, locker_of(ann), 0);
	restart_with(true, LONG_LEASE);
	must(fcntl(open("file", O_RDWR | O_CLOEXEC), F_SETLK,
		   &(struct flock){ .l_type = F_WRLCK }));
	come_back(ann);
	locks(NFS4ERR_RECLAIM_CONFLICT, new_locker(reclaims(NFS4_OK, ann), "locker"), 0,
	      .reclaim = true);
}
END_TEST

/* After a restart it could reclaim neither, and would not be told. */
START_TEST(a_client_that_cannot_be_recorded_opens_but_gets_no_lock_or_delegation)
{
	serve_with(LONG_LEASE, "on");
	must(mount(NULL, server.state, NULL, MS_REMOUNT, "nr_inodes=64"));
	for (int i = 0; mkdir(keep_text("%s/%d", server.state, i), 0700) == 0; i++)
		continue;

	struct locker *ann = locker_of(join_with_callbacks(ANN, 1));

	ck_assert_uint_eq(ann->open.result.delegation.type, OPEN_DELEGATE_NONE);
	locks(NFS4ERR_SERVERFAULT, ann, 0);
	must(mount(NULL, server.state, NULL, MS_REMOUNT, "nr_inodes=128"));
	wait_until(try_lock(ann, (struct range){ 0 }).status == NFS4_OK);
}
END_TEST

START_TEST(from_4_1_on_not_even_an_open_that_is_held_can_be_reclaimed_late)
{
	serve_state();
	reclaims(NFS4ERR_NO_GRACE, opener_at(ANN, 1));
}
END_TEST

void add_grace_tests(TCase *tests)
{
	tcase_add_loop_test(tests, there_is_no_grace_period_if_nothing_was_held, 0, 4);
	tcase_add_test(tests, a_client_that_had_lapsed_is_not_waited_for);
	tcase_add_loop_test(tests, a_holder_of_only_opens_reclaims_before_any_rival_gets_in, 0, 4);
	tcase_add_loop_test(tests, the_grace_period_ends_when_the_last_recorded_client_has_finished,
			    0, 2);
	tcase_add_loop_test(tests, a_lock_is_reclaimed_and_new_ones_wait, 0, 2);
	tcase_add_loop_test(tests, a_client_that_was_not_recorded_cannot_reclaim, 0, 2);
	tcase_add_loop_test(tests, a_client_that_missed_one_grace_period_cannot_reclaim_in_the_next,
			    0, 2);
	tcase_add_test(tests, a_client_whose_lock_was_taken_cannot_reclaim_it);
	tcase_add_loop_test(tests, a_kill_within_the_grace_period_keeps_the_earlier_list, 0, 2);
	tcase_add_test(tests, new_locks_wait_for_the_clients_of_nlm_too);
	tcase_add_test(tests, reloading_the_exports_starts_no_grace_period);
	tcase_add_test(tests, an_owner_may_reclaim_an_open_that_it_still_holds);
	tcase_add_test(tests, a_lock_that_a_local_program_took_meanwhile_cannot_be_reclaimed);
	tcase_add_test(tests,
		       a_client_that_cannot_be_recorded_opens_but_gets_no_lock_or_delegation);
	tcase_add_test(tests, from_4_1_on_not_even_an_open_that_is_held_can_be_reclaimed_late);
}
