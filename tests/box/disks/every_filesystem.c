/* What holds on every filesystem, as root and as an ordinary user. */
#include <stdio.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"
#include "tests/support/wire/samples.h"

enum {
	PAIRINGS = FILESYSTEMS * BOTH_HANDLE_KINDS,
	NFS2_HANDLE_SIZE = 32,
};

static struct medium serve_pairing(int pairing)
{
	struct medium medium = medium_make(pairing / BOTH_HANDLE_KINDS);

	/* By default a directory's number comes from its path, and a rename may need another disk.
	 */
	if (medium.type == MERGERFS)
		medium.options = ",inodecalc=devino-hash,category.create=ff";
	medium_mount(&medium, DISK);
	serve_disk(pairing % BOTH_HANDLE_KINDS);
	return medium;
}

/* Empties the kernel's caches too. A tmpfs would lose its files. */
static void mount_again(const struct medium *medium)
{
	if (medium->type == TMPFS)
		return;
	unmount(DISK);
	medium_mount(medium, DISK);
	must(chdir(DISK));
}

static void expect_every_call_to_work(void)
{
	struct samples samples = samples_make("samples");

	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		succeeds(sample_call(&samples, procedure));
	ck_assert_str_eq(names_in(samples.directory),
			 "2nd-name file link new-directory new-fifo new-file new-link new-name ");
	ck_assert_str_eq(local_contents("samples/2nd-name", NULL), "some");
	expect_attributes(attributes_of(samples.file), "samples/file");
	ck_assert_uint_le(samples.file.length, NFS2_HANDLE_SIZE);
	ck_assert_uint_le(samples.directory.length, NFS2_HANDLE_SIZE);
	succeeds(nfs3_remove(samples.directory, "2nd-name"));
	ck_assert_str_eq(text_of(samples.file), "some");
}

/* As git does with its objects. */
static void expect_the_owner_to_write_a_read_only_file(void)
{
	const uint64_t verifier = 0xfedcba98f6543210;

	become(ALICE, ALICE);

	struct handle file = succeeds(nfs3_create_exclusive(root, "caf\xe9", verifier)).handle;

	crash_and_restart();
	ck_assert(same_handle(succeeds(nfs3_create_exclusive(root, "caf\xe9", verifier)).handle,
			      file));
	succeeds(nfs3_setattr(file, with_mode(0444)));
	succeeds(nfs3_write(file, 0, "objects", 7, UNSTABLE));
	succeeds(nfs3_commit(file, 0, 0));
	succeeds(nfs3_setattr(file, with_size(6)));
	ck_assert_str_eq(text_of(file), "object");
	ck_assert_uint_eq(local_status("caf\xe9").st_mode, S_IFREG | 0444);
	ck_assert_uint_eq(succeeds(nfs3_access(file, ALL_RIGHTS)).rights, ACCESS3_READ);
}

START_TEST(files_are_served)
{
	struct medium medium = serve_pairing(_i);
	bool kernel_handles = medium.type <= TMPFS && _i % BOTH_HANDLE_KINDS == AS_ROOT;

	ck_assert_int_eq(times_logged("a map in the state directory stands in"), !kernel_handles);
	expect_every_call_to_work();
	expect_the_owner_to_write_a_read_only_file();
	expect_distinct_files(10);
}
END_TEST

struct family {
	struct handle directory;
	struct handle file;
	struct attributes first_seen;
};

/* Makes TOP/directory/file. */
static struct family new_family(const char *top)
{
	struct family family;

	local_directory(top, 0777);
	family.directory = new_directory(keep_text("%s/directory", top), 0777);
	local_file(keep_text("%s/directory/file", top), top, 0666);

	/* A look-up leaves the daemon no descriptor by which to follow the file. */
	struct result found = succeeds(nfs3_lookup(family.directory, "file"));

	family.file = found.handle;
	family.first_seen = found.attributes;
	return family;
}

