/* The sequence window (RFC 2203, 5.3.3.1). */
#include "tests/kerberos/suite.h"

enum {
	WINDOW = 512
};

static struct gss_context *context;

static void serve_alice(enum gss_service service)
{
	serve_any_flavor(NULL);
	context = log_in("alice", service);
}

static void expect_taken(uint32_t number)
{
	context->sequence = number;
	succeeds(nfs3_getattr(file));
}

static struct client expect_not_taken(uint32_t number)
{
	context->sequence = number;

	struct client sender =
		expect_dropped(rpc_encode(&client.identity, nfs3_remove(root, "file")), false);

	ck_assert(local_exists("file"));
	return sender;
}

START_TEST(numbers_come_in_any_order_within_the_window_and_each_once)
{
	serve_alice(KRB5I);
	ck_assert_uint_eq(context->window, WINDOW);
	expect_taken(0);
	expect_not_taken(0);
	expect_taken(1000);
	expect_not_taken(1000);
	expect_not_taken(1000 - WINDOW);
	for (uint32_t number = 999; number > 1000 - WINDOW; number--)
		expect_taken(number);
	expect_not_taken(1000 - WINDOW + 1);
	expect_not_taken(999);
}
END_TEST

START_TEST(the_window_forgets_what_it_has_moved_past)
{
	static const uint32_t steps[] = { 1, 63, 64, 65, WINDOW - 1, WINDOW, WINDOW + 1, 1 << 30 };
	uint32_t highest = WINDOW;

	serve_alice(KRB5);
	for (uint32_t number = 1; number <= highest; number++)
		expect_taken(number);
	for (int i = 0; i < COUNT_OF(steps); i++) {
		uint32_t before = highest;

		highest += steps[i];
		expect_taken(highest);
		for (uint32_t number = highest - 1; number > before && highest - number < WINDOW;
		     number--)
			expect_taken(number);
		expect_not_taken(before);
	}
}
END_TEST

START_TEST(a_call_that_was_recorded_cannot_be_played_again)
{
	serve_alice(KRB5P);

	struct xdr recorded = rpc_encode(&client.identity, nfs3_remove(root, "file"));

	rpc_send_message(&client, recorded);
	ck_assert_uint_eq(nfs3_decode(NFS3_REMOVE, rpc_receive(&client)).status, NFS3_OK);
	local_file("file", "", 0644);
	if (_i == 1)
		crash_and_restart();
	else if (_i == 2)
		daemon_restart(&server);
	expect_dropped(recorded, false);
	expect_dropped(recorded, true);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(a_forged_call_does_not_move_the_window)
{
	serve_alice(KRB5);
	context->sequence = 10 * WINDOW;
	context->damage = GSS_BAD_HEADER_CHECKSUM;
	ck_assert_uint_eq(auth_error_of(nfs3_getattr(file)), GSS_CREDENTIAL_PROBLEM);
	expect_taken(1);
	expect_taken(10 * WINDOW);
}
END_TEST

START_TEST(a_context_ends_where_its_numbers_do)
{
	serve_alice(KRB5);
	expect_taken(GSS_SEQUENCE_MAX - 1);
	context->sequence = _i ? UINT32_MAX : GSS_SEQUENCE_MAX + 1;
	ck_assert_uint_eq(auth_error_of(nfs3_getattr(file)), GSS_CONTEXT_PROBLEM);
}
END_TEST

/* A client of NFSv4 repeats a call only on a new connection. */
START_TEST(a_connection_is_closed_a_while_after_a_call_on_it_was_dropped)
{
	serve_alice(KRB5);
	expect_taken(1);

	struct client sender = expect_not_taken(1);

	rpc_await_close(&sender);
	expect_taken(2);
}
END_TEST

void add_window_tests(TCase *tests)
{
	tcase_add_test(tests, numbers_come_in_any_order_within_the_window_and_each_once);
	tcase_add_test(tests, the_window_forgets_what_it_has_moved_past);
	tcase_add_loop_test(tests, a_call_that_was_recorded_cannot_be_played_again, 0, 3);
	tcase_add_test(tests, a_forged_call_does_not_move_the_window);
	tcase_add_loop_test(tests, a_context_ends_where_its_numbers_do, 0, 2);
	tcase_add_test(tests, a_connection_is_closed_a_while_after_a_call_on_it_was_dropped);
}
