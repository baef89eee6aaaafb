/* RPC itself: transports, record marking, and calls that are wrong in some way. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

enum {
	RPCSEC_GSS = 6
};

/* Where things are in a call from `client`, in words. */
enum {
	TYPE_WORD = 1,
	RPC_VERSION_WORD = 2,
	FLAVOR_WORD = 6,
	CREDENTIAL_LENGTH_WORD = 7,
	MACHINE_NAME_LENGTH_WORD = 9,
	GROUP_COUNT_WORD = 14,
};

static void serve_on(bool udp)
{
	serve(NULL);
	client = dial((struct route){ .udp = udp });
}

static void set_word(struct xdr xdr, size_t word, uint32_t value)
{
	memcpy(xdr.bytes + 4 * word, &(uint32_t){ htonl(value) }, sizeof(value));
}

static struct xdr getattr_with(size_t word, uint32_t value)
{
	struct xdr message = rpc_encode(&client.identity, nfs3_getattr(root));

	set_word(message, word, value);
	return message;
}

static struct reply answer_to(struct xdr message)
{
	rpc_send_message(&client, message);
	return rpc_receive(&client);
}

static void expect_refusal(struct call call, uint32_t status)
{
	struct reply reply = rpc_ask(&client, call);

	require(!reply.denied && reply.status == status,
		"procedure %u with %zu bytes of arguments gave RPC status %u", call.procedure,
		call.arguments.length, reply.status);
	get_end(&reply.message);
}

static uint32_t auth_error_in(struct reply reply)
{
	ck_assert(reply.denied);
	ck_assert_uint_eq(reply.status, AUTH_ERROR);
	return get_u32(&reply.message);
}

static void expect_range(struct xdr range, uint32_t low, uint32_t high)
{
	ck_assert_uint_eq(get_u32(&range), low);
	ck_assert_uint_eq(get_u32(&range), high);
	get_end(&range);
}

static void put_fragment(struct xdr *stream, const uint8_t *bytes, size_t length, bool last)
{
	put_u32(stream, (uint32_t)length | (last ? LAST_FRAGMENT : 0));
	put_bytes(stream, bytes, length);
}

/* The log has to name the connection, and the server has to go on. */
static void expect_closed_with_a_reason(struct client offender)
{
	rpc_await_close(&offender);
	wait_until(strstr(daemon_log(&server), offender.route.from));
	succeeds(nfs3_getattr(root));
}

START_TEST(what_is_not_served_gets_its_own_answer)
{
	serve_on(_i);
	expect_refusal(rpc_call(200000, 3, 0), PROG_UNAVAIL);
	expect_refusal(rpc_call(NFS_PROGRAM, NFS_V3, PROCEDURE_COUNT), PROC_UNAVAIL);
	expect_refusal(rpc_call(NFS_PROGRAM, NFS_V3, UINT32_MAX), PROC_UNAVAIL);
	expect_refusal(mount3_call(MOUNT3_EXPORT + 1, NULL), PROC_UNAVAIL);
	for (int mount = 0; mount < 2; mount++) {
		uint32_t program = mount ? MOUNT_PROGRAM : NFS_PROGRAM;
		struct reply reply = rpc_ask(&client, rpc_call(program, 5, 0));
		uint32_t lowest = 0;

		while (lowest < 3 && rpc_ask(&client, rpc_call(program, lowest, 0)).status)
			lowest++;
		ck_assert_uint_eq(reply.status, PROG_MISMATCH);
		expect_range(reply.message, lowest, mount || _i ? 3 : 4);
	}
}
END_TEST

START_TEST(another_rpc_version_is_a_mismatch)
{
	serve_on(_i);

	struct reply reply = answer_to(getattr_with(RPC_VERSION_WORD, 3));

	ck_assert(reply.denied);
	ck_assert_uint_eq(reply.status, RPC_MISMATCH);
	expect_range(reply.message, 2, 2);
	rpc_ping(&client);
}
END_TEST

START_TEST(bad_credentials_are_an_auth_error)
{
	serve_on(_i);
	ck_assert_uint_ne(auth_error_in(answer_to(getattr_with(FLAVOR_WORD, RPCSEC_GSS))), 0);
	ck_assert_uint_ne(auth_error_in(answer_to(getattr_with(FLAVOR_WORD, UINT32_MAX))), 0);

	const struct xdr broken[] = {
		getattr_with(MACHINE_NAME_LENGTH_WORD, 256),
		getattr_with(MACHINE_NAME_LENGTH_WORD, UINT32_MAX),
		getattr_with(GROUP_COUNT_WORD, 1),
		getattr_with(GROUP_COUNT_WORD, UINT32_MAX),
		getattr_with(CREDENTIAL_LENGTH_WORD, 404),
		rpc_encode(&(struct identity){ .group_count = 17 }, nfs3_getattr(root)),
	};

	for (int i = 0; i < COUNT_OF(broken); i++)
		ck_assert_uint_eq(auth_error_in(answer_to(broken[i])), BAD_CREDENTIAL);
	rpc_ping(&client);
}
END_TEST

