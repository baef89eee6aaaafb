/* What a stateid is good for. */
#include "tests/nfs4state/suite.h"

/* Asserts that nothing which takes a stateid accepts this one. */
static void expect_refused(struct client4 *self, struct handle at, struct stateid stateid)
{
	const struct owner *owner = &self->owner;
	const struct op ops[] = {
		op_read(stateid, 0, 4),
		op_write_text(stateid, 0, "lost"),
		op_setattr(stateid, with_number(FATTR4_SIZE, 0)),
		op_first_lock(owner, stateid, nfs4_new_owner(self, "another"), (struct range){ 0 }),
		op_open_downgrade(owner, stateid, READING, 0),
		op_close(owner, stateid),
		op_with_stateid(OP_DELEGRETURN, stateid),
	};

	for (int i = 0; i < COUNT_OF(ops); i++)
		fails4(self, NFS4ERR_BAD_STATEID, op_putfh(at), ops[i]);
}

/* A call of 4.0 names no client but by its stateid, so two such clients are not tried. */
START_TEST(a_stateid_serves_only_its_own_client)
{
	static const uint32_t minors[][2] = { { 1, 1 }, { 2, 0 }, { 0, 2 } };

	serve_state();

	struct locker *ann = locker_of(join(ANN, minors[_i][0]));
	struct client4 *ben = join(BEN, minors[_i][1]);

	locks(NFS4_OK, ann, 0);
	expect_refused(ben, file, ann->open.stateid);
	expect_refused(ben, file, ann->stateid);
	fails4(ben, NFS4ERR_BAD_STATEID, op_putfh(file),
	       op_locku(ann->owner, ann->stateid, (struct range){ 0 }));
	if (ben->minor) {
		ck_assert_uint_eq(tested(ben, ann->stateid), NFS4ERR_BAD_STATEID);
		fails4(ben, NFS4ERR_BAD_STATEID, op_with_stateid(OP_FREE_STATEID, ann->stateid));
	}
	ck_assert_str_eq(nfs4_read(&ann->open), "text");
	unlocks(ann, 0);
}
END_TEST

START_TEST(a_stateid_serves_only_its_own_file)
{
	serve_state();

	struct handle other = new_file("other", "secret", 0666);
	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct open_file open = opens(NFS4_OK, ann);

	expect_refused(ann, other, open.stateid);
	ck_assert_str_eq(text_of(other), "secret");
	nfs4_close(&open);
}
END_TEST

START_TEST(a_stateid_ends_with_its_open)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *locker = locker_of(ann);

	locks(NFS4_OK, locker, 0);
	nfs4_close(&locker->open);
	ck_assert(!same_state(opens(NFS4_OK, ann).stateid, locker->open.stateid));
	expect_refused(ann, file, locker->open.stateid);
	expect_refused(ann, file, locker->stateid);
	locks(NFS4_OK, locker_of(join(BEN, 1)), 0);
}
END_TEST

START_TEST(an_earlier_seqid_is_old_and_from_4_1_on_zero_is_the_latest)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct stateid stateid = opens(NFS4_OK, ann, .access = READING).stateid;

	opens(NFS4_OK, ann, .access = WRITING);
	fails4(ann, NFS4ERR_OLD_STATEID, op_putfh(file), op_read(stateid, 0, 4));
	stateid.seqid += 2;
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(file), op_read(stateid, 0, 4));
	stateid.seqid = 0;
	fails4(ann, _i ? NFS4_OK : NFS4ERR_OLD_STATEID, op_putfh(file), op_read(stateid, 0, 4));
}
END_TEST

START_TEST(the_current_stateid_goes_with_the_current_handle)
{
	serve_state();

	struct client4 *ann = join(ANN, 1);
	struct op open = op_open(&ann->owner, (struct opening){ .name = "file" });

	succeeds4(ann, op_putfh(root), open, op_plain(OP_SAVEFH), op_putfh(root),
		  op_plain(OP_RESTOREFH), op_write_text(CURRENT_STATEID, 0, "kept"),
		  op_close(&ann->owner, CURRENT_STATEID));
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 0);
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(root), open, op_putfh(file),
	       op_write_text(CURRENT_STATEID, 0, "lost"));
	ck_assert_str_eq(text_of(file), "kept");
}
END_TEST

