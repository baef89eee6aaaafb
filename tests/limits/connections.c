/* The limit on the number of connections, and their timeouts. */
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/limits/suite.h"

enum {
	CONNECTIONS = 16,
	OF_ONE_ADDRESS = 12,
};

static struct client bad_clients[OF_ONE_ADDRESS];

static struct client answered_from(const char *address)
{
	struct client newcomer = dial_from(address);

	rpc_ping(&newcomer);
	return newcomer;
}

static void connect_bad_clients(void)
{
	serve_large(WORDS("--max-connections", keep_text("%d", CONNECTIONS)));
	for (int i = 0; i < OF_ONE_ADDRESS; i++)
		bad_clients[i] = answered_from(BAD);
}

static int closed_bad_clients(void)
{
	int closed = 0;

	for (int i = 0; i < OF_ONE_ADDRESS; i++)
		closed += rpc_has_input(&bad_clients[i]);
	return closed;
}

START_TEST(an_idle_connection_of_the_most_crowded_address_gives_way)
{
	connect_bad_clients();
	answered_from(BAD);
	wait_until(closed_bad_clients() == 1);
	for (int i = 1 + OF_ONE_ADDRESS; i < CONNECTIONS; i++)
		answered_from(GOOD);
	ck_assert_int_eq(statistic("tcp.closed_for_room"), 1);

	answered_from("127.0.0.4");
	wait_until(statistic("tcp.connections") == CONNECTIONS);
	ck_assert_int_eq(statistic("tcp.closed_for_room"), 2);
	wait_until(closed_bad_clients() == 2);
	rpc_ping(&client);
}
END_TEST

START_TEST(a_new_connection_is_refused_if_all_of_its_address_are_busy)
{
	connect_bad_clients();

	struct handle file = stalled_file();

	for (int i = 0; i < OF_ONE_ADDRESS; i++) {
		rpc_send(&bad_clients[i], nfs3_read(file, 0, 1));
		rpc_ping(&bad_clients[i]);
	}

	struct client surplus = dial_from(BAD);

	rpc_await_close(&surplus);
	ck_assert_int_eq(statistic("tcp.refused"), 1);
	expect_service_for(GOOD);
	resume_disk();
	for (int i = 0; i < OF_ONE_ADDRESS; i++)
		take_replies(&bad_clients[i], NFS3_READ, 1);
	expect_nothing_buffered();
}
END_TEST

/* Connections are dealt to the event loops in turn, so one of the two runs uses another loop. */
START_TEST(the_only_idle_connection_gives_way_whichever_loop_has_it)
{
	connect_bad_clients();

	struct handle file = stalled_file();

	for (int i = 0; i < OF_ONE_ADDRESS; i++) {
		if (i != _i)
			rpc_send(&bad_clients[i], nfs3_read(file, 0, 1));
		rpc_ping(&bad_clients[i]);
	}
	answered_from(BAD);
	rpc_await_close(&bad_clients[_i]);
	ck_assert_int_eq(statistic("tcp.refused"), 0);
	resume_disk();
}
END_TEST

START_TEST(accepting_pauses_while_no_descriptor_is_left)
{
	struct rlimit before;

	serve_large(NULL);
	must(prlimit(server.pid, RLIMIT_NOFILE, NULL, &before));
	must(prlimit(server.pid, RLIMIT_NOFILE, &(struct rlimit){ 3, before.rlim_max }, NULL));

	struct client newcomer = dial_from(GOOD);

	wait_until(strstr(daemon_log(&server), "cannot accept a connection"));
	rpc_ping(&client);
	must(prlimit(server.pid, RLIMIT_NOFILE, &before, NULL));
	rpc_ping(&newcomer);
	ck_assert_int_gt(statistic("tcp.accept_failures"), 0);
	expect_service_for(GOOD);
}
END_TEST

START_TEST(an_idle_connection_is_closed_but_not_one_that_waits_for_the_disk)
{
	serve_large(WORDS("--idle-seconds", "1"));
	rpc_send(&client, nfs3_read(stalled_file(), 0, 1));

	struct client idle = dial_from(GOOD);

	rpc_await_close(&idle);
	ck_assert_int_eq(statistic("tcp.closed_idle"), 1);
	resume_disk();
	take_replies(&client, NFS3_READ, 1);
}
END_TEST

/*
 * The slow clients start first, and are still in their first call or reply when the stalled clients
 * are closed.
 */
START_TEST(a_trickle_is_a_stall_and_a_slow_link_is_not)
{
	enum {
		STEP = 24576,
		STEP_US = 100 * 1000,
		HEAD_START = 4, /* steps */
		ASKED = 12, /* more than the sockets' buffers hold */
	};

	serve_large(WORDS("--stall-seconds", "2"));

	struct xdr record = record_of(nfs3_write(large, 0, pattern, MIB, UNSTABLE));
	size_t reply_size = 4 + rpc_ask(&client, nfs3_read(large, 0, MIB)).message.length;
	size_t all_replies = ASKED * reply_size;
	uint8_t *replies = keep(all_replies);
	struct client slow_writer = dial_from(GOOD);
	struct client slow_reader = dial_from(GOOD);
	struct client trickler = dial_from(BAD);
	struct client non_reader = dial_from(BAD);
	size_t done = 0;

	ask_for_mebibytes(&slow_reader, ASKED);
	for (; done + STEP < MIB && !rpc_has_input(&trickler); done += STEP) {
		rpc_send_bytes(&slow_writer, record.bytes + done, STEP);
		ck_assert_int_eq(recv(slow_reader.socket, replies, STEP, MSG_WAITALL), STEP);
		if (done / STEP == HEAD_START)
			ask_for_mebibytes(&non_reader, ASKED);
		if (done / STEP >= HEAD_START)
			send(trickler.socket, record.bytes + 4 * (done / STEP - HEAD_START), 4,
			     MSG_NOSIGNAL);
		usleep(STEP_US);
	}
	rpc_send_bytes(&slow_writer, record.bytes + done, record.length - done);
	take_replies(&slow_writer, NFS3_WRITE, 1);
	ck_assert(rpc_has_input(&trickler));
	ck_assert_int_eq(recv(slow_reader.socket, replies, all_replies - done, MSG_WAITALL),
			 all_replies - done);
	expect_nothing_buffered();
	ck_assert_int_eq(statistic("tcp.closed_stalled"), 2);
}
END_TEST

void add_connection_tests(TCase *tests)
{
	tcase_add_test(tests, an_idle_connection_of_the_most_crowded_address_gives_way);
	tcase_add_test(tests, a_new_connection_is_refused_if_all_of_its_address_are_busy);
	tcase_add_loop_test(tests, the_only_idle_connection_gives_way_whichever_loop_has_it, 0, 2);
	tcase_add_test(tests, accepting_pauses_while_no_descriptor_is_left);
	tcase_add_test(tests, an_idle_connection_is_closed_but_not_one_that_waits_for_the_disk);
	tcase_add_test(tests, a_trickle_is_a_stall_and_a_slow_link_is_not);
}
