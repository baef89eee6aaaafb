/* Duplicates of a call that is still running. It is blocked in opening its file. */
#include <unistd.h>

#include "tests/support/wire/retry.h"

static struct handle file;
static int stall;

static void serve_a_stalled_file(const char *const *flags)
{
	serve_from_memory(flags);
	file = new_file("file", "old", 0644);
	stall = local_stall("file");
}

static struct call hold_up(const struct client *asker, struct call call)
{
	rpc_send(asker, call);
	local_await_blocked_open(stall);
	return call;
}

static void send_copies(const struct client *asker, struct call call, int copies)
{
	while (copies-- > 0)
		rpc_send(asker, call);
}

static struct reply receive_success(const struct client *asker, struct call call)
{
	struct reply reply = rpc_receive(asker);

	require(reply.xid == call.xid && nfs3_decode(call.procedure, reply).status == NFS3_OK,
		"the call that was held up did not succeed");
	return reply;
}

/* Asserts that exactly this many copies of the reply arrive. */
static void receive_copies(const struct client *asker, struct reply reply, int copies)
{
	while (copies-- > 0)
		require(same_bytes(rpc_receive(asker).message, reply.message), "a copy differs");
	rpc_ping(asker);
}

START_TEST(a_burst_of_duplicates_holds_no_worker_and_all_are_answered)
{
	enum {
		BURST = 200,
		DATAGRAMS = 20,
	};

	serve_a_stalled_file(WORDS("-n", "2", "--drc", _i ? "single" : "sharded"));

	struct client first = new_tcp_client();
	struct client second = new_tcp_client();
	struct client by_udp =
		dial((struct route){ .udp = true, .from_port = first.route.from_port });
	struct call call = hold_up(&first, nfs3_write_text(file, 0, "new"));

	send_copies(&first, call, BURST);
	send_copies(&second, call, BURST);
	send_copies(&by_udp, call, DATAGRAMS);
	wait_until(drc("in_progress_hits") == 2 * BURST + DATAGRAMS);

	/* A change needs the one worker that is left. */
	make_change(&first);
	make_change(&second);
	make_change(&by_udp);
	wait_until(daemon_statistic(&server, "threads.busy") == 1);
	close(stall);

	struct reply reply = receive_success(&first, call);

	receive_copies(&first, reply, BURST);
	receive_copies(&second, reply, BURST);
	receive_copies(&by_udp, reply, DATAGRAMS);
	ck_assert_int_eq(drc("misses"), 1 + 3);
}
END_TEST

/* The loop index says whether it keeps its port. */
START_TEST(a_client_that_reconnects_again_and_again_gets_the_reply)
{
	serve_a_stalled_file(NULL);
	client = new_tcp_client();

	struct call call = hold_up(&client, nfs3_setattr(file, with_size(1)));

	for (int i = 1; i <= 5; i++) {
		rpc_reset(&client);
		client = _i ? rpc_connect(client.route) : new_tcp_client();
		rpc_send(&client, call);
		wait_until(drc("in_progress_hits") == i);
	}
	close(stall);
	receive_success(&client, call);
	ck_assert_str_eq(local_contents("file", NULL), "o");
	ck_assert_int_eq(drc("misses"), 1);
}
END_TEST

START_TEST(another_udp_port_does_not_join)
{
	serve_a_stalled_file(WORDS("-n", "2"));

	struct client one = new_udp_client();
	struct client other = new_udp_client();
	struct call call = hold_up(&one, nfs3_write_text(file, 0, "new"));

	rpc_send(&other, call);
	wait_until(drc("misses") == 2);
	close(stall);
	receive_success(&one, call);
	receive_success(&other, call);
}
END_TEST

START_TEST(scope_all_absorbs_duplicates_of_a_read_only_while_it_runs)
{
	enum {
		BURST = 20
	};

	serve_a_stalled_file(WORDS("-n", "2", "--drc-scope", "all"));
	client = _i ? new_udp_client() : new_tcp_client();

	struct call read = hold_up(&client, nfs3_read(file, 0, 3));

	send_copies(&client, read, BURST);
	wait_until(drc("in_progress_hits") == BURST);
	make_change(&client);
	close(stall);
	receive_copies(&client, receive_success(&client, read), BURST);

	ck_assert_int_eq(drc("entries"), 1);
	local_file("file", "new", 0644);
	ck_assert_mem_eq(succeeds(read).data.bytes, "new", 3);
}
END_TEST

START_TEST(by_default_each_duplicate_of_a_read_runs)
{
	serve_a_stalled_file(WORDS("-n", "2"));

	struct call read = hold_up(&client, nfs3_read(file, 0, 3));

	rpc_send(&client, read);
	wait_until(daemon_statistic(&server, "threads.busy") == 2);
	close(stall);
	receive_success(&client, read);
	receive_success(&client, read);
	ck_assert_int_eq(drc("misses") + drc("in_progress_hits"), 0);
}
END_TEST

START_TEST(in_a_cache_full_of_running_calls_new_ones_wait_and_none_fails)
{
	enum {
		WRITES = 100
	};

	serve_a_stalled_file(WORDS("--drc-max-bytes", "4K"));

	struct client writer = new_tcp_client();
	struct call first = hold_up(&client, nfs3_write_text(file, 0, "x"));

	for (int i = 1; i <= WRITES; i++)
		rpc_send(&writer, nfs3_write_text(file, (uint64_t)i, "x"));
	wait_until(drc("waits") > WRITES);
	rpc_send(&client, first);
	wait_until(drc("in_progress_hits") == 1);
	rpc_ping(&writer);
	ck_assert_int_le(drc("bytes"), 4096);
	ck_assert_int_lt(drc("entries"), WRITES / 2);
	ck_assert_int_eq(drc("evictions"), 0);

	close(stall);
	receive_copies(&client, receive_success(&client, first), 1);
	for (int i = 0; i < WRITES; i++)
		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&writer)).status, NFS3_OK);
	ck_assert_str_eq(local_contents("file", NULL), keep_repeated('x', 1 + WRITES));
	flood(&writer, 500);
	ck_assert_int_eq(drc("misses"), 1 + WRITES + 500);
	ck_assert_int_le(drc("bytes"), 4096);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("running", &tests);

	tcase_add_loop_test(tests, a_burst_of_duplicates_holds_no_worker_and_all_are_answered, 0,
			    2);
	tcase_add_loop_test(tests, a_client_that_reconnects_again_and_again_gets_the_reply, 0, 2);
	tcase_add_test(tests, another_udp_port_does_not_join);
	tcase_add_loop_test(tests, scope_all_absorbs_duplicates_of_a_read_only_while_it_runs, 0, 2);
	tcase_add_test(tests, by_default_each_duplicate_of_a_read_runs);
	tcase_add_test(tests, in_a_cache_full_of_running_calls_new_ones_wait_and_none_fails);
	return suite;
}
