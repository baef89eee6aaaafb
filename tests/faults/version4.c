/* Errors and kills in the operations that only version 4 has, and in its sessions. */
#include "tests/faults/suite.h"
#include "tests/support/wire/nfs4.h"

static struct client4 *serve_in(enum dialect dialect)
{
	speak(dialect);
	serve(NULL);
	return client_as_version4();
}

/* None of these has a verifier, so the reply is the client's only chance to hear of the loss. */
START_TEST(a_failed_sync_fails_the_operation_that_needed_it)
{
	struct client4 *self = serve_in(VERSION_4_2);
	struct op file = op_putfh(new_file("file", "text", 0644));
	struct opening truncating = { .name = "file",
				      .create = true,
				      .attributes = with_number(FATTR4_SIZE, 0) };

	FAULTY_ARM(sync, FAULTY_FAIL, .error = _i ? FSAL_TRY_LATER : FSAL_IO);
	fails4(self, NFS4ERR_IO, file, op_with_range(OP_ALLOCATE, ANONYMOUS_STATEID, 0, 9000));
	fails4(self, NFS4ERR_IO, file, op_with_range(OP_DEALLOCATE, ANONYMOUS_STATEID, 0, 4096));
	fails4(self, NFS4ERR_IO, file, op_setxattr(SETXATTR4_CREATE, "colour", "red", 3));
	fails4(self, NFS4ERR_IO, file, op_with_name(OP_REMOVEXATTR, "colour"));
	fails4(self, NFS4ERR_IO, op_putfh(root), op_open(&self->owner, truncating));
	ck_assert_int_eq(daemon_statistic(&server, "nfs4.resources.opens.used"), 0);
}
END_TEST

START_TEST(a_copy_whose_sync_has_failed_is_never_vouched_for)
{
	struct client4 *self = serve_in(VERSION_4_2);
	struct handle target = new_file("target", "", 0644);
	struct results copied = succeeds4(
		self, op_putfh(new_file("source", "text", 0644)), op_plain(OP_SAVEFH),
		op_putfh(target), op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, 0, 0, 0, true));

	ck_assert_uint_eq(copied.last->committed, UNSTABLE4);
	FAULTY_ARM(sync, FAULTY_FAIL, .times = 1);
	fails(nfs3_commit(target, 0, 0), NFS3ERR_IO);
	ck_assert_uint_ne(succeeds(nfs3_commit(target, 0, 0)).verifier, copied.last->verifier);
}
END_TEST

/* The syncs come after the last operation, and the reply must then be cut back. */
START_TEST(a_failed_sync_ends_the_reply_at_its_operation_and_a_retry_gets_the_same)
{
	struct client4 *self = serve_in(_i ? VERSION_4_2 : VERSION_4_0);
	struct call call = nfs4_call(self, OPS(op_putfh(root), op_mkdir("made"), op_getfh()));

	FAULTY_ARM(sync, FAULTY_FAIL, .times = 1);

	struct results first = nfs4_exchange(self, call);

	ck_assert_uint_eq(first.status, NFS4ERR_IO);
	ck_assert_uint_eq(first.last->number, OP_CREATE);
	ck_assert(same_bytes(nfs4_exchange(self, call).bytes, first.bytes));
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(make)), 1);
}
END_TEST

/* Its handle has gone stale, but it still has a name, and so data to lose. */
START_TEST(commit_syncs_an_open_file_that_cannot_be_found)
{
	struct open_file file = nfs4_create(serve_in(VERSION_4_2), root, "file");

	FAULTY_ARM(find, FAULTY_FAIL, .error = FSAL_STALE);
	succeeds4(file.client, op_putfh(file.handle),
		  op_write(file.stateid, 0, "text", 4, UNSTABLE4));

	uint64_t syncs = faulty_calls(FAULTY_OP(sync));

	succeeds4(file.client, op_putfh(file.handle), op_commit(0, 0));
	ck_assert_uint_gt(faulty_calls(FAULTY_OP(sync)), syncs);
}
END_TEST

/* After "try later" a client sends a new OPEN, which would find the file of the first. */
START_TEST(an_open_that_has_made_its_file_is_not_put_off)
{
	struct client4 *self = serve_in(VERSION_4_2);
	struct opening guarded = { .name = "file", .create = true, .how = GUARDED4 };

	FAULTY_ARM(open_private, FAULTY_FAIL, .error = FSAL_TRY_LATER, .times = 1);

	struct open_file file = nfs4_try_open(self, root, guarded);

	if (file.status == NFS4ERR_DELAY)
		file = nfs4_try_open(self, root, guarded);
	ck_assert_uint_eq(file.status, NFS4_OK);
}
END_TEST