static void scatter_locally(const char *top)
{
	must(rename(keep_text("%s/directory/file", top), keep_text("%s/renamed", top)));
	must(rename(top, keep_text("away/%s", top)));
}

static void expect_found_again(const struct family *family, const char *top)
{
	struct attributes now = attributes_of(family->file);
	struct handle parent = succeeds(nfs3_lookup(family->directory, "..")).handle;

	ck_assert_str_eq(text_of(family->file), top);
	ck_assert_uint_eq(now.fsid, family->first_seen.fsid);
	ck_assert_uint_eq(now.fileid, family->first_seen.fileid);
	ck_assert(same_handle(parent, handle_of(keep_text("away/%s", top))));
	ck_assert(same_handle(succeeds(nfs3_lookup(parent, "renamed")).handle, family->file));
}

START_TEST(handles_outlive_crashes_renames_and_a_new_mount)
{
	struct medium medium = serve_pairing(_i);
	struct handle away = new_directory("away", 0777);
	struct family by_client = new_family("by-client");
	struct family local = new_family("local");

	succeeds(nfs3_rename(by_client.directory, "file", handle_of("by-client"), "renamed"));
	succeeds(nfs3_rename(root, "by-client", away, "by-client"));
	expect_found_again(&by_client, "by-client");
	scatter_locally("local");
	expect_found_again(&local, "local");

	struct family unseen = new_family("unseen");

	daemon_kill(&server);
	scatter_locally("unseen");
	mount_again(&medium);
	start_again();
	expect_found_again(&unseen, "unseen");
	expect_found_again(&by_client, "by-client");
	expect_found_again(&local, "local");
}
END_TEST

static void expect_removed_files_to_be_stale(void)
{
	struct handle by_client = new_file("by-client", "old", 0666);
	struct handle local = new_file("local", "old", 0666);
	struct handle replaced = new_file("replaced", "old", 0666);

	/* Leaves the daemon with a descriptor of each. */
	ck_assert_str_eq(text_of(by_client), "old");
	ck_assert_str_eq(text_of(local), "old");
	ck_assert_str_eq(text_of(replaced), "old");
	succeeds(nfs3_remove(root, "by-client"));
	fails(nfs3_read(by_client, 0, 3), NFS3ERR_STALE);
	must(unlink("local"));
	fails(nfs3_read(local, 0, 3), NFS3ERR_STALE);
	local_file("draft", "new", 0666);
	must(rename("draft", "replaced"));
	fails(nfs3_read(replaced, 0, 3), NFS3ERR_STALE);
}

START_TEST(a_removed_file_is_stale_even_if_its_number_is_reused)
{
	struct medium medium = serve_pairing(_i);
	struct handle neighbour = new_file("neighbour", "text", 0666);
	struct handle reused = new_file("reused", "old", 0666);
	ino_t number = local_status("reused").st_ino;

	daemon_stop(&server);
	must(unlink("reused"));

	/* btrfs reuses an inode number only after a remount, and tmpfs never does. */
	mount_again(&medium);
	local_file("reused", "new", 0666);
	ck_assert(medium.type == TMPFS || local_status("reused").st_ino == number);
	start_again();
	fails(nfs3_read(reused, 0, 3), NFS3ERR_STALE);
	ck_assert_str_eq(text_of(handle_of("reused")), "new");
	fails(nfs3_read(reused, 0, 3), NFS3ERR_STALE);
	expect_removed_files_to_be_stale();
	ck_assert_str_eq(text_of(neighbour), "text");
}
END_TEST

void add_every_filesystem_tests(TCase *tests)
{
	tcase_add_loop_test(tests, files_are_served, 0, PAIRINGS);
	tcase_add_loop_test(tests, handles_outlive_crashes_renames_and_a_new_mount, 0, PAIRINGS);
	tcase_add_loop_test(tests, a_removed_file_is_stale_even_if_its_number_is_reused, 0,
			    PAIRINGS);
}
