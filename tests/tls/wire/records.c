/* RPC's records, TLS's records and TCP's segments need not begin or end together. */
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "tests/tls/wire/suite.h"

enum {
	TLS_RECORD_MAX = 16384
};

static void serve_under_tls(void)
{
	serve_everyone(NULL);
	call_by(UNDER_TLS);
}

static struct xdr record_of(struct call call)
{
	return rpc_frame(&client, rpc_encode(&client.identity, call));
}

static void expect_data(struct xdr data, const void *expected, size_t size)
{
	require(data.length == size && memcmp(data.bytes, expected, size) == 0,
		"%zu bytes came, which are not the %zu of the file", data.length, size);
}

START_TEST(reads_and_writes_of_every_size_keep_their_bytes)
{
	static const uint32_t sizes[] = {
		1, TLS_RECORD_MAX - 1, TLS_RECORD_MAX + 1, 65537, MIB - 3, MIB
	};
	const char *pattern = keep_pattern(MIB + COUNT_OF(sizes));

	speak_for_case(_i, 1);
	serve_under_tls();
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		struct xdr written;

		succeeds(nfs3_write(file, 0, pattern + i, sizes[i], UNSTABLE));
		written.bytes = (uint8_t *)local_contents("file", NULL);
		written.length = sizes[i];
		expect_data(written, pattern + i, sizes[i]);
		expect_data(succeeds(nfs3_read(file, 0, sizes[i])).data, pattern + i, sizes[i]);
	}
}
END_TEST

START_TEST(a_client_may_ask_for_short_records)
{
	const char *pattern = keep_pattern(MIB);

	serve_everyone(NULL);
	client = dial((struct route){ .upgrade = WITH_TLS(.record_max = 512) });
	succeeds(nfs3_write(file, 0, pattern, MIB, UNSTABLE));
	expect_data(succeeds(nfs3_read(file, 0, MIB)).data, pattern, MIB);
}
END_TEST

/* The library holds the later calls, where epoll does not see them. */
START_TEST(all_calls_in_one_tls_record_are_answered)
{
	const int counts[] = { 100, 5000 }; /* one record, and more calls than may be unanswered */
	struct xdr bytes = { 0 };

	serve_under_tls();
	for (int i = 0; i < counts[_i]; i++) {
		struct xdr record = record_of(nfs3_remove(root, "missing"));

		put_bytes(&bytes, record.bytes, record.length);
	}
	ck_assert(_i || bytes.length <= TLS_RECORD_MAX);
	rpc_send_bytes(&client, bytes.bytes, bytes.length);
	for (int i = 0; i < counts[_i]; i++)
		require(nfs3_decode(NFS3_REMOVE, rpc_receive(&client)).status == NFS3ERR_NOENT,
			"call %d has another result", i);
	rpc_ping(&client);
}
END_TEST

START_TEST(a_call_may_come_in_a_tls_record_for_each_byte)
{
	serve_under_tls();

	struct xdr record = record_of(nfs3_write_text(file, 0, "in pieces"));

	for (size_t i = 0; i < record.length; i++)
		rpc_send_bytes(&client, record.bytes + i, 1);
	ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status, NFS3_OK);
	ck_assert_str_eq(text_of(file), "in pieces");
}
END_TEST

static struct xdr held_back;

static ssize_t hold_back(gnutls_transport_ptr_t socket, const void *bytes, size_t length)
{
	(void)socket;
	put_bytes(&held_back, bytes, length);
	return (ssize_t)length;
}

/* From now on, the test itself puts the client's TLS records on the wire. */
static struct xdr encrypted(struct call call)
{
	held_back = (struct xdr){ 0 };
	gnutls_transport_set_push_function(tls_session(&client), hold_back);
	rpc_send(&client, call);
	return held_back;
}

static void send_on_the_wire(const void *bytes, size_t length)
{
	require(send(client.socket, bytes, length, MSG_NOSIGNAL) == (ssize_t)length,
		"cannot send: %s", last_error());
}

START_TEST(a_tls_record_may_come_in_a_segment_for_each_byte)
{
	serve_under_tls();

	struct client other = dial_by(UNDER_TLS);
	struct xdr record = encrypted(nfs3_remove(root, "file"));

	for (size_t i = 0; i < record.length; i++) {
		rpc_ping(&other); /* gives the daemon time to read the byte before */
		send_on_the_wire(record.bytes + i, 1);
	}
	ck_assert_uint_eq(nfs3_decode(NFS3_REMOVE, rpc_receive(&client)).status, NFS3_OK);
}
END_TEST

