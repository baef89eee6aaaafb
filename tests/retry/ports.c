/*
 * Whether a repeated call is a retry, depending on its source port and on how the first connection
 * ended.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "tests/support/wire/retry.h"

static struct client first;

/* The loop index chooses the mode. */
static struct change_made change_over_tcp(int index)
{
	serve_from_memory(WORDS("--drc", index ? "single" : "sharded"));
	first = new_tcp_client();
	return make_change(&first);
}

START_TEST(the_same_port_gets_the_first_reply_on_any_connection)
{
	struct change_made change = change_over_tcp(_i);
	struct route by_udp = first.route;

	ck_assert(is_replayed(&first, change));
	rpc_reset(&first);
	first = rpc_connect(first.route);
	ck_assert(is_replayed(&first, change));
	close_in_good_order(&first);
	first = rpc_connect(first.route);
	ck_assert(is_replayed(&first, change));
	by_udp.udp = true;
	first = rpc_connect(by_udp);
	ck_assert(is_replayed(&first, change));

	ck_assert_int_eq(drc("misses"), 1);
	ck_assert_int_eq(drc("hits"), 4);
}
END_TEST

START_TEST(another_port_gets_the_first_reply_after_each_reset)
{
	struct change_made change = change_over_tcp(_i);

	for (int i = 0; i < 10; i++) {
		rpc_reset(&first);
		first = new_tcp_client();
		ck_assert(is_replayed(&first, change));
		rpc_ping(&first);
	}
}
END_TEST

START_TEST(another_port_gets_a_reply_that_its_client_left_unread)
{
	change_over_tcp(_i);

	struct call call = new_mkdir();
	struct client second = new_tcp_client();

	rpc_send(&first, call);
	wait_until(rpc_has_input(&first));
	rpc_close(&first);
	ck_assert_uint_eq(nfs3_ask(&second, call).status, NFS3_OK);
	ck_assert_int_eq(drc("hits"), 1);
}
END_TEST

START_TEST(another_port_gets_a_reply_that_an_open_connection_never_acknowledged)
{
	struct change_made acknowledged = change_over_tcp(_i);
	struct call call = new_mkdir();
	struct client second = new_tcp_client();

	drop_all_input(&first);
	rpc_send(&first, call);
	wait_until(drc("misses") == 2);
	ck_assert_uint_eq(nfs3_ask(&second, call).status, NFS3_OK);
	ck_assert_int_eq(drc("misses"), 2);
	ck_assert(runs_again(&second, acknowledged));
	rpc_reset(&first);
}
END_TEST

START_TEST(another_port_runs_while_the_first_connection_is_open)
{
	struct change_made change = change_over_tcp(_i);
	struct client second = new_tcp_client();

	ck_assert(runs_again(&second, change));
	ck_assert(is_replayed(&first, change));
	ck_assert(!is_replayed(&second, change));
	ck_assert_int_eq(drc("misses"), 2);
}
END_TEST

START_TEST(another_port_runs_after_a_close_in_good_order)
{
	struct change_made change = change_over_tcp(_i);
	struct client second = new_tcp_client();

	close_in_good_order(&first);
	ck_assert(runs_again(&second, change));
}
END_TEST

START_TEST(another_udp_port_runs)
{
	struct change_made over_tcp = change_over_tcp(_i);
	struct client one = new_udp_client();
	struct client other = new_udp_client();
	struct change_made over_udp = make_change(&one);

	ck_assert(runs_again(&other, over_udp));
	ck_assert(is_replayed(&one, over_udp));
	rpc_reset(&first);
	ck_assert(runs_again(&other, over_tcp));
}
END_TEST

/* Which of the two the daemon reads first is up to its threads. */
START_TEST(a_call_that_races_its_own_retry_runs_once)
{
	enum {
		ROUNDS = 200
	};

	change_over_tcp(_i);
	for (int i = 0; i < ROUNDS; i++) {
		struct client second = new_tcp_client();
		struct call call = new_mkdir();

		rpc_send(&first, call);
		rpc_reset(&first);
		ask_together(&second, &call, 1, NFS3_OK, NULL);
		first = second;
	}
	ck_assert_int_eq(drc("misses"), 1 + ROUNDS);
}
END_TEST

START_TEST(a_call_that_comes_after_its_retry_with_its_connections_end_does_not_run)
{
	change_over_tcp(_i);

	struct client second = new_tcp_client();
	struct change_made change = make_change(&second);

	/* The call and the FIN then travel in one segment. */
	must(setsockopt(first.socket, IPPROTO_TCP, TCP_CORK, &(int){ 1 }, sizeof(int)));
	rpc_send(&first, change.call);
	must(shutdown(first.socket, SHUT_WR));
	ck_assert(same_bytes(rpc_receive(&first).message, change.reply.message));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("ports", &tests);

	tcase_add_loop_test(tests, the_same_port_gets_the_first_reply_on_any_connection, 0, 2);
	tcase_add_loop_test(tests, another_port_gets_the_first_reply_after_each_reset, 0, 2);
	tcase_add_loop_test(tests, another_port_gets_a_reply_that_its_client_left_unread, 0, 2);
	tcase_add_loop_test(
		tests, another_port_gets_a_reply_that_an_open_connection_never_acknowledged, 0, 2);
	tcase_add_loop_test(tests, another_port_runs_while_the_first_connection_is_open, 0, 2);
	tcase_add_loop_test(tests, another_port_runs_after_a_close_in_good_order, 0, 2);
	tcase_add_loop_test(tests, another_udp_port_runs, 0, 2);
	tcase_add_loop_test(tests, a_call_that_races_its_own_retry_runs_once, 0, 2);
	tcase_add_loop_test(tests,
			    a_call_that_comes_after_its_retry_with_its_connections_end_does_not_run,
			    0, 2);
	return suite;
}