START_TEST(a_stateid_of_locks_is_freed_only_once_they_are_gone)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *locker = locker_of(ann);

	locks(NFS4_OK, locker, 0);
	fails4(ann, NFS4ERR_LOCKS_HELD,
	       _i ? op_with_stateid(OP_FREE_STATEID, locker->stateid)
		  : op_release_lockowner(locker->owner));
	unlocks(locker, 0);
	succeeds4(ann, op_putfh(file), op_read(locker->stateid, 0, 4));
	succeeds4(ann, _i ? op_with_stateid(OP_FREE_STATEID, locker->stateid)
			  : op_release_lockowner(locker->owner));
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(file), op_read(locker->stateid, 0, 4));
	ck_assert_int_eq(nfs4_statistic("resources.lock_stateids.used"), 0);
}
END_TEST

START_TEST(a_stateid_from_before_a_restart_is_stale_in_4_0_and_bad_after_that)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct stateid before = opens(NFS4_OK, ann).stateid;

	restart_with(true, LONG_LEASE);
	come_back(ann);

	struct stateid after = reclaims(NFS4_OK, ann).stateid;

	fails4(ann, _i ? NFS4ERR_BAD_STATEID : NFS4ERR_STALE_STATEID, op_putfh(file),
	       op_read(before, 0, 4));
	if (_i) {
		ck_assert_uint_eq(tested(ann, before), NFS4ERR_BAD_STATEID);
		ck_assert_uint_eq(tested(ann, after), NFS4_OK);
	}
}
END_TEST

START_TEST(a_stateid_gives_no_more_than_the_exports_now_allow)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *locker = locker_of(ann);
	struct stateid open = locker->open.stateid;

	reload_with(SRV " 127.0.0.0/8(ro,insecure)\n");
	fails4(ann, NFS4ERR_ROFS, op_putfh(file), op_write_text(open, 0, "lost"));
	locks(NFS4ERR_ROFS, locker, 0);
	ck_assert_str_eq(nfs4_read(&locker->open), "text");
	reload_with(SRV " " BEN "(rw,insecure)\n");
	fails4(ann, NFS4ERR_ACCESS, op_putfh(file), op_read(open, 0, 4));
}
END_TEST

/* In 4.0 a stateid is all that shows whose call it is. */
START_TEST(a_host_that_no_export_lists_cannot_unlock_or_close_for_another)
{
	serve_state();

	struct locker *ann = locker_of(join(ANN, 0));
	struct client4 *stranger = new_client(BEN, 0);

	locks(NFS4_OK, ann, 0);
	reload_with(SRV " " ANN "(rw,no_root_squash,insecure)\n");
	fails4(stranger, NFS4ERR_ACCESS, op_putfh(file),
	       op_locku(ann->owner, ann->stateid, (struct range){ 0 }));
	fails4(stranger, NFS4ERR_ACCESS, op_putfh(file),
	       op_close(ann->open.owner, ann->open.stateid));
	unlocks(ann, 0);
	nfs4_close(&ann->open);
}
END_TEST

START_TEST(one_users_open_lets_no_other_user_in)
{
	serve_state();
	local_give("file", ALICE, ALICE, 0600);

	struct client4 *ann = join(ANN, (uint32_t)_i);

	ann->rpc.identity = (struct identity){ .uid = ALICE, .gid = ALICE };

	struct open_file open = opens(NFS4_OK, ann);

	ann->rpc.identity = (struct identity){ .uid = BOB, .gid = BOB };
	opens(NFS4ERR_ACCESS, ann, .access = READING);
	fails4(ann, NFS4ERR_ACCESS, op_putfh(file), op_read(open.stateid, 0, 4));
	fails4(ann, NFS4ERR_ACCESS, op_putfh(file), op_write_text(open.stateid, 0, "lost"));
}
END_TEST

void add_stateid_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_stateid_serves_only_its_own_client, 0, 3);
	tcase_add_loop_test(tests, a_stateid_serves_only_its_own_file, 0, 2);
	tcase_add_loop_test(tests, a_stateid_ends_with_its_open, 0, 2);
	tcase_add_loop_test(tests, an_earlier_seqid_is_old_and_from_4_1_on_zero_is_the_latest, 0,
			    2);
	tcase_add_test(tests, the_current_stateid_goes_with_the_current_handle);
	tcase_add_loop_test(tests, a_stateid_of_locks_is_freed_only_once_they_are_gone, 0, 2);
	tcase_add_loop_test(tests,
			    a_stateid_from_before_a_restart_is_stale_in_4_0_and_bad_after_that, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_stateid_gives_no_more_than_the_exports_now_allow, 0, 2);
	tcase_add_test(tests, a_host_that_no_export_lists_cannot_unlock_or_close_for_another);
	tcase_add_loop_test(tests, one_users_open_lets_no_other_user_in, 0, 2);
}
