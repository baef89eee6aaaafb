/* What a client of NFSv4 holds under TLS is out of reach for calls with less protection. */
#include "tests/support/state/delegated.h"
#include "tests/tls/wire/suite.h"

static const struct {
	enum way holder;
	enum way other;
} pairs[] = {
	{ UNDER_TLS, IN_THE_CLEAR },
	{ AS_LAPTOP, IN_THE_CLEAR },
	{ AS_LAPTOP, UNDER_TLS },
	{ AS_LAPTOP, AS_DESKTOP },
};

static void serve_state(void)
{
	serve_everyone(WORDS("--lease-seconds", LONG_LEASE, "--delegations", "on"));
}

/* It knows all of the holder's ids. */
static struct client4 *imitate(const struct client4 *holder, enum way way)
{
	struct client4 *copy = memcpy(keep(sizeof(*copy)), holder, sizeof(*copy));

	copy->rpc = dial_by(way);
	return copy;
}

START_TEST(a_slots_reply_goes_to_no_other_protection_or_certificate)
{
	int pair = _i % COUNT_OF(pairs);

	serve_state();

	struct client4 *holder = nfs4_start(dial_by(pairs[pair].holder), 1, "name");
	struct call call = nfs4_call(holder, OPS(op_putfh(root), op_mkdir("made"), op_getfh()));
	struct results first = nfs4_exchange(holder, call);

	ck_assert_uint_eq(first.status, NFS4_OK);
	if (_i >= COUNT_OF(pairs))
		crash_and_restart();
	ck_assert_uint_eq(nfs4_exchange(imitate(holder, pairs[pair].other), call).status,
			  NFS4ERR_BADSESSION);
	nfs4_reconnect(holder);
	ck_assert(same_bytes(nfs4_exchange(holder, call).bytes, first.bytes));
}
END_TEST

static void expect_session_unknown(const struct client4 *holder, struct client4 *other)
{
	struct session_id session = holder->slot.session;
	const struct {
		struct op op;
		uint32_t status;
	} tries[] = {
		{ op_sequence(holder->slot), NFS4ERR_BADSESSION },
		{ op_bind_conn_to_session(session, CDFC4_BACK_OR_BOTH), NFS4ERR_BADSESSION },
		{ op_destroy_session(session), NFS4ERR_BADSESSION },
		{ op_create_session(holder->id, holder->sequence, 0, holder->fore),
		  NFS4ERR_STALE_CLIENTID },
		{ op_create_session(holder->id, holder->sequence - 1, 0, holder->fore),
		  NFS4ERR_STALE_CLIENTID },
		{ op_with_client(OP_DESTROY_CLIENTID, holder->id), NFS4ERR_STALE_CLIENTID },
	};

	for (int i = 0; i < COUNT_OF(tries); i++) {
		uint32_t status = nfs4_ask_bare(other, OPS(tries[i].op)).status;

		ck_assert_msg(status == tries[i].status, "try %d gave %u", i, status);
	}
}

static void expect_stateid_unknown(struct client4 *other, const struct open_file *open)
{
	const struct op tries[] = { op_write_text(open->stateid, 0, "lost"),
				    op_close(open->owner, open->stateid) };

	for (int i = 0; i < COUNT_OF(tries); i++)
		ck_assert_uint_ne(nfs4_ask(other, OPS(op_putfh(file), tries[i])).status, NFS4_OK);
}

START_TEST(ids_are_unknown_to_other_protections_and_certificates)
{
	int pair = _i / 2;

	serve_state();

	struct client4 *holder = nfs4_start(dial_by(pairs[pair].holder), _i % 2, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = DENY_WRITE);
	struct client4 *other = imitate(holder, pairs[pair].other);

	if (holder->minor)
		expect_session_unknown(holder, other);
	else
		ck_assert_uint_ne(renew(other), NFS4_OK);

	/* With the same name and a new verifier, it would pass for the holder after a reboot. */
	other->verifier++;
	nfs4_register(other);
	nfs4_finish_reclaims(other);
	ck_assert_uint_ne(other->id, holder->id);
	expect_stateid_unknown(other, &open);
	opens(NFS4ERR_SHARE_DENIED, other, .deny = 0);
	ck_assert_str_eq(nfs4_read(&open), "text");
	nfs4_close(&open);
}
END_TEST

