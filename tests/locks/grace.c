/*
 * Restarts that lose the live state, and their grace period. A test that works inside the period
 * makes it too long to end.
 */
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/locks/suite.h"

#define SHORT_GRACE "1"

static void await_end_of_grace(void)
{
	wait_until(nlm_ask(cat, TEST(cat, 0)).status != NLM4_DENIED_GRACE_PERIOD);
}

/*
 * Answers the SM_NOTIFY for each of the server's two names, and returns the state number in them.
 */
static uint32_t take_notice(struct machine *machine)
{
	char host[HOST_NAME_MAX + 1] = "";
	uint32_t states[2];

	must(gethostname(host, sizeof(host) - 1));
	for (int i = 0; i < COUNT_OF(states); i++) {
		struct callback notice = machine_await(machine, NSM_PROGRAM, NSM1_NOTIFY);
		const char *name = get_text(&notice.call.arguments);

		ck_assert(notice.udp);
		ck_assert_str_eq(notice.from, machine->client.route.to);
		ck_assert_str_eq(name, i ? host : notice.from);
		states[i] = get_u32(&notice.call.arguments);
		get_end(&notice.call.arguments);
		callback_reply(&notice, (struct xdr){ 0 });
	}
	ck_assert(states[0] == states[1] && states[0] % 2 == 1);
	return states[0];
}

START_TEST(only_former_holders_reclaim_while_all_else_waits)
{
	serve_locks(NULL, NULL);
	ann->client = dial((struct route){ .from = ANN, .to = "127.0.0.9" });
	ann->name = "a name with\n%20 in it";
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);
	asks(GRANTED, SHARE, ben, 0);
	restart(_i, LONG_GRACE);
	ck_assert_uint_eq(take_notice(ann), take_notice(ben));
	ck_assert_int_gt(lock_statistic("grace_seconds_left"), 1);

	asks(DENIED_GRACE_PERIOD, LOCK, ann, 8, 2, .wait = true);
	asks(DENIED_GRACE_PERIOD, TEST, cat, 8, 2);
	asks(DENIED_GRACE_PERIOD, NM_LOCK, cat, 8, 2);
	asks(DENIED_GRACE_PERIOD, SHARE, cat, 0);
	succeeds(nfs3_write_text(file, 0, "text"));
	ck_assert_str_eq(text_of(file), "text");

	asks(DENIED, LOCK, cat, 0, 2, .reclaim = true);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	ck_assert(lock_locally(F_RDLCK, 5, 1));
	asks(DENIED, LOCK, ben, 4, 2, .reclaim = true, .wait = true);
	ben->name = "another";
	asks(DENIED, LOCK, ben, 8, 2, .reclaim = true);
	ck_assert_str_eq(local_view(), "ww..........");
	ck_assert(!machine_is_called(cat));

	asks(DENIED, NM_LOCK, cat, 8, 2, .reclaim = true);

	/* The daemon keeps no record of who had share reservations. */
	asks(GRANTED, SHARE, cat, 0, .reclaim = true);
}
END_TEST

START_TEST(a_notice_reaches_an_ipv6_client)
{
	struct route route = { .from = "fd00::5", .to = "fd00::9" };

	sandbox_add_address(route.from);
	sandbox_add_address(route.to);
	serve_locks(NULL, NULL);
	ann = machine_new("ann", route);
	machine_listen(ann);
	asks(GRANTED, LOCK, ann, 0, 0);
	restart(true, LONG_GRACE);
	take_notice(ann);
	asks(GRANTED, LOCK, ann, 0, 0, .reclaim = true);
}
END_TEST

START_TEST(without_a_monitored_lock_there_is_no_grace_period)
{
	serve_locks(NULL, NULL);
	for (int round = 0; round < 2; round++) {
		asks(GRANTED, NM_LOCK, ben, 4, 2);
		asks(GRANTED, SHARE, ben, 0);
		asks(DENIED, LOCK, cat, 4, 2);
		asks(GRANTED, LOCK, ann, 0, 2);
		asks(GRANTED, UNLOCK, ann, 0, 0);
		restart(round == 0, LONG_GRACE);
	}
	asks(GRANTED, LOCK, ann, 0, 0);
	ck_assert(!machine_is_called(ann) && !machine_is_called(ben));

	/* And that is not believed for longer than it is true. */
	restart(true, LONG_GRACE);
	asks(GRANTED, LOCK, ann, 0, 0, .reclaim = true);
}
END_TEST

START_TEST(after_a_crash_of_the_machine_a_recent_holder_counts)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	daemon_kill(&server);
	local_file("/run/boot_id", "00000000-0000-4000-8000-000000000001\n", 0444);
	must(mount("/run/boot_id", "/proc/sys/kernel/random/boot_id", NULL, MS_BIND, NULL));
	start_with(LONG_GRACE);
	take_notice(ann);
	asks(DENIED_GRACE_PERIOD, LOCK, ben, 0, 0);
}
END_TEST

