/*
 * One bad client hurts only itself. The limits are the default ones, under which no connection is
 * closed for its age before a test's patience ends.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/limits/suite.h"

enum {
	CROWD = SANITIZED ? 300 : 3000,
	RECORD_MAX = MIB + 8192,
	FLOOD_MAX = 10 * 1000 * 1000,
};

static struct client crowd[CROWD];

static void expect_others_served(void)
{
	expect_service_for(GOOD);
	expect_service_for(BAD);
}

/* Resets the first `count` of the crowd. The sanitizers' own memory would hide the daemon's. */
static void expect_recovery(int count)
{
	for (int i = 0; i < count; i++)
		rpc_reset(&crowd[i]);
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
		crowd[i] = dial_from(BAD);
		send_word(&crowd[i], marks[i]);
		rpc_await_close(&crowd[i]);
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

/* Makes the length of its last argument, which is of 4 bytes, a lie. */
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
	crowd[0] = dial_from(BAD);
	for (int i = 0; i < COUNT_OF(lies); i++) {
		struct call write = claiming(nfs3_write(large, 0, "data", 4, UNSTABLE), lies[i]);
		struct call lookup = claiming(nfs3_lookup(root, "name"), lies[i]);

		ck_assert_uint_eq(rpc_ask(&crowd[0], write).status, GARBAGE_ARGS);
		ck_assert_uint_eq(rpc_ask(&crowd[0], lookup).status, GARBAGE_ARGS);
	}
	ck_assert_uint_eq(nfs3_ask(&crowd[0], nfs3_read(large, 0, UINT32_MAX)).count, MIB);
	ck_assert(nfs3_ask(&crowd[0], nfs3_readdir(root, (struct cursor){ 0 }, UINT32_MAX)).eof);
	send_word(&crowd[0], LAST_FRAGMENT | MIB);
	wait_until(statistic("rpc.buffered_bytes") >= MIB);
	expect_others_served();
	ck_assert(!rpc_has_input(&crowd[0]));
	expect_recovery(1);
}
END_TEST

/* Each sends as much of its half as a small buffer takes, which spares the kernel's memory. */
START_TEST(a_crowd_sends_half_a_call_each)
{
	const int buffer_size = 4096;

	serve_large(NULL);

	struct xdr record = record_of(nfs3_write(large, 0, pattern, _i ? MIB : 100, UNSTABLE));

	for (int i = 0; i < CROWD; i++) {
		crowd[i] = dial_from(BAD);
		must(setsockopt(crowd[i].socket, SOL_SOCKET, SO_SNDBUF, &buffer_size,
				sizeof(buffer_size)));
		must(send(crowd[i].socket, record.bytes, record.length / 2, MSG_DONTWAIT));
	}
	wait_until(statistic("tcp.accepted") == 1 + CROWD);
	if (_i)
		wait_until(statistic("tcp.memory_waits") > 0);
	expect_others_served();
	if (_i)
		ck_assert_int_gt(statistic("tcp.closed_for_memory"), 0);
	else
		ck_assert_int_eq(statistic("tcp.memory_waits"), 0);
	ck_assert_int_gt(statistic("rpc.buffered_bytes"), _i ? MIB : CROWD * 100);
	expect_recovery(CROWD);
}
END_TEST

START_TEST(many_ask_for_much_and_never_read)
{
	serve_large(NULL);
	for (int i = 0; i < 64; i++) {
		crowd[i] = dial_from(BAD);
		ask_for_mebibytes(&crowd[i], 64);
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

			crowd[i] = dial_from(BAD);
			ask_for_mebibytes(&crowd[i], 6);
			ck_assert_int_eq(recv(crowd[i].socket, keep(part), part, MSG_WAITALL),
					 part);
			if (i < AT_ONCE - 1)
				rpc_reset(&crowd[i]);
		}
		expect_others_served();
		rpc_reset(&crowd[AT_ONCE - 1]);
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

	for (uint32_t xid = 0; flooding && xid < FLOOD_MAX && time(NULL) - began < PATIENCE_SECONDS;
	     xid++) {
		const struct xdr *message = &messages[xid % 2];

		memcpy(message->bytes, &xid, sizeof(xid));
		send(crowd[0].socket, message->bytes, message->length, 0);
	}
	flooding = false;
	return NULL;
}

START_TEST(a_flood_of_datagrams_comes)
{
	pthread_t flooder;

	serve_large(NULL);

	struct xdr messages[] = {
		rpc_encode(&client.identity, nfs3_read(large, 0, 32768)),
		rpc_encode(&client.identity, nfs3_write(large, 0, pattern, 8192, FILE_SYNC)),
	};

	crowd[0] = dial((struct route){ .from = BAD, .udp = true });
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
		crowd[i] = dial_from(BAD);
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
	tcase_add_loop_test(tests, a_crowd_sends_half_a_call_each, 0, 2);
	tcase_add_test(tests, connections_are_reset_in_mid_reply);
	tcase_add_test(tests, many_ask_for_much_and_never_read);
	tcase_add_test(tests, a_flood_of_datagrams_comes);
	tcase_add_test(tests, more_connections_come_than_there_are_descriptors);
}
