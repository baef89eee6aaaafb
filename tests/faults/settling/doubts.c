/* The next daemon cannot see, or cannot see at once, whether a call has run. */
#include <unistd.h>

#include "tests/faults/settling/suite.h"
#include "tests/support/box/filesystems.h"

static struct call cut_off(struct call call, size_t operation, bool after)
{
	faulty_arm((struct faulty_rule){ operation, FAULTY_KILL, .after = after, .times = 1 });
	get_killed_by(call);
	return call;
}

START_TEST(a_rename_whose_names_cannot_be_looked_up_is_not_called_a_success)
{
	serve(NULL);
	scene_set(V3);

	struct call call = cut_off(kind_named("RENAME")->build(), FAULTY_ANNOUNCEMENT, false);
	struct fault *failure = FAULTY_ARM(lookup, FAULTY_FAIL);

	scene_resume();
	faulty_disarm(failure);
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3ERR_IO);
	ck_assert(local_exists("file") && !local_exists("new"));
	ck_assert_int_eq(recovery("conflicts"), 1);
}
END_TEST

START_TEST(settling_waits_for_a_file_that_cannot_be_reached_yet)
{
	serve(NULL);
	scene_set(V3);

	struct call call = cut_off(kind_named("MKDIR")->build(), FAULTY_OP(make), true);
	struct fault *failure = faulty_arm((struct faulty_rule){
		_i ? FAULTY_OP(lookup) : FAULTY_OP(find), FAULTY_FAIL, .error = FSAL_TRY_LATER });

	start_after_death();
	ck_assert_int_eq(recovery("finished_calls") + recovery("unstarted_calls"), 0);
	faulty_disarm(failure);
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(make)), 1);
}
END_TEST

/* A client of version 4 repeats a call only on a new connection. */
START_TEST(a_retry_that_has_waited_for_a_call_which_had_not_begun_is_not_left_unanswered)
{
	struct reply reply;

	serve(NULL);
	scene_set(V4_0);

	struct call call = cut_off(kind_named("REMOVE")->build(), FAULTY_ANNOUNCEMENT, false);
	struct fault *stall = FAULTY_ARM(lookup, FAULTY_HANG, .times = 1);

	start_after_death();
	rpc_send(&client, call);
	wait_until(daemon_statistic(&server, "drc.in_progress_hits") == 1);
	faulty_disarm(stall);
	ck_assert(!rpc_try_receive(&client, &reply));
	rpc_reset(&client);
	client = dial((struct route){ 0 });
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS4_OK);
	ck_assert(!local_exists("file"));
}
END_TEST

START_TEST(a_truncation_that_a_write_has_overtaken_is_not_called_a_success)
{
	serve(NULL);
	scene_set(V3);

	struct call call =
		cut_off(nfs3_setattr(scene.file, with_size(0)), FAULTY_OP(setattr), false);

	local_data("file", keep_repeated('x', FILE_SIZE + 1), FILE_SIZE + 1, 0644);
	scene_resume();
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3ERR_IO);
	ck_assert_int_eq(local_status("file").st_size, FILE_SIZE + 1);
}
END_TEST

/* The loop index chooses the filesystem, and whether the rename has been made. */
START_TEST(a_rename_is_settled_where_inode_numbers_do_not_last)
{
	struct medium medium;
	bool is_made = _i & 2;

	test_needs_filesystems();
	medium = medium_make(_i & 1 ? MERGERFS : EXFAT_FUSE);
	medium.lacks_use_ino = true;
	medium_mount(&medium, server.directory);
	must(chdir(server.directory));
	serve(NULL);
	new_file("real", "old", 0666);
	new_file("first", "new", 0666);
	succeeds(nfs3_rename(root, "first", root, "second"));

	struct call call = cut_off(nfs3_rename(root, "second", root, is_made ? "real" : "third"),
				   is_made ? FAULTY_OP(rename) : FAULTY_ANNOUNCEMENT, is_made);

	scene_resume();
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3_OK);
	ck_assert(!local_exists("second"));
	ck_assert_str_eq(local_contents(is_made ? "real" : "third", NULL), "new");
	ck_assert_int_eq(recovery("conflicts"), 0);
}
END_TEST

void add_doubt_tests(TCase *tests)
{
	tcase_add_test(tests, a_rename_whose_names_cannot_be_looked_up_is_not_called_a_success);
	tcase_add_loop_test(tests, settling_waits_for_a_file_that_cannot_be_reached_yet, 0, 2);
	tcase_add_test(
		tests,
		a_retry_that_has_waited_for_a_call_which_had_not_begun_is_not_left_unanswered);
	tcase_add_test(tests, a_truncation_that_a_write_has_overtaken_is_not_called_a_success);
	tcase_add_loop_test(tests, a_rename_is_settled_where_inode_numbers_do_not_last, 0, 4);
}
