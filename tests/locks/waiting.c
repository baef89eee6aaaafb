/* Waiters, their callbacks, and deadlocks. */
#include <string.h>

#include "tests/locks/suite.h"

static void await_no_waiters(void)
{
	wait_until(lock_statistic("waiters") == 0);
}

/* The loop index chooses the transport and the family. */
START_TEST(a_grant_is_accepted_or_goes_to_the_next_waiter)
{
	struct route route = { .from = "127.0.0.5", .to = "127.0.0.9", .udp = _i & 1 };

	if (_i & 2) {
		sandbox_add_address(route.from = "fd00::5");
		sandbox_add_address(route.to = "fd00::9");
	}
	serve_locks(NULL, NULL);

	struct machine *dan = machine_new("dan", route);

	machine_listen(dan);
	for (int round = 0; round < 4; round++) {
		uint32_t procedure = round & 1 ? NLM4_LOCK_MSG : NLM4_LOCK;

		dan->version = round & 2 ? 1 : 4;

		struct call first = NLM(procedure, dan, 0, 4, 1, .wait = true);
		struct call second = NLM(procedure, dan, 2, 4, 2, .shared = true, .wait = true);

		asks(GRANTED, LOCK, ann, 0, 0);
		answered(BLOCKED, dan, first);
		answered(BLOCKED, dan, second);
		asks(GRANTED, UNLOCK, ann, 0, 0);

		struct grant grant = nlm_await_grant(dan, first);

		ck_assert_str_eq(local_view(), "wwww........");
		nlm_answer_grant(dan, &grant, NLM4_DENIED);
		take_grant(dan, second, NLM4_GRANTED);
		await_no_waiters();
		ck_assert_str_eq(local_view(), "..rrrr......");
		asks(GRANTED, UNLOCK, dan, 0, 0, 2);
	}
}
END_TEST

START_TEST(waiters_keep_their_turn_and_hold_no_worker)
{
	struct call calls[20];

	serve_locks(NULL, WORDS("-n", "1"));
	ck_assert(lock_locally(F_WRLCK, 0, 0));
	for (int i = 0; i < COUNT_OF(calls); i++)
		calls[i] = waits(ann, 0, 1, i);
	waits(ann, 0, 1, 0);
	ck_assert_int_eq(lock_statistic("waiters"), COUNT_OF(calls));
	succeeds(nfs3_write_text(file, 0, "served meanwhile"));
	ck_assert(!machine_is_called(ann));
	ck_assert(lock_locally(F_UNLCK, 0, 0));
	for (int i = 0; i < COUNT_OF(calls); i++) {
		take_grant(ann, calls[i], NLM4_GRANTED);
		asks(GRANTED, UNLOCK, ann, 0, 0, i);
	}
}
END_TEST

START_TEST(weakening_a_lock_lets_all_readers_in)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0);

	struct call bens = waits(ben, 0, 0, .shared = true);
	struct call cats = waits(cat, 0, 0, .shared = true);

	asks(GRANTED, LOCK, ann, 0, 0, .shared = true);
	take_grant(ben, bens, NLM4_GRANTED);
	take_grant(cat, cats, NLM4_GRANTED);
	ck_assert_int_eq(lock_statistic("ranges"), 3);
}
END_TEST

START_TEST(cancel_undoes_a_wait_until_the_grant_is_accepted)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ben, 0, 2, .shared = true);
	asks(GRANTED, LOCK, ann, 4, 2);

	struct call lock = waits(ben, 0, 6);

	asks(GRANTED, CANCEL, ben, 0, 5, .wait = true);
	asks(GRANTED, UNLOCK, ann, 0, 0);

	struct grant overtaken = nlm_await_grant(ben, lock);

	asks(GRANTED, CANCEL, ben, 0, 6, .wait = true);
	ck_assert_str_eq(local_view(), "rr..........");
	nlm_answer_grant(ben, &overtaken, NLM4_DENIED);

	asks(GRANTED, LOCK, ann, 4, 2);
	lock = waits(ben, 0, 6);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	take_grant(ben, lock, NLM4_GRANTED);
	await_no_waiters();
	asks(DENIED, CANCEL, ben, 0, 6, .wait = true);
	ck_assert_str_eq(local_view(), "wwwwww......");
}
END_TEST

/* Linux asks again after 30 seconds, and then refuses the callback, as it no longer waits. */
START_TEST(a_refusal_takes_no_lock_that_was_since_asked_for_again)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0);

	struct call lock = NLM(NLM4_LOCK_MSG, ben, 0, 2, .wait = true);

	answered(BLOCKED, ben, lock);
	asks(GRANTED, UNLOCK, ann, 0, 0);

	struct grant grant = nlm_await_grant(ben, lock);

	/* Nor does one from another address. */
	nlm_answer_grant(cat, &grant, NLM4_DENIED);
	ck_assert_str_eq(local_view(), "ww..........");
	asks(GRANTED, LOCK, ben, 0, 2, .wait = true);
	nlm_answer_grant(ben, &grant, NLM4_DENIED);
	ck_assert_str_eq(local_view(), "ww..........");
}
END_TEST

