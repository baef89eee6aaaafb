/* The duplicate-request cache under TLS. */
#include "tests/faults/death.h"
#include "tests/tls/wire/suite.h"

static void serve_by(enum way way)
{
	serve_everyone(NULL);
	call_by(way);
}

START_TEST(a_retry_is_replayed_on_its_connection_and_after_a_reset)
{
	serve_by(_i);

	struct change_made change = make_change(&client);

	ck_assert(is_replayed(&client, change));
	rpc_reset(&client);
	call_by(_i);
	ck_assert(is_replayed(&client, change));
	ck_assert_int_eq(drc("misses"), 1);
}
END_TEST

/* TCP counts the handshake and each record's overhead too, and they must not pass for a reply. */
START_TEST(only_a_reply_that_was_not_acknowledged_goes_to_another_connection)
{
	serve_by(UNDER_TLS);

	struct change_made acknowledged = make_change(&client);

	/* While any byte is unacknowledged, so is a whole TLS record's worth before it. */
	flood(&client, 200);

	struct client second = dial_by(UNDER_TLS);
	struct call call = new_mkdir();
	int64_t misses = drc("misses");

	drop_all_input(&client);
	rpc_send(&client, call);
	wait_until(drc("misses") == misses + 1);
	ck_assert_uint_eq(nfs3_ask(&second, call).status, NFS3_OK);
	ck_assert(runs_again(&second, acknowledged));
	rpc_reset(&client);
}
END_TEST

/* Anyone on the path can forge a FIN, but not close_notify. */
START_TEST(only_close_notify_closes_a_connection_in_good_order)
{
	serve_by(UNDER_TLS);

	struct change_made change = make_change(&client);

	if (_i)
		must_tls(gnutls_bye(tls_session(&client), GNUTLS_SHUT_WR));
	close_in_good_order(&client);
	call_by(UNDER_TLS);
	ck_assert(_i ? runs_again(&client, change) : is_replayed(&client, change));
}
END_TEST

static void come_back_by(enum way way)
{
	rpc_reset(&client);
	client.route.upgrade = upgrade_for(way);
	client = rpc_connect(client.route);
}

/* From the same port, which would otherwise always get the first reply. */
START_TEST(a_reply_goes_to_no_other_protection_or_certificate)
{
	enum way first = _i % WAYS;

	serve_by(first);

	struct change_made change = make_change(&client);

	if (_i >= WAYS)
		crash_and_restart();
	for (enum way way = IN_THE_CLEAR; way < WAYS; way++) {
		come_back_by(way);
		ck_assert(way == first ? is_replayed(&client, change)
				       : runs_again(&client, change));
	}
}
END_TEST

START_TEST(a_call_in_the_clear_does_not_join_one_that_runs_under_tls)
{
	serve_by(AS_LAPTOP);

	struct fault *stall = FAULTY_ARM(make, FAULTY_HANG, .after = true, .times = 1);
	struct call call = new_mkdir();
	struct client clear = dial_by(IN_THE_CLEAR);

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&clear, call);
	wait_until(drc("misses") + drc("in_progress_hits") == 2);
	faulty_disarm(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&client)).status, NFS3_OK);
	ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&clear)).status, NFS3ERR_EXIST);
}
END_TEST

START_TEST(a_renewed_certificate_gets_the_replies_of_its_name)
{
	serve_by(AS_LAPTOP);

	struct change_made change = make_change(&client);

	rpc_reset(&client);
	client = dial_showing(CERTIFY(home, "laptop"));
	ck_assert(is_replayed(&client, change));
}
END_TEST

/* The next daemon finishes the call, and has to know its certificate to be admitted. */
START_TEST(a_call_that_is_cut_off_runs_once)
{
	bool after = _i % 2;
	bool version4 = _i / 2;

	serve_by(AS_LAPTOP);
	reload_with(SRV " cert/laptop(rw,all_squash,anonuid=1001,anongid=2000)\n");

	struct call call = version4 ? nfs4_call(nfs4_start(client, _i / 2 - 1, "name"),
						OPS(op_putfh(root), op_mkdir("made")))
				    : nfs3_mkdir(root, "made", with_mode(0755));

	FAULTY_ARM(make, FAULTY_KILL, .after = after, .times = 1);
	die_of(call);

	struct xdr results = rpc_results(rpc_ask(&client, call));

	ck_assert_uint_eq(get_u32(&results), NFS3_OK);
	ck_assert_uint_eq(local_status("made").st_uid, ALICE);
}
END_TEST

START_TEST(a_restart_in_place_keeps_the_replies_and_never_falls_back_to_the_clear)
{
	serve_by(AS_LAPTOP);
	reload_with(SRV " cert/laptop(rw)\n");

	struct change_made change = make_change(&client);

	daemon_restart(&server);
	rpc_await_close(&client);
	call_by(AS_LAPTOP);
	ck_assert(is_replayed(&client, change));
}
END_TEST

START_TEST(a_certificate_gets_its_replies_at_a_new_address)
{
	serve_by(_i);

	struct change_made change = make_change(&client);

	rpc_reset(&client);
	client = dial((struct route){ .from = ANN, .upgrade = upgrade_for(_i) });
	ck_assert(_i == AS_LAPTOP ? is_replayed(&client, change) : runs_again(&client, change));
}
END_TEST

void add_retry_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_retry_is_replayed_on_its_connection_and_after_a_reset,
			    UNDER_TLS, AS_LAPTOP + 1);
	tcase_add_test(tests, only_a_reply_that_was_not_acknowledged_goes_to_another_connection);
	tcase_add_loop_test(tests, only_close_notify_closes_a_connection_in_good_order, 0, 2);
	tcase_add_loop_test(tests, a_reply_goes_to_no_other_protection_or_certificate, 0, 2 * WAYS);
	tcase_add_test(tests, a_call_in_the_clear_does_not_join_one_that_runs_under_tls);
	tcase_add_test(tests, a_renewed_certificate_gets_the_replies_of_its_name);
	tcase_add_loop_test(tests, a_call_that_is_cut_off_runs_once, 0, 6);
	tcase_add_test(tests,
		       a_restart_in_place_keeps_the_replies_and_never_falls_back_to_the_clear);
	tcase_add_loop_test(tests, a_certificate_gets_its_replies_at_a_new_address, 0,
			    AS_LAPTOP + 1);
}
