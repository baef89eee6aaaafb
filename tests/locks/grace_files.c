/* Which files wait in a grace period: only those on which a reclaim may come, if that is known. */
#include "tests/locks/suite.h"
#include "tests/support/box/grace_list.h"

/* Makes the calls that follow be about this file, and creates it if need be. */
static void turn_to(const char *name)
{
	file = local_exists(name) ? handle_of(name) : new_file(name, "", 0666);
}

static void lock_and_kill(void)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	daemon_kill(&server);
}

static void expect_locks_to_wait(const char *name)
{
	turn_to(name);
	asks(DENIED_GRACE_PERIOD, TEST, cat, 8, 2);
	asks(DENIED_GRACE_PERIOD, LOCK, cat, 8, 2);
	asks(DENIED_GRACE_PERIOD, NM_LOCK, cat, 8, 2);
}

static void expect_locks_to_be_granted(const char *name)
{
	turn_to(name);
	asks(GRANTED, TEST, cat, 8, 2);
	asks(GRANTED, LOCK, cat, 8, 2);
	asks(DENIED, LOCK, ben, 8, 2);
}

static void expect_reclaim(void)
{
	turn_to("file");
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
}

START_TEST(a_file_that_had_no_lock_is_locked_at_once)
{
	serve_locks(NULL, NULL);
	local_file("other", "", 0666);
	asks(GRANTED, LOCK, ann, 0, 2);
	restart(_i, LONG_GRACE);
	expect_locks_to_be_granted("other");
	expect_locks_to_wait("file");
	expect_reclaim();
}
END_TEST

START_TEST(a_locked_file_waits_under_any_name)
{
	lock_and_kill();
	daemon_lose_live_state(&server);
	must(rename("file", "moved"));
	start_with(LONG_GRACE);
	expect_locks_to_wait("moved");
	expect_locks_to_be_granted("file");
}
END_TEST

START_TEST(a_lock_that_was_granted_to_a_waiter_makes_its_file_wait)
{
	serve_locks(NULL, NULL);
	ck_assert(lock_locally(F_WRLCK, 0, 2));

	struct call waiting = waits(ann, 0, 2);

	ck_assert(lock_locally(F_UNLCK, 0, 2));
	take_grant(ann, waiting, NLM4_GRANTED);
	restart(true, LONG_GRACE);
	expect_locks_to_wait("file");
	expect_reclaim();
}
END_TEST

START_TEST(shares_and_locks_wait_only_for_their_own_kind)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	turn_to("shared");
	asks(GRANTED, SHARE, ann, 0, .access = READING, .deny = WRITING);
	restart(true, LONG_GRACE);
	asks(DENIED_GRACE_PERIOD, SHARE, ben, 0, .access = WRITING);
	asks(GRANTED, SHARE, ann, 0, .access = READING, .deny = WRITING, .reclaim = true);
	expect_locks_to_be_granted("shared");
	expect_locks_to_wait("file");
	asks(GRANTED, SHARE, ben, 0, .access = WRITING, .deny = WRITING);
}
END_TEST

/* An older release leaves the live state in place too, and that must not count either. */
START_TEST(without_a_list_to_trust_every_file_waits)
{
	lock_and_kill();
	grace_list_befall((enum list_mishap)_i);
	if (_i != LIST_LEFT_BY_OLDER_RELEASE)
		daemon_lose_live_state(&server);
	start_with(LONG_GRACE);
	ck_assert_int_eq(times_logged("grace-files is damaged"), _i == LIST_DAMAGED);
	expect_locks_to_wait("other");
	asks(DENIED_GRACE_PERIOD, SHARE, cat, 0);
	expect_reclaim();

	/* One reclaim does not tell what else was held. */
	restart(true, LONG_GRACE);
	expect_locks_to_wait("other");
}
END_TEST

START_TEST(after_a_rush_of_locks_on_new_files_every_file_waits)
{
	int locked = 0;

	serve_locks(NULL, NULL);
	do {
		ck_assert_int_lt(locked, 100);
		turn_to(keep_text("%d", locked++));
		asks(GRANTED, LOCK, ann, 0, 2);
	} while (grace_list_exists());
	ck_assert_int_ge(locked, 8);
	restart(true, LONG_GRACE);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	expect_locks_to_wait("0");
	expect_locks_to_wait("other");
}
END_TEST

