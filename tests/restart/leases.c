/* Leases and grace periods that a restart interrupts, and protocols that it switches off. */
#include <string.h>
#include <unistd.h>

#include "tests/restart/suite.h"

static bool live_state_differs(const char *earlier, size_t size)
{
	const void *mark = keep_mark();
	size_t new_size;
	const char *now = local_contents(keep_text("%s/live-state", server.state), &new_size);
	bool differs = new_size != size || memcmp(now, earlier, size) != 0;

	keep_release(mark);
	return differs;
}

/* The daemon saves a lapse up to a second late, and nothing else changes the file meanwhile. */
static struct locker *lapsed_holder(uint32_t minor)
{
	serve_with("lease-seconds = 2\n");

	struct locker *holder = locker_of(member(ANN, minor));
	size_t size;

	locks(NFS4_OK, holder, 0, 2);

	const char *live = local_contents(keep_text("%s/live-state", server.state), &size);

	wait_until(live_state_differs(live, size));
	await_lapsed_clients(1);

	/* The longer lease that the next daemon gives must not revive it. */
	write_settings(LONG_TIMES);
	return holder;
}

START_TEST(a_lapsed_lease_stays_lapsed_and_an_evicted_one_stays_gone)
{
	struct locker *ann = lapsed_holder(1);

	restart(BY_ALL_IN_A_ROW);
	ck_assert_str_eq(local_view("file"), "ww..........");
	ck_assert_int_eq(nfs4_statistic("lapsed_clients"), 1);
	locks(NFS4_OK, locker_of(member(CAT, 2)), 0, 1);
	restart(BY_ALL_IN_A_ROW);
	ck_assert_str_eq(local_view("file"), "w...........");
	ck_assert_uint_eq(renew(ann->open.client), NFS4ERR_BADSESSION);
}
END_TEST

START_TEST(a_lapsed_lease_that_its_client_renews_is_live_again)
{
	struct locker *ann = lapsed_holder(0);

	restart(BY_KILL);
	ck_assert_uint_eq(renew(ann->open.client), NFS4_OK);
	restart(BY_KILL);
	locks(NFS4ERR_DENIED, locker_of(member(CAT, 2)), 0, 1);
	unlocks(ann, 0);
}
END_TEST

START_TEST(a_lease_does_not_run_while_the_daemon_is_down)
{
	enum {
		LEASE_SECONDS = 3
	};

	serve_with(keep_text("lease-seconds = %d\n", LEASE_SECONDS));

	struct locker *ben = locker_of(member(BEN, 1));
	struct locker *ann = locker_of(member(ANN, 1));

	locks(NFS4_OK, ann, 0);
	go_down(BY_KILL);
	sleep(LEASE_SECONDS);
	come_up();
	locks(NFS4ERR_DENIED, ben, 0);
	wait_until(try_lock(ben, (struct range){ 0 }).status == NFS4_OK);
}
END_TEST

/* The client still renews as seldom as it was told to. */
START_TEST(a_lease_is_not_cut_short_by_a_new_setting)
{
	serve_with(LONG_TIMES);
	locks(NFS4_OK, locker_of(member(ANN, 1)), 0);
	write_settings("lease-seconds = 1\n");
	restart(BY_COMMAND);

	struct locker *ben = locker_of(member(BEN, 1));

	await_lapsed_clients(1);
	locks(NFS4ERR_DENIED, ben, 0);
}
END_TEST

static struct locker *reclaim_lock(struct client4 *self, uint64_t offset)
{
	struct locker *locker = new_locker(reclaims(NFS4_OK, self), "locker");

	locks(NFS4_OK, locker, offset, 2, .reclaim = true);
	return locker;
}

#define BEGINS "files were open over NFSv4 before the restart"

