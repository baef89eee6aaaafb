/* Sharing the tree with local programs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	MANY_FILES = SANITIZED ? 5000 : 100000
};

static fsblkcnt_t free_blocks(void)
{
	struct statvfs status;

	must(statvfs(".", &status));
	return status.f_bfree;
}

START_TEST(the_next_call_sees_a_local_change)
{
	serve(NULL);
	fails(nfs3_lookup(root, "file"), NFS3ERR_NOENT);

	struct handle file = new_file("file", "first", 0644);

	ck_assert_str_eq(text_of(file), "first");
	local_file("file", "second, and longer", 0644);
	ck_assert_str_eq(text_of(file), "second, and longer");
	local_give("file", ALICE, STAFF, 0640);
	expect_attributes(succeeds(nfs3_getattr(file)).attributes, "file");

	local_file("download", "third", 0644);
	must(rename("download", "file"));
	ck_assert_str_eq(text_of(handle_of("file")), "third");
	fails(nfs3_read(file, 0, 10), NFS3ERR_STALE);
	must(unlink("file"));
	fails(nfs3_lookup(root, "file"), NFS3ERR_NOENT);
}
END_TEST

static int names_in(struct handle directory)
{
	int count = 0;

	for (const struct entry *entry =
		     succeeds(nfs3_readdir(directory, (struct cursor){ 0 }, 4096)).entries;
	     entry; entry = entry->next)
		count += entry->name[0] != '.';
	return count;
}

START_TEST(the_next_listing_sees_a_local_change)
{
	serve(NULL);
	ck_assert_int_eq(names_in(root), 0);
	local_file("file", "", 0644);
	ck_assert_int_eq(names_in(root), 1);
	must(unlink("file"));
	ck_assert_int_eq(names_in(root), 0);
}
END_TEST

/* One test for all three, so that the daemon's delay is waited for once. */
START_TEST(an_idle_daemon_keeps_no_file_busy)
{
	size_t size;
	const char *program = local_contents("/bin/true", &size);

	sandbox_mount_tmpfs(server.directory, "size=16m");
	serve(NULL);

	struct handle copy = new_file("true", "", 0755);
	struct handle deleted = new_file("deleted", "", 0644);

	succeeds(nfs3_write(copy, 0, program, (uint32_t)size, FILE_SYNC));

	fsblkcnt_t free_before = free_blocks();

	succeeds(nfs3_write(deleted, 0, keep_pattern(MIB), MIB, UNSTABLE));
	succeeds(nfs3_read(deleted, 0, 10));
	names_in(new_directory("directory", 0755));
	ck_assert_uint_lt(free_blocks(), free_before);
	must(unlink("deleted"));

	wait_until(daemon_open_files(&server, keep_text("%s/", server.directory)) == 0);
	wait_until(free_blocks() == free_before);
	program_run(WORDS(keep_text("%s/true", server.directory)));
	must(chdir("/"));
	wait_until(umount(server.directory) == 0);
}
END_TEST

START_TEST(a_file_that_shrinks_during_a_read_breaks_no_record)
{
	const char *data = keep_pattern(MIB);

	sandbox_mount_tmpfs(server.directory, NULL);
	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	for (int round = 0; round < 8; round++) {
		local_data("file", data, MIB, 0644);
		for (int i = 0; i < 16; i++)
			rpc_send(&client, nfs3_read(file, 0, MIB));
		wait_until(rpc_has_input(&client));
		must(truncate("file", 5));
		for (int i = 0; i < 16; i++) {
			struct result read = nfs3_decode(NFS3_READ, rpc_receive(&client));

			ck_assert_uint_ge(read.count, 5);
			ck_assert_mem_eq(read.data.bytes, data, 5);
		}
		rpc_ping(&client);
	}
}
END_TEST

/* Each file holds its own name. Returns how many were read. */
static int read_all_at_once(const struct entry *entries)
{
	int count = 0;

	for (const struct entry *entry = entries; entry; entry = entry->next) {
		if (entry->name[0] == '.')
			continue;

		struct call read = nfs3_read(entry->handle, 0, 16);

		read.xid = (uint32_t)strtoul(entry->name, NULL, 10);
		rpc_send(&client, read);
		count++;
	}
	for (int i = 0; i < count; i++) {
		struct reply reply = rpc_receive(&client);
		struct result read = nfs3_decode(NFS3_READ, reply);
		const char *name = keep_text("%u", reply.xid);

		require(read.count == strlen(name) &&
				memcmp(read.data.bytes, name, read.count) == 0,
			"READ of %s gave status %u and %u bytes", name, read.status, read.count);
	}
	return count;
}

START_TEST(few_descriptors_are_enough_for_many_files)
{
	struct result page = { 0 };
	int count = 0;

	sandbox_mount_tmpfs(server.directory, "size=1g,nr_inodes=0");
	server.descriptor_limit = 256;
	serve(NULL);
	for (int i = 0; i < MANY_FILES; i++)
		local_file(keep_text("%d", i), keep_text("%d", i), 0644);
	while (!page.eof) {
		page = succeeds(nfs3_readdirplus(root, page.cursor, 65536, 65536));
		count += read_all_at_once(page.entries);
	}
	ck_assert_int_eq(count, MANY_FILES);

	struct client newcomer = dial((struct route){ 0 });

	rpc_ping(&newcomer);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("local_users", &tests);

	tcase_add_test(tests, the_next_call_sees_a_local_change);
	tcase_add_test(tests, the_next_listing_sees_a_local_change);
	tcase_add_test(tests, an_idle_daemon_keeps_no_file_busy);
	tcase_add_test(tests, a_file_that_shrinks_during_a_read_breaks_no_record);
	tcase_add_test(tests, few_descriptors_are_enough_for_many_files);
	return suite;
}
