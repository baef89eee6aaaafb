/* Share reservations, and files that are removed while they are open. */
#include <unistd.h>

#include "tests/nfs4state/suite.h"

START_TEST(an_open_is_denied_if_either_denies_what_the_other_does)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct client4 *ben = join(BEN, (uint32_t)(_i + 1) % MINORS);

	/* The upper two bits are the access, which cannot be none, and the lower two are denied. */
	for (uint32_t held = 4; held < 16; held++) {
		struct open_file first = opens(NFS4_OK, ann, .access = held >> 2, .deny = held & 3);

		for (uint32_t asked = 4; asked < 16; asked++) {
			bool clash = (asked & held >> 2) || (held & asked >> 2);
			struct open_file second = opens(clash ? NFS4ERR_SHARE_DENIED : NFS4_OK, ben,
							.access = asked >> 2, .deny = asked & 3);

			if (!clash)
				nfs4_close(&second);
		}
		nfs4_close(&first);
	}
}
END_TEST

START_TEST(a_reservation_binds_the_other_owners_of_its_client)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);

	opens(NFS4_OK, ann, .deny = DENY_WRITE);
	ck_assert_uint_eq(nfs4_try_open_as(ann, nfs4_new_owner(ann, "other"), root,
					   (struct opening){ .name = "file" })
				  .status,
			  NFS4ERR_SHARE_DENIED);
}
END_TEST

START_TEST(the_holder_of_an_open_that_denies_both_can_write_and_resize)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct open_file open = opens(NFS4_OK, ann, .deny = DENY_BOTH);

	nfs4_write(&open, 0, "disk");
	succeeds4(ann, op_putfh(file), op_setattr(open.stateid, with_number(FATTR4_SIZE, MIB)));
	ck_assert_int_eq(local_status("file").st_size, MIB);
	succeeds4(ann, op_putfh(file), op_setattr(open.stateid, with_number(FATTR4_SIZE, 2)));
	succeeds4(ann, op_putfh(file),
		  op_setattr(ANONYMOUS_STATEID, with_number(FATTR4_MODE, 0600)));
	ck_assert_str_eq(nfs4_read(&open), "di");
}
END_TEST

START_TEST(a_reservation_stops_io_that_has_no_open)
{
	serve_state();

	struct open_file open = opens(NFS4_OK, join(ANN, 1), .deny = DENY_BOTH);
	struct client4 *ben = join(BEN, (uint32_t)_i);
	struct attributes4 empty = with_number(FATTR4_SIZE, 0);

	fails4(ben, NFS4ERR_LOCKED, op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 4));
	fails4(ben, NFS4ERR_LOCKED, op_putfh(file), op_write_text(ANONYMOUS_STATEID, 0, "lost"));
	fails4(ben, NFS4ERR_LOCKED, op_putfh(file), op_write_text(BYPASS_STATEID, 0, "lost"));
	fails4(ben, NFS4ERR_LOCKED, op_putfh(file), op_setattr(ANONYMOUS_STATEID, empty));
	opens(NFS4ERR_SHARE_DENIED, ben, .create = true, .attributes = empty);
	succeeds4(ben, op_putfh(file), op_read(BYPASS_STATEID, 0, 4));
	ck_assert_str_eq(nfs4_read(&open), "text");
	nfs4_close(&open);
	succeeds4(ben, op_putfh(file), op_write_text(ANONYMOUS_STATEID, 0, "free"));
}
END_TEST

START_TEST(a_second_open_adds_to_the_first_and_a_downgrade_takes_it_back)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct client4 *ben = join(BEN, 2);
	struct open_file first = opens(NFS4_OK, ann, .access = READING);

	fails4(ann, NFS4ERR_OPENMODE, op_putfh(file), op_write_text(first.stateid, 0, "lost"));

	struct open_file both = opens(NFS4_OK, ann, .access = WRITING, .deny = DENY_WRITE);

	ck_assert(same_state(both.stateid, first.stateid));
	ck_assert_uint_eq(both.stateid.seqid, first.stateid.seqid + 1);
	nfs4_write(&both, 0, "both");
	opens(NFS4ERR_SHARE_DENIED, ben, .access = WRITING);

	struct result4 less = nfs4_ask_as(ann, both.owner, file,
					  op_open_downgrade(both.owner, both.stateid, READING, 0));

	ck_assert_uint_eq(less.status, NFS4_OK);
	fails4(ann, NFS4ERR_OPENMODE, op_putfh(file), op_write_text(less.stateid, 0, "lost"));
	opens(NFS4_OK, ben, .access = WRITING, .deny = DENY_WRITE);
}
END_TEST

