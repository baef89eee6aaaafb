/* NFSACL. Each test runs for version 2 and for version 3. */
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/disk.h"
#include "tests/support/wire/nfs2_calls.h"
#include "tests/support/wire/nfsacl.h"
#include "tests/support/wire/wire.h"

#define WITH_BOB "u::6 u:1002:6 g::4 m::6 o::0"
#define FOR_STAFF "u::7 g::7 g:2000:7 m::7 o::5"

static uint32_t version;

static void serve_version(int number, const char *const *flags)
{
	version = (uint32_t)number;
	serve(flags);
}

static struct handle handle_for(const char *name)
{
	if (version == 3)
		return handle_of(name);

	struct handle top = old_mount(&client, 1, server.directory).handle;

	return nfs2_ask(&client, nfs2_at(NFS2_LOOKUP, top, name)).handle;
}

static struct acl_result get(struct handle file, uint32_t mask)
{
	return nfsacl_ask(&client, nfsacl_with_mask(version, NFSACL3_GETACL, file, mask));
}

static uint32_t set(struct handle file, const char *access, const char *inherited)
{
	return nfsacl_ask(&client, nfsacl_set(version, file, access, inherited)).status;
}

static void expect_acls(struct handle file, const char *access, const char *inherited)
{
	struct acl_result got = get(file, NFSACL_MASK_ALL);

	ck_assert_uint_eq(got.status, NFS3_OK);
	ck_assert_str_eq(got.acls[0], access);
	ck_assert_str_eq(got.acls[1], inherited);
}

static const char *getfacl(const char *path)
{
	return program_run(WORDS("getfacl", "--numeric", "--omit-header",
				 keep_text("%s/%s", server.directory, path)));
}

static void restart_with(const char *options)
{
	daemon_stop(&server);
	daemon_start(&server, WORDS("-o", options));
	client = dial((struct route){ 0 });
}

static struct handle alices_file(void)
{
	local_file("file", "text", 0);
	local_give("file", ALICE, ALICE, 0640);
	return handle_for("file");
}

START_TEST(a_file_without_an_acl_shows_its_mode_and_gains_none_from_that)
{
	serve_version(_i, NULL);

	struct handle file = alices_file();

	expect_acls(file, "u::6 g::4 m::4 o::0", "");
	ck_assert_uint_eq(set(file, "u::7 g::5 m::5 o::1", NULL), NFS3_OK);
	ck_assert_str_eq(getfacl("file"), "user::rwx\ngroup::r-x\nother::--x\n\n");
}
END_TEST

START_TEST(an_acl_is_stored_applied_and_removed)
{
	serve_version(_i, NULL);

	struct handle file = alices_file();
	struct handle for_data = handle_of("file");

	become(ALICE, ALICE);
	ck_assert_uint_eq(nfsacl_ask(&client, nfsacl_set(version, file, WITH_BOB, NULL)).mode,
			  0660);
	ck_assert_str_eq(getfacl("file"),
			 "user::rw-\nuser:1002:rw-\ngroup::r--\nmask::rw-\nother::---\n\n");
	become(BOB, BOB);
	expect_acls(file, WITH_BOB, "");
	succeeds(nfs3_write_text(for_data, 0, "Bob's"));
	if (version == 2)
		ck_assert_uint_eq(
			nfsacl_ask(&client, nfsacl_with_mask(2, NFSACL2_ACCESS, file, ALL_RIGHTS))
				.rights,
			ACCESS3_READ | ACCESS3_MODIFY | ACCESS3_EXTEND);
	ck_assert_uint_eq(set(file, "", NULL), NFS3ERR_PERM);
	become(ALICE, ALICE);
	ck_assert_uint_eq(set(file, "", NULL), NFS3_OK);
	become(BOB, BOB);
	fails(nfs3_write_text(for_data, 0, "Bob's"), NFS3ERR_ACCES);
}
END_TEST

START_TEST(a_default_acl_is_inherited_and_changed_on_its_own)
{
	serve_version(_i, NULL);
	local_directory("shared", 0750);

	struct handle shared = handle_for("shared");

	ck_assert_uint_eq(set(shared, NULL, FOR_STAFF), NFS3_OK);
	expect_acls(shared, "u::7 g::5 m::5 o::0", FOR_STAFF);
	succeeds(nfs3_create(handle_of("shared"), "new", GUARDED, with_mode(0666)));
	ck_assert_uint_eq(local_status("shared/new").st_mode, S_IFREG | 0664);
	ck_assert_ptr_nonnull(strstr(getfacl("shared/new"), "group:2000:rwx"));

	struct acl_result counted =
		get(shared, NFSACL_MASK_ACL_COUNT | NFSACL_MASK_ACL_DEFAULT_COUNT);

	ck_assert(counted.counts[0] == 4 && counted.counts[1] == 5);
	ck_assert(!*counted.acls[0] && !*counted.acls[1]);
	ck_assert_uint_eq(set(shared, WITH_BOB, NULL), NFS3_OK);
	expect_acls(shared, WITH_BOB, FOR_STAFF);
	ck_assert_uint_eq(set(shared, NULL, ""), NFS3_OK);
	expect_acls(shared, WITH_BOB, "");
}
END_TEST

