/* Filesystems that are mounted in an export, or are missing from it. */
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"

#define CROSSING " localhost(rw,no_root_squash,crossmnt)\n"

static void serve_srv(enum privilege privilege, const char *exports)
{
	run_daemon(privilege);
	serve_exports(exports, NULL);
	enter(SRV);
}

static struct medium mount_with_file(enum filesystem type, const char *directory)
{
	struct medium medium = mount_new(type, directory);

	local_file(keep_text("%s/file", directory), directory, 0666);
	return medium;
}

START_TEST(crossmnt_shows_every_kind_of_mount)
{
	serve_srv(_i, SRV CROSSING);
	make_directories(WORDS("all"));
	for (int type = 0; type < FILESYSTEMS; type++)
		mount_with_file(type, keep_text(SRV "/all/%d", type));
	mount_with_file(TMPFS, SRV "/all/0/nested");
	expect_distinct_files(2 + 2 * (FILESYSTEMS + 1));

	struct handle all = handle_of("all");
	struct handle files[FILESYSTEMS];

	for (int type = 0; type < FILESYSTEMS; type++) {
		struct handle top = mount3(&client, keep_text(SRV "/all/%d", type));

		ck_assert(same_handle(succeeds(nfs3_lookup(top, "..")).handle, all));
		fails(nfs3_rename(top, "file", all, "file"), NFS3ERR_XDEV);
		files[type] = create(top, "new");
		ck_assert(local_exists(keep_text("all/%d/new", type)));
	}
	crash_and_restart();
	for (int type = 0; type < FILESYSTEMS; type++)
		expect_attributes(attributes_of(files[type]), keep_text("all/%d/new", type));
}
END_TEST

START_TEST(without_crossmnt_a_mount_is_an_empty_directory_that_takes_no_change)
{
	make_directories(WORDS(DISK));
	local_file("disk/hidden", "", 0666);
	mount_with_file(EXT4, DISK);
	serve_srv(_i, SRV CROSSING);

	struct handle file = handle_of("disk/file");
	const char *before = local_snapshot(".");

	reload_with(SRV OPEN);

	struct handle hidden_mount = handle_of("disk");

	ck_assert_str_eq(names_in(hidden_mount), "");
	fails(nfs3_lookup(hidden_mount, "file"), NFS3ERR_NOENT);
	fails(nfs3_lookup(hidden_mount, "hidden"), NFS3ERR_NOENT);
	fails(nfs3_read(file, 0, 10), NFS3ERR_STALE);
	expect_no_change_in(hidden_mount, NFS3ERR_ACCES);
	fails(nfs3_rmdir(root, "disk"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "disk", root, "moved"), NFS3ERR_ACCES);
	ck_assert(same_handle(succeeds(nfs3_lookup(hidden_mount, "..")).handle, root));
	ck_assert_str_eq(local_snapshot("."), before);
	expect_logged_once("add `crossmnt` (/etc/exports:1)");

	reload_with(SRV CROSSING);
	ck_assert_str_eq(names_in(hidden_mount), "file ");
	ck_assert_str_eq(text_of(file), DISK);
}
END_TEST

START_TEST(an_exported_mount_shows_under_its_own_options)
{
	mount_with_file(EXT4, DISK);
	mount_with_file(TMPFS, SRV "/hidden");
	mount_with_file(TMPFS, SRV "/theirs");
	serve_srv(_i, SRV OPEN DISK " localhost(ro,nohide)\n" SRV "/hidden localhost(ro)\n" SRV
				    "/theirs 192.0.2.7(nohide)\n");
	ck_assert_str_eq(text_of(handle_of("disk/file")), DISK);
	expect_no_change_in(handle_of("disk"), NFS3ERR_ROFS);
	ck_assert(same_handle(handle_of("disk"), mount3(&client, DISK)));
	ck_assert_str_eq(names_in(handle_of("hidden")), "");
	ck_assert_str_eq(names_in(handle_of("theirs")), "");
	ck_assert_str_eq(names_in(mount3(&client, SRV "/hidden")), "file ");

	reload_with(SRV CROSSING SRV "/hidden localhost(ro)\n");
	ck_assert_str_eq(names_in(handle_of("hidden")), "file ");
	expect_no_change_in(handle_of("hidden"), NFS3ERR_ROFS);
}
END_TEST

