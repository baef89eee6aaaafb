/* What is peculiar to btrfs, overlayfs or mergerfs. */
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/disk.h"
#include "tests/support/wire/samples.h"

static const char source[] = DISK "/home";
static const char snapshot[] = DISK "/snapshot";

static void make_subvolume(const char *path)
{
	program_run(WORDS("btrfs", "subvolume", "create", path));
	must(chmod(path, 0777));
	local_file(keep_text("%s/file", path), path, 0666);
}

START_TEST(each_subvolume_shows_with_an_fsid_of_its_own)
{
	mount_new(BTRFS, DISK);
	make_subvolume(DISK "/home");
	make_subvolume(DISK "/media");
	program_run(WORDS("btrfs", "subvolume", "snapshot", "-r", source, snapshot));
	serve_disk(_i);
	make_subvolume(DISK "/home/late");
	ck_assert_uint_eq(local_status("home/file").st_ino, local_status("media/file").st_ino);
	expect_distinct_files(9);

	struct handle home = mount3(&client, DISK "/home");
	struct handle file = handle_of("home/file");
	struct handle frozen = handle_of("snapshot/file");
	uint64_t fsid = attributes_of(home).fsid;

	ck_assert(same_handle(succeeds(nfs3_lookup(home, "..")).handle, root));
	fails(nfs3_rename(home, "file", root, "file"), NFS3ERR_XDEV);
	fails(nfs3_link(file, root, "file"), NFS3ERR_XDEV);
	fails(nfs3_write_text(frozen, 0, "x"), NFS3ERR_ROFS);
	succeeds(nfs3_setattr(file, with_size(0)));

	daemon_kill(&server);
	must(rename("home", "media/moved"));
	start_again();
	ck_assert_uint_eq(attributes_of(file).fsid, fsid);
	ck_assert_str_eq(text_of(file), "");
	ck_assert_str_eq(text_of(frozen), DISK "/home");
	program_run(WORDS("btrfs", "subvolume", "delete", snapshot));
	crash_and_restart();
	fails(nfs3_getattr(frozen), NFS3ERR_STALE);
}
END_TEST

/* Where its source had a subvolume, a snapshot has an empty directory that is on no disk. */
START_TEST(a_snapshot_of_nested_subvolumes_can_be_walked)
{
	mount_new(BTRFS, DISK);
	make_subvolume(DISK "/home");
	make_subvolume(DISK "/home/one");
	make_subvolume(DISK "/home/two");
	program_run(WORDS("btrfs", "subvolume", "snapshot", source, snapshot));
	serve_disk(_i);
	expect_distinct_files(9);
	fails(nfs3_lookup(handle_of("snapshot"), "one"), NFS3ERR_NOENT);
}
END_TEST

START_TEST(a_file_of_a_lower_layer_keeps_its_handle_when_it_is_changed)
{
	struct medium overlay = medium_make(OVERLAYFS);
	const char *lower = keep_text("%s/lower", overlay.store);

	/* A layer on another filesystem has its own inode numbers. */
	if (_i / BOTH_HANDLE_KINDS) {
		mount_new(EXT4, lower);
		overlay.options = ",xino=on";
	}
	must(chdir(lower));
	make_directories(WORDS("directory"));
	local_file("directory/file", "lower", 0666);
	local_file("doomed", "lower", 0666);
	medium_mount(&overlay, DISK);
	serve_disk(_i % BOTH_HANDLE_KINDS);

	struct handle directory = handle_of("directory");
	struct handle file = handle_of("directory/file");
	struct handle doomed = handle_of("doomed");

	ck_assert_str_eq(text_of(file), "lower");
	ck_assert_str_eq(text_of(doomed), "lower");
	succeeds(nfs3_write_text(file, 0, "upper"));
	ck_assert_str_eq(text_of(file), "upper");
	succeeds(nfs3_rename(directory, "file", root, "moved"));
	must(unlink("doomed"));
	fails(nfs3_getattr(doomed), NFS3ERR_STALE);
	create(directory, "new");
	crash_and_restart();
	ck_assert_str_eq(text_of(file), "upper");
	ck_assert_str_eq(names_in(directory), "new ");
	expect_distinct_files(4);
}
END_TEST