START_TEST(locking_one_file_again_and_again_keeps_the_list)
{
	serve_locks(NULL, NULL);
	for (int i = 0; i < 20; i++) {
		asks(GRANTED, UNLOCK, ann, 0, 0);
		asks(GRANTED, LOCK, ann, 0, 2);
	}
	restart(true, LONG_GRACE);
	expect_locks_to_be_granted("other");
	expect_locks_to_wait("file");
}
END_TEST

START_TEST(a_second_loss_within_the_grace_period_keeps_the_list_and_adds_to_it)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	restart(true, LONG_GRACE);
	expect_locks_to_be_granted("second");
	restart(true, LONG_GRACE);
	expect_locks_to_wait("second");
	asks(GRANTED, LOCK, cat, 8, 2, .reclaim = true);
	expect_locks_to_be_granted("third");
	expect_locks_to_wait("file");
	expect_reclaim();
}
END_TEST

START_TEST(a_lock_that_has_outlasted_a_restart_is_still_on_the_list)
{
	lock_and_kill();
	start_with(LONG_GRACE);
	expect_locks_to_be_granted("second");
	restart(true, LONG_GRACE);
	expect_locks_to_be_granted("third");
	expect_locks_to_wait("file");
	expect_reclaim();
}
END_TEST

/* The host is on the stored list already, so only the list of files has to be written. */
START_TEST(a_list_that_cannot_be_written_is_removed)
{
	serve_locks(NULL, NULL);
	local_file("second", "", 0666);
	asks(GRANTED, LOCK, ann, 0, 2);

	int ballast = fill_state_directory();

	turn_to("second");
	asks(GRANTED, LOCK, ann, 0, 2);
	make_room(ballast);
	restart(true, LONG_GRACE);
	expect_locks_to_wait("second");
}
END_TEST

/* After a loss, the first reply would tell the client of a lock that nobody holds. */
START_TEST(a_saved_reply_to_a_lock_is_replayed_only_while_the_live_state_lasts)
{
	bool is_lost = _i;

	serve_locks(NULL, NULL);
	ann->client = dial((struct route){ .from = ANN, .udp = true });

	struct call lock = LOCK(ann, 0, 2);

	answered(GRANTED, ann, lock);
	daemon_kill(&server);
	if (is_lost)
		daemon_lose_live_state(&server);
	daemon_start(&server, WORDS("--grace-seconds", LONG_GRACE));
	ck_assert_uint_eq(nlm_ask(ann, lock).status,
			  is_lost ? NLM4_DENIED_GRACE_PERIOD : NLM4_GRANTED);
	ck_assert_int_eq(daemon_statistic(&server, "drc.hits"), !is_lost);
	ck_assert_str_eq(local_view(), is_lost ? "............" : "ww..........");
}
END_TEST

void add_grace_file_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_file_that_had_no_lock_is_locked_at_once, 0, 2);
	tcase_add_test(tests, a_locked_file_waits_under_any_name);
	tcase_add_test(tests, a_lock_that_was_granted_to_a_waiter_makes_its_file_wait);
	tcase_add_test(tests, shares_and_locks_wait_only_for_their_own_kind);
	tcase_add_loop_test(tests, without_a_list_to_trust_every_file_waits, 0, LIST_MISHAPS);
	tcase_add_test(tests, after_a_rush_of_locks_on_new_files_every_file_waits);
	tcase_add_test(tests, locking_one_file_again_and_again_keeps_the_list);
	tcase_add_test(tests, a_second_loss_within_the_grace_period_keeps_the_list_and_adds_to_it);
	tcase_add_test(tests, a_lock_that_has_outlasted_a_restart_is_still_on_the_list);
	tcase_add_test(tests, a_list_that_cannot_be_written_is_removed);
	tcase_add_loop_test(
		tests, a_saved_reply_to_a_lock_is_replayed_only_while_the_live_state_lasts, 0, 2);
}