START_TEST(a_directory_takes_no_change_once_a_mount_hides_it)
{
	serve_srv(_i, SRV CROSSING);

	struct handle point = new_directory("disk", 0777);
	struct handle inner = new_directory("disk/inner", 0777);
	struct handle outside = create(root, "outside");

	create(point, "file");
	create(inner, "file");

	const char *before = local_snapshot("disk");

	mount_with_file(TMPFS, DISK);
	expect_no_change_in(point, NFS3ERR_STALE);
	expect_no_change_in(inner, NFS3ERR_STALE);
	fails(nfs3_rename(root, "outside", point, "new"), NFS3ERR_STALE);
	fails(nfs3_link(outside, inner, "new"), NFS3ERR_STALE);

	struct handle mounted = handle_of("disk");

	ck_assert_str_eq(text_of(handle_of("disk/file")), DISK);
	must(umount2(DISK, MNT_DETACH));
	expect_no_change_in(mounted, NFS3ERR_STALE);
	ck_assert_str_eq(local_snapshot("disk"), before);
	create(handle_of("disk/inner"), "new");
	create(inner, "newer");
}
END_TEST

START_TEST(a_mounted_file_is_refused)
{
	local_file("/run/secret", "secret", 0666);
	local_file("file", "", 0666);
	must(mount("/run/secret", "file", NULL, MS_BIND, NULL));
	serve_srv(_i, SRV CROSSING);
	fails(nfs3_lookup(root, "file"), NFS3ERR_ACCES);
	fails(nfs3_create(root, "file", UNCHECKED, with_size(0)), NFS3ERR_EXIST);
	ck_assert_str_eq(local_contents("file", NULL), "secret");
}
END_TEST

START_TEST(a_bind_mount_shows_only_its_own_directory)
{
	mount_new(EXT4, "/run/whole");
	make_directories(
		WORDS("/run/whole/one", "/run/whole/two", "/run/whole/one/inner", "one", "two"));
	must(mount("/run/whole/one", "one", NULL, MS_BIND, NULL));
	must(mount("/run/whole/two", "two", NULL, MS_BIND, NULL));
	serve_srv(_i, SRV CROSSING);
	expect_distinct_files(4);

	struct handle inner = handle_of("one/inner");

	ck_assert(same_handle(handle_of("one/inner/../.."), root));
	must(rename("/run/whole/one/inner", "/run/whole/inner"));
	fails(nfs3_lookup(inner, ".."), NFS3ERR_STALE);
	expect_no_change_in(inner, NFS3ERR_STALE);
}
END_TEST

START_TEST(mountpoint_keeps_an_absent_disk_unexported)
{
	struct medium disk = medium_make(EXT4);

	make_directories(WORDS(DISK));
	run_daemon(_i);
	serve_exports(DISK " localhost(rw,no_root_squash,mountpoint)\n", NULL);
	expect_logged_once(DISK " is not served while " DISK " is not a mount point");
	expect_mount(DISK, MNT3ERR_ACCES);

	medium_mount(&disk, DISK);
	enter(DISK);

	struct handle file = create(root, "file");

	unmount(DISK);
	expect_mount(DISK, MNT3ERR_ACCES);
	expect_no_change_in(root, NFS3ERR_JUKEBOX);
	fails(nfs3_getattr(file), NFS3ERR_JUKEBOX);
	medium_mount(&disk, DISK);
	succeeds(nfs3_write_text(file, 0, "back"));
}
END_TEST

START_TEST(mountpoint_also_holds_for_handles_that_are_in_use)
{
	make_directories(WORDS(DISK));
	serve_srv(AS_ROOT, SRV OPEN);
	create(root, "file");
	reload_with(SRV " localhost(rw,no_root_squash,mountpoint=" DISK ")\n");
	fails(nfs3_getattr(root), NFS3ERR_JUKEBOX);
	expect_no_change_in(root, NFS3ERR_JUKEBOX);
	expect_logged_once("refused 127.0.0.1 at " SRV ": " DISK " is not a mount point");

	mount_new(TMPFS, DISK);
	create(root, "new");
	unmount(DISK);
	wait_until(nfs3_ask(&client, nfs3_getattr(root)).status == NFS3ERR_JUKEBOX);
}
END_TEST

START_TEST(a_disk_that_is_mounted_on_an_export_takes_its_place)
{
	make_directories(WORDS(DISK));
	serve_disk(_i);

	struct handle bare = root;
	uint64_t fsid = attributes_of(bare).fsid;

	mount_with_file(EXT4, DISK);
	expect_no_change_in(bare, NFS3ERR_STALE);
	enter(DISK);
	ck_assert_str_eq(names_in(root), "file ");
	ck_assert_uint_ne(attributes_of(root).fsid, fsid);
	must(umount2(DISK, MNT_DETACH));
	expect_no_change_in(bare, NFS3ERR_JUKEBOX);
	ck_assert_int_eq(daemon_control(&server, WORDS("forget", SRV "/disk")).status, 0);
	ck_assert_str_eq(names_in(bare), "");
}
END_TEST

