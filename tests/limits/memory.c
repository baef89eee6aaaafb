/*
 * The limits on unanswered calls and their memory. With SMALL, one address is slowed at 4 MiB of
 * buffers, and its large calls wait at 8 MiB.
 */
#include <signal.h>
#include <sys/socket.h>

#include "tests/limits/suite.h"
#include "tests/support/wire/nlm.h"

#define SMALL "--max-buffered", "16M"

enum {
	PEERS = 10, /* more 1 MiB calls than one address may buffer */
	SERVED_PEERS = 7,
	BEGINNING = 200, /* of a record, in bytes */
};

static struct client peers[PEERS];

static struct client datagrams_from(const char *address)
{
	return dial((struct route){ .from = address, .udp = true });
}

static void send_writes(const struct client *sender, struct handle file, int count, uint32_t size)
{
	for (int i = 0; i < count; i++)
		rpc_send(sender, nfs3_write(file, 0, pattern, size, UNSTABLE));
}

/*
 * One owner's lock calls run one at a time, so they stay unanswered for as long as the disk hangs.
 * Of as many WRITEs, most would be told to try later after a second.
 */
static void send_locks(const struct client *sender, struct handle file, int count)
{
	struct machine machine = { .name = "locker", .version = NLM_V4 };

	for (int i = 0; i < count; i++)
		rpc_send(sender,
			 nlm_call(&machine, NLM4_NM_LOCK, file, (struct lock){ .shared = true }));
}

/* A datagram is counted as received before it is dropped. */
static void expect_datagrams(int64_t received, int64_t dropped)
{
	wait_until(statistic("udp.received") == received);
	wait_until(statistic("udp.dropped") == dropped);
}

START_TEST(a_connection_has_2048_calls_unanswered)
{
	serve_large(WORDS("-n", "2"));

	struct handle file = stalled_file();
	int64_t before = statistic("rpc.calls");

	send_locks(&client, file, 2100);
	wait_until(statistic("tcp.paused") == 1);
	ck_assert_int_eq(statistic("rpc.calls") - before, 2048);
	resume_disk();
	for (int i = 0; i < 2100; i++)
		rpc_results(rpc_receive(&client));
	expect_nothing_buffered();
}
END_TEST

/* Sends the start of a WRITE, for all of which the daemon then has to find room. */
static struct client begin_write(const char *address, struct xdr record)
{
	struct client writer = dial_from(address);

	rpc_send_bytes(&writer, record.bytes, BEGINNING);
	return writer;
}

START_TEST(an_address_is_slowed_at_its_first_memory_limit)
{
	serve_large(WORDS(SMALL));

	struct handle file = stalled_file();
	struct client greedy = dial_from(BAD);
	struct client datagrams = datagrams_from(BAD);

	for (int i = 0; i < 4; i++)
		peers[i] =
			begin_write(BAD, record_of(nfs3_write(large, 0, pattern, MIB, UNSTABLE)));
	wait_until(statistic("rpc.buffered_bytes") / MIB == 4);
	send_writes(&greedy, file, 100, 12000);
	wait_until(statistic("tcp.paused") == 1);
	send_writes(&datagrams, file, 3, 1);
	expect_datagrams(3, 2);
	expect_service_for(BAD);
	ck_assert_int_eq(statistic("tcp.memory_waits"), 0);
	resume_disk();
	for (int i = 0; i < 4; i++)
		rpc_reset(&peers[i]);
	take_replies(&greedy, NFS3_WRITE, 100);
	take_replies(&datagrams, NFS3_WRITE, 1);
	expect_nothing_buffered();
}
END_TEST

/* Seven of the WRITEs get their buffers. Three have to wait, unless one was closed for them. */
static struct xdr fill_share_of_address(void)
{
	struct xdr record = record_of(nfs3_write(large, 0, pattern, MIB, UNSTABLE));

	for (int i = 0; i < SERVED_PEERS; i++)
		peers[i] = begin_write(BAD, record);
	wait_until(statistic("rpc.buffered_bytes") / MIB == SERVED_PEERS);
	ck_assert_int_eq(statistic("tcp.memory_waits"), 0);
	for (int i = SERVED_PEERS; i < PEERS; i++)
		peers[i] = begin_write(BAD, record);
	wait_until(statistic("tcp.memory_waits") + statistic("tcp.closed_for_memory") >=
		   PEERS - SERVED_PEERS);
	ck_assert_int_gt(statistic("tcp.memory_waits"), 0);
	return record;
}

START_TEST(a_call_that_waits_for_memory_does_not_count_as_stalled)
{
	serve_large(WORDS(SMALL, "--stall-seconds", "3"));

	struct xdr record = fill_share_of_address();

	expect_service_for(GOOD);
	for (int i = SERVED_PEERS; i < PEERS; i++)
		rpc_send_bytes(&peers[i], record.bytes + BEGINNING, record.length - BEGINNING);
	for (int i = SERVED_PEERS; i < PEERS; i++)
		take_replies(&peers[i], NFS3_WRITE, 1);
	for (int i = 0; i < SERVED_PEERS; i++)
		rpc_await_close(&peers[i]);
	expect_nothing_buffered();
}
END_TEST