START_TEST(a_record_that_was_altered_or_repeated_ends_the_connection)
{
	serve_under_tls();

	struct xdr record = encrypted(nfs3_remove(root, "file"));

	if (_i) {
		send_on_the_wire(record.bytes, record.length);
		rpc_receive(&client);
		local_file("file", "", 0644);
	} else {
		record.bytes[record.length / 2] ^= 1;
	}
	send_on_the_wire(record.bytes, record.length);
	rpc_await_close(&client);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(the_first_call_may_share_a_segment_with_the_end_of_the_handshake)
{
	serve_everyone(NULL);
	tls_ask_to_start(&client);
	must(setsockopt(client.socket, IPPROTO_TCP, TCP_CORK, &(int){ 1 }, sizeof(int)));
	must_tls(tls_handshake(&client, (struct tls_options){ .shown = laptop }));
	rpc_send(&client, nfs3_getattr(file));
	must(setsockopt(client.socket, IPPROTO_TCP, TCP_CORK, &(int){ 0 }, sizeof(int)));
	ck_assert_uint_eq(nfs3_decode(NFS3_GETATTR, rpc_receive(&client)).status, NFS3_OK);
}
END_TEST

START_TEST(calls_before_close_notify_are_answered)
{
	serve_under_tls();
	rpc_send(&client, nfs3_remove(root, "file"));
	must_tls(gnutls_bye(tls_session(&client), GNUTLS_SHUT_WR));
	ck_assert_uint_eq(nfs3_decode(NFS3_REMOVE, rpc_receive(&client)).status, NFS3_OK);
	rpc_await_close(&client);
}
END_TEST

enum {
	READS = 24 /* of 1 MiB, which is more than the sockets hold */
};

/* Returns the first xid. The nth READ begins at byte n. */
static uint32_t fill_the_sockets(void)
{
	uint32_t first = 0;

	local_data("file", keep_pattern(MIB + READS), MIB + READS, 0644);
	for (int i = 0; i < READS; i++) {
		struct call read = nfs3_read(file, (uint64_t)i, MIB);

		first = i ? first : read.xid;
		rpc_send(&client, read);
	}
	wait_until(rpc_has_input(&client) &&
		   daemon_statistic(&server, "rpc.buffered_bytes") > 8L * MIB);
	return first;
}

static void take_the_replies(uint32_t first)
{
	const char *pattern = keep_pattern(MIB + READS);

	for (int i = 0; i < READS; i++) {
		struct reply reply = rpc_receive(&client);

		ck_assert_uint_lt(reply.xid - first, READS);
		expect_data(nfs3_decode(NFS3_READ, reply).data, pattern + (reply.xid - first), MIB);
	}
}

START_TEST(a_slow_reader_gets_every_byte_and_holds_up_nobody)
{
	serve_under_tls();

	uint32_t first = fill_the_sockets();
	struct client other = dial_by(UNDER_TLS);

	ck_assert_uint_eq(nfs3_ask(&other, nfs3_read(file, 0, MIB)).count, MIB);
	take_the_replies(first);
}
END_TEST

START_TEST(a_reader_that_stalls_is_reset)
{
	serve_everyone(WORDS("--stall-seconds", "1"));
	call_by(UNDER_TLS);
	fill_the_sockets();
	wait_until(daemon_statistic(&server, "tcp.closed_stalled") == 1);
	wait_until(daemon_statistic(&server, "rpc.buffered_bytes") < MIB);
}
END_TEST

/* GNUTLS_KU_PEER has the server change its key too, while replies are waiting to leave. */
START_TEST(a_client_may_update_the_keys)
{
	unsigned flags = _i ? GNUTLS_KU_PEER : 0;

	serve_under_tls();
	must_tls(gnutls_session_key_update(tls_session(&client), flags));
	ck_assert_str_eq(text_of(file), "text");

	uint32_t first = fill_the_sockets();

	must_tls(gnutls_session_key_update(tls_session(&client), flags));
	take_the_replies(first);
	rpc_ping(&client);
	ck_assert_uint_eq(tls_late_messages(&client), _i ? 2 : 0);
}
END_TEST

void add_record_tests(TCase *tests)
{
	tcase_add_loop_test(tests, reads_and_writes_of_every_size_keep_their_bytes, 0,
			    IN_BOTH_VERSIONS(1));
	tcase_add_test(tests, a_client_may_ask_for_short_records);
	tcase_add_loop_test(tests, all_calls_in_one_tls_record_are_answered, 0, 2);
	tcase_add_test(tests, a_call_may_come_in_a_tls_record_for_each_byte);
	tcase_add_test(tests, a_tls_record_may_come_in_a_segment_for_each_byte);
	tcase_add_loop_test(tests, a_record_that_was_altered_or_repeated_ends_the_connection, 0, 2);
	tcase_add_test(tests, the_first_call_may_share_a_segment_with_the_end_of_the_handshake);
	tcase_add_test(tests, calls_before_close_notify_are_answered);
	tcase_add_test(tests, a_slow_reader_gets_every_byte_and_holds_up_nobody);
	tcase_add_test(tests, a_reader_that_stalls_is_reset);
	tcase_add_loop_test(tests, a_client_may_update_the_keys, 0, 2);
}