START_TEST(a_restart_within_the_grace_period_loses_nobody)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);
	restart(true, LONG_GRACE);

	uint32_t state = take_notice(ann);

	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	restart(true, LONG_GRACE);
	restart(false, LONG_GRACE);
	ck_assert_uint_gt(take_notice(ann), state);
	asks(GRANTED, LOCK, ben, 4, 2, .reclaim = true);
}
END_TEST

START_TEST(who_misses_the_grace_period_has_lost_its_locks_for_good)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	restart(true, SHORT_GRACE);

	struct call early = LOCK(ben, 0, 4);

	wait_until(nlm_ask(ben, early).status != NLM4_DENIED_GRACE_PERIOD);
	ck_assert_str_eq(local_view(), "wwww........");
	ck_assert_int_eq(lock_statistic("grace_seconds_left"), 0);
	expect_logged_once("ann (" ANN ") has not answered");

	/* The status is not "grace period", after which the client would retry for ever. */
	asks(DENIED, LOCK, ann, 8, 2, .reclaim = true);
	asks(DENIED, SHARE, ann, 0, .reclaim = true);
	expect_logged_once("was not reclaimed in time");

	/* The daemon is still trying to notify this client. */
	take_notice(ann);
	restart(true, LONG_GRACE);
	asks(DENIED, LOCK, ann, 0, 2, .reclaim = true);
	asks(GRANTED, LOCK, ben, 0, 4, .reclaim = true);
}
END_TEST

/* Returns false if the machine was too busy to reclaim in time. */
static bool reclaims_in_a_short_grace_period(void)
{
	asks(GRANTED, LOCK, ann, 0, 2);
	restart(true, SHORT_GRACE);
	return nlm_ask(ann, LOCK(ann, 0, 2, .reclaim = true)).status == NLM4_GRANTED;
}

START_TEST(a_reclaimed_lock_outlasts_the_grace_period)
{
	serve_locks(NULL, NULL);
	wait_until(reclaims_in_a_short_grace_period());
	await_end_of_grace();
	asks(DENIED, LOCK, ben, 0, 0);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
	asks(DENIED, LOCK, ann, 0, 3, .reclaim = true);
	restart(true, LONG_GRACE);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
}
END_TEST

/* Ann and Ben had locks, and Ann has reclaimed hers. */
static void take_over_as_a_standby(void)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_with_flags(WORDS("--grace-seconds", LONG_GRACE, "--standby"));
	take_notice(ann);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
}

static void let_grace_run_for(int seconds)
{
	int64_t wanted = lock_statistic("grace_seconds_left") - seconds;

	wait_until(lock_statistic("grace_seconds_left") <= wanted);
}

/* Ben's answer shows only that the daemon can reach him, and his lock call only the reverse. */
START_TEST(after_a_takeover_it_ends_once_every_holder_has_answered_and_called)
{
	take_over_as_a_standby();
	if (_i)
		take_notice(ben);
	else
		asks(DENIED_GRACE_PERIOD, TEST, ben, 8, 2);
	let_grace_run_for(5);
	asks(DENIED_GRACE_PERIOD, LOCK, cat, 4, 2);
	asks(GRANTED, LOCK, ben, 4, 2, .reclaim = true);
	if (!_i)
		take_notice(ben);
	await_end_of_grace();
	asks(DENIED, LOCK, cat, 4, 2);
	asks(GRANTED, LOCK, cat, 8, 2);
}
END_TEST

/* Its next reclaim may have been lost, and Linux sends that again only after 10 seconds. */
START_TEST(after_a_takeover_it_waits_longer_for_a_client_that_uses_udp)
{
	take_over_as_a_standby();
	ben->client = dial((struct route){ .from = BEN, .udp = true });
	take_notice(ben);
	asks(GRANTED, LOCK, ben, 4, 1, .reclaim = true);
	let_grace_run_for(5);
	asks(GRANTED, LOCK, ben, 5, 1, .reclaim = true);
}
END_TEST

START_TEST(after_a_takeover_a_notice_waits_for_the_address)
{
	program_run(WORDS("ip", "address", "add", "192.0.2.10/32", "dev", "lo"));
	serve_locks(NULL, NULL);
	ann->client = dial((struct route){ .from = ANN, .to = "192.0.2.10" });
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	program_run(WORDS("ip", "address", "delete", "192.0.2.10/32", "dev", "lo"));
	server.flags = WORDS("--grace-seconds", LONG_GRACE, "--standby");
	start_again();
	take_notice(ben);
	program_run(WORDS("ip", "address", "add", "192.0.2.10/32", "dev", "lo"));
	take_notice(ann);
}
END_TEST