START_TEST(opens_and_the_shares_of_nlm_deny_each_other)
{
	serve_state();

	struct machine *old = nlm_machine(CAT);
	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct open_file open = opens(NFS4_OK, ann, .access = READING, .deny = DENY_WRITE);

	nlm_gives(DENIED, SHARE, old, 0, .access = WRITING);
	nlm_gives(DENIED, SHARE, old, 0, .access = READING, .deny = READING);
	nfs4_close(&open);
	nlm_gives(GRANTED, SHARE, old, 0, .access = WRITING, .deny = READING);
	opens(NFS4ERR_SHARE_DENIED, ann, .access = READING);
	opens(NFS4ERR_SHARE_DENIED, ann, .access = WRITING, .deny = DENY_WRITE);
	nlm_gives(GRANTED, UNSHARE, old, 0);
	opens(NFS4_OK, ann, .deny = DENY_BOTH);
}
END_TEST

enum removal {
	BY_THE_OPENER,
	BY_ANOTHER_CLIENT,
	BY_VERSION_3,
	BY_A_LOCAL_PROGRAM,
	BY_A_RENAME_OVER_IT,
	REMOVALS,
};

static void remove_file(enum removal how, struct client4 *opener)
{
	if (how == BY_THE_OPENER || how == BY_ANOTHER_CLIENT) {
		succeeds4(how == BY_THE_OPENER ? opener : join(CAT, 1), op_putfh(root),
			  op_remove("file"));
	} else if (how == BY_VERSION_3) {
		succeeds(nfs3_remove(root, "file"));
	} else if (how == BY_A_LOCAL_PROGRAM) {
		must(unlink("file"));
	} else {
		local_file("other", "other", 0666);
		succeeds(nfs3_rename(root, "other", root, "file"));
	}
}

START_TEST(a_removed_file_is_usable_until_its_last_close)
{
	serve_state();

	struct client4 *ann = join(ANN, 2);
	struct open_file first = opens(NFS4_OK, ann);
	struct open_file last = opens(NFS4_OK, join(BEN, 0));

	remove_file((enum removal)_i, ann);
	nfs4_write(&first, 4, " one");
	nfs4_close(&first);
	nfs4_write(&last, 8, " two");
	ck_assert_str_eq(nfs4_read(&last), "text one two");
	locks(NFS4_OK, new_locker(last, "locker"), 0);
	succeeds4(last.client, op_putfh(file),
		  op_setattr(last.stateid, with_number(FATTR4_SIZE, 1)), op_commit(0, 0));
	ck_assert_uint_eq(number_of(nfs4_attributes_of(last.client, file, BITS(FATTR4_NUMLINKS)),
				    FATTR4_NUMLINKS),
			  0);
	nfs4_close(&last);
	wait_until(daemon_open_files(&server, SRV "/file") == 0);
	fails4(ann, NFS4ERR_STALE, op_putfh(file), op_getattr(BITS(FATTR4_SIZE)));
}
END_TEST

/* The file is removed, and in the second run its export is withdrawn as well. */
START_TEST(an_owner_can_open_again_after_closing_a_file_that_went_stale)
{
	serve_state();
	make_directories(WORDS("/run/other"));
	reload_with(SRV TO_ALL "/run/other" TO_ALL);

	struct client4 *ann = join(ANN, 0);
	struct open_file open = nfs4_create(ann, nfs4_walk(ann, "/run/other"), "doomed");

	must(unlink("/run/other/doomed"));
	if (_i)
		reload_with(SRV TO_ALL);

	struct result4 closed =
		nfs4_ask_as(ann, open.owner, open.handle, op_close(open.owner, open.stateid));

	ck_assert(closed.status == NFS4_OK || (_i && closed.status == NFS4ERR_STALE));
	opens(NFS4_OK, ann);
}
END_TEST

void add_open_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_open_is_denied_if_either_denies_what_the_other_does, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_reservation_binds_the_other_owners_of_its_client, 0, 2);
	tcase_add_loop_test(tests, the_holder_of_an_open_that_denies_both_can_write_and_resize, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_reservation_stops_io_that_has_no_open, 0, 2);
	tcase_add_loop_test(tests, a_second_open_adds_to_the_first_and_a_downgrade_takes_it_back, 0,
			    2);
	tcase_add_loop_test(tests, opens_and_the_shares_of_nlm_deny_each_other, 0, 2);
	tcase_add_loop_test(tests, a_removed_file_is_usable_until_its_last_close, 0, REMOVALS);
	tcase_add_loop_test(tests, an_owner_can_open_again_after_closing_a_file_that_went_stale, 0,
			    2);
}