static dev_t device_of(const char *path)
{
	return local_status(path).st_dev;
}

/* Mounting in the other order swaps the loop devices, unless another process takes one first. */
static void swap_devices(const struct medium *first, const struct medium *second)
{
	dev_t before = device_of(SRV "/first");

	unmount(SRV "/first");
	unmount(SRV "/second");
	medium_mount(second, SRV "/second");
	medium_mount(first, SRV "/first");
	for (int spare = 0; device_of(SRV "/first") == before; spare++) {
		unmount(SRV "/first");
		mount_new(EXT4, keep_text("/run/spare%d", spare));
		medium_mount(first, SRV "/first");
	}
}

START_TEST(an_fsid_depends_on_no_device_number_order_or_state)
{
	struct medium first = mount_with_file(XFS, SRV "/first");
	struct medium second = mount_with_file(BTRFS, SRV "/second");
	const char *const paths[] = { "first/file", "second/file", "." };
	struct handle handles[COUNT_OF(paths)];
	uint64_t fsids[COUNT_OF(paths)];

	serve_srv(_i, SRV CROSSING SRV "/first" OPEN);
	for (int i = 0; i < COUNT_OF(paths); i++) {
		handles[i] = handle_of(paths[i]);
		fsids[i] = attributes_of(handles[i]).fsid;
	}
	daemon_stop(&server);
	swap_devices(&first, &second);
	write_exports("/etc 192.0.2.7\n" SRV "/first" OPEN SRV CROSSING);
	start_again();
	for (int i = 0; i < COUNT_OF(paths); i++)
		ck_assert_uint_eq(attributes_of(handles[i]).fsid, fsids[i]);

	daemon_stop(&server);
	scratch_directory(server.state);
	run_daemon(_i);
	start_again();
	enter(SRV);
	for (int i = 0; i < COUNT_OF(paths); i++)
		ck_assert_uint_eq(attributes_of(handle_of(paths[i])).fsid, fsids[i]);
}
END_TEST

START_TEST(a_mount_keeps_its_handles_wherever_it_moves_in_the_export)
{
	make_directories(WORDS("shelf"));

	struct medium disk = mount_with_file(EXT4, SRV "/shelf/disk");

	serve_srv(_i, SRV CROSSING);

	struct handle top = handle_of("shelf/disk");
	struct handle file = handle_of("shelf/disk/file");

	succeeds(nfs3_rename(root, "shelf", root, "rack"));
	create(top, "new");
	daemon_kill(&server);
	unmount(SRV "/rack/disk");
	medium_mount(&disk, DISK);
	start_again();
	ck_assert_str_eq(text_of(file), SRV "/shelf/disk");
	ck_assert(same_handle(succeeds(nfs3_lookup(top, "..")).handle, root));
}
END_TEST

static struct medium clone_of(const struct medium *disk, const char *uuid)
{
	struct medium clone = medium_make(EXT4);
	const char *image = keep_text("%s/image", clone.store);

	program_run(WORDS("cp", keep_text("%s/image", disk->store), image));
	if (uuid)
		program_run(WORDS("tune2fs", "-f", "-U", uuid, image));
	return clone;
}

START_TEST(a_disk_and_its_clone_are_told_apart)
{
	struct medium disk = mount_with_file(EXT4, DISK);

	unmount(DISK);

	struct medium clone = clone_of(&disk, NULL);

	medium_mount(&disk, DISK);
	medium_mount(&clone, SRV "/clone");
	local_file("clone/file", "clone", 0666);
	serve_srv(_i, SRV CROSSING);
	expect_distinct_files(5);

	struct handle original = handle_of("disk/file");
	struct handle copy = handle_of("clone/file");

	crash_and_restart();
	ck_assert_str_eq(text_of(copy), "clone");
	ck_assert_str_eq(text_of(original), DISK);
}
END_TEST

START_TEST(only_fsid_lets_a_copy_with_a_new_uuid_take_a_disks_place)
{
	bool named = _i / BOTH_HANDLE_KINDS;
	struct medium disk = mount_with_file(EXT4, DISK);

	run_daemon(_i % BOTH_HANDLE_KINDS);
	serve_exports(named ? DISK " localhost(fsid=7)\n" : DISK " localhost\n", NULL);
	enter(DISK);

	struct handle file = handle_of("file");

	ck_assert_int_eq(attributes_of(file).fsid == 7, named);
	daemon_stop(&server);
	unmount(DISK);

	struct medium copy = clone_of(&disk, "random");

	medium_mount(&copy, DISK);
	start_again();
	fails(nfs3_getattr(file), named ? NFS3_OK : NFS3ERR_STALE);
}
END_TEST

