/* What local programs do while no daemon runs. */
#include <unistd.h>

#include "tests/restart/suite.h"

#define TAKEN "has lost its locks on " SRV "/file: a local program took one"

/* Returns the descriptor that holds the second byte of "file". */
static int steal_in_the_gap(enum way way)
{
	go_down(way);

	int thief = local_lock("file", 1, 1);

	must(thief);
	come_up();
	return thief;
}

/* Given a flag in SEQUENCE, Linux would give up its other locks too. */
static void expect_revoked(const struct locker *locker)
{
	struct client4 *holder = locker->open.client;

	fails4(holder, NFS4ERR_ADMIN_REVOKED, op_putfh(locker->open.handle),
	       op_write_text(locker->stateid, 0, "lost"));
	if (holder->minor) {
		ck_assert_uint_eq(tested(holder, locker->stateid), NFS4ERR_ADMIN_REVOKED);
		ck_assert_uint_eq(holder->status_flags, 0);
	}
}

/* As a client does that has been told. */
static void forget_locks(const struct locker *locker)
{
	struct client4 *holder = locker->open.client;

	succeeds4(holder, holder->minor ? op_with_stateid(OP_FREE_STATEID, locker->stateid)
					: op_release_lockowner(locker->owner));
}

START_TEST(a_lock_of_version_4_that_was_taken_in_the_gap_is_revoked_and_no_other)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);
	struct locker *robbed = locker_of(ann);
	struct locker *spared = lock_new_file(ann, "other");
	struct locker *ben = locker_of(member(BEN, 1));

	locks(NFS4_OK, robbed, 0, 2);
	locks(NFS4_OK, robbed, 4, 2);
	locks(NFS4_OK, ben, 8, 2);
	must(close(steal_in_the_gap(_i % WAYS_WITH_A_GAP)));
	expect_logged_once("client (" ANN ") " TAKEN);
	ck_assert_int_eq(recovery("lost_locks"), 1);
	ck_assert_str_eq(local_view("file"), "........ww..");
	ck_assert(!is_locally_free("other"));
	expect_revoked(robbed);
	locks(NFS4ERR_ADMIN_REVOKED, robbed, 0, 2);
	unlocks(spared, 0);
	unlocks(ben, 0);
	ck_assert_str_eq(nfs4_read(&robbed->open), "text");
	forget_locks(robbed);
	locks(NFS4_OK, new_locker(robbed->open, "locker"), 0, 2);
}
END_TEST

START_TEST(a_loss_is_still_reported_after_another_restart)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, MINOR));

	locks(NFS4_OK, ann, 0);
	must(close(steal_in_the_gap(BY_KILL)));
	restart(WAY);
	ck_assert(is_locally_free("file"));
	expect_revoked(ann);
	forget_locks(ann);
	restart(BY_KILL);
	fails4(ann->open.client, NFS4ERR_BAD_STATEID, op_putfh(file), op_read(ann->stateid, 0, 1));
	locks(NFS4_OK, new_locker(ann->open, "locker"), 0);
}
END_TEST

START_TEST(a_client_that_was_not_yet_told_of_a_loss_cannot_reclaim_after_a_reboot)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, (uint32_t)_i);

	locks(NFS4_OK, locker_of(ann), 0);
	opens(NFS4_OK, member(BEN, 1));
	must(close(steal_in_the_gap(BY_KILL)));
	reboot_daemon();
	nfs4_register(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
}
END_TEST

START_TEST(a_lock_that_a_local_program_took_beside_it_loses_nothing)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 1));

	locks(NFS4_OK, ann, 0, 1);
	locks(NFS4_OK, ann, 2, 1);
	steal_in_the_gap(BY_KILL);
	ck_assert_str_eq(local_view("file"), "www.........");
	ck_assert_int_eq(recovery("lost_locks"), 0);
	unlocks(ann, 0);
}
END_TEST

static uint32_t reclaim_all_of(struct machine *machine, struct handle target)
{
	struct lock lock = { .reclaim = true };

	return nlm_ask(machine, nlm_call(machine, NLM4_LOCK, target, lock)).status;
}

/* The local program has let go by then, so only the daemon's memory can refuse the reclaim. */
START_TEST(only_the_host_that_lost_a_lock_is_notified_and_it_reclaims_the_others)
{
	serve_with(LONG_TIMES);

	struct handle other = new_file("other", "", 0666);
	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0, 2);
	nlm_gives(GRANTED, LOCK, ben, 8, 2);
	ck_assert_uint_eq(nlm_ask(ann, nlm_call(ann, NLM4_LOCK, other, (struct lock){ 0 })).status,
			  NLM4_GRANTED);
	must(close(steal_in_the_gap(WAY)));
	expect_logged_once("ann (" ANN ") " TAKEN);
	ck_assert_int_eq(recovery("lost_locks"), 1);
	ck_assert(!is_locally_free("other"));
	take_notice(ann);
	nlm_gives(DENIED, LOCK, ann, 0, 2, .reclaim = true);
	ck_assert_uint_eq(reclaim_all_of(ann, other), NLM4_GRANTED);
	nlm_gives(GRANTED, LOCK, ben, 0, 1);
	ck_assert_str_eq(local_view("file"), "w.......ww..");
	ck_assert(!machine_is_called(ben));
}
END_TEST

