/* A daemon that does not run as the machine's root, or lacks some capabilities. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/samples.h"

#define NO_PRIVILEGE "running without privilege: every client that is admitted has the rights of "

START_TEST(the_start_tells_the_rights_and_the_mount_options)
{
	run_daemon(_i);
	serve_exports(SRV " localhost(rw)\n", WORDS("--portmap", "auto", "--bind", "127.0.0.1"));
	expect_logged_once(NO_PRIVILEGE);
	expect_logged_once("serving " SRV " to localhost (rw,sync,secure)\n");
	expect_logged_once(
		"cannot listen on port 111: Permission denied: clients must name the port");
	expect_logged_once(
		keep_text("mount -t nfs -o port=%u 127.0.0.1:" SRV " /mnt\n", server.port));
}
END_TEST

START_TEST(without_version_4_the_mount_options_name_both_ports)
{
	run_daemon(_i);
	serve_exports(SRV " localhost(rw)\n",
		      WORDS("--portmap", "auto", "--bind", "127.0.0.1", "--nfs-versions", "2,3"));
	expect_logged_once(
		keep_text("mount -t nfs -o vers=3,nolock,proto=tcp,port=%u,mountproto=tcp,"
			  "mountport=%u 127.0.0.1:" SRV " /mnt\n",
			  server.port, server.port));
}
END_TEST

START_TEST(every_client_has_the_rights_of_the_daemons_user)
{
	const struct identity callers[] = { { 0 }, { .uid = BOB, .gid = BOB } };

	run_daemon(_i);
	serve_exports(SRV " 127.0.0.1(rw,no_root_squash) 127.0.0.2(ro,insecure)\n", NULL);
	enter(SRV);

	struct handle own = new_file("own", "text", 0);
	struct handle bobs = new_file("bobs", "text", 0);

	local_give("own", ALICE, ALICE, 0600);
	local_give("bobs", BOB, BOB, 0600);
	for (int i = 0; i < COUNT_OF(callers); i++) {
		client.identity = callers[i];
		expect_acting_as(ALICE, ALICE);
		ck_assert_str_eq(text_of(own), "text");
		succeeds(nfs3_write_text(own, 0, "text"));
		ck_assert_uint_eq(succeeds(nfs3_access(own, ACCESS3_MODIFY)).rights,
				  ACCESS3_MODIFY);
		fails(nfs3_setattr(own, with_owner(BOB, BOB)),
		      _i == AS_USER ? NFS3ERR_PERM : NFS3ERR_INVAL);
		fails(nfs3_read(bobs, 0, 4), NFS3ERR_ACCES);
		fails(nfs3_write_text(bobs, 0, "mine"), NFS3ERR_ACCES);
		fails(nfs3_setattr(bobs, with_mode(0666)), NFS3ERR_PERM);
		ck_assert_uint_eq(succeeds(nfs3_access(bobs, ALL_RIGHTS)).rights, 0);
	}
	call_from("127.0.0.2");
	fails(nfs3_write_text(own, 0, "mine"), NFS3ERR_ROFS);
	call_from("127.0.0.3");
	fails(nfs3_read(own, 0, 4), NFS3ERR_ACCES);
}
END_TEST

/* Unpacking an archive makes such files and directories, and opens them up later. */
START_TEST(the_owner_is_not_locked_out_by_a_mode)
{
	mount_new(_i, DISK);
	serve_disk(AS_USER);

	struct handle directory = succeeds(nfs3_mkdir(root, "directory", with_mode(0300))).handle;
	struct handle file = succeeds(nfs3_create(directory, "file", GUARDED, with_mode(0))).handle;

	succeeds(nfs3_write_text(file, 0, "text"));
	succeeds(nfs3_setattr(directory, with_mode(0)));
	crash_and_restart();
	succeeds(nfs3_setattr(directory, with_mode(0700)));
	ck_assert_str_eq(text_of(file), "text");
	ck_assert_uint_eq(local_status("directory/file").st_mode, S_IFREG);
	succeeds(nfs3_setattr(file, with_mode(0600)));
	crash_and_restart();
	ck_assert_str_eq(text_of(file), "text");
	ck_assert_str_eq(names_in(directory), "file ");
}
END_TEST

START_TEST(root_of_a_container_acts_as_each_caller)
{
	uid_t first = _i == AS_CONTAINER_ROOT ? CONTAINER_FIRST_ID : 0;

	mount_new(EXT4, DISK);
	serve_disk(_i);
	ck_assert_int_eq(times_logged(NO_PRIVILEGE), 0);
	expect_logged_once("a map in the state directory stands in");
	expect_acting_as(first, first);

	struct samples samples = samples_make("samples");

	become(BOB, STAFF);
	expect_acting_as(first + BOB, first + STAFF);

	struct handle directory = succeeds(nfs3_mkdir(root, "private", with_mode(0700))).handle;
	struct handle file =
		succeeds(nfs3_create(directory, "file", GUARDED, with_mode(0400))).handle;

	daemon_kill(&server);
	must(rename("private", "samples/private"));
	start_again();
	become(BOB, STAFF);
	succeeds(nfs3_write_text(file, 0, "text"));
	become(ALICE, ALICE);
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	fails(nfs3_lookup(directory, "file"), NFS3ERR_ACCES);
	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		succeeds(sample_call(&samples, procedure));
}
END_TEST

