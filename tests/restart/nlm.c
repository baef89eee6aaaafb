/* The locks, share reservations and waiters of NLM. */
#include <unistd.h>

#include "tests/restart/suite.h"

static struct call blocked(struct machine *machine, struct call lock)
{
	ck_assert_uint_eq(nlm_ask(machine, lock).status, NLM4_BLOCKED);
	return lock;
}

static void answer_grant(struct machine *machine, struct call lock, uint32_t status)
{
	struct grant grant = nlm_await_grant(machine, lock);

	nlm_answer_grant(machine, &grant, status);
}

static int64_t waiters(void)
{
	return daemon_statistic(&server, "file_locks.waiters");
}

START_TEST(the_locks_of_nlm_keep_their_owners_and_no_host_is_notified)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0, 2, .process = 7);
	nlm_gives(GRANTED, LOCK, ann, 4, 2, .process = 8, .shared = true);
	nlm_gives(GRANTED, LOCK, ben, 8, 4);
	nlm_gives(GRANTED, UNLOCK, ben, 9, 2);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww..rr..w..w");
	expect_no_grace();
	ck_assert_int_eq(nlm_ask(ben, NLM(TEST, ben, 0, 1)).holder.process, 7);
	nlm_gives(DENIED, LOCK, ann, 0, 1, .process = 8);
	nlm_gives(GRANTED, LOCK, ann, 0, 3, .process = 7);

	/* A notice is sent at the start, and so would come before these grants. */
	struct call bens = blocked(ben, NLM(LOCK, ben, 4, 1, .wait = true));
	struct call anns = blocked(ann, NLM(LOCK, ann, 8, 1, .process = 9, .wait = true));

	nlm_gives(GRANTED, UNLOCK, ann, 0, .process = 8);
	answer_grant(ben, bens, NLM4_GRANTED);
	nlm_gives(GRANTED, UNLOCK, ben, 8);
	answer_grant(ann, anns, NLM4_GRANTED);
	ck_assert_str_eq(local_view("file"), "www.w...w...");
}
END_TEST

START_TEST(a_host_that_reboots_afterwards_frees_only_its_earlier_locks)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);

	nlm_gives(GRANTED, LOCK, ann, 0, 2);
	restart(WAY);
	rpc_results(rpc_ask(&ann->client, restart_notice(NSM_PROGRAM, "ann", ann->state)));
	ck_assert_str_eq(local_view("file"), "ww..........");
	rpc_results(rpc_ask(&ann->client, restart_notice(NSM_PROGRAM, "ann", ann->state + 2)));
	wait_until(is_locally_free("file"));
	restart(BY_KILL);
	ck_assert(is_locally_free("file"));
}
END_TEST

START_TEST(the_locks_and_shares_of_windows_last_until_free_all)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, NM_LOCK, ann, 0, 2);
	nlm_gives(GRANTED, SHARE, ann, 0, .access = READING, .deny = WRITING);
	nlm_gives(GRANTED, SHARE, ben, 0, .process = 1, .access = READING);
	nlm_gives(GRANTED, UNSHARE, ben, 0, .process = 1);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww..........");
	expect_no_grace();
	nlm_gives(DENIED, NM_LOCK, ben, 1, 1);
	nlm_gives(DENIED, SHARE, ben, 0, .access = WRITING);
	nlm_gives(DENIED, SHARE, ben, 0, .deny = READING);
	opens(NFS4ERR_SHARE_DENIED, member(CAT, 1));
	rpc_results(rpc_ask(&ann->client, restart_notice(NLM_PROGRAM, "ann", 0)));
	restart(WAY);
	ck_assert(is_locally_free("file"));
	nlm_gives(GRANTED, SHARE, ben, 0, .access = WRITING, .deny = READING);
}
END_TEST

/* Their turns are neither in the order of their processes nor in that of any reused records. */
START_TEST(waiters_keep_their_turn_before_later_ones)
{
	static const int32_t processes[] = { 5, 2, 7, 1, 4, 3 };
	struct call calls[COUNT_OF(processes)];

	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0);
	blocked(ben, NLM(LOCK, ben, 0, .process = 9, .wait = true));
	for (int i = 0; i < COUNT_OF(calls); i++) {
		if (i == 2)
			nlm_gives(GRANTED, CANCEL, ben, 0, .process = 9, .wait = true);
		if (i >= 4)
			restart(WAY);
		calls[i] = blocked(ben, NLM(LOCK, ben, 0, .process = processes[i], .wait = true));
	}
	ck_assert_int_eq(waiters(), COUNT_OF(calls));
	nlm_gives(GRANTED, UNLOCK, ann, 0);
	for (int i = 0; i < COUNT_OF(calls); i++) {
		answer_grant(ben, calls[i], NLM4_GRANTED);
		nlm_gives(GRANTED, UNLOCK, ben, 0, .process = processes[i]);
	}
	ck_assert(is_locally_free("file"));
}
END_TEST

