/* What is peculiar to btrfs, overlayfs or mergerfs. */
#include <stdio.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"

static const char source[] = DISK "/home";
static const char snapshot[] = DISK "/snapshot";

static void make_subvolume(const char *path)
{
	program_run(WORDS("btrfs", "subvolume", "create", path));
	must(chmod(path, 0777));
	local_file(keep_text("%s/file", path), path, 0666);
}

START_TEST(a_file_of_a_lower_layer_keeps_its_handle_when_it_is_changed)
{
	struct medium overlay = medium_make(OVERLAYFS);
	const char *lower = keep_text("%s/lower", overlay.store);

	/* A layer on another filesystem numbers its inodes apart. */
	if (_i / BOTH_HANDLE_KINDS) {
		mount_new(EXT4, lower);
		overlay.options = ",xino=on";
	}
	must(chdir(lower));
	make_folders(WORDS("folder"));
	local_file("folder/file", "lower", 0666);
	local_file("doomed", "lower", 0666);
	medium_mount(&overlay, DISK);
	serve_disk(_i % BOTH_HANDLE_KINDS);

	struct handle folder = handle_of("folder");
	struct handle file = handle_of("folder/file");
	struct handle doomed = handle_of("doomed");

	ck_assert_str_eq(text_of(file), "lower");
	ck_assert_str_eq(text_of(doomed), "lower");
	succeeds(nfs3_write_text(file, 0, "upper"));
	ck_assert_str_eq(text_of(file), "upper");
	succeeds(nfs3_rename(folder, "file", root, "moved"));
	must(unlink("doomed"));
	fails(nfs3_getattr(doomed), NFS3ERR_STALE);
	create(folder, "new");
	crash_and_restart();
	ck_assert_str_eq(text_of(file), "upper");
	ck_assert_str_eq(names_in(folder), "new ");
	expect_distinct_files(4);
}
END_TEST

void add_one_filesystem_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_file_of_a_lower_layer_keeps_its_handle_when_it_is_changed, 0,
			    2 * BOTH_HANDLE_KINDS);
}