START_TEST(only_the_same_certificate_reclaims)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_by(AS_LAPTOP), _i, "name");

	opens(NFS4_OK, holder, .deny = DENY_WRITE);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();
	for (enum way way = IN_THE_CLEAR; way < WAYS; way++) {
		if (way != AS_LAPTOP) {
			struct client4 *other = nfs4_new(dial_by(way), _i, "name");

			nfs4_register(other);
			reclaims(NFS4ERR_NO_GRACE, other, .deny = DENY_WRITE);
		}
	}
	come_back(holder);
	reclaims(NFS4_OK, holder, .deny = DENY_WRITE);
}
END_TEST

START_TEST(an_open_file_lasts_through_a_kill_and_a_new_address)
{
	serve_state();
	reload_with(SRV " cert/laptop(rw)\n");

	struct client4 *holder = nfs4_start(dial_by(AS_LAPTOP), _i, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = DENY_WRITE);

	crash_and_restart();
	holder->rpc.route.from = ANN;
	nfs4_reconnect(holder);
	nfs4_write(&open, 0, "more");
	ck_assert_str_eq(nfs4_read(&open), "more");
}
END_TEST

static struct client4 *join_under_tls_with_callbacks(uint32_t minor)
{
	struct route route = { .from = ANN, .upgrade = upgrade_for(AS_LAPTOP) };
	struct client4 *self = nfs4_new(dial(route), minor, "name");

	nfs4_accept_callbacks(self);
	nfs4_register(self);
	nfs4_finish_reclaims(self);
	return self;
}

START_TEST(a_recall_comes_through_tls)
{
	serve_state();

	struct delegated delegated =
		get_delegation(join_under_tls_with_callbacks(1), "file", READING);

	rpc_send(&client, nfs3_write_text(file, 0, "more"));
	take_recall(&delegated);
	give_back(&delegated);
}
END_TEST

/* Its callbacks would need a connection of their own, in the clear. */
START_TEST(a_client_of_4_0_is_never_called)
{
	serve_state();

	struct client4 *self = join_under_tls_with_callbacks(0);

	local_file("other", "", 0666);
	get_delegation(join_with_callbacks(BEN, 0), "other", READING);
	for (int i = 0; i < 5; i++)
		ck_assert_uint_eq(delegation_offered(self, READING), OPEN_DELEGATE_NONE);
	ck_assert(self->inbox.accepted < 0 && !inbox_has_callback(&self->inbox, &self->rpc));
}
END_TEST

/* The owner belongs to a client in the clear, which calls with any protection can use. */
START_TEST(an_owners_last_reply_goes_to_no_other_protection_or_certificate)
{
	serve_state();

	struct client4 *clear = nfs4_start(client, 0, "name");
	struct client4 *holder = imitate(clear, pairs[_i].holder);
	struct opening opening = { .name = "file" };

	opens(NFS4_OK, holder, .deny = 0); /* confirms the owner */

	struct op open = op_open(&holder->owner, opening);
	struct results first = succeeds4(holder, op_putfh(root), open);

	fails4(imitate(clear, pairs[_i].other), NFS4ERR_BAD_SEQID, op_putfh(root), open);
	ck_assert(same_bytes(succeeds4(holder, op_putfh(root), open).bytes, first.bytes));
}
END_TEST

void add_version4_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_slots_reply_goes_to_no_other_protection_or_certificate, 0,
			    2 * COUNT_OF(pairs));
	tcase_add_loop_test(tests, ids_are_unknown_to_other_protections_and_certificates, 0,
			    2 * COUNT_OF(pairs));
	tcase_add_loop_test(tests, only_the_same_certificate_reclaims, 0, 2);
	tcase_add_loop_test(tests, an_open_file_lasts_through_a_kill_and_a_new_address, 0, 2);
	tcase_add_test(tests, a_recall_comes_through_tls);
	tcase_add_test(tests, a_client_of_4_0_is_never_called);
	tcase_add_loop_test(tests, an_owners_last_reply_goes_to_no_other_protection_or_certificate,
			    0, COUNT_OF(pairs));
}
