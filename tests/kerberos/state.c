/* One principal against the NFSv4 state of another. */
#include "tests/kerberos/suite.h"
#include "tests/support/state/delegated.h"

#define MACHINE "nfs/client.test"

enum intruder {
	OTHER_MACHINE, /* which acts as the same anonymous user */
	A_USER,
	AUTH_SYS_ROOT, /* from a reserved port */
	INTRUDERS,
};

static void serve_state(void)
{
	serve_any_flavor(WORDS("--lease-seconds", LONG_LEASE, "--delegations", "on"));
}

static struct client dial_intruder(enum intruder intruder)
{
	if (intruder == AUTH_SYS_ROOT)
		return client;
	return dial_as(intruder == A_USER ? "bob" : "nfs/other.test", KRB5I);
}

/* It knows all of the holder's ids. */
static struct client4 *imitate(const struct client4 *holder, struct client rpc)
{
	struct client4 *copy = memcpy(keep(sizeof(*copy)), holder, sizeof(*copy));

	copy->rpc = rpc;
	return copy;
}

#define expect_refused(self, op) expect_refused_at(self, op, __LINE__)
static void expect_refused_at(struct client4 *self, struct op op, int line)
{
	uint32_t status = nfs4_ask_bare(self, OPS(op)).status;

	require(status == NFS4ERR_CLID_INUSE || status == NFS4ERR_WRONG_CRED,
		"line %d: operation %u gave %u", line, op.number, status);
}

static void expect_still_held(const struct open_file *open)
{
	opens(NFS4ERR_SHARE_DENIED, join(ANN, 1), .deny = 0);
	ck_assert_str_eq(nfs4_read(open), "text");
}

START_TEST(nobody_else_ends_or_takes_over_a_client_of_4_1)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), 1, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = DENY_WRITE);
	struct session_id session = holder->slot.session;

	if (_i >= INTRUDERS) {
		crash_and_restart();
		nfs4_reconnect(holder);
	}

	struct client4 *other = imitate(holder, dial_intruder(_i % INTRUDERS));

	expect_refused(other, op_exchange_id("name", holder->verifier, 0));
	expect_refused(other, op_exchange_id("name", holder->verifier + 1, 0));
	expect_refused(other, op_create_session(holder->id, holder->sequence, 0, holder->fore));
	expect_refused(other, op_create_session(holder->id, holder->sequence - 1, 0, holder->fore));
	expect_refused(other, op_bind_conn_to_session(session, CDFC4_BACK_OR_BOTH));
	expect_refused(other, op_destroy_session(session));
	expect_refused(other, op_with_client(OP_DESTROY_CLIENTID, holder->id));
	expect_still_held(&open);
}
END_TEST

START_TEST(nobody_else_ends_or_takes_over_a_client_of_4_0)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), 0, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = DENY_WRITE);
	struct client4 *other = imitate(holder, dial_intruder(_i));

	expect_refused(other, op_setclientid("name", holder->verifier, "0.0.0.0.0.0"));
	expect_refused(other, op_setclientid("name", holder->verifier + 1, "0.0.0.0.0.0"));

	struct result4 *offer =
		succeeds4(holder, op_setclientid("name", holder->verifier + 1, "0.0.0.0.0.0")).last;

	expect_refused(other, op_setclientid_confirm(offer->client_id, offer->verifier));
	expect_still_held(&open);
}
END_TEST

START_TEST(another_machine_cannot_use_the_session_or_close_the_files)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), _i % 2, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = DENY_WRITE);

	call_from(BEN);
	if (_i / 2)
		log_in("nfs/other.test", KRB5I);

	struct ops closing = OPS(op_putfh(file), op_close(open.owner, open.stateid));

	ck_assert_uint_ne(nfs4_ask(imitate(holder, client), closing).status, NFS4_OK);
	expect_still_held(&open);
	nfs4_close(&open);
}
END_TEST

START_TEST(the_same_principal_replaces_its_client_after_a_reboot)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), _i, "name");

	opens(NFS4_OK, holder, .deny = DENY_WRITE);
	holder->rpc = dial_as(MACHINE, KRB5I);
	holder->verifier++;
	nfs4_register(holder);
	opens(NFS4_OK, join(ANN, 1), .deny = 0);
}
END_TEST

