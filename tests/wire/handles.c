/* How long a file handle stays valid, and that an altered one opens nothing. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/disk.h"
#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

static void expect_no_handle(struct handle handle)
{
	uint32_t status = nfs3_ask(&client, nfs3_getattr(handle)).status;

	require(status == NFS3ERR_BADHANDLE || status == NFS3ERR_STALE, "GETATTR gave %u", status);
}

static void start_again(const char *const *flags)
{
	daemon_start(&server, flags);
	client = dial((struct route){ 0 });
}

START_TEST(a_handle_outlives_restarts)
{
	serve(NULL);

	struct handle file = new_file("file", "text", 0644);

	crash_and_restart();
	ck_assert_str_eq(text_of(file), "text");
	daemon_stop(&server);
	start_again(NULL);
	ck_assert_str_eq(text_of(file), "text");
	ck_assert(same_handle(mount3(&client, server.directory), root));
	ck_assert(same_handle(handle_of("file"), file));
}
END_TEST

START_TEST(a_handle_follows_renames_of_the_file_and_its_ancestors)
{
	serve(NULL);

	struct handle outer = new_directory("a", 0755);
	struct handle inner = new_directory("a/b", 0755);
	struct handle file = new_file("a/b/file", "text", 0644);

	succeeds(nfs3_rename(inner, "file", inner, "renamed"));
	succeeds(nfs3_rename(root, "a", root, "c"));
	ck_assert_str_eq(text_of(file), "text");
	must(rename("c/b", "d"));
	ck_assert(same_handle(succeeds(nfs3_lookup(inner, "..")).handle, root));

	daemon_stop(&server);
	must(rename("d/renamed", "c/moved"));
	start_again(NULL);
	ck_assert_str_eq(text_of(file), "text");
	ck_assert(same_handle(succeeds(nfs3_lookup(outer, "moved")).handle, file));
	expect_attributes(succeeds(nfs3_getattr(inner)).attributes, "d");
}
END_TEST

START_TEST(a_handle_outlives_another_order_of_the_exports)
{
	char earlier[PATH_MAX];
	char later[PATH_MAX];

	scratch_directory(earlier);
	scratch_directory(later);
	serve(WORDS(earlier));

	const char *directory = keep_text("%s", server.directory);
	struct handle file = new_file("file", "text", 0644);
	struct handle withdrawn = mount3(&client, earlier);

	daemon_stop(&server);
	memcpy(server.directory, later, sizeof(later));
	start_again(WORDS(directory));
	ck_assert_str_eq(text_of(file), "text");
	ck_assert_uint_ne(nfs3_ask(&client, nfs3_getattr(withdrawn)).status, NFS3_OK);
}
END_TEST

/* Mounting the disk again also empties the kernel's caches. */
START_TEST(a_handle_outlives_a_renumbered_device)
{
	struct disk disk = disk_create(server.directory, true);

	serve(NULL);
	local_directory("a", 0755);

	struct handle directory = new_directory("a/b", 0755);
	struct handle file = new_file("a/b/file", "text", 0644);
	uint64_t fsid = succeeds(nfs3_getattr(file)).attributes.fsid;
	dev_t device = local_status(".").st_dev;

	daemon_stop(&server);
	disk_move_to_another_device(&disk);
	ck_assert_uint_ne(local_status(server.directory).st_dev, device);

	start_again(NULL);
	ck_assert_str_eq(text_of(file), "text");
	ck_assert(same_handle(succeeds(nfs3_lookup(directory, "file")).handle, file));
	ck_assert_uint_eq(succeeds(nfs3_getattr(file)).attributes.fsid, fsid);
}
END_TEST

START_TEST(every_call_on_what_was_removed_is_stale)
{
	serve(NULL);

	struct samples samples = samples_make("samples");
	struct handle neighbour = new_file("neighbour", "text", 0644);

	/* Puts the file into whatever the daemon caches. */
	succeeds(sample_call(&samples, NFS3_WRITE));
	succeeds(sample_call(&samples, NFS3_READ));
	succeeds(sample_call(&samples, NFS3_READDIRPLUS));
	program_run(WORDS("rm", "-r", keep_text("%s/samples", server.directory)));
	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		fails(sample_call(&samples, procedure), NFS3ERR_STALE);
	ck_assert_str_eq(text_of(neighbour), "text");
}
END_TEST