/* The first files of two btrfs filesystems have the same number and generation. */
START_TEST(fsid_does_not_let_the_filesystem_beneath_take_a_disks_place)
{
	mount_with_file(BTRFS, DISK);

	struct medium disk = mount_with_file(BTRFS, DISK "/inner");

	run_daemon(_i);
	serve_exports(DISK "/inner localhost(rw,no_root_squash,fsid=7)\n", NULL);
	enter(DISK "/inner");

	struct handle file = handle_of("file");

	daemon_stop(&server);
	unmount(DISK "/inner");
	start_again();
	fails(nfs3_write_text(file, 0, "astray"), NFS3ERR_JUKEBOX);
	expect_no_change_in(root, NFS3ERR_JUKEBOX);
	ck_assert_str_eq(local_contents(DISK "/file", NULL), DISK);
	medium_mount(&disk, DISK "/inner");
	ck_assert_str_eq(text_of(file), DISK "/inner");
}
END_TEST

START_TEST(the_log_tells_of_a_handle_whose_filesystem_is_absent)
{
	mount_new(TMPFS, DISK);
	serve_disk(_i);
	must(umount2(DISK, MNT_DETACH));
	expect_no_change_in(root, NFS3ERR_STALE);
	expect_logged_once("refused 127.0.0.1 at " DISK ": the filesystem that it mounted is not");
}
END_TEST

START_TEST(a_mounts_new_export_reaches_old_handles_on_it_and_below_it)
{
	mount_with_file(TMPFS, DISK);
	mount_with_file(TMPFS, DISK "/below");
	mount_with_file(TMPFS, DISK "-beside");
	serve_srv(_i, SRV CROSSING);

	struct handle file = handle_of("disk/file");
	struct handle below = handle_of("disk/below/file");
	struct handle beside = handle_of("disk-beside/file");

	reload_with(SRV CROSSING DISK " localhost(ro)\n");
	for (int round = 0; round < 2; round++) {
		fails(nfs3_write_text(file, 0, "late"), NFS3ERR_ROFS);
		fails(nfs3_write_text(below, 0, "late"), NFS3ERR_ROFS);
		ck_assert_str_eq(text_of(file), DISK);
		succeeds(nfs3_write_text(beside, 0, "mine"));
		if (round == 0)
			crash_and_restart();
	}
	reload_with(SRV CROSSING DISK " 192.0.2.7(ro)\n");
	succeeds(nfs3_write_text(file, 0, "mine"));
	succeeds(nfs3_write_text(below, 0, "mine"));
}
END_TEST

START_TEST(an_export_through_a_link_comes_alive_with_its_disk)
{
	must(symlink("disk/media", "media"));
	run_daemon(_i);
	serve_exports(SRV "/media" OPEN, NULL);
	ck_assert_uint_ne(mount3_try(&client, SRV "/media").status, MNT3_OK);
	mount_new(TMPFS, DISK);
	make_directories(WORDS(DISK "/media"));
	enter(SRV "/media");
	create(root, "new");
	ck_assert(local_exists(DISK "/media/new"));
}
END_TEST

void add_submount_tests(TCase *tests)
{
	const TTest *const for_both_kinds[] = {
		crossmnt_shows_every_kind_of_mount,
		without_crossmnt_a_mount_is_an_empty_directory_that_takes_no_change,
		an_exported_mount_shows_under_its_own_options,
		a_directory_takes_no_change_once_a_mount_hides_it,
		a_mounted_file_is_refused,
		a_bind_mount_shows_only_its_own_directory,
		mountpoint_keeps_an_absent_disk_unexported,
		a_disk_that_is_mounted_on_an_export_takes_its_place,
		an_fsid_depends_on_no_device_number_order_or_state,
		a_mount_keeps_its_handles_wherever_it_moves_in_the_export,
		a_disk_and_its_clone_are_told_apart,
		fsid_does_not_let_the_filesystem_beneath_take_a_disks_place,
		the_log_tells_of_a_handle_whose_filesystem_is_absent,
		a_mounts_new_export_reaches_old_handles_on_it_and_below_it,
		an_export_through_a_link_comes_alive_with_its_disk,
		NULL,
	};

	for (const TTest *const *test = for_both_kinds; *test; test++)
		tcase_add_loop_test(tests, *test, 0, BOTH_HANDLE_KINDS);
	tcase_add_test(tests, mountpoint_also_holds_for_handles_that_are_in_use);
	tcase_add_loop_test(tests, only_fsid_lets_a_copy_with_a_new_uuid_take_a_disks_place, 0,
			    2 * BOTH_HANDLE_KINDS);
}
