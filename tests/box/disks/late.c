/* A disk that is mounted only after the daemon has started. */
#include <sys/mount.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/nfs2_calls.h"

#define ABSENT "the disk at " DISK " is not mounted, so its clients wait"

static const struct {
	const char *exports;
	const char *path; /* that clients mount */
} layouts[] = {
	{ DISK OPEN, DISK },
	{ DISK "/inner" OPEN, DISK "/inner" },
	{ SRV " localhost(rw,no_root_squash,insecure,crossmnt)\n", DISK },
};

enum {
	PAIRINGS = COUNT_OF(layouts) * BOTH_HANDLE_KINDS
};

static struct medium disk;
static const char *path;
static struct handle file;

static void reboot_without_the_disk(int pairing)
{
	disk = mount_new(EXT4, DISK);
	path = layouts[pairing / BOTH_HANDLE_KINDS].path;
	make_directories(WORDS(DISK "/inner"));
	run_daemon(pairing % BOTH_HANDLE_KINDS);
	serve_exports(layouts[pairing / BOTH_HANDLE_KINDS].exports, NULL);
	enter(path);
	file = create(root, "file");
	daemon_kill(&server);
	unmount(DISK);
	start_again();
}

START_TEST(clients_wait_for_a_late_disk_and_write_nothing_beneath_it)
{
	reboot_without_the_disk(_i);
	for (int restart = 0; restart < 2; restart++) {
		fails(nfs3_write_text(file, 0, "early"), NFS3ERR_JUKEBOX);
		expect_no_change_in(root, NFS3ERR_JUKEBOX);
		ck_assert_uint_ne(mount3_try(&client, path).status, MNT3_OK);
		ck_assert_int_ge(times_logged(ABSENT), 1);
		expect_in(daemon_log(&server), "`shardnfsctl forget " DISK "`");
		ck_assert_int_eq(daemon_statistic(&server, "disks." DISK ".absent"), 1);
		crash_and_restart();
	}
	ck_assert_str_eq(program_run(WORDS("ls", "-A", DISK)), "");
	medium_mount(&disk, DISK);
	succeeds(nfs3_write_text(file, 0, "in time"));
	ck_assert_str_eq(local_contents(keep_text("%s/file", path), NULL), "in time");
	ck_assert(same_handle(mount3(&client, path), root));
}
END_TEST

START_TEST(the_bare_mount_point_takes_no_change_through_the_export_above_it)
{
	reboot_without_the_disk(PAIRINGS - BOTH_HANDLE_KINDS + _i);
	enter(SRV);
	create(root, "beside");

	struct handle bare = handle_of("disk");

	expect_no_change_in(bare, NFS3ERR_JUKEBOX);
	fails(nfs3_readdir(bare, (struct cursor){ 0 }, 4096), NFS3ERR_JUKEBOX);
	create(new_directory("full", 0777), "file");
	fails(nfs3_rmdir(root, "disk"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "disk", root, "moved"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "full", root, "disk"), NFS3ERR_ACCES);
	ck_assert_str_eq(program_run(WORDS("ls", "-A", DISK)), "");
}
END_TEST

START_TEST(forget_ends_the_wait_for_good)
{
	reboot_without_the_disk(_i);
	expect_in(daemon_control(&server, WORDS("advise", "1")).output, DISK " is not mounted");
	ck_assert_int_ne(daemon_control(&server, WORDS("forget", "/run/other")).status, 0);
	ck_assert_int_eq(daemon_control(&server, WORDS("forget", DISK "/")).status, 0);
	for (int restart = 0; restart < 2; restart++) {
		fails(nfs3_write_text(file, 0, "late"), NFS3ERR_STALE);
		create(mount3(&client, DISK), keep_text("%d", restart));
		crash_and_restart();
	}

	/* Nothing is lost if the owner was wrong. */
	medium_mount(&disk, DISK);
	succeeds(nfs3_write_text(file, 0, "back"));
}
END_TEST

START_TEST(a_disk_is_not_waited_for_once_it_is_replaced_or_unexported)
{
	reboot_without_the_disk(0);
	if (_i)
		mount_new(XFS, DISK);
	else
		reload_with(SRV OPEN);
	fails(nfs3_getattr(file), NFS3ERR_STALE);
	create(mount3(&client, DISK), "new");
}
END_TEST

/* It has no status for "try later", so the client has to repeat the call by itself. */
START_TEST(version_2_gets_no_answer_until_the_disk_is_there)
{
	disk = mount_new(EXT4, DISK);
	serve_disk(AS_ROOT);

	struct call call = nfs2_on(NFS2_GETATTR, old_mount(&client, 1, DISK).handle);

	unmount(DISK);
	rpc_send(&client, call);
	wait_until(times_logged(ABSENT));
	medium_mount(&disk, DISK);
	rpc_ping(&client);
	ck_assert_uint_eq(nfs2_ask(&client, call).status, NFS3_OK);
}
END_TEST

