/* How contexts begin and end. */
#include "tests/kerberos/suite.h"

enum {
	PER_PRINCIPAL = 256,
	IN_ALL = 4096,
};

static uint32_t error_under(struct gss_context *context)
{
	client.identity = gss_identity(context);
	return auth_error_of(nfs3_getattr(file));
}

static struct reply destroy(struct gss_context *context)
{
	context->procedure = GSS_DESTROY;
	client.identity = gss_identity(context);

	struct reply reply = rpc_ask(&client, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL));

	context->procedure = GSS_DATA;
	return reply;
}

START_TEST(a_context_works_on_any_connection_with_any_service)
{
	serve_any_flavor(NULL);

	struct gss_context *context = log_in("alice", KRB5);

	for (context->service = KRB5; context->service <= KRB5P; context->service++) {
		client = dial((struct route){ .from = ANN, .udp = context->service == KRB5I });
		client.identity = gss_identity(context);
		expect_acting_as(ALICE, ALICE);
	}
}
END_TEST

START_TEST(destroy_ends_only_its_own_context)
{
	serve_any_flavor(NULL);

	struct gss_context *other = log_in("alice", _i);
	struct gss_context *context = log_in("alice", _i);

	context->damage = GSS_BAD_HEADER_CHECKSUM;
	ck_assert_uint_eq(rpc_auth_error(destroy(context)), GSS_CREDENTIAL_PROBLEM);
	ck_assert_uint_eq(error_under(context), 0);
	rpc_results(destroy(context));
	ck_assert_uint_eq(error_under(context), GSS_CREDENTIAL_PROBLEM);
	ck_assert_int_eq(gss_statistic("contexts"), 1);
	crash_and_restart();
	ck_assert_uint_eq(error_under(context), GSS_CREDENTIAL_PROBLEM);
	ck_assert_uint_eq(error_under(other), 0);
}
END_TEST

START_TEST(a_call_that_is_running_is_answered_after_its_context_is_destroyed)
{
	serve_any_flavor(NULL);

	struct gss_context *context = log_in("alice", KRB5P);
	struct fault *stall = FAULTY_ARM(make, FAULTY_HANG, .times = 1);

	rpc_send(&client, new_mkdir());
	faulty_await_hanging(stall, 1);
	rpc_results(destroy(context));
	faulty_disarm(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&client)).status, NFS3_OK);
}
END_TEST

START_TEST(a_handle_is_worthless_without_its_key)
{
	serve_any_flavor(NULL);

	struct gss_context *alices = log_in("alice", KRB5);
	struct gss_context *bobs = log_in("bob", KRB5);
	const struct xdr handles[] = { alices->handle,
				       { 0 },
				       { .bytes = bobs->handle.bytes,
					 .length = bobs->handle.length - 1 },
				       { .bytes = keep_pattern(300), .length = 300 } };

	for (int i = 0; i < COUNT_OF(handles); i++) {
		bobs->handle = handles[i];
		ck_assert_uint_eq(error_under(bobs), GSS_CREDENTIAL_PROBLEM);
	}
	ck_assert_uint_eq(error_under(alices), 0);
}
END_TEST

START_TEST(a_token_that_is_no_ticket_leaves_no_context)
{
	static const size_t sizes[] = { 0, 1, 700, 60000 };
	struct gss_context *context;

	serve_any_flavor(NULL);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		struct xdr token = { .bytes = keep_pattern(sizes[i]), .length = sizes[i] };

		gss_begin(&context, TICKET("alice"), KRB5);
		rpc_send_message(&client, gss_encode_control(context, token));
		gss_finish(context, rpc_receive(&client));
		ck_assert(GSS_ERROR(context->major));
	}
	ck_assert_int_eq(gss_statistic("contexts"), 0);
}
END_TEST

/* Else anyone who has recorded one INIT could push the principal's contexts out. */
START_TEST(a_recorded_init_does_not_end_the_context_that_it_made)
{
	struct gss_context *context;
	struct reply reply;

	serve_any_flavor(NULL);

	struct xdr recorded = gss_begin(&context, TICKET("alice"), KRB5);

	for (int i = 0; i <= PER_PRINCIPAL + 1; i++) {
		rpc_send_message(&client, recorded);
		require(rpc_try_receive_raw(&client, &reply), "INIT got no reply");
		if (i == 0) {
			gss_finish(context, reply);
			ck_assert_uint_eq(error_under(context), 0);
		}
	}
	ck_assert_uint_eq(error_under(context), 0);
}
END_TEST

static struct gss_context *establish_many(const char *principal, int count)
{
	struct ticket ticket = TICKET(principal);
	struct gss_context *first = NULL;

