/* A disk that hangs holds up neither a client's session nor its work on other disks. */
#include "tests/faults/suite.h"
#include "tests/support/wire/nfs4.h"

enum {
	HUNG_CALLS = 2 * POOL_SLOTS
};

enum hung_call {
	STABLE_WRITE,
	WRITE_AFTER_ANOTHER_DISK,
	CREATING_OPEN,
	TRUNCATING_OPEN,
	KINDS_OF_HUNG_CALL,
};

static struct handle other_root;
static struct handle file;

/* For a slot that has not been used yet. */
static struct call on_slot(const struct client4 *self, uint32_t number, struct ops ops)
{
	struct slot slot = { .session = self->slot.session, .number = number, .seqid = 1 };

	return nfs4_compound(self->minor,
			     self->minor ? ops_joined(OPS(op_sequence(slot)), ops) : ops);
}

static struct call hung_call(const struct client4 *self, enum hung_call kind, uint32_t slot)
{
	struct op write = op_write_text(ANONYMOUS_STATEID, slot, "x");
	const char *name = keep_text("%u", slot);
	struct opening opening = { .name = kind == CREATING_OPEN ? name : "file",
				   .create = true,
				   .attributes = with_number(FATTR4_SIZE, 0) };

	if (kind == STABLE_WRITE)
		return on_slot(self, slot, OPS(op_putfh(file), write));
	if (kind == WRITE_AFTER_ANOTHER_DISK)
		return on_slot(self, slot,
			       OPS(op_putfh(other_root), op_getattr(BITS(FATTR4_SIZE)),
				   op_putfh(file), write));
	return on_slot(self, slot,
		       OPS(op_putfh(root), op_open(nfs4_new_owner(self, name), opening)));
}

static void expect_the_other_disk_to_work(struct client4 *self)
{
	struct open_file made = nfs4_create(self, other_root, self->name);

	nfs4_write(&made, 0, "text");
	ck_assert_str_eq(nfs4_read(&made), "text");
	nfs4_close(&made);
	succeeds4(self, op_putfh(other_root), op_remove(self->name));
}

/* A call that finds the hung disk's threads taken may be put off, but only on its own slot. */
START_TEST(the_session_and_another_export_go_on)
{
	uint32_t minor = _i < KINDS_OF_HUNG_CALL ? 2 : 0;
	enum hung_call kind = (enum hung_call)(_i % KINDS_OF_HUNG_CALL);

	other_root = serve_two_disks();
	file = new_file("file", "text", 0666);

	struct client4 *self = nfs4_start(client, minor, "busy");
	struct client trunk = dial((struct route){ 0 });
	struct fault *stall = FAULTY_ARM(sync, FAULTY_HANG, .volume = server.directory);

	for (uint32_t slot = 1; slot <= HUNG_CALLS; slot++)
		rpc_send(&trunk, hung_call(self, kind, slot));
	faulty_await_hanging(stall,
			     kind == TRUNCATING_OPEN || kind == STABLE_WRITE ? 1 : POOL_SLOTS);
	expect_the_other_disk_to_work(self);
	expect_the_other_disk_to_work(nfs4_start(dial((struct route){ 0 }), minor, "newcomer"));
	ck_assert_int_eq(daemon_control(&server, WORDS("clients")).status, 0);
	ck_assert_int_eq(daemon_control(&server, WORDS("locks")).status, 0);
	ck_assert_uint_le(stall->hits, POOL_SLOTS);
	faulty_disarm(stall);
	for (int i = 0; i < HUNG_CALLS; i++) {
		uint32_t status = nfs4_decode(rpc_receive(&trunk)).status;

		ck_assert_msg(status == NFS4_OK ||
				      (status == NFS4ERR_DELAY && kind == WRITE_AFTER_ANOTHER_DISK),
			      "a call gave %u", status);
	}
}
END_TEST

static struct call with_new_xid(struct call call)
{
	call.xid = rpc_call(0, 0, 0).xid;
	return call;
}

/*
 * New xids keep the duplicate-request cache out of it. One retry waits for the slot, and the other
 * is put off. On a slow machine the first may give up too.
 */
START_TEST(a_retry_on_a_slot_whose_call_hangs_does_not_run)
{
	serve(WORDS("-n", "8"));
	file = new_file("file", "", 0666);

	struct client4 *self = nfs4_start(client, 2, "impatient");
	struct client again = dial((struct route){ 0 });
	size_t operation = _i ? FAULTY_OP(make) : FAULTY_OP(write);
	struct call call = _i ? on_slot(self, 1, OPS(op_putfh(root), op_mkdir("made")))
			      : hung_call(self, STABLE_WRITE, 1);
	struct fault *stall =
		faulty_arm((struct faulty_rule){ operation, FAULTY_HANG, .times = 1 });

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&again, with_new_xid(call));
	rpc_send(&again, with_new_xid(call));

	struct results put_off = nfs4_decode(rpc_receive(&again));

	ck_assert_uint_eq(put_off.status, NFS4ERR_DELAY);
	ck_assert_uint_eq(put_off.last->number, OP_SEQUENCE);
	faulty_disarm(stall);

	struct results first = nfs4_decode(rpc_receive(&client));
	struct results waited = nfs4_decode(rpc_receive(&again));

	ck_assert_uint_eq(first.status, NFS4_OK);
	ck_assert(same_bytes(waited.bytes, first.bytes) || same_bytes(waited.bytes, put_off.bytes));
	ck_assert(same_bytes(nfs4_decode(rpc_ask(&again, with_new_xid(call))).bytes, first.bytes));
	ck_assert_uint_eq(faulty_calls(operation), 1);
}
END_TEST

START_TEST(in_4_0_a_retry_of_an_open_that_hangs_waits_for_it)
{
	serve(NULL);

	struct client4 *self = nfs4_start(client, 0, "impatient");
	struct call call = hung_call(self, CREATING_OPEN, 1);
	struct fault *stall = FAULTY_ARM(make, FAULTY_HANG);

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&client, call);
	wait_until(daemon_statistic(&server, "drc.in_progress_hits") == 1);
	faulty_disarm(stall);

	struct results first = nfs4_decode(rpc_receive(&client));

	ck_assert_uint_eq(first.status, NFS4_OK);
	ck_assert(same_bytes(nfs4_decode(rpc_receive(&client)).bytes, first.bytes));
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(make)), 1);
}
END_TEST

void add_version4_stall_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_session_and_another_export_go_on, 0, 2 * KINDS_OF_HUNG_CALL);
	tcase_add_loop_test(tests, a_retry_on_a_slot_whose_call_hangs_does_not_run, 0, 2);
	tcase_add_test(tests, in_4_0_a_retry_of_an_open_that_hangs_waits_for_it);
}
