/* A retry has a new sequence number, and perhaps a new context, but does not run twice. */
#include <byteswap.h>
#include <unistd.h>

#include "tests/faults/death.h"
#include "tests/kerberos/suite.h"

enum {
	CLIENT_LAG_US = 50000
};

START_TEST(a_retry_is_replayed_under_a_new_number_and_a_new_context)
{
	serve_any_flavor(NULL);
	for (int udp = 0; udp < 2; udp++) {
		client = dial((struct route){ .udp = udp });
		log_in("alice", _i);

		struct change_made change = make_change(&client);

		ck_assert(is_replayed(&client, change));
		log_in("alice", _i);
		ck_assert(is_replayed(&client, change));
		crash_and_restart();
		ck_assert(is_replayed(&client, change));
		log_in("alice", _i);
		ck_assert(is_replayed(&client, change));
	}
}
END_TEST

/* Linux checks a reply against the number of its latest try only. */
START_TEST(a_running_call_is_answered_under_the_number_of_its_latest_try)
{
	serve_any_flavor(NULL);
	call_from("127.0.0.1");

	struct client second = dial_as("alice", _i);
	struct fault *stall = FAULTY_ARM(make, FAULTY_HANG, .times = 1);
	struct gss_context *context = log_in("alice", _i);
	struct call call = new_mkdir();

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&client, call);
	rpc_send(&second, call);
	wait_until(drc("in_progress_hits") == 2);
	faulty_disarm(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&second)).status, NFS3_OK);
	for (int i = 0; i < 2; i++) {
		ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&client)).status, NFS3_OK);
		ck_assert_uint_eq(context->answered, context->sequence - 1);
	}
	ck_assert_int_eq(drc("misses"), 1);
	ck_assert_int_eq(gss_statistic("repeats"), 1);
}
END_TEST

/* The client's other programs go on meanwhile, with the xids that follow. */
static void make_other_calls(uint32_t xid, bool is_little_endian, unsigned count)
{
	struct client other = dial((struct route){ 0 });

	other.identity = client.identity;
	for (unsigned i = 1; i <= count; i++) {
		struct call call = nfs3_getattr(root);

		call.xid = is_little_endian ? bswap_32(bswap_32(xid) + i) : xid + i;
		rpc_send(&other, call);
	}
	for (unsigned i = 1; i <= count; i++)
		rpc_receive(&other);
}

static uint32_t number_of_next_reply(const struct gss_context *context)
{
	struct xdr results = rpc_results(rpc_receive(&client));

	ck_assert_uint_eq(get_u32(&results), NFS3_OK);
	return context->answered;
}

/*
 * As Linux may do after it has reconnected, the client sends a second try before it has read the
 * first reply. It rejects that reply and sends a third, which the next reply must answer.
 */
static bool replies_catch_up(bool udp, bool changes, bool is_little_endian)
{
	client = dial((struct route){ .udp = udp });

	const struct gss_context *context = log_in("alice", KRB5P);
	struct call call = changes ? new_mkdir() : nfs3_getattr(root);

	rpc_send(&client, call);
	wait_until(rpc_has_input(&client));
	make_other_calls(call.xid, is_little_endian, context->window / 2);

	rpc_send(&client, call);
	ck_assert_uint_lt(number_of_next_reply(context), context->sequence - 1);
	usleep(CLIENT_LAG_US);

	uint32_t third = context->sequence;

	rpc_send(&client, call);
	make_other_calls(call.xid, is_little_endian, context->window);
	return number_of_next_reply(context) == third;
}

/* If the machine holds this test up for longer than the daemon waits, it tries again. */
START_TEST(replies_do_not_stay_behind_a_client_that_has_sent_a_call_twice)
{
	serve_any_flavor(NULL);
	for (int attempts = 1; !replies_catch_up(_i & 1, _i & 2, _i & 4); attempts++)
		ck_assert_msg(attempts < 5, "the replies stay behind the client's tries");
}
END_TEST