START_TEST(all_addresses_together_have_a_limit_which_small_calls_may_pass)
{
	enum {
		SENDERS = 320
	};
	struct client senders[SENDERS];

	serve_large(WORDS(SMALL, "-n", "2"));

	struct handle file = stalled_file();
	struct xdr record = record_of(nfs3_write(large, 0, pattern, 60000, UNSTABLE));

	for (int i = 0; i < SENDERS; i++)
		senders[i] = begin_write(keep_text("127.1.%d.%d", i / 100, 1 + i % 100), record);
	wait_until(statistic("tcp.memory_waits") > 0);

	/* Each event loop may pass it by one call. */
	ck_assert_int_le(statistic("rpc.buffered_bytes"), 16L * MIB + 8 * (int64_t)record.length);

	struct client datagrams = datagrams_from(GOOD);
	struct client waiter = dial_from(GOOD);

	send_writes(&datagrams, large, 1, 60000);
	expect_datagrams(1, 1);
	rpc_send(&waiter, nfs3_read(large, 0, MIB));

	/* Together these need more memory than the senders can have left free. */
	for (int i = 0; i < 600; i++) {
		struct client small = dial_from(BAD);

		send_writes(&small, file, 1, 4096);
		if (statistic("rpc.buffered_bytes") > 16L * MIB)
			break;
	}
	ck_assert_int_gt(statistic("rpc.buffered_bytes"), 16L * MIB);
	rpc_ping(&client);
	ck_assert(!rpc_has_input(&waiter));
	resume_disk();
	for (int i = 0; i < SENDERS; i++)
		rpc_reset(&senders[i]);
	take_replies(&waiter, NFS3_READ, 1);
	expect_nothing_buffered();
}
END_TEST

/* The first fragments take all of the address's memory, and then each needs more. */
START_TEST(records_in_fragments_do_not_wait_for_each_other_for_ever)
{
	enum {
		FIRST = 415000,
		SECOND = 600000,
	};

	serve_large(WORDS(SMALL));

	struct xdr fragment = { 0 };
	struct xdr next_mark = { 0 };

	put_u32(&fragment, FIRST);
	put_bytes(&fragment, pattern, FIRST);
	put_u32(&next_mark, LAST_FRAGMENT | SECOND);
	for (int i = 0; i < PEERS; i++) {
		peers[i] = dial_from(BAD);
		rpc_send_bytes(&peers[i], fragment.bytes, fragment.length);
	}
	wait_until(statistic("rpc.buffered_bytes") > 2L * FIRST * PEERS);
	for (int i = 0; i < PEERS; i++)
		send(peers[i].socket, next_mark.bytes, next_mark.length, MSG_NOSIGNAL);
	expect_service_for(BAD);
	ck_assert_int_gt(statistic("tcp.closed_for_memory"), 0);
}
END_TEST

START_TEST(an_address_has_512_datagrams_unanswered_and_a_socket_2048)
{
	serve_large(WORDS("-n", "2"));

	struct handle file = stalled_file();

	for (int i = 1; i <= 7; i++) {
		struct client sender = datagrams_from(keep_text("127.1.0.%d", i));

		send_locks(&sender, file, 520);
		wait_until(statistic("udp.received") == i * 520L);
		if (i == 1)
			expect_datagrams(520, 8);
	}
	expect_datagrams(7L * 520, 7L * 520 - 2048);
	resume_disk();
	expect_nothing_buffered();

	struct client later = datagrams_from("127.1.0.1");

	rpc_ping(&later);
}
END_TEST

START_TEST(stopping_answers_the_calls_that_were_taken_in_any_phase)
{
	serve_large(WORDS(SMALL));

	struct client non_reader = dial_from(GOOD);
	struct client halfway = dial_from(GOOD);
	struct handle file = stalled_file();
	int64_t calls = statistic("rpc.calls");

	send_writes(&client, file, 3, 1);
	wait_until(statistic("rpc.calls") == calls + 3);
	fill_share_of_address();
	ask_for_mebibytes(&non_reader, 32);
	rpc_send_bytes(&halfway, record_of(nfs3_getattr(large)).bytes, 8);
	wait_until(rpc_has_input(&non_reader));
	must(kill(server.pid, SIGTERM));
	rpc_await_close(&halfway);
	for (int i = 0; i < PEERS; i++)
		rpc_await_close(&peers[i]);
	resume_disk();
	take_replies(&client, NFS3_WRITE, 3);
	rpc_await_close(&client);
	daemon_await_exit(&server);
}
END_TEST

void add_memory_tests(TCase *tests)
{
	tcase_add_test(tests, an_address_is_slowed_at_its_first_memory_limit);
	tcase_add_test(tests, records_in_fragments_do_not_wait_for_each_other_for_ever);
	tcase_add_test(tests, stopping_answers_the_calls_that_were_taken_in_any_phase);
	tcase_add_test(tests, a_connection_has_2048_calls_unanswered);
	tcase_add_test(tests, a_call_that_waits_for_memory_does_not_count_as_stalled);
	tcase_add_test(tests, all_addresses_together_have_a_limit_which_small_calls_may_pass);
	tcase_add_test(tests, an_address_has_512_datagrams_unanswered_and_a_socket_2048);
}