START_TEST(a_grant_weakens_no_lock_until_it_is_accepted)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ben, 2, 2);
	asks(GRANTED, LOCK, ann, 0, 1);
	ck_assert(lock_locally(F_WRLCK, 5, 1));

	struct call weakening = waits(ben, 0, 6, .shared = true);
	struct call reading = waits(cat, 2, 1, .shared = true);

	/* A waiter gets none of its range while any part of it is locked. */
	asks(GRANTED, UNLOCK, ann, 0, 0);
	asks(GRANTED, TEST, ann, 0, 2);
	ck_assert(lock_locally(F_UNLCK, 0, 0));

	struct grant grant = nlm_await_grant(ben, weakening);

	ck_assert_str_eq(local_view(), "rrwwrr......");
	nlm_answer_grant(ben, &grant, _i ? NLM4_GRANTED : NLM4_DENIED);
	if (_i)
		take_grant(cat, reading, NLM4_GRANTED);
	wait_until(strcmp(local_view(), _i ? "rrrrrr......" : "..ww........") == 0);
}
END_TEST

START_TEST(a_lock_that_cannot_be_announced_goes_to_the_next_waiter)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0);
	waits(machine_new("closed", (struct route){ .from = "127.0.0.5" }), 0, 0);
	waits(machine_new("closed", (struct route){ .from = "127.0.0.6", .udp = true }), 0, 0);
	ben->unregistered = true;
	waits(ben, 0, 0);
	waits(ben, 1, 0, 1);

	struct call lock = waits(cat, 0, 2);

	asks(GRANTED, UNLOCK, ann, 0, 0);
	machine_await(ben, PMAP_PROGRAM, PMAP2_GETPORT);
	take_grant(cat, lock, NLM4_GRANTED);
	ck_assert_str_eq(local_view(), "ww..........");
	expect_logged_once("cannot tell closed (127.0.0.5)");
}
END_TEST

/* Two cases share one test, because both have to wait for the callback timeout. */
START_TEST(silent_clients_delay_nobody_and_keep_only_what_they_may_know_of)
{
	serve_locks(NULL, WORDS("-n", "1"));

	struct machine *dead = machine_new("dead", (struct route){ .from = "127.0.0.5" });

	machine_listen(dead);
	asks(GRANTED, LOCK, ann, 0, 0);
	waits(dead, 0, 2);

	struct call unanswered = waits(ben, 4, 2);
	struct call prompt = waits(cat, 8, 2);
	struct call next = waits(cat, 0, 1);

	asks(GRANTED, UNLOCK, ann, 0, 0);
	nlm_await_grant(ben, unanswered);
	take_grant(cat, prompt, NLM4_GRANTED);
	ck_assert_str_eq(local_view(), "ww..ww..ww..");
	take_grant(cat, next, NLM4_GRANTED);

	/* A client that took the first call refuses the second. */
	take_grant(ben, unanswered, NLM4_DENIED);
	await_no_waiters();
	ck_assert_str_eq(local_view(), "w...ww..ww..");
}
END_TEST

START_TEST(a_circle_of_waiters_is_refused)
{
	serve_locks(NULL, NULL);

	struct handle files[] = { file, new_file("second", "", 0666), new_file("third", "", 0666) };
	struct machine *machines[] = { ann, ben, cat };

	for (int i = 0; i < COUNT_OF(files); i++) {
		file = files[i];
		asks(GRANTED, LOCK, machines[i], 0, 0);
		if (i > 0)
			waits(machines[i - 1], 0, 0);
	}
	file = files[0];
	asks(DEADLCK, LOCK, cat, 0, 0, .wait = true);
	waits(cat, 0, 0, 1);
	file = files[1];
	asks(GRANTED, CANCEL, ann, 0, 0, .wait = true);
	file = files[0];
	waits(cat, 0, 0);

	/* The older versions of NLM have no status for a deadlock. */
	ann->version = 3;
	file = new_file("fourth", "", 0666);
	asks(GRANTED, LOCK, ann, 0, 1, 1);
	asks(GRANTED, LOCK, ann, 1, 1, 2);
	waits(ann, 1, 1, 1);
	asks(DENIED, LOCK, ann, 0, 1, 2, .wait = true);
}
END_TEST

START_TEST(a_circle_that_a_third_reader_hid_is_refused_when_a_waiter_asks_again)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0, .shared = true);
	asks(GRANTED, LOCK, ben, 0, 0, .shared = true);
	asks(GRANTED, LOCK, cat, 0, 0, .shared = true);

	struct call lock = waits(ann, 0, 0);

	waits(ben, 0, 0);
	asks(GRANTED, UNLOCK, cat, 0, 0);
	asks(DEADLCK, LOCK, ben, 0, 0, .wait = true);
	ck_assert_int_eq(lock_statistic("waiters"), 1);
	asks(GRANTED, UNLOCK, ben, 0, 0);
	take_grant(ann, lock, NLM4_GRANTED);
}
END_TEST

void add_waiting_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_grant_is_accepted_or_goes_to_the_next_waiter, 0, 4);
	tcase_add_test(tests, waiters_keep_their_turn_and_hold_no_worker);
	tcase_add_test(tests, weakening_a_lock_lets_all_readers_in);
	tcase_add_test(tests, cancel_undoes_a_wait_until_the_grant_is_accepted);
	tcase_add_test(tests, a_refusal_takes_no_lock_that_was_since_asked_for_again);
	tcase_add_loop_test(tests, a_grant_weakens_no_lock_until_it_is_accepted, 0, 2);
	tcase_add_test(tests, a_lock_that_cannot_be_announced_goes_to_the_next_waiter);
	tcase_add_test(tests, silent_clients_delay_nobody_and_keep_only_what_they_may_know_of);
	tcase_add_test(tests, a_circle_of_waiters_is_refused);
	tcase_add_test(tests, a_circle_that_a_third_reader_hid_is_refused_when_a_waiter_asks_again);
}
