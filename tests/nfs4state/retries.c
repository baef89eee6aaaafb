/* Retries that no slot recognises: those of version 4.0, and those after the live state is lost. */
#include "tests/nfs4state/suite.h"
#include "tests/support/faulty/faulty.h"

static struct results succeeds_with(struct client4 *self, struct call call)
{
	struct results results = nfs4_exchange(self, call);

	ck_assert_uint_eq(results.status, NFS4_OK);
	return results;
}

static struct call new_mkdir(struct client4 *self)
{
	return nfs4_call(self, OPS(op_putfh(root), op_mkdir("made"), op_getfh(),
				   op_getattr(BITS(FATTR4_CHANGE, FATTR4_FILEID, FATTR4_MODE))));
}

START_TEST(the_duplicate_request_cache_answers_a_retried_change_of_4_0)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	const struct call calls[] = {
		new_mkdir(ann),
		nfs4_call(ann, OPS(op_putfh(file), op_write_text(ANONYMOUS_STATEID, 0, "lost"))),
		nfs4_call(ann, OPS(op_putfh(file),
				   op_setattr(ANONYMOUS_STATEID, with_number(FATTR4_SIZE, 0)))),
		nfs4_call(ann,
			  OPS(op_putfh(root), op_plain(OP_SAVEFH), op_rename("file", "moved"))),
		nfs4_call(ann, OPS(op_putfh(root), op_remove("file"))),
		nfs4_call(ann, OPS(op_putfh(root),
				   op_open(&ann->owner, (struct opening){ .name = "new",
									  .create = true,
									  .how = GUARDED4 }))),
	};
	struct results first = succeeds_with(ann, calls[_i]);

	local_file("file", "later", 0666);
	ck_assert(same_bytes(nfs4_exchange(ann, calls[_i]).bytes, first.bytes));
	nfs4_reconnect(ann);
	ck_assert(same_bytes(nfs4_exchange(ann, calls[_i]).bytes, first.bytes));
	ck_assert_str_eq(local_contents("file", NULL), "later");
	ck_assert_int_eq(daemon_statistic(&server, "drc.hits"), 2);
}
END_TEST

START_TEST(the_same_bytes_on_two_live_connections_run_twice)
{
	serve_state();

	struct client4 *one = new_client(ANN, 0);
	struct client4 *other = new_client(ANN, 0);
	struct call call = new_mkdir(one);

	succeeds_with(one, call);

	/* This call acknowledges the reply. */
	rpc_ping(&one->rpc);
	ck_assert_uint_eq(nfs4_exchange(other, call).status, NFS4ERR_EXIST);
}
END_TEST

START_TEST(a_compound_that_only_reads_is_never_replayed)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct call call = nfs4_call(ann, OPS(op_putfh(file), op_getattr(BITS(FATTR4_SIZE)),
					      op_read(ANONYMOUS_STATEID, 0, 100)));

	ck_assert_uint_eq(succeeds_with(ann, call).last->data.length, 4);
	local_file("file", "longer", 0666);

	struct results again = succeeds_with(ann, call);

	ck_assert_uint_eq(number_of(result_of(again, OP_GETATTR).attributes, FATTR4_SIZE), 6);
	ck_assert_uint_eq(again.last->data.length, 6);
}
END_TEST

START_TEST(a_change_of_names_that_is_resent_after_a_kill_gets_its_first_reply)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct call making = new_mkdir(ann);
	struct results made = succeeds_with(ann, making);
	struct call removal = nfs4_call(ann, OPS(op_putfh(root), op_remove("file")));
	struct results removed = succeeds_with(ann, removal);

	local_file("file", "another", 0666);
	restart_with(true, LONG_LEASE);
	nfs4_reconnect(ann);
	ck_assert(same_bytes(nfs4_exchange(ann, making).bytes, made.bytes));
	ck_assert(same_bytes(nfs4_exchange(ann, removal).bytes, removed.bytes));
	ck_assert_str_eq(names_in(root), "file made ");
	ck_assert_uint_eq(renew(ann), _i ? NFS4ERR_BADSESSION : NFS4ERR_STALE_CLIENTID);
}
END_TEST

START_TEST(a_kill_before_the_reply_is_sent_does_not_make_a_change_run_twice)
{
	faulty_use(&server);
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct call making = new_mkdir(ann);

	FAULTY_ARM(sync, FAULTY_KILL, .times = 1);
	rpc_send(&ann->rpc, making);
	wait_until(program_has_ended(server.pid));
	crash_and_restart();
	ann->rpc = dial((struct route){ .from = ANN });

	struct results made = succeeds_with(ann, making);

	ck_assert(same_handle(result_of(made, OP_GETFH).handle, handle_of("made")));
	ck_assert_uint_eq(number_of(made.last->attributes, FATTR4_FILEID),
			  local_status("made").st_ino);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(make)), 1);
}
END_TEST

/* Each call has an xid of its own, so only the owner's seqid shows that the second is a retry. */
static struct results ask_twice(struct client4 *self, struct owner *owner, struct ops ops,
				uint32_t status)
{
	struct results first = nfs4_ask(self, ops);

	ck_assert_uint_eq(first.status, status);
	ck_assert(same_bytes(nfs4_ask(self, ops).bytes, first.bytes));
	owner->seqid++;
	return first;
}

static struct stateid step_twice(struct client4 *self, struct owner *owner, struct handle at,
				 struct op op)
{
	return result_of(ask_twice(self, owner, OPS(op_putfh(at), op, op_getfh()), NFS4_OK),
			 op.number)
		.stateid;
}