START_TEST(a_pool_of_two_disks_keeps_its_handles_apart_and_alive)
{
	struct medium pool = medium_make(MERGERFS);

	must(chdir(pool.store));
	make_directories(WORDS("0/films", "1/films"));
	local_file("0/films/first", "first", 0666);
	local_file("1/films/second", "second", 0666);
	ck_assert_uint_eq(local_status("0/films/first").st_ino,
			  local_status("1/films/second").st_ino);
	medium_mount(&pool, DISK);
	serve_disk(_i);
	expect_distinct_files(4);

	struct handle films = handle_of("films");
	struct handle first = handle_of("films/first");
	struct handle second = handle_of("films/second");

	/*
	 * A directory appears on further disks as files are put there, and mergerfs reports the
	 * first disk's attributes.
	 */
	must(chdir(pool.store));
	make_directories(WORDS("1/music"));

	struct handle music = handle_of("music");

	make_directories(WORDS("0/music"));
	crash_and_restart();
	ck_assert_str_eq(names_in(music), "");

	ck_assert_str_eq(names_in(films), "first second ");
	succeeds(nfs3_rename(root, "films", root, "videos"));
	succeeds(nfs3_mkdir(root, "films", with_mode(0777)));
	crash_and_restart();
	ck_assert(same_handle(handle_of("videos"), films));
	ck_assert(!same_handle(handle_of("films"), films));
	ck_assert_str_eq(text_of(first), "first");
	ck_assert_str_eq(text_of(second), "second");
	ck_assert_str_eq(names_in(handle_of("videos")), "first second ");
}
END_TEST

/* The SETATTR is of a link, which only a sync of the whole disk reaches. */
static const uint32_t pool_changes[] = { NFS3_MKDIR, NFS3_RENAME, NFS3_REMOVE, NFS3_SETATTR };

START_TEST(a_change_in_a_pool_is_on_its_disk_before_the_reply)
{
	const struct medium pool = { MERGERFS, .store = "/run/pool", .options = "" };
	uint32_t procedure = pool_changes[_i];

	make_directories(WORDS("/run/pool", "/run/pool/0", "/run/pool/1"));

	struct disk disk = disk_create("/run/pool/1", true);

	make_directories(WORDS("/run/pool/1/samples"));
	medium_mount(&pool, DISK);
	serve_disk(procedure == NFS3_REMOVE ? AS_USER : AS_ROOT);
	ck_assert_int_eq(times_logged("syncs directories") + times_logged("no generations"), 0);

	struct samples samples = samples_make("samples/cut");
	const char *before = local_snapshot("/run/pool/1/samples");

	disk_flush(&disk);
	succeeds(procedure == NFS3_SETATTR ? nfs3_setattr(samples.link, with_owner(BOB, BOB))
					   : sample_call(&samples, procedure));

	const char *promised = local_snapshot("/run/pool/1/samples");

	disk_cut_off(&disk);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	unmount(DISK);
	unmount(disk.directory);
	disk_mount(&disk);
	ck_assert_str_ne(promised, before);
	ck_assert_str_eq(local_snapshot("/run/pool/1/samples"), promised);
}
END_TEST

/* A mergerfs pool whose settings cannot be read is treated like any other FUSE filesystem. */
START_TEST(the_start_warns_of_what_a_filesystem_cannot_promise)
{
	struct medium pool = medium_make(MERGERFS);

	pool.options = ",xattr=nosys";
	medium_mount(&pool, DISK);
	make_directories(WORDS("ram"));
	must(mount("none", "ram", "ramfs", 0, NULL));
	serve_exports(DISK OPEN SRV "/ram" OPEN, NULL);
	expect_logged_once("syncs directories");
	expect_logged_once(DISK ": FUSE does not tell whether it syncs directories");
	expect_logged_once(SRV "/ram: its filesystem tells no generations or birth times");
}
END_TEST

void add_one_filesystem_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_subvolume_shows_with_an_fsid_of_its_own, 0,
			    BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, a_snapshot_of_nested_subvolumes_can_be_walked, 0,
			    BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, a_file_of_a_lower_layer_keeps_its_handle_when_it_is_changed, 0,
			    2 * BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, a_pool_of_two_disks_keeps_its_handles_apart_and_alive, 0,
			    BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, a_change_in_a_pool_is_on_its_disk_before_the_reply, 0,
			    COUNT_OF(pool_changes));
	tcase_add_test(tests, the_start_warns_of_what_a_filesystem_cannot_promise);
}
