/* Calls under each service, sound and damaged (RFC 2203, 5.3). */
#include "tests/kerberos/suite.h"
#include "tests/support/secure/tls.h"
#include "tests/support/wire/nfs2_calls.h"
#include "tests/support/wire/nfsacl.h"
#include "tests/support/wire/samples.h"

START_TEST(every_procedure_works_over_tcp_and_udp)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=sys:krb5:krb5i:krb5p,rw,no_root_squash,insecure)\n");
	for (int udp = 0; udp < 2; udp++) {
		client = dial((struct route){ .udp = udp });
		log_in("root", _i);

		struct samples samples = samples_make(udp ? "udp" : "tcp");

		for (uint32_t procedure = NFS3_GETATTR; procedure < PROCEDURE_COUNT; procedure++)
			succeeds(sample_call(&samples, procedure));
	}
}
END_TEST

START_TEST(one_context_serves_every_program)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5:krb5i:krb5p,rw)\n");
	log_in("alice", _i);

	struct machine machine = { client, "client", NLM_V4, .state = 1 };
	struct handle old_root = old_mount(&client, MOUNT_V1, SRV).handle;

	ck_assert(same_handle(mount3(&client, SRV), root));
	ck_assert_uint_eq(nfs2_ask(&client, nfs2_mkdir(old_root, "made", new_mode(0755))).status,
			  NFS3_OK);
	ck_assert_uint_eq(local_status("made").st_uid, ALICE);
	ck_assert_uint_eq(
		nfsacl_ask(&client, nfsacl_with_mask(3, NFSACL3_GETACL, file, NFSACL_MASK_ALL))
			.status,
		NFS3_OK);
	nlm_gives(GRANTED, TEST, &machine, 0);
}
END_TEST

START_TEST(an_export_may_demand_both_kerberos_and_tls)
{
	serve_any_flavor(NULL);
	ck_assert_int_eq(daemon_control(&server, WORDS("tls", "init")).status, 0);
	reload_with(SRV " *(sec=krb5:krb5i:krb5p,rw,insecure,xprtsec=tls)\n");
	log_in("alice", _i);
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	client = dial((struct route){ .upgrade = WITH_TLS(.shown = NULL) });
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	log_in("alice", _i);
	succeeds(nfs3_read(file, 0, 4));
}
END_TEST

START_TEST(reads_and_writes_of_every_size_keep_their_bytes)
{
	static const uint32_t sizes[] = { 1, 4094, 65537, MIB - 3, MIB };
	const char *pattern = keep_pattern(MIB + COUNT_OF(sizes));

	serve_any_flavor(NULL);
	log_in("alice", KRB5 + speak_for_case(_i, 3));
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		succeeds(nfs3_write(file, 0, pattern + i, sizes[i], UNSTABLE));
		ck_assert(memcmp(local_contents("file", NULL), pattern + i, sizes[i]) == 0);

		struct xdr data = succeeds(nfs3_read(file, 0, sizes[i])).data;

		ck_assert(data.length == sizes[i] &&
			  memcmp(data.bytes, pattern + i, sizes[i]) == 0);
	}
}
END_TEST

START_TEST(many_calls_of_one_context_run_at_once)
{
	struct call calls[200];

	serve_any_flavor(NULL);
	log_in("alice", _i);
	for (int i = 0; i < COUNT_OF(calls); i++)
		calls[i] = i % 2 ? new_mkdir() : nfs3_read(file, 0, 4);
	ask_together(&client, calls, COUNT_OF(calls), NFS3_OK, NULL);
}
END_TEST

START_TEST(only_krb5p_hides_the_data)
{
	static const char secret[] = "the contents of the file";
	struct reply reply;

	serve_any_flavor(NULL);
	local_file("file", secret, 0644);
	log_in("alice", _i);
	rpc_send(&client, nfs3_read(file, 0, 100));
	ck_assert(rpc_try_receive_raw(&client, &reply));
	ck_assert_int_eq(!memmem(reply.message.bytes, reply.message.length, secret, strlen(secret)),
			 _i == KRB5P);
}
END_TEST

/* The client checks each verifier, and that only a success has a wrapped body. */
START_TEST(errors_of_rpc_are_signed_too)
{
	serve_any_flavor(NULL);
	log_in("alice", _i);

	const struct {
		struct call call;
		uint32_t status;
	} errors[] = {
		{ rpc_call(NFS_PROGRAM, NFS_V3, 99), PROC_UNAVAIL },
		{ rpc_call(NFS_PROGRAM, 9, 0), PROG_MISMATCH },
		{ rpc_call(99, 1, 0), PROG_UNAVAIL },
		{ rpc_call(NFS_PROGRAM, NFS_V3, NFS3_GETATTR), GARBAGE_ARGS },
	};

	for (int i = 0; i < COUNT_OF(errors); i++) {
		struct reply reply = rpc_ask(&client, errors[i].call);

		ck_assert(!reply.denied);
		ck_assert_uint_eq(reply.status, errors[i].status);
	}
}
END_TEST