static void clear(const char *address)
{
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "clear", address)).status, 0);
}

/* The client may only have lost its network, and still believe that it holds the lock. */
START_TEST(a_client_that_was_cleared_cannot_reclaim)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, cat, 4, 2);
	clear(ANN);
	asks(GRANTED, LOCK, ben, 0, 2);
	restart(true, LONG_GRACE);
	asks(DENIED, LOCK, ann, 0, 2, .reclaim = true);
	asks(GRANTED, LOCK, ben, 0, 2, .reclaim = true);
}
END_TEST

START_TEST(a_damaged_list_of_hosts_stops_the_start)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0);
	daemon_stop(&server);

	const char *path = keep_text("%s/lock-hosts", server.state);
	char *text = local_contents(path, NULL);

	*strstr(text, "ann") = 'A';
	local_file(path, text, 0600);

	struct outcome start = daemon_try(&server, NULL);

	ck_assert_int_eq(start.status, 1);
	expect_in(start.errors, "lock-hosts");
	expect_in(start.errors, "remove it");
	ck_assert_str_eq(local_contents(path, NULL), text);
	must(unlink(path));
	daemon_lose_live_state(&server);
	start_with(LONG_GRACE);
	asks(GRANTED, LOCK, ben, 0, 0);
}
END_TEST

START_TEST(no_lock_is_granted_whose_holder_cannot_be_stored)
{
	serve_locks(NULL, NULL);

	int ballast = fill_state_directory();

	asks(DENIED_NOLOCKS, LOCK, ann, 0, 0);
	ck_assert_str_eq(local_view(), "............");
	make_room(ballast);
	asks(GRANTED, LOCK, ann, 0, 0);
}
END_TEST

/* Ben is on the stored list already, so a new lock of his would need no write. */
START_TEST(the_grace_period_lasts_until_those_who_missed_it_are_off_the_list)
{
	int ballast = 0;

	serve_locks(NULL, NULL);
	do { /* again if the machine was too busy to do this within the grace period */
		make_room(ballast);
		await_end_of_grace();
		asks(GRANTED, LOCK, ann, 0, 2);
		asks(GRANTED, LOCK, ben, 4, 2);
		restart(true, SHORT_GRACE);
		ballast = fill_state_directory();
	} while (nlm_ask(ben, LOCK(ben, 4, 2, .reclaim = true)).status != NLM4_GRANTED);

	wait_until(times_logged("new locks wait until") || times_logged("locks is over"));
	asks(DENIED_GRACE_PERIOD, LOCK, ben, 0, 2);
	make_room(ballast);
	await_end_of_grace();
	asks(GRANTED, LOCK, ben, 0, 2);
	restart(true, LONG_GRACE);
	asks(DENIED, LOCK, ann, 0, 2, .reclaim = true);
	asks(GRANTED, LOCK, ben, 0, 2, .reclaim = true);
}
END_TEST

START_TEST(locks_are_not_cleared_while_their_holder_stays_on_the_list)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);

	int ballast = fill_state_directory();
	struct outcome refused = daemon_control(&server, WORDS("locks", "clear", ANN));

	ck_assert_int_eq(refused.status, 1);
	expect_in(refused.errors, server.state);
	asks(DENIED, LOCK, ben, 0, 2);
	make_room(ballast);
	restart(true, LONG_GRACE);
	asks(GRANTED, LOCK, ann, 0, 2, .reclaim = true);
}
END_TEST

void add_grace_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_former_holders_reclaim_while_all_else_waits, 0, 2);
	tcase_add_test(tests, a_notice_reaches_an_ipv6_client);
	tcase_add_test(tests, without_a_monitored_lock_there_is_no_grace_period);
	tcase_add_test(tests, after_a_crash_of_the_machine_a_recent_holder_counts);
	tcase_add_test(tests, a_restart_within_the_grace_period_loses_nobody);
	tcase_add_test(tests, who_misses_the_grace_period_has_lost_its_locks_for_good);
	tcase_add_test(tests, a_reclaimed_lock_outlasts_the_grace_period);
	tcase_add_loop_test(
		tests, after_a_takeover_it_ends_once_every_holder_has_answered_and_called, 0, 2);
	tcase_add_test(tests, after_a_takeover_it_waits_longer_for_a_client_that_uses_udp);
	tcase_add_test(tests, after_a_takeover_a_notice_waits_for_the_address);
	tcase_add_test(tests, a_client_that_was_cleared_cannot_reclaim);
	tcase_add_test(tests, a_damaged_list_of_hosts_stops_the_start);
	tcase_add_test(tests, no_lock_is_granted_whose_holder_cannot_be_stored);
	tcase_add_test(tests, the_grace_period_lasts_until_those_who_missed_it_are_off_the_list);
	tcase_add_test(tests, locks_are_not_cleared_while_their_holder_stays_on_the_list);
}