START_TEST(only_the_same_call_on_the_same_connection_is_a_repeat)
{
	serve_any_flavor(NULL);

	const struct gss_context *context = log_in("alice", KRB5P);
	struct change_made change = make_change(&client);
	struct call other_procedure = nfs3_getattr(root);
	struct client second = dial((struct route){ 0 });

	second.identity = client.identity;
	rpc_ask(&second, change.call);
	other_procedure.xid = change.call.xid;
	rpc_ask(&second, other_procedure);
	ck_assert_uint_eq(context->answered, context->sequence - 1);
	ck_assert_int_eq(gss_statistic("repeats"), 0);
}
END_TEST

/* All of these act as the anonymous user, and call from one port. */
START_TEST(a_reply_goes_to_no_other_principal_or_service)
{
	serve_any_flavor(NULL);

	struct identity first = gss_identity(log_in("stranger", KRB5P));
	struct change_made change = make_change(&client);

	if (_i)
		crash_and_restart();
	log_in("nfs/client.test", KRB5P);
	ck_assert(runs_again(&client, change));
	log_in("stranger", KRB5I);
	ck_assert(runs_again(&client, change));
	log_in("stranger", KRB5);
	ck_assert(runs_again(&client, change));
	become(NOBODY, NOBODY);
	ck_assert(runs_again(&client, change));
	client.identity = first;
	ck_assert(is_replayed(&client, change));
}
END_TEST

START_TEST(a_slots_reply_goes_only_to_its_principal_and_service)
{
	serve_any_flavor(NULL);

	struct client4 *self = nfs4_start(dial_as("stranger", KRB5P), 1, "name");
	struct call call = nfs4_call(self, OPS(op_putfh(root), op_mkdir("made"), op_getfh()));
	struct results first = nfs4_exchange(self, call);

	ck_assert_uint_eq(first.status, NFS4_OK);
	if (_i)
		crash_and_restart();

	const struct client others[] = { dial_as("nfs/client.test", KRB5P),
					 dial_as("stranger", KRB5), dial((struct route){ 0 }) };

	for (int i = 0; i < COUNT_OF(others); i++) {
		self->rpc = others[i];

		struct results refused = nfs4_exchange(self, call);

		ck_assert(refused.count == 1 && refused.status != NFS4_OK);
	}
	self->rpc = dial_as("stranger", KRB5P);
	ck_assert(same_bytes(nfs4_exchange(self, call).bytes, first.bytes));
}
END_TEST

/* The next daemon finishes the call, and has to know its principal's user and groups. */
START_TEST(a_call_that_is_cut_off_runs_once)
{
	bool after = _i % 2;
	bool version4 = _i / 2;

	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p,rw)\n");
	local_give(".", 0, STAFF, 0775);
	log_in("alice", KRB5P);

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

START_TEST(a_write_that_is_cut_off_stores_the_data_and_not_its_cipher_text)
{
	const char *pattern = keep_pattern(MIB);

	serve_any_flavor(NULL);
	log_in("alice", KRB5P);

	struct call call = nfs3_write(file, 0, pattern, MIB, FILE_SYNC);

	FAULTY_ARM(write, FAULTY_KILL, .after = _i, .times = 1);
	die_of(call);
	ck_assert_uint_eq(succeeds(call).count, MIB);
	ck_assert(memcmp(local_contents("file", NULL), pattern, MIB) == 0);
}
END_TEST

void add_retry_tests(TCase *tests)
{
	add_test_of_each_service(tests, a_retry_is_replayed_under_a_new_number_and_a_new_context);
	add_test_of_each_service(tests,
				 a_running_call_is_answered_under_the_number_of_its_latest_try);
	tcase_add_loop_test(tests, replies_do_not_stay_behind_a_client_that_has_sent_a_call_twice,
			    0, 8);
	tcase_add_test(tests, only_the_same_call_on_the_same_connection_is_a_repeat);
	tcase_add_loop_test(tests, a_reply_goes_to_no_other_principal_or_service, 0, 2);
	tcase_add_loop_test(tests, a_slots_reply_goes_only_to_its_principal_and_service, 0, 2);
	tcase_add_loop_test(tests, a_call_that_is_cut_off_runs_once, 0, 6);
	tcase_add_loop_test(tests, a_write_that_is_cut_off_stores_the_data_and_not_its_cipher_text,
			    0, 2);
}