START_TEST(a_waiter_over_udp_is_granted_a_lock_that_a_local_program_freed_in_the_gap)
{
	serve_with(LONG_TIMES);

	struct machine *ann = machine_new("ann", (struct route){ .from = ANN, .udp = true });
	int local = local_lock("file", 0, 0);

	machine_listen(ann);

	struct call lock = blocked(ann, NLM(LOCK_MSG, ann, 0, 2, .wait = true));

	go_down(WAY);
	must(close(local));
	come_up();
	answer_grant(ann, lock, NLM4_GRANTED);
	wait_until(waiters() == 0);
	ck_assert_str_eq(local_view("file"), "ww..........");
}
END_TEST

/* Returns with a grant that `waiter` has read but not answered. */
static struct grant interrupt_grant(enum way way, struct machine *waiter, struct call lock)
{
	struct machine *holder = host("holder", CAT);

	nlm_gives(GRANTED, LOCK, holder, 0);
	blocked(waiter, lock);
	nlm_gives(GRANTED, UNLOCK, holder, 0);

	struct grant grant = nlm_await_grant(waiter, lock);

	restart(way);
	ck_assert_str_eq(local_view("file"), "ww..........");
	nlm_gives(DENIED, LOCK, holder, 0);
	return grant;
}

START_TEST(a_grant_that_was_not_answered_is_kept_and_sent_again)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct call lock = NLM(LOCK, ann, 0, 2, .wait = true);

	interrupt_grant(WAY, ann, lock);
	answer_grant(ann, lock, NLM4_GRANTED);
	wait_until(waiters() == 0);
	restart(BY_KILL);
	ck_assert_int_eq(waiters(), 0);
	ck_assert_str_eq(local_view("file"), "ww..........");
}
END_TEST

/* A client that has taken the first grant no longer waits, and so refuses the second. */
START_TEST(refusing_a_grant_that_is_sent_again_does_not_lose_the_lock)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct call lock = NLM(LOCK, ann, 0, 2, .wait = true);

	interrupt_grant(WAY, ann, lock);
	answer_grant(ann, lock, NLM4_DENIED);
	wait_until(waiters() == 0);
	ck_assert_str_eq(local_view("file"), "ww..........");
}
END_TEST

START_TEST(the_answer_to_a_grant_of_the_last_daemon_ends_the_wait)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct grant grant = interrupt_grant(WAY, ann, NLM(LOCK_MSG, ann, 0, 2, .wait = true));

	nlm_answer_grant(ann, &grant, NLM4_GRANTED);
	wait_until(waiters() == 0);
	ck_assert_str_eq(local_view("file"), "ww..........");
}
END_TEST

START_TEST(cancelling_a_grant_that_was_not_answered_brings_back_the_former_lock)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0, 2, .shared = true);
	nlm_gives(GRANTED, LOCK, ben, 2, 2);

	struct call lock = blocked(ann, NLM(LOCK, ann, 1, 3, .wait = true));

	nlm_gives(GRANTED, UNLOCK, ben, 0);
	nlm_await_grant(ann, lock);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "rwww........");
	nlm_gives(GRANTED, CANCEL, ann, 1, 3, .wait = true);
	ck_assert_str_eq(local_view("file"), "rr..........");
}
END_TEST

START_TEST(a_deadlock_with_a_waiter_from_before_is_detected)
{
	serve_with(LONG_TIMES);

	struct machine *ann = host("ann", ANN);
	struct machine *ben = host("ben", BEN);

	nlm_gives(GRANTED, LOCK, ann, 0, 1);
	nlm_gives(GRANTED, LOCK, ben, 1, 1);
	nlm_gives(BLOCKED, LOCK, ann, 1, 1, .wait = true);
	restart(WAY);
	nlm_gives(DEADLCK, LOCK, ben, 0, 1, .wait = true);
}
END_TEST

void add_nlm_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_locks_of_nlm_keep_their_owners_and_no_host_is_notified, 0,
			    WAYS);
	tcase_add_loop_test(tests, a_host_that_reboots_afterwards_frees_only_its_earlier_locks, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, the_locks_and_shares_of_windows_last_until_free_all, 0, WAYS);
	tcase_add_loop_test(tests, waiters_keep_their_turn_before_later_ones, 0, WAYS);
	tcase_add_loop_test(
		tests, a_waiter_over_udp_is_granted_a_lock_that_a_local_program_freed_in_the_gap, 0,
		WAYS_WITH_A_GAP);
	tcase_add_loop_test(tests, a_grant_that_was_not_answered_is_kept_and_sent_again, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, refusing_a_grant_that_is_sent_again_does_not_lose_the_lock, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, the_answer_to_a_grant_of_the_last_daemon_ends_the_wait, 0, WAYS);
	tcase_add_loop_test(tests,
			    cancelling_a_grant_that_was_not_answered_brings_back_the_former_lock, 0,
			    WAYS);
	tcase_add_loop_test(tests, a_deadlock_with_a_waiter_from_before_is_detected, 0,
			    SINGLE_WAYS);
}