static void expect_garbage_when_cut_anywhere(struct call whole)
{
	for (size_t length = 0; length < whole.arguments.length; length++) {
		struct call cut = rpc_call(whole.program, whole.version, whole.procedure);

		put_bytes(&cut.arguments, whole.arguments.bytes, length);
		expect_refusal(cut, GARBAGE_ARGS);
	}
}

START_TEST(arguments_cut_anywhere_are_garbage)
{
	serve_on(_i);

	struct samples samples = samples_make("samples");
	const char *before = local_snapshot(".");

	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		expect_garbage_when_cut_anywhere(sample_call(&samples, procedure));
	expect_garbage_when_cut_anywhere(nfs3_create_exclusive(root, "file", 1));
	expect_garbage_when_cut_anywhere(mount3_call(MOUNT3_MNT, server.directory));
	expect_garbage_when_cut_anywhere(mount3_call(MOUNT3_UMNT, server.directory));
	ck_assert_str_eq(local_snapshot("."), before);
}
END_TEST

START_TEST(values_outside_their_type_are_garbage)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	expect_refusal(nfs3_write(file, 0, "x", 1, FILE_SYNC + 1), GARBAGE_ARGS);
	expect_refusal(nfs3_create(root, "new", EXCLUSIVE + 1, with_mode(0)), GARBAGE_ARGS);
	expect_refusal(nfs3_setattr(file, (struct settings){ .atime_how = 3 }), GARBAGE_ARGS);
	expect_refusal(mount3_call(MOUNT3_MNT, keep_repeated('/', MNTPATHLEN + 1)), GARBAGE_ARGS);
}
END_TEST

START_TEST(a_write_never_takes_more_than_was_sent)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct call call = nfs3_write_text(file, 0, "data");

	set_word(call.arguments, call.arguments.length / 4 - 4, 4096); /* the count */

	struct reply reply = rpc_ask(&client, call);

	ck_assert(reply.status == GARBAGE_ARGS ||
		  nfs3_decode(NFS3_WRITE, reply).status == NFS3ERR_INVAL);
	ck_assert_int_eq(local_status("file").st_size, 0);
}
END_TEST

START_TEST(any_word_of_the_arguments_may_be_extreme)
{
	static const uint32_t extremes[] = { 0, INT32_MAX, UINT32_MAX - 3, UINT32_MAX };

	sandbox_mount_tmpfs(server.directory, "size=1m");
	serve(NULL);

	struct samples samples = samples_make("samples");

	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++) {
		size_t words = sample_call(&samples, procedure).arguments.length / 4;

		for (size_t turn = 0; turn < words * COUNT_OF(extremes); turn++) {
			struct call call = sample_call(&samples, procedure);

			set_word(call.arguments, turn % words, extremes[turn / words]);

			struct reply reply = rpc_ask(&client, call);

			if (reply.status != GARBAGE_ARGS)
				nfs3_decode(procedure, reply);
		}
	}
}
END_TEST

START_TEST(bytes_after_the_arguments_are_ignored)
{
	serve_on(_i);

	struct samples samples = samples_make("samples");

	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++) {
		struct call call = sample_call(&samples, procedure);

		put_bytes(&call.arguments, keep_pattern(procedure), procedure);
		succeeds(call);
	}
	ck_assert_int_eq(local_status("samples/file").st_size, 8 + strlen("written over"));
}
END_TEST

static const size_t fragment_sizes[] = { 1, 3, 64, 5000, 100000 };

START_TEST(a_record_may_come_in_any_fragments_and_segments)
{
	size_t step = fragment_sizes[_i];
	uint32_t size = step < 100 ? 2001 : 300001;
	const char *data = keep_pattern(size);
	struct xdr stream = { 0 };

	serve(NULL);

	struct call call = nfs3_write(new_file("file", "", 0644), 0, data, size, UNSTABLE);
	struct xdr message = rpc_encode(&client.identity, call);

	put_fragment(&stream, NULL, 0, false);
	for (size_t at = 0; at < message.length; at += step)
		put_fragment(&stream, message.bytes + at, MIN(step, message.length - at), false);
	put_fragment(&stream, NULL, 0, true);

	/* A round trip on another connection lets the daemon see each early byte alone. */
	struct client other = dial((struct route){ 0 });

	for (; stream.position < 40; stream.position++) {
		rpc_send_bytes(&client, stream.bytes + stream.position, 1);
		rpc_ping(&other);
	}
	rpc_send_bytes(&client, stream.bytes + stream.position, stream.length - stream.position);
	ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).count, size);
	ck_assert_mem_eq(local_contents("file", NULL), data, size);
}
END_TEST

START_TEST(one_segment_may_hold_many_records)
{
	enum {
		CALLS = 1000
	};
	struct xdr stream = { 0 };
	bool answered[CALLS] = { false };

	serve(NULL);
	for (uint32_t xid = 0; xid < CALLS; xid++) {
		struct xdr message = getattr_with(0, xid);

		put_fragment(&stream, message.bytes, message.length, true);
	}
	rpc_send_bytes(&client, stream.bytes, stream.length);
	must(shutdown(client.socket, SHUT_WR));
	for (int i = 0; i < CALLS; i++) {
		struct reply reply = rpc_receive(&client);

		require(reply.xid < CALLS && !answered[reply.xid], "a stray reply: %u", reply.xid);
		answered[reply.xid] = true;
	}
	rpc_await_close(&client);
}
END_TEST

