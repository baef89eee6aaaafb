/* The call with which a client asks for TLS (RFC 9289, 4.1). */
#include <errno.h>
#include <sys/socket.h>

#include "tests/support/wire/nfsacl.h"
#include "tests/tls/wire/suite.h"

static struct call null_call(void)
{
	return rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL);
}

START_TEST(every_program_and_version_starts_tls)
{
	static const uint32_t programs[][2] = {
		{ NFS_PROGRAM, 2 },    { NFS_PROGRAM, 3 },   { NFS_PROGRAM, 4 },
		{ MOUNT_PROGRAM, 1 },  { MOUNT_PROGRAM, 3 }, { NLM_PROGRAM, 1 },
		{ NLM_PROGRAM, 4 },    { NSM_PROGRAM, 1 },   { NFSACL_PROGRAM, 2 },
		{ NFSACL_PROGRAM, 3 }, { RQUOTA, 1 },
	};

	serve_everyone(NULL);
	for (int i = 0; i < COUNT_OF(programs); i++) {
		call_by(IN_THE_CLEAR);

		struct reply reply =
			tls_probe(&client, rpc_call(programs[i][0], programs[i][1], 0));

		rpc_results(reply);
		ck_assert_uint_eq(reply.verifier.length, 8);
		ck_assert_mem_eq(reply.verifier.bytes, "STARTTLS", 8);
		must_tls(tls_handshake(&client, (struct tls_options){ 0 }));
		rpc_results(rpc_ask(&client, rpc_call(programs[i][0], programs[i][1], 0)));
	}
}
END_TEST

START_TEST(a_connection_that_was_used_in_the_clear_can_start_tls)
{
	serve_everyone(NULL);
	ck_assert(tls_try(&client, (struct tls_options){ 0 }));
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(only_null_can_be_a_probe)
{
	serve_everyone(NULL);
	ck_assert_uint_eq(rpc_auth_error(tls_probe(&client, nfs3_remove(root, "file"))),
			  BAD_CREDENTIAL);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_probe_is_refused_over_udp_and_inside_tls)
{
	serve_everyone(NULL);
	client = _i ? dial_by(UNDER_TLS) : dial((struct route){ .udp = true });
	ck_assert_uint_eq(rpc_auth_error(tls_probe(&client, null_call())), BAD_CREDENTIAL);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_probe_is_refused_with_its_cause_if_there_is_no_certificate)
{
	remove_tls_files();
	serve_everyone(NULL);
	ck_assert_uint_eq(rpc_auth_error(tls_probe(&client, null_call())), BAD_CREDENTIAL);
	ck_assert_str_eq(text_of(file), "text");
	expect_cause("127.0.0.1", "shardnfsctl tls init");
}
END_TEST

START_TEST(a_probe_of_an_unknown_program_starts_nothing)
{
	serve_everyone(NULL);

	struct reply reply = tls_probe(&client, rpc_call(NFS_PROGRAM, 9, 0));

	ck_assert(!reply.denied);
	ck_assert_uint_eq(reply.status, PROG_MISMATCH);
	ck_assert_uint_eq(reply.verifier.length, 0);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

static void await_close_after_any_replies(const struct client *closed)
{
	char bytes[256];
	ssize_t count;

	while ((count = recv(closed->socket, bytes, sizeof(bytes), 0)) > 0)
		;
	require(count == 0 || errno == ECONNRESET, "the connection stays open");
}

/* Anyone on the path could have put them there, and they would pass for protected. */
START_TEST(bytes_behind_a_probe_close_the_connection)
{
	serve_everyone(NULL);

	struct xdr bytes = rpc_frame(&client, tls_encode_probe(null_call()));
	struct xdr behind =
		rpc_frame(&client, rpc_encode(&client.identity, nfs3_remove(root, "file")));
	const size_t lengths[] = { 1, 4, 20, behind.length };

	put_bytes(&bytes, behind.bytes, lengths[_i]);
	rpc_send_bytes(&client, bytes.bytes, bytes.length);
	await_close_after_any_replies(&client);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(a_call_in_place_of_the_handshake_does_not_run)
{
	serve_everyone(NULL);
	tls_ask_to_start(&client);
	rpc_send(&client, nfs3_remove(root, "file"));
	await_close_after_any_replies(&client);
	ck_assert(local_exists("file"));
}
END_TEST

void add_probe_tests(TCase *tests)
{
	tcase_add_test(tests, every_program_and_version_starts_tls);
	tcase_add_test(tests, a_connection_that_was_used_in_the_clear_can_start_tls);
	tcase_add_test(tests, only_null_can_be_a_probe);
	tcase_add_loop_test(tests, a_probe_is_refused_over_udp_and_inside_tls, 0, 2);
	tcase_add_test(tests, a_probe_is_refused_with_its_cause_if_there_is_no_certificate);
	tcase_add_test(tests, a_probe_of_an_unknown_program_starts_nothing);
	tcase_add_loop_test(tests, bytes_behind_a_probe_close_the_connection, 0, 4);
	tcase_add_test(tests, a_call_in_place_of_the_handshake_does_not_run);
}