START_TEST(a_wrong_checksum_of_the_header_is_refused)
{
	serve_any_flavor(NULL);
	log_in("alice", _i)->damage = GSS_BAD_HEADER_CHECKSUM;
	ck_assert_uint_eq(auth_error_of(nfs3_remove(root, "file")), GSS_CREDENTIAL_PROBLEM);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

/* The procedure, and the service in the credential, by their offsets. */
START_TEST(a_header_that_was_altered_on_the_way_is_refused)
{
	static const struct {
		size_t offset;
		uint8_t value;
	} changes[] = { { 23, NFS3_REMOVE }, { 47, KRB5 } };

	serve_any_flavor(NULL);
	log_in("alice", KRB5I);
	for (int i = 0; i < COUNT_OF(changes); i++) {
		struct xdr message = rpc_encode(&client.identity, nfs3_lookup(root, "file"));

		message.bytes[changes[i].offset] = changes[i].value;
		rpc_send_message(&client, message);
		ck_assert_uint_eq(rpc_auth_error(rpc_receive(&client)), GSS_CREDENTIAL_PROBLEM);
	}
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(arguments_that_were_altered_or_are_of_another_call_are_garbage)
{
	serve_any_flavor(NULL);

	struct gss_context *context = log_in("alice", _i);

	for (int other = 0; other < 2; other++) {
		context->damage = other ? GSS_OTHER_INNER_SEQUENCE : GSS_BAD_ARGUMENTS;

		struct reply reply = rpc_ask(&client, nfs3_write_text(file, 0, "lost"));

		ck_assert(!reply.denied);
		ck_assert_uint_eq(reply.status, GARBAGE_ARGS);
	}
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(arguments_that_are_only_signed_do_not_pass_for_krb5p)
{
	serve_any_flavor(NULL);
	log_in("alice", KRB5P)->damage = GSS_NOT_ENCRYPTED;
	ck_assert_uint_eq(rpc_ask(&client, nfs3_remove(root, "file")).status, GARBAGE_ARGS);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_credential_with_an_unknown_version_procedure_or_service_is_refused)
{
	serve_any_flavor(NULL);

	struct gss_context *context = log_in("alice", KRB5);
	const struct {
		uint32_t *field;
		uint32_t value;
	} mistakes[] = {
		{ &context->version, 0 },
		{ &context->version, 3 },
		{ &context->procedure, 4 },
		{ &context->service, 0 },
		{ &context->service, 4 },
		{ &context->procedure, GSS_INIT }, /* these two go only with NULL */
		{ &context->procedure, GSS_DESTROY },
	};

	for (int i = 0; i < COUNT_OF(mistakes); i++) {
		uint32_t right = *mistakes[i].field;

		*mistakes[i].field = mistakes[i].value;

		uint32_t error = auth_error_of(nfs3_remove(root, "file"));

		ck_assert_msg(error == BAD_CREDENTIAL, "mistake %d gave %u", i, error);
		*mistakes[i].field = right;
	}
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

void add_call_tests(TCase *tests)
{
	add_test_of_each_service(tests, every_procedure_works_over_tcp_and_udp);
	add_test_of_each_service(tests, one_context_serves_every_program);
	add_test_of_each_service(tests, an_export_may_demand_both_kerberos_and_tls);
	tcase_add_loop_test(tests, reads_and_writes_of_every_size_keep_their_bytes, 0,
			    IN_BOTH_VERSIONS(3));
	add_test_of_each_service(tests, many_calls_of_one_context_run_at_once);
	add_test_of_each_service(tests, only_krb5p_hides_the_data);
	add_test_of_each_service(tests, errors_of_rpc_are_signed_too);
	add_test_of_each_service(tests, a_wrong_checksum_of_the_header_is_refused);
	tcase_add_test(tests, a_header_that_was_altered_on_the_way_is_refused);
	tcase_add_loop_test(tests, arguments_that_were_altered_or_are_of_another_call_are_garbage,
			    KRB5I, KRB5P + 1);
	tcase_add_test(tests, arguments_that_are_only_signed_do_not_pass_for_krb5p);
	tcase_add_test(tests, a_credential_with_an_unknown_version_procedure_or_service_is_refused);
}
