/* The fault-injecting back end itself: it changes nothing but what its rules say. */
#include <string.h>

#include "tests/faults/suite.h"

START_TEST(ordinary_work_passes_through)
{
	serve(NULL);

	struct handle directory = succeeds(nfs3_mkdir(root, "d", with_mode(0750))).handle;
	struct handle file = succeeds(nfs3_create(root, "a", GUARDED, with_mode(0640))).handle;
	struct handle link = succeeds(nfs3_symlink(root, "link", "d/b")).handle;
	struct stat before = local_status("a");

	expect_change(succeeds(nfs3_write_text(file, 0, "some text")).change, before, "a");
	succeeds(nfs3_setattr(file, with_size(4)));
	succeeds(nfs3_link(file, root, "second"));
	succeeds(nfs3_rename(root, "a", directory, "b"));
	succeeds(nfs3_remove(root, "second"));
	succeeds(nfs3_commit(file, 0, 0));
	ck_assert(!local_exists("a") && !local_exists("second"));
	ck_assert_str_eq(local_contents("d/b", NULL), "some");
	ck_assert_str_eq(text_of(file), "some");
	ck_assert(same_handle(handle_of("d/b"), file));
	expect_attributes(succeeds(nfs3_getattr(file)).attributes, "d/b");
	ck_assert_str_eq(succeeds(nfs3_on(NFS3_READLINK, link)).target, "d/b");
	ck_assert_uint_gt(succeeds(nfs3_on(NFS3_FSSTAT, root)).space.bytes, 0);

	const struct entry *entry =
		succeeds(nfs3_readdirplus(directory, (struct cursor){ 0 }, 4096, 4096)).entries;

	while (entry && strcmp(entry->name, "b") != 0)
		entry = entry->next;
	ck_assert(entry && same_handle(entry->handle, file));
	fails(nfs3_rmdir(root, "d"), NFS3ERR_NOTEMPTY);
	become(ALICE, ALICE);
	fails(nfs3_read(file, 0, 1), NFS3ERR_ACCES);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), 1);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(make)), 3);
}
END_TEST

START_TEST(handles_are_those_of_the_real_daemon)
{
	serve(NULL);

	struct handle file = new_file("file", "text", 0644);

	server.program = NULL;
	crash_and_restart();
	ck_assert(same_handle(handle_of("file"), file));
}
END_TEST

START_TEST(a_rule_skips_some_calls_and_hits_some)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	const struct fault *fault = FAULTY_ARM(write, FAULTY_FAIL, .skip = 2, .times = 3);

	for (int i = 0; i < 7; i++)
		fails(nfs3_write_text(file, (uint64_t)i, keep_text("%d", i)),
		      i >= 2 && i < 5 ? NFS3ERR_IO : NFS3_OK);
	ck_assert_uint_eq(fault->hits, 3);
	ck_assert_mem_eq(local_contents("file", NULL), "01\0\0\00056", 7);
}
END_TEST

START_TEST(a_rule_may_name_one_volume)
{
	char other[PATH_MAX];

	scratch_directory(other);
	serve(WORDS(other));

	struct handle other_root = mount3(&client, other);

	FAULTY_ARM(make, FAULTY_FAIL, .volume = other);
	fails(nfs3_mkdir(other_root, "d", with_mode(0755)), NFS3ERR_IO);
	succeeds(nfs3_mkdir(root, "d", with_mode(0755)));
}
END_TEST

START_TEST(calls_hang_until_they_are_released)
{
	enum {
		CALLS = 2
	};

	serve(WORDS("-n", "8"));

	struct handle files[CALLS] = { new_file("0", "", 0644), new_file("1", "", 0644) };
	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG, .after = _i);

	for (int i = 0; i < CALLS; i++)
		rpc_send(&client, nfs3_write_text(files[i], 0, "text"));
	faulty_await_hanging(stall, CALLS);
	ck_assert(!rpc_has_input(&client));
	ck_assert_str_eq(local_contents("0", NULL), _i ? "text" : "");
	faulty_disarm(stall);
	for (int i = 0; i < CALLS; i++)
		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status, NFS3_OK);
	ck_assert_str_eq(local_contents("0", NULL), "text");
}
END_TEST

START_TEST(an_open_that_fails_afterwards_leaves_nothing_open)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	FAULTY_ARM(open, FAULTY_FAIL, .after = true);
	fails(nfs3_write_text(file, 0, "text"), NFS3ERR_IO);
	wait_until(daemon_open_files(&server, keep_text("%s/file", server.directory)) == 0);
}
END_TEST

void add_rule_tests(TCase *tests)
{
	tcase_add_test(tests, ordinary_work_passes_through);
	tcase_add_test(tests, handles_are_those_of_the_real_daemon);
	tcase_add_test(tests, a_rule_skips_some_calls_and_hits_some);
	tcase_add_test(tests, a_rule_may_name_one_volume);
	tcase_add_loop_test(tests, calls_hang_until_they_are_released, 0, 2);
	tcase_add_test(tests, an_open_that_fails_afterwards_leaves_nothing_open);
}