	for (int i = 0; i < count; i++) {
		struct gss_context *context = gss_establish(&client, ticket, KRB5);

		require(!error_under(context), "a new context is refused");
		first = first ? first : context;
	}
	return first;
}

START_TEST(a_principal_at_its_limit_loses_its_least_recently_used_context)
{
	serve_any_flavor(NULL);

	struct gss_context *bobs = log_in("bob", KRB5);
	struct gss_context *used = log_in("alice", KRB5);
	struct gss_context *unused = establish_many("alice", PER_PRINCIPAL - 1);

	ck_assert_uint_eq(error_under(used), 0);
	log_in("alice", KRB5);
	ck_assert_int_eq(gss_statistic("contexts"), PER_PRINCIPAL + 1);
	ck_assert_uint_eq(error_under(unused), GSS_CREDENTIAL_PROBLEM);
	ck_assert_uint_eq(error_under(used), 0);
	ck_assert_uint_eq(error_under(bobs), 0);
}
END_TEST

START_TEST(all_principals_together_have_a_limit)
{
	struct gss_context *firsts[CROWD];

	serve_any_flavor(NULL);
	for (int i = 0; i < CROWD; i++)
		firsts[i] = establish_many(keep_text("user%d", i), IN_ALL / CROWD + 1);
	ck_assert_int_eq(gss_statistic("contexts"), IN_ALL);
	crash_and_restart();
	ck_assert_int_eq(gss_statistic("contexts"), IN_ALL);
	ck_assert_uint_eq(error_under(firsts[0]), GSS_CREDENTIAL_PROBLEM);
	ck_assert_uint_eq(error_under(firsts[CROWD - 1]), 0);
}
END_TEST

/* The library lets a ticket outlive its end by the clock skew that is allowed. */
START_TEST(a_context_ends_with_its_ticket_but_for_its_retries)
{
	struct call call;
	struct gss_context *brief;
	int seconds = 1;

	local_file("/etc/krb5.conf", "[libdefaults]\nclockskew = 2\n", 0644);
	serve_any_flavor(NULL);

	struct gss_context *lasting = log_in("alice", KRB5);

	/* On a busy machine, a short lifetime can be over before the first call. */
	do {
		seconds *= 2;
		brief = gss_try_establish(&client, TICKET("alice", .seconds = seconds), KRB5);
		client.identity = gss_identity(brief);
		call = new_mkdir();
	} while (brief->major != GSS_S_COMPLETE || auth_error_of(call));
	crash_and_restart();
	wait_until(error_under(brief) != 0);
	ck_assert_uint_eq(auth_error_of(nfs3_remove(root, "file")), GSS_CONTEXT_PROBLEM);
	succeeds(call);
	ck_assert_uint_eq(error_under(lasting), 0);
}
END_TEST

START_TEST(a_context_keeps_its_user_and_groups_through_every_kind_of_restart)
{
	serve_any_flavor(NULL);
	local_give("file", 0, STAFF, 0660);
	log_in("alice", _i);
	for (int how = 0; how < 3; how++) {
		struct identity identity = client.identity;

		if (how == 0) {
			crash_and_restart();
		} else if (how == 1) {
			daemon_restart(&server);
			client = dial((struct route){ 0 });
		} else {
			daemon_stop(&server);
			start_again();
		}
		client.identity = identity;
		ck_assert_str_eq(text_of(file), "text");
		expect_acting_as(ALICE, ALICE);
	}
}
END_TEST

START_TEST(after_a_reboot_the_client_is_told_to_make_a_new_context)
{
	serve_any_flavor(NULL);

	struct gss_context *before = log_in("alice", KRB5);

	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();
	log_in("bob", KRB5);
	ck_assert_uint_eq(error_under(before), GSS_CREDENTIAL_PROBLEM);
}
END_TEST

void add_context_tests(TCase *tests)
{
	tcase_add_test(tests, a_context_works_on_any_connection_with_any_service);
	add_test_of_each_service(tests, destroy_ends_only_its_own_context);
	tcase_add_test(tests, a_call_that_is_running_is_answered_after_its_context_is_destroyed);
	tcase_add_test(tests, a_handle_is_worthless_without_its_key);
	tcase_add_test(tests, a_token_that_is_no_ticket_leaves_no_context);
	tcase_add_test(tests, a_recorded_init_does_not_end_the_context_that_it_made);
	tcase_add_test(tests, a_principal_at_its_limit_loses_its_least_recently_used_context);
	tcase_add_test(tests, all_principals_together_have_a_limit);
	tcase_add_test(tests, a_context_ends_with_its_ticket_but_for_its_retries);
	add_test_of_each_service(tests,
				 a_context_keeps_its_user_and_groups_through_every_kind_of_restart);
	tcase_add_test(tests, after_a_reboot_the_client_is_told_to_make_a_new_context);
}