START_TEST(an_export_that_is_a_late_link_is_served_without_a_reload)
{
	serve_exports("/run/media" OPEN, NULL);
	ck_assert_uint_ne(mount3_try(&client, "/run/media").status, MNT3_OK);
	mount_new(EXT4, DISK);
	must(symlink(DISK, "/run/media"));
	wait_until(mount3_try(&client, "/run/media").status == MNT3_OK);
	file = create(mount3(&client, "/run/media"), "new");
	ck_assert(local_exists(DISK "/new"));

	daemon_kill(&server);
	must(unlink("/run/media"));
	unmount(DISK);
	start_again();
	fails(nfs3_getattr(file), NFS3ERR_JUKEBOX);
}
END_TEST

START_TEST(an_export_that_is_a_link_on_a_late_disk_keeps_its_handles_and_options)
{
	disk = mount_new(EXT4, DISK);
	make_directories(WORDS(DISK "/v1"));
	must(symlink("v1", DISK "/current"));

	time_t linked = local_status(DISK "/current").st_ctime;

	serve_exports(DISK OPEN DISK "/current localhost(ro)\n", NULL);
	root = mount3(&client, DISK "/current");
	daemon_kill(&server);
	unmount(DISK);
	wait_until(time(NULL) > linked);
	start_again();
	fails(nfs3_getattr(root), NFS3ERR_JUKEBOX);
	medium_mount(&disk, DISK);
	expect_no_change_in(root, NFS3ERR_ROFS);
	ck_assert(same_handle(mount3(&client, DISK "/current"), root));
}
END_TEST

/* A container gets its directories so. */
START_TEST(a_bind_mount_of_the_bare_mount_point_is_not_taken_for_the_disk)
{
	const char *source = _i ? "/run/usb/inner" : "/run/usb";

	disk = mount_new(EXT4, "/run/usb");
	make_directories(WORDS(DISK, "/run/usb/inner"));
	must(mount(source, DISK, NULL, MS_BIND, NULL));
	serve_disk(AS_ROOT);
	file = create(root, "file");
	daemon_kill(&server);
	unmount(DISK);
	unmount("/run/usb");
	make_directories(WORDS("/run/usb/inner"));
	must(mount(source, DISK, NULL, MS_BIND, NULL));
	start_again();
	fails(nfs3_getattr(file), NFS3ERR_JUKEBOX);
	ck_assert_uint_ne(mount3_try(&client, DISK).status, MNT3_OK);
	medium_mount(&disk, "/run/usb");
	must(mount(source, DISK, NULL, MS_BIND, NULL));
	succeeds(nfs3_getattr(file));
}
END_TEST

START_TEST(the_unit_is_ordered_after_every_mount_that_an_export_may_be_on)
{
	write_exports(
		"/mnt/usb-disk/films x\n/mnt/usb-disk/music x\n\"/my files\" x(mp=/pool/a)\n");
	ck_assert_str_eq(program_run(WORDS(program_built("shardnfsd"), "--print-unit-order")),
			 "[Unit]\n"
			 "After=mnt-usb\\x2ddisk-films.mount\n"
			 "After=mnt-usb\\x2ddisk.mount\n"
			 "After=mnt.mount\n"
			 "After=mnt-usb\\x2ddisk-music.mount\n"
			 "After=my\\x20files.mount\n"
			 "After=pool-a.mount\n"
			 "After=pool.mount\n");
}
END_TEST

void add_late_tests(TCase *tests)
{
	tcase_add_loop_test(tests, clients_wait_for_a_late_disk_and_write_nothing_beneath_it, 0,
			    PAIRINGS);
	tcase_add_loop_test(tests, the_bare_mount_point_takes_no_change_through_the_export_above_it,
			    0, BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, forget_ends_the_wait_for_good, 0, BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, a_disk_is_not_waited_for_once_it_is_replaced_or_unexported, 0,
			    2);
	tcase_add_test(tests, version_2_gets_no_answer_until_the_disk_is_there);
	tcase_add_test(tests, an_export_that_is_a_late_link_is_served_without_a_reload);
	tcase_add_test(tests,
		       an_export_that_is_a_link_on_a_late_disk_keeps_its_handles_and_options);
	tcase_add_loop_test(tests, a_bind_mount_of_the_bare_mount_point_is_not_taken_for_the_disk,
			    0, 2);
	tcase_add_test(tests, the_unit_is_ordered_after_every_mount_that_an_export_may_be_on);
}