START_TEST(a_grace_period_of_version_4_goes_on_for_those_who_had_not_finished)
{
	serve_with(LONG_TIMES);

	struct client4 *finished = member(ANN, 1);
	struct client4 *halfway = member(BEN, 2);
	struct client4 *absent = member(CAT, 1);

	locks(NFS4_OK, locker_of(finished), 0, 2);
	locks(NFS4_OK, locker_of(halfway), 2, 2);
	locks(NFS4_OK, locker_of(absent), 4, 2);
	reboot_daemon();
	nfs4_register(finished);

	struct locker *locker = reclaim_lock(finished, 0);

	nfs4_finish_reclaims(finished);
	nfs4_register(halfway);

	struct locker *unfinished = new_locker(reclaims(NFS4_OK, halfway), "locker");

	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww..........");
	locks(NFS4ERR_GRACE, locker, 4, 2);
	locks(NFS4ERR_NO_GRACE, locker, 4, 2, .reclaim = true);
	locks(NFS4_OK, unfinished, 2, 2, .reclaim = true);
	nfs4_finish_reclaims(halfway);
	locks(NFS4ERR_GRACE, locker, 4, 2);
	nfs4_register(absent);
	reclaim_lock(absent, 4);
	nfs4_finish_reclaims(absent);
	locks(NFS4_OK, locker, 6, 2);

	int periods = times_logged(BEGINS);

	restart(BY_COMMAND);
	ck_assert_int_eq(times_logged(BEGINS), periods);
	restart(WAY);
	locks(NFS4_OK, locker, 8, 2);
	ck_assert_str_eq(local_view("file"), "wwwwwwwwww..");
}
END_TEST

START_TEST(a_grace_period_of_nlm_goes_on_and_keeps_what_was_reclaimed)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0, 2);
	nlm_gives(GRANTED, LOCK, ben, 2, 2);
	reboot_daemon();
	take_notice(ann);
	nlm_gives(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww..........");
	nlm_gives(DENIED_GRACE_PERIOD, LOCK, ann, 2, 2);
	nlm_gives(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	take_notice(ben);
	nlm_gives(GRANTED, LOCK, ben, 2, 2, .reclaim = true);
}
END_TEST

/* Others may have had the lock meanwhile, so its former holder must not get it back unseen. */
START_TEST(what_version_4_held_is_gone_for_good_once_that_has_been_switched_off)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);
	struct machine *old = host("old", CAT);

	locks(NFS4_OK, locker_of(ann), 0, 2);
	nlm_gives(GRANTED, LOCK, old, 2, 2);
	write_settings(LONG_TIMES "nfs-versions = 3\n");
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "..ww........");
	nlm_gives(GRANTED, LOCK, old, 0, 1);
	write_settings(LONG_TIMES);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "w.ww........");
	ck_assert_uint_ne(renew(ann), NFS4_OK);
	nfs4_register(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
	nfs4_finish_reclaims(ann);
	locks(NFS4_OK, locker_of(ann), 1, 1);
}
END_TEST

START_TEST(what_nlm_held_is_gone_for_good_once_that_has_been_switched_off)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 1));
	struct machine *old = host("old", CAT);

	locks(NFS4_OK, ann, 0, 2);
	nlm_gives(GRANTED, LOCK, old, 2, 2);
	write_settings(LONG_TIMES "locks = off\n");
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww..........");
	locks(NFS4_OK, ann, 2, 1);
	write_settings(LONG_TIMES);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "www.........");
	nlm_gives(DENIED, LOCK, old, 2, 2, .reclaim = true);
}
END_TEST

void add_lease_tests(TCase *tests)
{
	tcase_add_test(tests, a_lapsed_lease_stays_lapsed_and_an_evicted_one_stays_gone);
	tcase_add_test(tests, a_lapsed_lease_that_its_client_renews_is_live_again);
	tcase_add_test(tests, a_lease_does_not_run_while_the_daemon_is_down);
	tcase_add_test(tests, a_lease_is_not_cut_short_by_a_new_setting);
	tcase_add_loop_test(
		tests, a_grace_period_of_version_4_goes_on_for_those_who_had_not_finished, 0, WAYS);
	tcase_add_loop_test(tests, a_grace_period_of_nlm_goes_on_and_keeps_what_was_reclaimed, 0,
			    WAYS);
	tcase_add_loop_test(tests,
			    what_version_4_held_is_gone_for_good_once_that_has_been_switched_off, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, what_nlm_held_is_gone_for_good_once_that_has_been_switched_off,
			    0, SINGLE_WAYS);
}
