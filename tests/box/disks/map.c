/* The handle map, when calls race and when the state directory's disk is full. */
#include <stdio.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/nlm.h"

START_TEST(a_file_that_survives_a_racing_remove_keeps_its_handle)
{
	mount_new(TMPFS, DISK);
	run_daemon(AS_USER);
	serve_exports(DISK " localhost(rw,async,insecure)\n", WORDS("-n", "4"));
	enter(DISK);

	struct client other = dial((struct route){ 0 });
	int survivors = 0;

	for (int round = 0; round < 4000; round++) {
		const void *mark = keep_mark();
		struct handle file =
			nfs3_ask(&client, nfs3_create(root, "x", GUARDED, with_mode(0666))).handle;
		struct call keep_it =
			_i ? nfs3_rename(root, "x", root, "y") : nfs3_link(file, root, "y");

		rpc_send(&other, keep_it);
		nfs3_ask(&client, nfs3_remove(root, "x"));
		if (nfs3_decode(keep_it.procedure, rpc_receive(&other)).status == NFS3_OK) {
			/* Moved behind the daemon's back, so that it has to ask the map. */
			must(rename("y", "z"));
			require(nfs3_ask(&client, nfs3_link(file, root, "y")).status == NFS3_OK,
				"the file was lost in round %d", round);
			must(unlink("y"));
			must(unlink("z"));
			survivors++;
		}
		keep_release(mark);
	}
	ck_assert_int_gt(survivors, 0);
}
END_TEST

static void serve_and_fill_state_disk(void)
{
	sandbox_mount_tmpfs(server.state, "size=64m,mode=700");
	mount_new(EXT4, DISK);
	serve_disk(AS_USER);
	make_directories(WORDS("old", "new"));
	local_file("old/file", "text", 0666);
	handle_of("old/file");
	fill_state_disk();
}

/* The loop index chooses whether the search outgrows a commit, and whether the map is open yet. */
START_TEST(a_moved_file_is_found_although_the_map_cannot_be_written)
{
	serve_and_fill_state_disk();

	struct handle file = handle_of("old/file");

	for (int i = 0; i < (_i & 1 ? 3000 : 0); i++)
		local_file(keep_text("new/a-name-that-takes-room-in-the-map-%d", i), "", 0666);
	wait_until(daemon_open_files(&server, DISK) == 0);
	must(rename("old/file", "new/file"));
	if (_i & 2)
		crash_and_restart();
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(locks_that_cannot_be_recorded_do_not_flood_the_log)
{
	serve_and_fill_state_disk();

	struct machine *locker = machine_new("locker", (struct route){ .from = "127.0.0.1" });
	struct handle file = handle_of("old/file");
	int lines = times_logged("\n");

	for (int i = 0; i < 50; i++)
		ck_assert_uint_eq(
			nlm_ask(locker, nlm_call(locker, NLM4_LOCK, file, (struct lock){ 0 }))
				.status,
			NLM4_DENIED_NOLOCKS);
	expect_in(daemon_log(&server), "No space left on device");
	ck_assert_int_le(times_logged("\n"), lines + 3);
}
END_TEST

void add_map_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_file_that_survives_a_racing_remove_keeps_its_handle, 0, 2);
	tcase_add_loop_test(tests, a_moved_file_is_found_although_the_map_cannot_be_written, 0, 4);
	tcase_add_test(tests, locks_that_cannot_be_recorded_do_not_flood_the_log);
}