/* Directory services give out such ids. */
START_TEST(an_id_that_a_container_lacks_gets_no_rights_of_its_own)
{
	mount_new(TMPFS, DISK);
	serve_disk(AS_CONTAINER_ROOT);
	expect_acting_as(CONTAINER_FIRST_ID, CONTAINER_FIRST_ID);
	become(CONTAINER_IDS, STAFF);
	expect_acting_as(CONTAINER_FIRST_ID + NOBODY, CONTAINER_FIRST_ID + STAFF);
	become(BOB, CONTAINER_IDS);
	expect_acting_as(CONTAINER_FIRST_ID + BOB, CONTAINER_FIRST_ID + NOBODY);
	client.identity = (struct identity){
		.uid = BOB, .gid = BOB, .group_count = 2, .groups = { CONTAINER_IDS, STAFF }
	};
	local_give(".", 0, CONTAINER_FIRST_ID + STAFF, 0775);
	expect_acting_as(CONTAINER_FIRST_ID + BOB, CONTAINER_FIRST_ID + BOB);
}
END_TEST

/*
 * Privilege is lost on each filesystem with kernel handles, as their layouts differ, and then
 * gained on one.
 */
START_TEST(handles_outlive_a_gain_or_loss_of_privilege)
{
	bool gains = _i > TMPFS;

	mount_new(gains ? BTRFS : _i, DISK);
	serve_disk(gains ? AS_USER : AS_ROOT);

	struct handle directory = new_directory("directory", 0777);
	struct handle file = new_file("directory/file", "text", 0666);

	daemon_kill(&server);
	run_daemon(gains ? AS_ROOT : AS_USER);
	start_again();
	ck_assert_str_eq(text_of(file), "text");
	create(directory, "new");
	succeeds(nfs3_rename(directory, "file", root, "moved"));
	ck_assert_str_eq(names_in(root), "directory moved ");
	ck_assert_str_eq(text_of(file), "text");
	succeeds(nfs3_remove(root, "moved"));
	fails(nfs3_getattr(file), NFS3ERR_STALE);
}
END_TEST

START_TEST(a_lost_or_damaged_map_loses_no_handle)
{
	const char *harm = _i ? "cd \"$1\" && for map in map-*; do yes | head -c 65536 >$map; done"
			      : "cd \"$1\" && rm map-*";

	mount_new(TMPFS, DISK);
	serve_disk(AS_USER);
	make_directories(WORDS("directory"));

	struct handle file = new_file("directory/file", "text", 0666);

	daemon_stop(&server);
	program_run(WORDS("sh", "-c", harm, "sh", server.state));
	start_again();
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(few_descriptors_are_enough_for_the_map)
{
	enum {
		FILES = 600
	};
	struct handle *files = keep(FILES * sizeof(*files));

	server.descriptor_limit = 256;
	mount_new(TMPFS, DISK);
	serve_disk(AS_USER);
	make_directories(WORDS("old"));
	for (int i = 0; i < FILES; i++) {
		local_directory(keep_text("old/%d", i), 0755);
		files[i] = new_file(keep_text("old/%d/file", i), keep_text("%d", i), 0644);
	}
	must(rename("old", "new"));
	for (int i = 0; i < FILES; i++)
		require(strtol(text_of(files[i]), NULL, 10) == i, "file %d reads as another", i);
}
END_TEST

START_TEST(the_state_dir_of_a_user_is_private_and_at_home)
{
	const char *home = SRV "/home";

	local_directory(home, 0755);
	local_give(home, ALICE, ALICE, 0755);
	must(setenv("HOME", home, true));
	must(unsetenv("XDG_STATE_HOME"));
	run_daemon(_i);
	server.state[0] = '\0';
	serve_exports(SRV OPEN, NULL);
	ck_assert_uint_eq(local_status("home/.local/state/shardnfs").st_mode, S_IFDIR | 0700);
}
END_TEST

void add_unprivileged_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_start_tells_the_rights_and_the_mount_options, AS_USER,
			    AS_NAMESPACE_ROOT + 1);
	tcase_add_loop_test(tests, without_version_4_the_mount_options_name_both_ports, AS_USER,
			    AS_NAMESPACE_ROOT + 1);
	tcase_add_loop_test(tests, every_client_has_the_rights_of_the_daemons_user, AS_USER,
			    AS_NAMESPACE_ROOT + 1);
	tcase_add_loop_test(tests, the_state_dir_of_a_user_is_private_and_at_home, AS_USER,
			    AS_NAMESPACE_ROOT + 1);
	tcase_add_loop_test(tests, the_owner_is_not_locked_out_by_a_mode, TMPFS, FILESYSTEMS);
	tcase_add_loop_test(tests, root_of_a_container_acts_as_each_caller, AS_CONTAINER_ROOT,
			    PRIVILEGES);
	tcase_add_test(tests, an_id_that_a_container_lacks_gets_no_rights_of_its_own);
	tcase_add_loop_test(tests, handles_outlive_a_gain_or_loss_of_privilege, 0, TMPFS + 2);
	tcase_add_loop_test(tests, a_lost_or_damaged_map_loses_no_handle, 0, 2);
	tcase_add_test(tests, few_descriptors_are_enough_for_the_map);
}