START_TEST(a_change_of_names_that_was_not_synced_is_synced_and_replayed)
{
	struct client4 *self = serve_in(_i ? VERSION_4_2 : VERSION_4_0);
	struct call call = nfs4_call(self, OPS(op_putfh(root), op_remove("file")));

	local_file("file", "", 0644);
	FAULTY_ARM(sync, FAULTY_KILL, .times = 1);
	die_of(call);

	uint64_t syncs = faulty_calls(FAULTY_OP(sync_volume));

	ck_assert_uint_eq(nfs4_decode(rpc_ask(&client, call)).status, NFS4_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
	ck_assert_uint_gt(faulty_calls(FAULTY_OP(sync_volume)), syncs);
}
END_TEST

/* A client of version 4 sends a call again only after it has lost the connection. */
START_TEST(a_replay_that_has_to_wait_closes_the_connection)
{
	struct client4 *self = serve_in(_i ? VERSION_4_2 : VERSION_4_0);
	struct call call = nfs4_call(self, OPS(op_putfh(root), op_remove("file")));
	struct reply reply;

	local_file("file", "", 0644);
	FAULTY_ARM(sync, FAULTY_KILL, .times = 1);
	die_of(call);
	FAULTY_ARM(sync_volume, FAULTY_FAIL, .error = FSAL_TRY_LATER, .times = 1);
	rpc_send(&client, call);
	wait_until(rpc_has_input(&client));
	ck_assert(!rpc_try_receive(&client, &reply));
	rpc_reset(&client);
	wait_until(rpc_try_connect(client.route, &client));
	ck_assert_uint_eq(nfs4_decode(rpc_ask(&client, call)).status, NFS4_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
}
END_TEST

/* A replay would hand out a dead stateid. The verifier lets the next OPEN know the file. */
START_TEST(an_exclusive_open_whose_state_is_lost_is_refused_and_then_succeeds_anew)
{
	struct client4 *self = serve_in(_i ? VERSION_4_2 : VERSION_4_0);
	struct opening exclusive = { .name = "file",
				     .create = true,
				     .how = _i ? EXCLUSIVE4_1 : EXCLUSIVE4,
				     .verifier = 0x1234567801234567 };
	struct call call = nfs4_call(self, OPS(op_putfh(root), op_open(&self->owner, exclusive)));

	FAULTY_ARM(sync, FAULTY_KILL, .times = 1);
	get_killed_by(call);
	daemon_lose_live_state(&server);
	start_after_death();
	ck_assert(local_exists("file"));
	ck_assert_uint_eq(nfs4_decode(rpc_ask(&client, call)).status,
			  _i ? NFS4ERR_BADSESSION : NFS4ERR_STALE_CLIENTID);
	self = client_as_version4();
	nfs4_open(self, root, exclusive);
	exclusive.verifier++;
	ck_assert_uint_eq(nfs4_try_open(self, root, exclusive).status, NFS4ERR_EXIST);
}
END_TEST

/* The OPEN has found the file before it waits. On a slow machine it gives up, and is sent anew. */
START_TEST(an_open_that_has_recalled_a_delegation_shows_what_the_holder_wrote)
{
	serve(WORDS("--delegations", "on"));

	struct client4 *holder = nfs4_new(dial((struct route){ 0 }), 2, "holder");
	struct client4 *opener = nfs4_start(client, 2, "opener");

	holder->session_flags = CREATE_SESSION4_FLAG_CONN_BACK_CHAN;
	nfs4_register(holder);
	nfs4_finish_reclaims(holder);

	struct open_file file = nfs4_create(holder, root, "file");
	struct stateid delegation = file.result.delegation.stateid;
	struct ops open =
		OPS(op_putfh(root), op_open(&opener->owner, (struct opening){ .name = "file" }),
		    op_getattr(BITS(FATTR4_SIZE)));

	ck_assert_uint_eq(file.result.delegation.type, OPEN_DELEGATE_WRITE);
	rpc_send(&client, nfs4_call(opener, open));
	wait_until(rpc_has_input(&holder->rpc));
	holder->rpc = dial((struct route){ 0 });
	succeeds4(holder, op_putfh(file.handle), op_write(delegation, 0, "text", 4, UNSTABLE4),
		  op_with_stateid(OP_DELEGRETURN, delegation));

	struct results opened = nfs4_decode(rpc_receive(&client));

	if (opened.status == NFS4ERR_DELAY)
		opened = nfs4_ask(opener, open);
	ck_assert_uint_eq(number_of(result_of(opened, OP_GETATTR).attributes, FATTR4_SIZE), 4);
}
END_TEST

void add_version4_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_failed_sync_fails_the_operation_that_needed_it, 0, 2);
	tcase_add_test(tests, a_copy_whose_sync_has_failed_is_never_vouched_for);
	tcase_add_loop_test(tests,
			    a_failed_sync_ends_the_reply_at_its_operation_and_a_retry_gets_the_same,
			    0, 2);
	tcase_add_test(tests, commit_syncs_an_open_file_that_cannot_be_found);
	tcase_add_test(tests, an_open_that_has_made_its_file_is_not_put_off);
	tcase_add_loop_test(tests, a_change_of_names_that_was_not_synced_is_synced_and_replayed, 0,
			    2);
	tcase_add_loop_test(tests,
			    an_exclusive_open_whose_state_is_lost_is_refused_and_then_succeeds_anew,
			    0, 2);
	tcase_add_loop_test(tests, a_replay_that_has_to_wait_closes_the_connection, 0, 2);
	tcase_add_test(tests, an_open_that_has_recalled_a_delegation_shows_what_the_holder_wrote);
}