START_TEST(what_is_no_call_closes_its_connection)
{
	serve(NULL);

	struct xdr reply = getattr_with(TYPE_WORD, REPLY);
	struct xdr streams[6] = { 0 };

	put_u32(&streams[0], LAST_FRAGMENT | INT32_MAX);
	put_u32(&streams[1], 16 * MIB);
	put_bytes(&streams[2], "GET / HTTP/1.0\r\n\r\n", 18);
	put_fragment(&streams[3], NULL, 0, true);
	put_fragment(&streams[4], reply.bytes, 6, true);
	put_fragment(&streams[5], getattr_with(TYPE_WORD, 7).bytes, reply.length, true);
	for (int i = 0; i < COUNT_OF(streams); i++) {
		struct client offender =
			dial((struct route){ .from = keep_text("127.0.1.%d", i + 1) });

		rpc_send_bytes(&offender, streams[i].bytes, streams[i].length);
		expect_closed_with_a_reason(offender);
	}
}
END_TEST

START_TEST(small_fragments_cannot_add_up_to_an_oversize_record)
{
	struct xdr fragment = { 0 };

	serve(NULL);
	put_fragment(&fragment, keep_pattern(65536), 65536, false);

	struct client offender = dial((struct route){ .from = "127.0.1.1" });

	for (size_t sent = 0; sent < 16ULL * MIB; sent += fragment.length)
		if (send(offender.socket, fragment.bytes, fragment.length, MSG_NOSIGNAL) < 0)
			break;
	expect_closed_with_a_reason(offender);
}
END_TEST

START_TEST(a_datagram_that_is_no_call_is_not_answered)
{
	serve_on(true);

	struct xdr reply = getattr_with(TYPE_WORD, REPLY);

	rpc_send_bytes(&client, "", 0);
	rpc_send_bytes(&client, reply.bytes, 6);
	rpc_send_message(&client, reply);
	rpc_ping(&client);
	daemon_stop(&server);
	ck_assert(!rpc_has_input(&client));
}
END_TEST

START_TEST(a_udp_reply_leaves_from_the_address_asked)
{
	sandbox_add_address("2001:db8::9/128");
	serve(WORDS("--allow", "*"));

	struct handle file = new_file("file", "", 0644);

	client = dial((struct route){ .udp = true,
				      .to = _i ? "2001:db8::9" : "127.0.0.9",
				      .from = _i ? "::1" : "127.0.0.1" });
	rpc_ping(&client);
	succeeds(nfs3_write_text(file, 0, "text"));
}
END_TEST

START_TEST(a_udp_transfer_fits_a_datagram)
{
	const char *data = keep_pattern(MIB);

	serve_on(true);
	local_data("file", data, MIB, 0644);

	struct handle file = handle_of("file");
	struct result fsinfo = succeeds(nfs3_on(NFS3_FSINFO, root));
	struct result read = succeeds(nfs3_read(file, 0, MIB));
	uint32_t largest = fsinfo.info.write_max;

	ck_assert_uint_ge(read.count, fsinfo.info.read_max);
	ck_assert(!read.eof);
	ck_assert_mem_eq(read.data.bytes, data, read.count);
	ck_assert_uint_lt(largest, 65536);
	ck_assert_uint_eq(succeeds(nfs3_write(file, 0, data, largest, UNSTABLE)).count, largest);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("rpc", &tests);

	test_needs_program("ip");
	tcase_add_loop_test(tests, what_is_not_served_gets_its_own_answer, 0, 2);
	tcase_add_loop_test(tests, another_rpc_version_is_a_mismatch, 0, 2);
	tcase_add_loop_test(tests, bad_credentials_are_an_auth_error, 0, 2);
	tcase_add_loop_test(tests, arguments_cut_anywhere_are_garbage, 0, 2);
	tcase_add_test(tests, values_outside_their_type_are_garbage);
	tcase_add_test(tests, a_write_never_takes_more_than_was_sent);
	tcase_add_test(tests, any_word_of_the_arguments_may_be_extreme);
	tcase_add_loop_test(tests, bytes_after_the_arguments_are_ignored, 0, 2);
	tcase_add_loop_test(tests, a_record_may_come_in_any_fragments_and_segments, 0,
			    COUNT_OF(fragment_sizes));
	tcase_add_test(tests, one_segment_may_hold_many_records);
	tcase_add_test(tests, what_is_no_call_closes_its_connection);
	tcase_add_test(tests, small_fragments_cannot_add_up_to_an_oversize_record);
	tcase_add_test(tests, a_datagram_that_is_no_call_is_not_answered);
	tcase_add_loop_test(tests, a_udp_reply_leaves_from_the_address_asked, 0, 2);
	tcase_add_test(tests, a_udp_transfer_fits_a_datagram);
	return suite;
}
