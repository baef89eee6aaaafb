/*
 * A misbehaving client harms only itself. These tests use the default limits, whose timeouts are
 * too long to close a connection during a test.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/limits/suite.h"

enum {
	BAD_CLIENTS = SANITIZED ? 300 : 3000,
	RECORD_MAX = MIB + 8192,
	FLOOD_MAX = 10 * 1000 * 1000,
};

static struct client bad_clients[BAD_CLIENTS];

static void expect_others_served(void)
{
	expect_service_for(GOOD);
	expect_service_for(BAD);
}

/*
 * Resets the first `count` connections, and asserts that the daemon frees what they held. Peak
 * resident memory is not checked under a sanitizer, whose shadow memory is many times the daemon's.
 */
static void expect_recovery(int count)
{
	for (int i = 0; i < count; i++)
		rpc_reset(&bad_clients[i]);
	expect_nothing_buffered();
	wait_until(statistic("tcp.connections") == 1);
	if (!SANITIZED)
		ck_assert_uint_lt(
			status_field(keep_text("/proc/%d/status", server.pid), "VmHWM", 10),
			256 * MIB / 1024);
}

static void send_word(const struct client *sender, uint32_t word)
{
	struct xdr xdr = { 0 };

	put_u32(&xdr, word);
	rpc_send_bytes(sender, xdr.bytes, xdr.length);
}

START_TEST(a_record_mark_past_the_limit_closes_its_connection)
{
	static const uint32_t marks[] = { UINT32_MAX, INT32_MAX, LAST_FRAGMENT | (RECORD_MAX + 1) };

	serve_large(NULL);
	for (int i = 0; i < COUNT_OF(marks); i++) {
		bad_clients[i] = dial_from(BAD);
		send_word(&bad_clients[i], marks[i]);
		rpc_await_close(&bad_clients[i]);
	}
	ck_assert_int_eq(statistic("rpc.bad_records"), COUNT_OF(marks));
	expect_others_served();

	struct xdr longest = rpc_encode(&client.identity, nfs3_getattr(large));

	put_bytes(&longest, keep(RECORD_MAX), RECORD_MAX - longest.length);
	rpc_send_message(&client, longest);
	take_replies(&client, NFS3_GETATTR, 1);
	expect_recovery(COUNT_OF(marks));
}
END_TEST

/* Gives the call's last argument, which has 4 bytes of data, a false length. */
static struct call claiming(struct call call, uint32_t length)
{
	call.arguments.length -= 2 * sizeof(uint32_t);
	put_u32(&call.arguments, length);
	put_bytes(&call.arguments, "lies", 4);
	return call;
}

START_TEST(lengths_that_lie_cost_nothing)
{
	static const uint32_t lies[] = { 5, MIB, INT32_MAX, UINT32_MAX - 2, UINT32_MAX };

	serve_large(NULL);
	bad_clients[0] = dial_from(BAD);
	for (int i = 0; i < COUNT_OF(lies); i++) {
		struct call write = claiming(nfs3_write(large, 0, "data", 4, UNSTABLE), lies[i]);
		struct call lookup = claiming(nfs3_lookup(root, "name"), lies[i]);

		ck_assert_uint_eq(rpc_ask(&bad_clients[0], write).status, GARBAGE_ARGS);
		ck_assert_uint_eq(rpc_ask(&bad_clients[0], lookup).status, GARBAGE_ARGS);
	}
	ck_assert_uint_eq(nfs3_ask(&bad_clients[0], nfs3_read(large, 0, UINT32_MAX)).count, MIB);
	ck_assert(nfs3_ask(&bad_clients[0], nfs3_readdir(root, (struct cursor){ 0 }, UINT32_MAX))
			  .eof);
	send_word(&bad_clients[0], LAST_FRAGMENT | MIB);
	wait_until(statistic("rpc.buffered_bytes") >= MIB);
	expect_others_served();
	ck_assert(!rpc_has_input(&bad_clients[0]));
	expect_recovery(1);
}
END_TEST