START_TEST(a_handle_lasts_until_the_last_name_goes)
{
	serve(NULL);

	struct handle file = new_file("file", "old", 0644);
	struct handle replacement = new_file("replacement", "new", 0644);

	succeeds(nfs3_link(file, root, "second"));
	succeeds(nfs3_remove(root, "file"));
	ck_assert_str_eq(text_of(file), "old");
	succeeds(nfs3_rename(root, "replacement", root, "second"));
	fails(nfs3_read(file, 0, 10), NFS3ERR_STALE);
	ck_assert_str_eq(text_of(replacement), "new");
}
END_TEST

START_TEST(a_reused_inode_number_revives_no_handle)
{
	disk_create(server.directory, true);
	serve(NULL);

	struct handle old = new_file("file", "old", 0644);
	ino_t number = local_status("file").st_ino;

	daemon_stop(&server);
	must(unlink("file"));
	local_file("file", "new", 0644);
	ck_assert_uint_eq(local_status("file").st_ino, number);
	start_again(NULL);
	ck_assert_str_eq(text_of(handle_of("file")), "new");
	fails(nfs3_read(old, 0, 10), NFS3ERR_STALE);
}
END_TEST

START_TEST(a_directory_moved_out_of_the_export_is_stale)
{
	char outside[PATH_MAX];

	scratch_directory(outside);
	serve(NULL);

	struct handle directory = new_directory("directory", 0755);
	struct handle inner = new_directory("directory/inner", 0755);

	succeeds(nfs3_lookup(inner, ".."));
	must(rename("directory", keep_text("%s/directory", outside)));
	fails(nfs3_lookup(directory, ".."), NFS3ERR_STALE);
	fails(nfs3_lookup(inner, ".."), NFS3ERR_STALE);
	fails(nfs3_readdirplus(directory, (struct cursor){ 0 }, 4096, 4096), NFS3ERR_STALE);
	fails(nfs3_mkdir(inner, "new", with_mode(0755)), NFS3ERR_STALE);
}
END_TEST

START_TEST(a_handle_altered_in_any_bit_is_refused)
{
	serve(NULL);

	struct handle good = _i ? root : new_file("file", "", 0644);

	for (uint32_t bit = 0; bit < good.length * 8; bit++) {
		struct handle altered = good;

		altered.bytes[bit / 8] ^= 1 << bit % 8;
		expect_no_handle(altered);
	}
	succeeds(nfs3_getattr(good));
}
END_TEST

START_TEST(a_handle_of_any_other_length_is_refused)
{
	serve(NULL);

	struct handle altered = root;

	for (altered.length = 0; altered.length <= NFS3_FHSIZE; altered.length++)
		if (altered.length != root.length && altered.length != 32 /* as NFSv2 pads it */)
			expect_no_handle(altered);
	ck_assert_uint_eq(rpc_ask(&client, nfs3_getattr(altered)).status, GARBAGE_ARGS);
}
END_TEST

START_TEST(a_handle_is_worthless_without_the_key_in_the_state_dir)
{
	serve(NULL);
	daemon_stop(&server);
	scratch_directory(server.state);
	must(chmod(server.state, 0700));
	start_again(NULL);
	succeeds(nfs3_getattr(mount3(&client, server.directory)));
	expect_no_handle(root);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("handles", &tests);

	test_needs_disk();
	tcase_add_test(tests, a_handle_outlives_restarts);
	tcase_add_test(tests, a_handle_follows_renames_of_the_file_and_its_ancestors);
	tcase_add_test(tests, a_handle_outlives_another_order_of_the_exports);
	tcase_add_test(tests, a_handle_outlives_a_renumbered_device);
	tcase_add_test(tests, every_call_on_what_was_removed_is_stale);
	tcase_add_test(tests, a_handle_lasts_until_the_last_name_goes);
	tcase_add_test(tests, a_reused_inode_number_revives_no_handle);
	tcase_add_test(tests, a_directory_moved_out_of_the_export_is_stale);
	tcase_add_loop_test(tests, a_handle_altered_in_any_bit_is_refused, 0, 2);
	tcase_add_test(tests, a_handle_of_any_other_length_is_refused);
	tcase_add_test(tests, a_handle_is_worthless_without_the_key_in_the_state_dir);
	return suite;
}
