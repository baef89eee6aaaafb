/* When a call is a retry, and when it is another program's. Each test runs in both modes. */
#include "tests/unit/drc/fixture.h"

static struct fake_link *link;
static struct request call;
static uint64_t first_run;

static void open_with_a_link(int mode)
{
	open_cache((enum drc_mode)mode, DRC_HASH_SIZE_AUTO, MIB);
	link = link_open();
	call = via(datagram(QUIET, 1), PORT, link);
}

/* Leaves the reply sent and unacknowledged. */
static void answer_once(int mode)
{
	open_with_a_link(mode);
	first_run = ask(call);
}

static struct request from_new_link(uint16_t port)
{
	return via(call, port, link_open());
}

START_TEST(the_same_port_gets_the_first_reply_whatever_became_of_it)
{
	answer_once(_i);
	ck_assert_uint_eq(ask(call), first_run);
	link_acknowledge(link);
	ck_assert_uint_eq(ask(call), first_run);
	link_acknowledge(link);
	link_close(link);
	ck_assert_uint_eq(ask(via(call, PORT, NULL)), first_run);
	ck_assert_uint_eq(ask(from_new_link(PORT)), first_run);

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_eq(stats.misses, 1);
	ck_assert_uint_eq(stats.hits, 4);
	ck_assert_uint_eq(stats.entries, 1);
}
END_TEST

START_TEST(each_datagram_port_has_its_own_reply)
{
	open_with_a_link(_i);

	uint64_t one = ask(via(call, PORT, NULL));
	uint64_t other = ask(via(call, OTHER_PORT, NULL));

	ck_assert_uint_ne(one, other);
	ck_assert_uint_eq(ask(via(call, PORT, NULL)), one);
	ck_assert_uint_eq(ask(via(call, OTHER_PORT, NULL)), other);
	ck_assert(runs(from_new_link(THIRD_PORT)));
}
END_TEST

START_TEST(a_datagram_from_another_port_runs_even_if_the_first_reply_was_lost)
{
	answer_once(_i);
	link_reset(link);
	ck_assert(runs(via(call, OTHER_PORT, NULL)));
}
END_TEST

START_TEST(all_who_ask_while_it_runs_get_its_reply)
{
	struct pending first;
	struct pending again[4];
	int joined = 0;

	open_with_a_link(_i);
	ck_assert_int_eq(begin(&first, call), DRC_RUN);
	ck_assert_int_eq(begin(&again[0], call), DRC_JOINED);
	ck_assert_int_eq(begin(&again[1], from_new_link(PORT)), DRC_JOINED);
	ck_assert_int_eq(begin(&again[2], from_new_link(OTHER_PORT)), DRC_JOINED);
	ck_assert_int_eq(begin(&again[3], via(call, PORT, NULL)), DRC_JOINED);
	ck_assert(runs(via(call, THIRD_PORT, NULL)));

	for (const struct pending *each = finish(&first); each; each = next_joined(each))
		joined++;
	ck_assert_int_eq(joined, COUNT_OF(again));
	for (int i = 0; i < COUNT_OF(again); i++)
		ck_assert_uint_eq(again[i].run, first.run);
	ck_assert_uint_eq(drc_stats(cache).in_progress_hits, COUNT_OF(again));
	ck_assert_uint_eq(ask(again[2].request), first.run);
}
END_TEST

START_TEST(a_call_that_runs_for_long_collects_one_retry_of_each_sender)
{
	struct pending first;
	struct pending again[3];

	open_with_a_link(_i);
	ck_assert_int_eq(begin(&first, call), DRC_RUN);
	now += 6 * SECOND;
	ck_assert_int_eq(begin(&again[0], call), DRC_SURPLUS);

	struct request reconnected = from_new_link(PORT);

	ck_assert_int_eq(begin(&again[1], reconnected), DRC_JOINED);
	ck_assert_int_eq(begin(&again[2], reconnected), DRC_SURPLUS);
	ck_assert_ptr_eq(finish(&first), &again[1]);
	ck_assert_ptr_null(next_joined(&again[1]));
	ck_assert_uint_eq(ask(reconnected), first.run);
}
END_TEST

START_TEST(a_reply_that_is_not_to_be_kept_still_reaches_those_who_joined)
{
	struct pending first;
	struct pending again;

	open_with_a_link(_i);
	ck_assert_int_eq(begin(&first, call), DRC_RUN);
	ck_assert_int_eq(begin(&again, call), DRC_JOINED);
	first.call.reply_max = 0;
	ck_assert_ptr_eq(finish(&first), &again);
	ck_assert_uint_eq(drc_stats(cache).bytes, 0);
	ck_assert(runs(call));
}
END_TEST