/* Linux sends this after a MKDIR in a directory with a default ACL. */
START_TEST(removing_an_acl_leaves_the_mode_alone)
{
	serve_version(_i, NULL);
	local_directory("shared", 0);
	local_give("shared", ALICE, STAFF, 02775);

	struct handle shared = handle_for("shared");

	become(ALICE, ALICE);
	ck_assert_uint_eq(set(shared, "", FOR_STAFF), NFS3_OK);
	ck_assert_uint_eq(local_status("shared").st_mode, S_IFDIR | 02775);
}
END_TEST

START_TEST(a_bad_acl_changes_neither)
{
	static const char *const bad[] = {
		"u::7 g::7",
		"u::7 u:5:7 g::7 o::7",
		"u::7 u:5:7 u:5:1 g::7 m::7 o::7",
		"u::17 g::7 m::7 o::7",
	};

	serve_version(_i, NULL);
	local_directory("shared", 0750);

	struct handle shared = handle_for("shared");

	for (int i = 0; i < COUNT_OF(bad); i++) {
		ck_assert_uint_eq(set(shared, bad[i], FOR_STAFF), NFS3ERR_INVAL);
		ck_assert_uint_eq(set(shared, WITH_BOB, bad[i]), NFS3ERR_INVAL);
	}
	ck_assert_uint_eq(get(shared, NFSACL_MASK_ALL + 1).status, NFS3ERR_INVAL);
	expect_acls(shared, "u::7 g::5 m::5 o::0", "");
}
END_TEST

START_TEST(the_longest_acls_pass_whole)
{
	const char *acl = "u::7";

	sandbox_mount_tmpfs(server.directory, NULL);
	must(chdir(server.directory));
	serve_version(_i, NULL);
	local_directory("shared", 0750);
	for (int id = 1; id <= 1020; id++)
		acl = keep_text("%s u:%d:%d", acl, id, id % 8);
	acl = keep_text("%s g::7 m::7 o::0", acl);
	ck_assert_uint_eq(set(handle_for("shared"), acl, acl), NFS3_OK);

	struct acl_result got = get(handle_for("shared"), NFSACL_MASK_ALL);

	ck_assert(strcmp(got.acls[0], acl) == 0 && strcmp(got.acls[1], acl) == 0);
}
END_TEST

START_TEST(the_exports_options_hold)
{
	uint32_t unsupported = _i == 2 ? NFSACL2ERR_OPNOTSUPP : NFS3ERR_NOTSUPP;

	serve_version(_i, WORDS("-o", "rw,no_root_squash,insecure,no_acl"));

	struct handle file = alices_file();

	ck_assert_uint_eq(get(file, NFSACL_MASK_ALL).status, unsupported);
	ck_assert_uint_eq(set(file, WITH_BOB, NULL), unsupported);
	restart_with("ro,no_root_squash,insecure");
	ck_assert_uint_eq(set(file, WITH_BOB, NULL), NFS3ERR_ROFS);
	restart_with("rw,insecure");
	ck_assert_uint_eq(set(file, WITH_BOB, NULL), NFS3ERR_PERM);
	expect_acls(file, "u::6 g::4 m::4 o::0", "");
}
END_TEST

START_TEST(a_retried_setacl_does_not_undo_a_later_change)
{
	serve_version(_i, NULL);
	client = dial((struct route){ .from_port = RESERVED_PORT, .udp = true });

	struct handle file = alices_file();
	struct call grant = nfsacl_set(version, file, WITH_BOB, NULL);
	struct reply first = rpc_ask(&client, grant);

	ck_assert_uint_eq(set(file, "u::6 g::0 m::0 o::0", NULL), NFS3_OK);
	ck_assert(same_bytes(rpc_ask(&client, grant).message, first.message));
	daemon_kill(&server);
	daemon_start(&server, server.flags);
	ck_assert(same_bytes(rpc_ask(&client, grant).message, first.message));
	expect_acls(file, "u::6 g::0 m::0 o::0", "");
}
END_TEST

START_TEST(an_acl_is_on_the_disk_before_the_reply)
{
	struct disk disk = disk_create(server.directory, true);

	must(chdir(server.directory));
	serve_version(_i, NULL);

	struct handle file = alices_file();

	disk_flush(&disk);
	ck_assert_uint_eq(set(file, WITH_BOB, NULL), NFS3_OK);
	disk_cut_off(&disk);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	disk_unmount(&disk);
	disk_mount(&disk);
	daemon_start(&server, NULL);
	client = dial((struct route){ 0 });
	expect_acls(file, WITH_BOB, "");
}
END_TEST

Suite *test_suite(void)
{
	const TTest *const all[] = {
		a_file_without_an_acl_shows_its_mode_and_gains_none_from_that,
		an_acl_is_stored_applied_and_removed,
		a_default_acl_is_inherited_and_changed_on_its_own,
		removing_an_acl_leaves_the_mode_alone,
		a_bad_acl_changes_neither,
		the_longest_acls_pass_whole,
		the_exports_options_hold,
		a_retried_setacl_does_not_undo_a_later_change,
		an_acl_is_on_the_disk_before_the_reply,
		NULL,
	};
	TCase *tests;
	Suite *suite = wire_suite("acls", &tests);

	test_needs_disk();
	test_needs_program("getfacl");
	for (const TTest *const *test = all; *test; test++)
		tcase_add_loop_test(tests, *test, 2, 4);
	return suite;
}
