/* The daemon is killed in the middle of a call, and the client sends the call again. */
#include "tests/faults/suite.h"

START_TEST(a_change_that_was_not_made_runs_after_the_restart)
{
	serve(NULL);
	local_file("file", "", 0644);

	struct call call = nfs3_remove(root, "file");

	FAULTY_ARM(remove, FAULTY_KILL, .times = 1);
	die_of(call);
	ck_assert(local_exists("file"));
	succeeds(call);
	ck_assert(!local_exists("file"));
}
END_TEST

/* The reply was recorded before the sync, so the daemon must sync before it sends that reply. */
START_TEST(a_change_that_was_not_synced_is_synced_and_replayed)
{
	serve(NULL);
	local_file("file", "", 0644);

	struct call call = nfs3_remove(root, "file");

	FAULTY_ARM(sync, FAULTY_KILL, .times = 1);
	die_of(call);
	ck_assert(!local_exists("file"));

	uint64_t syncs = faulty_calls(FAULTY_OP(sync_volume));

	succeeds(call);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
	ck_assert_uint_gt(faulty_calls(FAULTY_OP(sync_volume)), syncs);
}
END_TEST

/* With no live state, the verifier that is stored with the file identifies the call. */
START_TEST(an_exclusive_create_that_was_made_succeeds_after_a_reboot)
{
	serve(NULL);

	struct call call = nfs3_create_exclusive(root, "file", 0x1234567801234567);

	FAULTY_ARM(make, FAULTY_KILL, .after = true, .times = 1);
	get_killed_by(call);
	daemon_lose_live_state(&server);
	start_after_death();
	ck_assert(local_exists("file"));
	expect_attributes(succeeds(call).attributes, "file");
	fails(nfs3_create_exclusive(root, "file", 1), NFS3ERR_EXIST);
}
END_TEST

START_TEST(a_write_that_was_made_is_answered_with_a_new_verifier)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	uint64_t verifier = succeeds(nfs3_write(file, 0, "one ", 4, UNSTABLE)).verifier;
	struct call call = nfs3_write(file, 4, "two", 3, UNSTABLE);

	FAULTY_ARM(write, FAULTY_KILL, .after = true, .times = 1);
	die_of(call);
	ck_assert_str_eq(text_of(file), "one two");
	ck_assert_uint_ne(succeeds(call).verifier, verifier);
	ck_assert_str_eq(text_of(file), "one two");
}
END_TEST

void add_kill_tests(TCase *tests)
{
	tcase_add_test(tests, a_change_that_was_not_made_runs_after_the_restart);
	tcase_add_test(tests, a_change_that_was_not_synced_is_synced_and_replayed);
	tcase_add_test(tests, an_exclusive_create_that_was_made_succeeds_after_a_reboot);
	tcase_add_test(tests, a_write_that_was_made_is_answered_with_a_new_verifier);
}