START_TEST(a_new_port_gets_a_reply_that_was_never_acknowledged)
{
	answer_once(_i);
	link->acknowledged = link->sent - 1;
	link_close(link);
	ck_assert_uint_eq(ask(from_new_link(OTHER_PORT)), first_run);
}
END_TEST

START_TEST(a_new_port_gets_an_acknowledged_reply_after_a_reset)
{
	answer_once(_i);
	link_acknowledge(link);
	drc_link_refresh(link->link);
	link_reset(link);
	ck_assert_uint_eq(ask(from_new_link(OTHER_PORT)), first_run);
}
END_TEST

START_TEST(a_reset_counts_before_the_owner_of_the_link_has_noticed_it)
{
	answer_once(_i);
	link_acknowledge(link);
	drc_link_refresh(link->link);
	link->broken = true;
	ck_assert_uint_eq(ask(from_new_link(OTHER_PORT)), first_run);
}
END_TEST

START_TEST(a_new_port_waits_for_an_acknowledgement_and_then_gets_the_reply)
{
	struct pending again;

	answer_once(_i);
	now += DRC_ACK_TIMEOUT - 10;
	ck_assert_int_eq(begin(&again, from_new_link(OTHER_PORT)), DRC_WAIT);
	now += 10;
	ck_assert_uint_eq(ask(again.request), first_run);
}
END_TEST

START_TEST(a_new_port_runs_once_a_late_acknowledgement_has_come)
{
	struct pending again;

	answer_once(_i);
	ck_assert_int_eq(begin(&again, from_new_link(OTHER_PORT)), DRC_WAIT);
	link_acknowledge(link);
	ck_assert(runs(again.request));
}
END_TEST

START_TEST(a_new_port_runs_if_the_reply_was_acknowledged_on_an_open_link)
{
	answer_once(_i);
	link_acknowledge(link);

	struct request other_program = from_new_link(OTHER_PORT);
	uint64_t second_run = ask(other_program);

	ck_assert_uint_ne(second_run, first_run);
	ck_assert_uint_eq(ask(call), first_run);
	ck_assert_uint_eq(ask(other_program), second_run);
}
END_TEST

START_TEST(a_new_port_runs_after_a_clean_close)
{
	answer_once(_i);
	link_acknowledge(link);
	link_close(link);
	ck_assert(runs(from_new_link(OTHER_PORT)));
}
END_TEST

START_TEST(each_reply_on_a_link_is_judged_by_its_own_last_byte)
{
	answer_once(_i);
	link_acknowledge(link);

	struct request later = via(datagram(QUIET, 2), PORT, link);
	uint64_t later_run = ask(later);

	link_close(link);
	ck_assert(runs(from_new_link(OTHER_PORT)));
	ck_assert_uint_eq(ask(via(later, OTHER_PORT, link_open())), later_run);
}
END_TEST

START_TEST(a_reply_is_kept_through_any_number_of_resets)
{
	answer_once(_i);
	for (int i = 1; i <= 20; i++) {
		link_acknowledge(link);
		link_reset(link);
		link = link_open();
		ck_assert_uint_eq(ask(via(call, PORT + i, link)), first_run);
	}
	link_acknowledge(link);
	ck_assert_uint_eq(ask(via(call, PORT + 20, link)), first_run);
	ck_assert_uint_eq(ask(from_new_link(PORT)), first_run);
}
END_TEST

START_TEST(a_replay_that_has_arrived_is_not_given_to_the_next_program)
{
	answer_once(_i);
	link_reset(link);

	struct request retry = from_new_link(OTHER_PORT);

	ck_assert_uint_eq(ask(retry), first_run);
	link_acknowledge(retry.link);
	ck_assert(runs(from_new_link(THIRD_PORT)));
}
END_TEST

START_TEST(a_call_that_its_own_retry_has_overtaken_does_not_run)
{
	open_with_a_link(_i);
	link->broken = true; /* with the call still unread in its socket */

	struct request retry = from_new_link(OTHER_PORT);

	first_run = ask(retry);
	link_acknowledge(retry.link);
	ck_assert_uint_eq(ask(call), first_run);
}
END_TEST

START_TEST(of_two_programs_with_the_same_call_the_one_that_was_reset_gets_its_reply)
{
	answer_once(_i);
	link_acknowledge(link);

	struct request other_program = from_new_link(OTHER_PORT);

	ck_assert(runs(other_program));
	link_acknowledge(other_program.link);
	link_reset(link);
	ck_assert_uint_eq(ask(from_new_link(THIRD_PORT)), first_run);
}
END_TEST

