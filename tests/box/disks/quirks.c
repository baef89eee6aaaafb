/* What the back end's table of filesystems makes up for. */
#include <errno.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/disk.h"
#include "tests/support/wire/nfsacl.h"

START_TEST(pathconf_tells_what_the_filesystem_does)
{
	mount_new(_i, DISK);
	serve_disk(AS_ROOT);
	create(root, "file");

	struct result told = succeeds(nfs3_on(NFS3_PATHCONF, root));
	bool has_links = link("file", "second") == 0;

	ck_assert_int_eq(told.limits.case_insensitive, local_exists("FILE"));
	ck_assert_int_eq(told.limits.links_max > 1, has_links);
	ck_assert_int_eq(!!(succeeds(nfs3_on(NFS3_FSINFO, root)).info.properties & FSF3_LINK),
			 has_links);
	if (_i != EXT4)
		return;

	uint32_t links = 2;

	while (link("file", keep_text("%u", links)) == 0)
		links++;
	ck_assert_int_eq(errno, EMLINK);
	ck_assert_uint_eq(told.limits.links_max, links);
}
END_TEST

static bool may_execute(struct handle file, uint32_t user)
{
	become(user, user);
	return succeeds(nfs3_access(file, ACCESS3_EXECUTE)).rights;
}

START_TEST(noexec_on_the_server_keeps_no_client_from_running_a_program)
{
	struct medium medium = medium_make(EXT4);

	medium.options = ",noexec";
	medium_mount(&medium, DISK);
	serve_disk(AS_ROOT);

	struct handle program = new_file("program", "", 0);
	struct handle data = new_file("data", "", 0666);

	local_give("program", ALICE, STAFF, 0750);
	ck_assert(may_execute(program, 0) && may_execute(program, ALICE));
	ck_assert(!may_execute(program, BOB) && !may_execute(data, 0));
	nfsacl_ask(&client, nfsacl_set(3, program, "u::7 u:1002:5 g::5 m::5 o::0", NULL));
	ck_assert(may_execute(program, BOB));
	must(chmod("program", 0740));
	ck_assert(!may_execute(program, BOB));
}
END_TEST

START_TEST(a_link_or_device_is_durable_without_a_journal)
{
	make_directories(WORDS(DISK));

	struct disk disk = disk_create(DISK, false);

	serve_disk(AS_ROOT);

	/* Its inode is not in the block that a sync of the directory writes anyway. */
	for (int i = 0; i < 40; i++)
		local_file(keep_text("%d", i), "", 0666);
	disk_flush(&disk);
	succeeds(_i ? nfs3_mknod(root, "new", NF3FIFO, 0644, 0)
		    : nfs3_symlink(root, "new", "target"));

	/* Without a journal even a shutdown writes back, so the image is read as it is now. */
	expect_in(
		program_run(WORDS("debugfs", "-R", "stat /new", keep_text("%s/image", disk.store))),
		_i ? "Type: FIFO" : "Type: symlink");
}
END_TEST

void add_quirk_tests(TCase *tests)
{
	tcase_add_loop_test(tests, pathconf_tells_what_the_filesystem_does, 0, ALL_FILESYSTEMS);
	tcase_add_test(tests, noexec_on_the_server_keeps_no_client_from_running_a_program);
	tcase_add_loop_test(tests, a_link_or_device_is_durable_without_a_journal, 0, 2);
}