/* Each client sends only what fits a small socket buffer, to save kernel memory. */
START_TEST(many_clients_send_half_a_call_each)
{
	const int buffer_size = 4096;

	serve_large(NULL);

	struct xdr record = record_of(nfs3_write(large, 0, pattern, _i ? MIB : 100, UNSTABLE));

	for (int i = 0; i < BAD_CLIENTS; i++) {
		bad_clients[i] = dial_from(BAD);
		must(setsockopt(bad_clients[i].socket, SOL_SOCKET, SO_SNDBUF, &buffer_size,
				sizeof(buffer_size)));
		must(send(bad_clients[i].socket, record.bytes, record.length / 2, MSG_DONTWAIT));
	}
	wait_until(statistic("tcp.accepted") == 1 + BAD_CLIENTS);
	if (_i)
		wait_until(statistic("tcp.memory_waits") > 0);
	expect_others_served();
	if (_i)
		ck_assert_int_gt(statistic("tcp.closed_for_memory"), 0);
	else
		ck_assert_int_eq(statistic("tcp.memory_waits"), 0);
	ck_assert_int_gt(statistic("rpc.buffered_bytes"), _i ? MIB : BAD_CLIENTS * 100);
	expect_recovery(BAD_CLIENTS);
}
END_TEST

START_TEST(many_ask_for_much_and_never_read)
{
	serve_large(NULL);
	for (int i = 0; i < 64; i++) {
		bad_clients[i] = dial_from(BAD);
		ask_for_mebibytes(&bad_clients[i], 64);
	}
	wait_until(statistic("tcp.memory_waits") > 0);
	expect_others_served();
	wait_until(statistic("tcp.closed_for_memory") > 0);
	expect_others_served();
	ck_assert_int_gt(statistic("rpc.buffered_bytes"), MIB);
	expect_recovery(64);
}
END_TEST

START_TEST(connections_are_reset_in_mid_reply)
{
	enum {
		AT_ONCE = 8
	};

	serve_large(NULL);
	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < AT_ONCE; i++) {
			size_t part = 1 + (size_t)i * 150001;

			bad_clients[i] = dial_from(BAD);
			ask_for_mebibytes(&bad_clients[i], 6);
			ck_assert_int_eq(recv(bad_clients[i].socket, keep(part), part, MSG_WAITALL),
					 part);
			if (i < AT_ONCE - 1)
				rpc_reset(&bad_clients[i]);
		}
		expect_others_served();
		rpc_reset(&bad_clients[AT_ONCE - 1]);
	}
	expect_recovery(0);
}
END_TEST

static atomic_bool flooding;

/* Reads and writes in turn, each under a new xid. */
static void *flood(void *argument)
{
	const struct xdr *messages = argument;
	time_t began = time(NULL);

	for (uint32_t xid = 0; flooding && xid < FLOOD_MAX && time(NULL) - began < TIMEOUT_SECONDS;
	     xid++) {
		const struct xdr *message = &messages[xid % 2];

		memcpy(message->bytes, &xid, sizeof(xid));
		send(bad_clients[0].socket, message->bytes, message->length, 0);
	}
	flooding = false;
	return NULL;
}

START_TEST(a_flood_of_datagrams_does_not_starve_tcp_clients)
{
	pthread_t flooder;

	serve_large(NULL);

	struct xdr messages[] = {
		rpc_encode(&client.identity, nfs3_read(large, 0, 32768)),
		rpc_encode(&client.identity, nfs3_write(large, 0, pattern, 8192, FILE_SYNC)),
	};

	bad_clients[0] = dial((struct route){ .from = BAD, .udp = true });
	flooding = true;
	ck_assert_int_eq(pthread_create(&flooder, NULL, flood, messages), 0);
	wait_until(statistic("udp.received") > 5000);
	expect_others_served();
	ck_assert(atomic_exchange(&flooding, false));
	pthread_join(flooder, NULL);
	expect_recovery(1);
}
END_TEST

START_TEST(more_connections_come_than_there_are_descriptors)
{
	enum {
		DESCRIPTORS = 256
	};

	server.descriptor_limit = DESCRIPTORS;
	serve_large(NULL);
	for (int i = 0; i < DESCRIPTORS + 16; i++)
		bad_clients[i] = dial_from(BAD);
	expect_others_served();
	ck_assert_int_gt(statistic("tcp.closed_for_room"), 0);
	ck_assert_int_gt(statistic("tcp.connections"), DESCRIPTORS / 8);
	rpc_ping(&client);
	expect_recovery(DESCRIPTORS + 16);
}
END_TEST

void add_abuse_tests(TCase *tests)
{
	tcase_add_test(tests, a_record_mark_past_the_limit_closes_its_connection);
	tcase_add_test(tests, lengths_that_lie_cost_nothing);
	tcase_add_loop_test(tests, many_clients_send_half_a_call_each, 0, 2);
	tcase_add_test(tests, connections_are_reset_in_mid_reply);
	tcase_add_test(tests, many_ask_for_much_and_never_read);
	tcase_add_test(tests, a_flood_of_datagrams_does_not_starve_tcp_clients);
	tcase_add_test(tests, more_connections_come_than_there_are_descriptors);
}
