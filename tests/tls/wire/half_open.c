/* Handshakes that a client begins and does not finish. */
#include "tests/tls/wire/suite.h"

enum {
	PER_ADDRESS = 64,
	IN_ALL = 512,
	LOOPS_MAX = 8, /* each of which may have one handshake beyond a limit */
};

/* The header of a ClientHello of 200 bytes, and the first of those. */
static const uint8_t begun_hello[] = { 22, 3, 1, 0, 200, 1 };

static struct client leave_half_open(const char *address, bool with_bytes)
{
	struct client half_open = dial((struct route){ .from = address });

	tls_ask_to_start(&half_open);
	if (with_bytes)
		rpc_send_bytes(&half_open, begun_hello, sizeof(begun_hello));
	return half_open;
}

static int count_open(const struct client *clients, int count)
{
	int open = 0;

	for (int i = 0; i < count; i++)
		open += !rpc_has_input(&clients[i]);
	return open;
}

static void expect_served(const char *address)
{
	client = dial((struct route){ .from = address, .upgrade = upgrade_for(AS_LAPTOP) });
	succeeds(new_mkdir());
}

START_TEST(an_address_at_its_limit_loses_its_own_handshakes_and_holds_up_nobody)
{
	struct client half_open[2 * PER_ADDRESS];

	serve_everyone(WORDS("-n", "1"));

	struct client slow = leave_half_open(BEN, false);

	for (int i = 0; i < COUNT_OF(half_open); i++)
		half_open[i] = leave_half_open(ANN, i % 2);
	wait_until(count_open(half_open, COUNT_OF(half_open)) <= PER_ADDRESS + LOOPS_MAX);
	ck_assert_int_ge(count_open(half_open, COUNT_OF(half_open)), PER_ADDRESS);
	expect_cause(ANN, "too many TLS handshakes");
	succeeds(new_mkdir());
	expect_served(CAT);
	expect_served(ANN);
	must_tls(tls_handshake(&slow, (struct tls_options){ 0 }));
	rpc_ping(&slow);
}
END_TEST

START_TEST(all_addresses_together_have_a_limit_and_a_newcomer_is_still_served)
{
	static struct client half_open[IN_ALL + PER_ADDRESS];

	serve_everyone(NULL);
	for (int i = 0; i < COUNT_OF(half_open); i++)
		half_open[i] = leave_half_open(keep_text("127.0.1.%d", 1 + i / 8), false);
	wait_until(count_open(half_open, COUNT_OF(half_open)) <= IN_ALL + LOOPS_MAX);
	ck_assert_int_ge(count_open(half_open, COUNT_OF(half_open)), IN_ALL);
	ck_assert_int_gt(tls_statistic("displaced_handshakes"), 0);
	expect_served(ANN);
}
END_TEST

START_TEST(a_handshake_that_does_not_finish_is_ended)
{
	serve_everyone(WORDS("--stall-seconds", "1"));

	struct client silent = leave_half_open(ANN, false);
	struct client begun = leave_half_open(ANN, true);

	call_by(UNDER_TLS);
	rpc_await_close(&silent);
	rpc_await_close(&begun);
	ck_assert_int_eq(tls_statistic("timed_out_handshakes"), 2);
	expect_cause(ANN, "handshake");
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(the_daemon_stops_with_handshakes_half_open)
{
	serve_everyone(NULL);
	leave_half_open(ANN, false);
	leave_half_open(ANN, true);
	daemon_stop(&server);
}
END_TEST

void add_half_open_tests(TCase *tests)
{
	tcase_add_test(tests, an_address_at_its_limit_loses_its_own_handshakes_and_holds_up_nobody);
	tcase_add_test(tests, all_addresses_together_have_a_limit_and_a_newcomer_is_still_served);
	tcase_add_test(tests, a_handshake_that_does_not_finish_is_ended);
	tcase_add_test(tests, the_daemon_stops_with_handshakes_half_open);
}