START_TEST(users_open_files_through_their_machines_client)
{
	serve_state();

	struct client4 *self = nfs4_start(dial_as(MACHINE, KRB5I), _i, "name");

	self->rpc.identity = gss_identity(gss_establish(&self->rpc, TICKET("alice"), KRB5P));

	struct open_file made = nfs4_create(self, root, "made");

	nfs4_write(&made, 0, "text");
	ck_assert_uint_eq(local_status("made").st_uid, ALICE);

	/* The open file gives another user of that machine no rights. */
	self->rpc.identity = gss_identity(gss_establish(&self->rpc, TICKET("bob"), KRB5P));
	fails4(self, NFS4ERR_ACCESS, op_putfh(made.handle), op_write_text(made.stateid, 0, "lost"));
}
END_TEST

START_TEST(only_the_same_principal_reclaims)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), _i % 2, "name");

	opens(NFS4_OK, holder, .deny = DENY_WRITE);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();

	struct client4 *other = nfs4_new(dial_intruder(_i / 2), holder->minor, "name");

	nfs4_register(other);
	reclaims(NFS4ERR_NO_GRACE, other, .deny = DENY_WRITE);
	nfs4_finish_reclaims(other);
	holder->rpc = dial_as(MACHINE, KRB5I);
	nfs4_register(holder);
	reclaims(NFS4_OK, holder, .deny = DENY_WRITE);
}
END_TEST

static struct bitmap operations_of_the_machine(void)
{
	return BITS(OP_BIND_CONN_TO_SESSION, OP_EXCHANGE_ID, OP_CREATE_SESSION, OP_DESTROY_SESSION,
		    OP_DESTROY_CLIENTID);
}

/* As Linux asks for it. */
static struct op op_exchange_id_with_machine_credential(void)
{
	struct op op = op_plain(OP_EXCHANGE_ID);

	put_u64(&op.arguments, 1);
	put_text(&op.arguments, "name");
	put_u32(&op.arguments, 0);
	put_u32(&op.arguments, 1); /* SP4_MACH_CRED */
	put_bitmap(&op.arguments, operations_of_the_machine());
	put_bitmap(&op.arguments, BITS(OP_CLOSE, OP_LOCKU, OP_DELEGRETURN));
	put_u32(&op.arguments, 0); /* no implementation id */
	return op;
}

START_TEST(machine_credentials_are_granted_only_with_integrity)
{
	serve_state();

	struct client4 *self = nfs4_new(_i ? dial_as(MACHINE, _i) : client, 1, "name");
	struct result4 *result =
		nfs4_ask_bare(self, OPS(op_exchange_id_with_machine_credential())).last;
	struct bitmap asked = operations_of_the_machine();

	ck_assert_uint_eq(result->status, _i >= KRB5I ? NFS4_OK : NFS4ERR_INVAL);
	if (result->status == NFS4_OK) {
		ck_assert(result->protection.machine);
		ck_assert_mem_eq(&result->protection.enforced, &asked, sizeof(asked));
	}
}
END_TEST

static struct client4 *join_with_machine_credential(void)
{
	struct client4 *self = nfs4_new(dial_as(MACHINE, KRB5I), 1, "name");
	struct result4 *offer =
		nfs4_ask_bare(self, OPS(op_exchange_id_with_machine_credential())).last;
	struct results made = nfs4_ask_bare(
		self, OPS(op_create_session(offer->client_id, offer->sequence, 0, self->fore)));

	ck_assert_uint_eq(made.status, NFS4_OK);
	self->id = offer->client_id;
	self->slot = (struct slot){ .session = made.last->session, .seqid = 1 };
	nfs4_finish_reclaims(self);
	return self;
}

START_TEST(with_machine_credentials_only_the_machine_binds_a_connection)
{
	serve_state();

	struct client4 *self = join_with_machine_credential();
	struct op bind = op_bind_conn_to_session(self->slot.session, CDFC4_FORE);
	struct identity machine = self->rpc.identity;

	if (_i)
		crash_and_restart();
	self->rpc = dial_as("alice", KRB5I);

	struct identity alice = self->rpc.identity;

	fails4(self, NFS4ERR_CONN_NOT_BOUND_TO_SESSION, op_putfh(root));
	expect_refused(self, bind);

	/* Under krb5, anyone on the path could change the arguments. */
	self->rpc.identity = gss_identity(gss_establish(&self->rpc, TICKET(MACHINE), KRB5));
	expect_refused(self, bind);
	expect_refused(self, op_destroy_session(self->slot.session));
	self->rpc.identity = machine;
	ck_assert_uint_eq(nfs4_ask_bare(self, OPS(bind)).status, NFS4_OK);
	self->rpc.identity = alice;
	succeeds4(self, op_putfh(root));
}
END_TEST