START_TEST(a_call_with_an_owners_last_seqid_gets_the_saved_reply)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct owner *opener = opens(NFS4_OK, ann).owner;
	struct owner *locker = nfs4_new_owner(ann, "locker");
	struct opening creation = { .name = "new", .create = true, .how = GUARDED4 };
	struct stateid open = step_twice(ann, opener, root, op_open(opener, creation));
	struct handle made = handle_of("new");
	struct stateid lock = step_twice(ann, opener, made,
					 op_first_lock(opener, open, locker, (struct range){ 0 }));

	locker->seqid++;
	lock = step_twice(ann, locker, made,
			  op_lock(locker, lock, (struct range){ .shared = true }));
	step_twice(ann, locker, made, op_locku(locker, lock, (struct range){ 0 }));
	open = step_twice(ann, opener, made, op_open_downgrade(opener, open, READING | WRITING, 0));
	step_twice(ann, opener, made, op_close(opener, open));
}
END_TEST

START_TEST(open_confirm_and_an_owners_last_close_can_be_retried)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct owner *owner = &ann->owner;
	struct result4 opened =
		nfs4_ask_as(ann, owner, root, op_open(owner, (struct opening){ .name = "file" }));

	ck_assert(opened.flags & OPEN4_RESULT_CONFIRM);
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(file), op_read(opened.stateid, 0, 1));

	struct stateid open = step_twice(ann, owner, file, op_open_confirm(owner, opened.stateid));

	step_twice(ann, owner, file, op_close(owner, open));
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 0);
}
END_TEST

START_TEST(an_error_uses_up_a_seqid_and_is_replayed)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct open_file open = opens(NFS4_OK, ann);
	struct ops late =
		OPS(op_putfh(root), op_open(open.owner, (struct opening){ .name = "late" }));

	ask_twice(ann, open.owner, late, NFS4ERR_NOENT);
	local_file("late", "", 0666);
	ck_assert_uint_eq(nfs4_ask(ann, late).status, NFS4ERR_NOENT);
	locks(NFS4_OK, locker_of(join(BEN, 1)), 0);
	ask_twice(ann, open.owner,
		  OPS(op_putfh(file),
		      op_first_lock(open.owner, open.stateid, nfs4_new_owner(ann, "locker"),
				    (struct range){ 0 })),
		  NFS4ERR_DENIED);
	nfs4_close(&open);
}
END_TEST

START_TEST(a_bad_seqid_stateid_or_handle_does_not_use_up_a_seqid)
{
	serve_state();

	struct client4 *ann = join(ANN, 0);
	struct open_file open = opens(NFS4_OK, ann);
	struct owner ahead = *open.owner;
	struct stateid future = open.stateid;

	ahead.seqid++;
	future.seqid++;
	fails4(ann, NFS4ERR_BAD_SEQID, op_putfh(file), op_close(&ahead, open.stateid));
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(file), op_close(open.owner, future));
	fails4(ann, NFS4ERR_NOFILEHANDLE, op_close(open.owner, open.stateid));
	nfs4_close(&open);
}
END_TEST

/* Its first reply would bring a stateid that is dead. */
START_TEST(an_open_that_is_resent_after_a_kill_tells_of_the_restart)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct opening creation = { .name = "new", .create = true };
	struct call call = nfs4_call(ann, OPS(op_putfh(root), op_open(&ann->owner, creation)));

	succeeds_with(ann, call);
	restart_with(true, LONG_LEASE);
	nfs4_reconnect(ann);
	ck_assert_uint_eq(nfs4_exchange(ann, call).status,
			  _i ? NFS4ERR_BADSESSION : NFS4ERR_STALE_CLIENTID);
}
END_TEST

START_TEST(a_lock_that_is_resent_after_a_kill_tells_of_the_restart)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct open_file open = opens(NFS4_OK, ann);
	struct op lock = op_first_lock(open.owner, open.stateid, nfs4_new_owner(ann, "locker"),
				       (struct range){ 0 });
	struct call call = nfs4_call(ann, OPS(op_putfh(file), lock));

	succeeds_with(ann, call);
	restart_with(true, LONG_LEASE);
	nfs4_reconnect(ann);
	ck_assert_uint_eq(nfs4_exchange(ann, call).status,
			  _i ? NFS4ERR_BADSESSION : NFS4ERR_STALE_STATEID);
}
END_TEST

void add_retry_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_duplicate_request_cache_answers_a_retried_change_of_4_0, 0,
			    6);
	tcase_add_test(tests, the_same_bytes_on_two_live_connections_run_twice);
	tcase_add_test(tests, a_compound_that_only_reads_is_never_replayed);
	tcase_add_loop_test(tests,
			    a_change_of_names_that_is_resent_after_a_kill_gets_its_first_reply, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_kill_before_the_reply_is_sent_does_not_make_a_change_run_twice,
			    0, MINORS);
	tcase_add_test(tests, a_call_with_an_owners_last_seqid_gets_the_saved_reply);
	tcase_add_test(tests, open_confirm_and_an_owners_last_close_can_be_retried);
	tcase_add_test(tests, an_error_uses_up_a_seqid_and_is_replayed);
	tcase_add_test(tests, a_bad_seqid_stateid_or_handle_does_not_use_up_a_seqid);
	tcase_add_loop_test(tests, an_open_that_is_resent_after_a_kill_tells_of_the_restart, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_lock_that_is_resent_after_a_kill_tells_of_the_restart, 0,
			    MINORS);
}