START_TEST(an_earlier_runs_reply_does_not_make_a_running_call_look_delivered)
{
	struct pending unseen;
	struct pending running;
	struct pending again;

	open_with_a_link(DRC_OFF);
	ck_assert_int_eq(begin(&unseen, call), DRC_RUN);
	reconfigure((enum drc_mode)_i, DRC_HASH_SIZE_AUTO, MIB);
	ck_assert_int_eq(begin(&running, call), DRC_RUN);
	finish(&unseen);
	link_acknowledge(link);
	drc_link_refresh(link->link);
	ck_assert_int_eq(begin(&again, from_new_link(OTHER_PORT)), DRC_JOINED);
	ck_assert_ptr_eq(finish(&running), &again);
}
END_TEST

START_TEST(with_the_cache_off_every_call_runs)
{
	answer_once(DRC_OFF);
	ck_assert(drc_is_off(cache));
	ck_assert(runs(call));
	ck_assert_uint_eq(drc_stats(cache).entries, 0);
}
END_TEST

START_TEST(a_call_on_a_closed_link_is_overtaken_only_from_a_newer_one)
{
	open_with_a_link(_i);

	struct request retry = from_new_link(OTHER_PORT);
	struct request later_program = from_new_link(THIRD_PORT);

	first_run = ask(retry);
	link_acknowledge(retry.link);
	later_program.link->closed = true;
	ck_assert(runs(later_program));
	link_acknowledge(later_program.link);
	link->closed = true;
	ck_assert(!runs(call));
}
END_TEST

START_TEST(another_programs_later_run_does_not_hide_the_retry_that_overtook_a_call)
{
	open_with_a_link(_i);

	struct request original = from_new_link(OTHER_PORT);
	struct request retry = from_new_link(THIRD_PORT);

	first_run = ask(retry);
	link_acknowledge(retry.link);
	ck_assert(runs(call));
	link_acknowledge(link);
	original.link->closed = true;
	ck_assert_uint_eq(ask(original), first_run);
}
END_TEST

START_TEST(a_datagrams_reply_that_was_replayed_on_a_link_outlives_its_reset)
{
	open_with_a_link(_i);
	first_run = ask(via(call, PORT, NULL));
	ck_assert_uint_eq(ask(call), first_run);
	link_reset(link);
	ck_assert_uint_eq(ask(from_new_link(OTHER_PORT)), first_run);
}
END_TEST

Suite *test_suite(void)
{
	const TTest *in_both_modes[] = {
		the_same_port_gets_the_first_reply_whatever_became_of_it,
		each_datagram_port_has_its_own_reply,
		a_datagram_from_another_port_runs_even_if_the_first_reply_was_lost,
		all_who_ask_while_it_runs_get_its_reply,
		a_call_that_runs_for_long_collects_one_retry_of_each_sender,
		a_reply_that_is_not_to_be_kept_still_reaches_those_who_joined,
		a_new_port_gets_a_reply_that_was_never_acknowledged,
		a_new_port_gets_an_acknowledged_reply_after_a_reset,
		a_reset_counts_before_the_owner_of_the_link_has_noticed_it,
		a_new_port_waits_for_an_acknowledgement_and_then_gets_the_reply,
		a_new_port_runs_once_a_late_acknowledgement_has_come,
		a_new_port_runs_if_the_reply_was_acknowledged_on_an_open_link,
		a_new_port_runs_after_a_clean_close,
		each_reply_on_a_link_is_judged_by_its_own_last_byte,
		a_reply_is_kept_through_any_number_of_resets,
		a_replay_that_has_arrived_is_not_given_to_the_next_program,
		a_call_that_its_own_retry_has_overtaken_does_not_run,
		a_call_on_a_closed_link_is_overtaken_only_from_a_newer_one,
		another_programs_later_run_does_not_hide_the_retry_that_overtook_a_call,
		a_datagrams_reply_that_was_replayed_on_a_link_outlives_its_reset,
		of_two_programs_with_the_same_call_the_one_that_was_reset_gets_its_reply,
		an_earlier_runs_reply_does_not_make_a_running_call_look_delivered,
	};
	Suite *suite = suite_create("rules");
	TCase *tests = cache_case(suite, "rules");

	for (int i = 0; i < COUNT_OF(in_both_modes); i++)
		tcase_add_loop_test(tests, in_both_modes[i], DRC_SHARDED, DRC_OFF);
	tcase_add_test(tests, with_the_cache_off_every_call_runs);
	return suite;
}