START_TEST(a_client_of_4_0_is_never_called)
{
	struct client4 *self;

	serve_state();
	self = new_client(ANN, 0);
	self->rpc.identity = gss_identity(gss_establish(&self->rpc, TICKET(MACHINE), KRB5I));
	nfs4_accept_callbacks(self);
	nfs4_register(self);
	local_file("other", "", 0666);
	get_delegation(join_with_callbacks(BEN, 0), "other", READING);
	for (int i = 0; i < 5; i++)
		ck_assert_uint_eq(delegation_offered(self, READING), OPEN_DELEGATE_NONE);
	ck_assert(self->inbox.accepted < 0 && !inbox_has_callback(&self->inbox, &self->rpc));
}
END_TEST

/* Its XXH3 is that of "name" mixed with an unkeyed digest of MACHINE, which anyone can compute. */
#define COLLIDING_NAME "\x57\x89\x74\xc7\x1b\x07\xc6\xcf\xab\x76\x33\x61\xc0\x4e\xa0\x65"

START_TEST(no_choice_of_name_passes_for_a_principal_in_a_reclaim)
{
	serve_state();
	opens(NFS4_OK, nfs4_start(dial_as(MACHINE, KRB5I), 0, "name"), .deny = DENY_WRITE);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();
	reclaims(NFS4ERR_NO_GRACE, nfs4_start(client, 0, COLLIDING_NAME), .deny = DENY_WRITE);
}
END_TEST

START_TEST(an_owners_last_reply_goes_to_no_other_principal_or_service)
{
	serve_state();

	struct client4 *holder = nfs4_start(dial_as(MACHINE, KRB5I), 0, "name");
	const struct client others[] = { client, dial_as("bob", KRB5P), dial_as("alice", KRB5I) };

	holder->rpc = dial_as("alice", KRB5P);
	opens(NFS4_OK, holder, .deny = 0); /* confirms the owner */

	struct op open = op_open(&holder->owner, (struct opening){ .name = "file" });
	struct results first = succeeds4(holder, op_putfh(root), open);

	for (int i = 0; i < COUNT_OF(others); i++)
		fails4(imitate(holder, others[i]), NFS4ERR_BAD_SEQID, op_putfh(root), open);
	ck_assert(same_bytes(succeeds4(holder, op_putfh(root), open).bytes, first.bytes));
}
END_TEST

START_TEST(the_users_of_a_4_0_client_follow_it_to_a_new_address)
{
	serve_state();

	struct client4 *self = nfs4_start(dial_as(MACHINE, KRB5I), 0, "name");
	struct identity machine = self->rpc.identity;
	struct identity alice = dial_as("alice", KRB5I).identity;
	struct open_file open = opens(NFS4_OK, self, .deny = 0);

	self->rpc = dial((struct route){ .from = BEN });
	self->rpc.identity = alice;
	ck_assert_uint_ne(nfs4_ask(self, OPS(op_putfh(file), op_read(open.stateid, 0, 4))).status,
			  NFS4_OK);
	expect_cause(BEN, "from another address");
	self->rpc.identity = machine;
	nfs4_register(self);
	self->rpc.identity = alice;
	ck_assert_str_eq(nfs4_read(&open), "text");
}
END_TEST

void add_state_tests(TCase *tests)
{
	tcase_add_loop_test(tests, nobody_else_ends_or_takes_over_a_client_of_4_1, 0,
			    2 * INTRUDERS);
	tcase_add_loop_test(tests, nobody_else_ends_or_takes_over_a_client_of_4_0, 0, INTRUDERS);
	tcase_add_loop_test(tests, another_machine_cannot_use_the_session_or_close_the_files, 0, 4);
	tcase_add_loop_test(tests, the_same_principal_replaces_its_client_after_a_reboot, 0, 2);
	tcase_add_loop_test(tests, users_open_files_through_their_machines_client, 0, 2);
	tcase_add_loop_test(tests, only_the_same_principal_reclaims, 0, 2 * INTRUDERS);
	tcase_add_loop_test(tests, machine_credentials_are_granted_only_with_integrity, 0,
			    KRB5P + 1);
	tcase_add_loop_test(tests, with_machine_credentials_only_the_machine_binds_a_connection, 0,
			    2);
	tcase_add_test(tests, a_client_of_4_0_is_never_called);
	tcase_add_test(tests, no_choice_of_name_passes_for_a_principal_in_a_reclaim);
	tcase_add_test(tests, an_owners_last_reply_goes_to_no_other_principal_or_service);
	tcase_add_test(tests, the_users_of_a_4_0_client_follow_it_to_a_new_address);
}