/* A host ignores a notice with a number that it has had. */
START_TEST(each_loss_is_notified_with_a_new_number)
{
	uint32_t numbers[2];

	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);

	for (int i = 0; i < COUNT_OF(numbers); i++) {
		nlm_gives(GRANTED, LOCK, ann, 0);
		must(close(steal_in_the_gap(BY_KILL)));
		numbers[i] = take_notice(ann);
	}
	ck_assert_uint_gt(numbers[1], numbers[0]);
}
END_TEST

/* The host does not listen at first, so all that it reads is from the last daemon. */
START_TEST(a_notice_of_a_loss_that_was_not_answered_is_sent_by_the_next_daemon)
{
	serve_with(LONG_TIMES);

	struct machine *ann = machine_new("ann", (struct route){ .from = ANN });

	nlm_gives(GRANTED, LOCK, ann, 0);
	must(close(steal_in_the_gap(BY_KILL)));
	go_down(WAY);
	machine_listen(ann);
	come_up();
	take_notice(ann);
	machine_reconnect(ann);
	nlm_gives(DENIED, LOCK, ann, 0, .reclaim = true);
}
END_TEST

/* Windows has no status monitor, so the log is all that can tell. */
START_TEST(a_lost_lock_of_windows_is_logged_and_its_share_is_kept)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, NM_LOCK, ann, 0, 4);
	nlm_gives(GRANTED, SHARE, ann, 0, .access = READING, .deny = WRITING);
	steal_in_the_gap(BY_KILL);
	expect_logged_once("ann (" ANN ") " TAKEN);
	ck_assert_int_eq(recovery("lost_locks"), 1);
	nlm_gives(GRANTED, NM_LOCK, ben, 2, 2);
	nlm_gives(DENIED, SHARE, ben, 0, .access = WRITING);
}
END_TEST

START_TEST(a_file_that_was_removed_in_the_gap_is_stale_and_its_successor_is_free)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, (uint32_t)_i);
	struct locker *gone = locker_of(ann);
	struct locker *spared = lock_new_file(ann, "other");

	locks(NFS4_OK, gone, 0);
	go_down(BY_KILL);
	must(unlink("file"));
	local_file("file", "another", 0666);
	come_up();
	ck_assert(is_locally_free("file"));
	ck_assert_int_eq(recovery("lost_locks"), 1);
	expect_logged_once("the file has gone");
	fails4(ann, NFS4ERR_STALE, op_putfh(file), op_read(gone->open.stateid, 0, 1));
	unlocks(spared, 0);
	nfs4_close(&gone->open);
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 1);
	locks(NFS4_OK, locker_of(member(BEN, 1)), 0);
}
END_TEST

START_TEST(a_file_that_was_renamed_in_the_gap_keeps_its_lock)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 1));

	locks(NFS4_OK, ann, 0, 2);
	go_down(BY_KILL);
	make_directories(WORDS("away"));
	must(rename("file", "away/moved"));
	come_up();
	ck_assert_str_eq(local_view("away/moved"), "ww..........");
	ck_assert_str_eq(nfs4_read(&ann->open), "text");
	unlocks(ann, 0);
}
END_TEST

void add_loss_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    a_lock_of_version_4_that_was_taken_in_the_gap_is_revoked_and_no_other,
			    0, MINORS);
	tcase_add_loop_test(tests, a_loss_is_still_reported_after_another_restart, 0, SINGLE_WAYS);
	tcase_add_loop_test(tests,
			    a_client_that_was_not_yet_told_of_a_loss_cannot_reclaim_after_a_reboot,
			    0, 2);
	tcase_add_test(tests, a_lock_that_a_local_program_took_beside_it_loses_nothing);
	tcase_add_loop_test(tests,
			    only_the_host_that_lost_a_lock_is_notified_and_it_reclaims_the_others,
			    0, WAYS_WITH_A_GAP);
	tcase_add_test(tests, each_loss_is_notified_with_a_new_number);
	tcase_add_loop_test(tests,
			    a_notice_of_a_loss_that_was_not_answered_is_sent_by_the_next_daemon, 0,
			    WAYS_WITH_A_GAP);
	tcase_add_test(tests, a_lost_lock_of_windows_is_logged_and_its_share_is_kept);
	tcase_add_loop_test(tests,
			    a_file_that_was_removed_in_the_gap_is_stale_and_its_successor_is_free,
			    0, MINORS);
	tcase_add_test(tests, a_file_that_was_renamed_in_the_gap_keeps_its_lock);
}
