/* A caller has the rights that the same user has on the server. */
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	WRITE_RIGHTS = ACCESS3_MODIFY | ACCESS3_EXTEND
};

static uint32_t rights_on(struct handle file)
{
	return succeeds(nfs3_access(file, ALL_RIGHTS)).rights;
}

static struct handle owned_file(const char *path, uid_t owner, gid_t group, mode_t mode)
{
	struct handle file = new_file(path, "text", 0);

	local_give(path, owner, group, mode);
	return file;
}

static void expect_data_rights(struct handle file, bool may_read, bool may_write)
{
	fails(nfs3_read(file, 0, 4), may_read ? NFS3_OK : NFS3ERR_ACCES);
	fails(nfs3_write_text(file, 0, "text"), may_write ? NFS3_OK : NFS3ERR_ACCES);
	fails(nfs3_setattr(file, with_size(4)), may_write ? NFS3_OK : NFS3ERR_ACCES);
	ck_assert_uint_eq(rights_on(file) & ~ACCESS3_DELETE,
			  (may_read ? ACCESS3_READ : 0) | (may_write ? WRITE_RIGHTS : 0));
}

/* `kind` is "access" or "default". The owner gets all, the group nothing. */
static void set_acl(const char *path, const char *kind, uid_t user, int rights, int others)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { { htole16(ACL_USER_OBJ), htole16(7), 0 },
		    { htole16(ACL_USER), htole16(rights), htole32(user) },
		    { htole16(ACL_GROUP_OBJ), 0, 0 },
		    { htole16(ACL_MASK), htole16(7), 0 },
		    { htole16(ACL_OTHER), htole16(others), 0 } } };

	must(setxattr(path, keep_text("system.posix_acl_%s", kind), &acl, sizeof(acl), 0));
}

START_TEST(whatever_is_made_belongs_to_its_maker)
{
	serve(NULL);
	must(chmod(".", 0777));
	become(ALICE, STAFF);
	succeeds(nfs3_create(root, "file", UNCHECKED, with_mode(0644)));
	succeeds(nfs3_mkdir(root, "directory", with_mode(0755)));
	succeeds(nfs3_symlink(root, "link", "file"));
	succeeds(nfs3_mknod(root, "fifo", NF3FIFO, 0644, 0));
	for (const char *const *name = WORDS("file", "directory", "link", "fifo"); *name; name++) {
		ck_assert_uint_eq(local_status(*name).st_uid, ALICE);
		ck_assert_uint_eq(local_status(*name).st_gid, STAFF);
	}
	fails(nfs3_mknod(root, "device", NF3CHR, 0666, makedev(1, 5)), NFS3ERR_PERM);
}
END_TEST

START_TEST(mode_bits_decide_for_group_and_others)
{
	serve(NULL);

	struct handle file = owned_file("file", ALICE, STAFF, 0);

	for (mode_t bits = 0; bits <= 6; bits += 2) {
		must(chmod("file", bits << 3 | (6 - bits)));
		become(BOB, STAFF);
		expect_data_rights(file, bits & 4, bits & 2);
		become(BOB, BOB);
		expect_data_rights(file, !(bits & 4), !(bits & 2));
		client.identity.group_count = 16;
		for (uint32_t i = 0; i < 16; i++)
			client.identity.groups[i] = STAFF + 15 - i;
		expect_data_rights(file, bits & 4, bits & 2);
		become(0, 0);
		expect_data_rights(file, true, true);
	}
}
END_TEST

START_TEST(access_answers_only_what_was_asked)
{
	serve(NULL);

	struct result access = succeeds(nfs3_access(new_file("file", "", 0777), ACCESS3_EXECUTE));

	ck_assert_uint_eq(access.rights, ACCESS3_EXECUTE);
	expect_attributes(access.attributes, "file");
	ck_assert_uint_eq(rights_on(root), ALL_RIGHTS & ~ACCESS3_EXECUTE);
}
END_TEST

START_TEST(an_acl_grants_and_denies)
{
	serve(NULL);

	struct handle file = new_file("file", "text", 0600);
	struct handle directory = new_directory("directory", 0700);

	become(BOB, BOB);
	set_acl("file", "access", BOB, ACL_READ | ACL_WRITE, 0);
	expect_data_rights(file, true, true);
	set_acl("file", "access", BOB, ACL_READ, 0);
	expect_data_rights(file, true, false);
	set_acl("file", "access", BOB, 0, ACL_READ | ACL_WRITE);
	expect_data_rights(file, false, false);

	set_acl("directory", "access", BOB, ACL_EXECUTE, 0);
	fails(nfs3_lookup(directory, "name"), NFS3ERR_NOENT);
	ck_assert_uint_eq(rights_on(directory), ACCESS3_LOOKUP);
	become(ALICE, ALICE);
	fails(nfs3_lookup(directory, "name"), NFS3ERR_ACCES);
	expect_data_rights(file, true, true);
}
END_TEST

START_TEST(a_default_acl_is_inherited)
{
	serve(NULL);
	set_acl(".", "default", BOB, ACL_READ, 0);

	struct handle file = succeeds(nfs3_create(root, "file", GUARDED, with_mode(0660))).handle;

	become(BOB, BOB);
	expect_data_rights(file, true, false);
	become(ALICE, ALICE);
	expect_data_rights(file, false, false);
}
END_TEST

START_TEST(a_directory_needs_each_of_its_three_rights)
{
	const struct cursor start = { 0 };

	serve(NULL);

	struct handle directory = new_directory("directory", 0700);
	struct handle file = new_file("directory/file", "text", 0666);

	become(BOB, BOB);
	fails(nfs3_lookup(directory, "file"), NFS3ERR_ACCES);
	fails(nfs3_readdir(directory, start, 4096), NFS3ERR_ACCES);
	ck_assert_uint_eq(rights_on(directory), 0);
	ck_assert_str_eq(text_of(file), "text");

	must(chmod("directory", 0701));
	succeeds(nfs3_lookup(directory, "file"));
	fails(nfs3_readdirplus(directory, start, 4096, 4096), NFS3ERR_ACCES);

	must(chmod("directory", 0705));
	succeeds(nfs3_readdir(directory, start, 4096));
	ck_assert_uint_eq(rights_on(directory), ACCESS3_READ | ACCESS3_LOOKUP);
	fails(nfs3_create(directory, "new", GUARDED, with_mode(0644)), NFS3ERR_ACCES);
	fails(nfs3_mkdir(directory, "new", with_mode(0755)), NFS3ERR_ACCES);
	fails(nfs3_link(file, directory, "new"), NFS3ERR_ACCES);
	fails(nfs3_rename(directory, "file", directory, "new"), NFS3ERR_ACCES);
	fails(nfs3_remove(directory, "file"), NFS3ERR_ACCES);

	must(chmod("directory", 01707));
	fails(nfs3_remove(directory, "file"), NFS3ERR_PERM);
	must(chmod("directory", 0707));
	succeeds(nfs3_remove(directory, "file"));
}
END_TEST

START_TEST(a_listing_gives_no_handle_that_lookup_would_refuse)
{
	bool listed = false;

	serve(NULL);

	struct handle directory = new_directory("directory", 0704);

	local_file("directory/file", "", 0644);
	become(BOB, BOB);

	struct result page =
		succeeds(nfs3_readdirplus(directory, (struct cursor){ 0 }, 4096, 4096));

	for (const struct entry *entry = page.entries; entry; entry = entry->next)
		if (strcmp(entry->name, "file") == 0)
			listed = !entry->handle.length && !entry->attributes.present;
	ck_assert(listed);
}
END_TEST

START_TEST(only_the_owner_changes_attributes)
{
	const struct settings some_time = { .mtime_how = SET_TO_CLIENT_TIME, .mtime = { 1, 0 } };
	const struct settings touch = { .atime_how = SET_TO_SERVER_TIME,
					.mtime_how = SET_TO_SERVER_TIME };

	serve(NULL);

	struct handle file = owned_file("file", ALICE, ALICE, 0666);

	become(BOB, BOB);
	fails(nfs3_setattr(file, with_mode(0777)), NFS3ERR_PERM);
	fails(nfs3_setattr(file, with_owner(BOB, BOB)), NFS3ERR_PERM);
	fails(nfs3_setattr(file, some_time), NFS3ERR_PERM);
	succeeds(nfs3_setattr(file, touch));

	become(ALICE, STAFF);
	fails(nfs3_setattr(file, with_owner(BOB, STAFF)), NFS3ERR_PERM);
	fails(nfs3_setattr(file, with_owner(ALICE, BOB)), NFS3ERR_PERM);
	succeeds(nfs3_setattr(file, with_owner(ALICE, STAFF)));
	succeeds(nfs3_setattr(file, some_time));
	ck_assert_uint_eq(local_status("file").st_gid, STAFF);
}
END_TEST

START_TEST(the_owner_may_write_a_read_only_file)
{
	serve(NULL);
	must(chmod(".", 0777));
	become(ALICE, ALICE);

	struct handle file = succeeds(nfs3_create(root, "pack", GUARDED, with_mode(0444))).handle;

	succeeds(nfs3_write(file, 0, "objects", 7, UNSTABLE));
	succeeds(nfs3_commit(file, 0, 0));
	succeeds(nfs3_setattr(file, with_size(6)));
	ck_assert_str_eq(local_contents("pack", NULL), "object");
	ck_assert_uint_eq(local_status("pack").st_mode, S_IFREG | 0444);
	ck_assert_uint_eq(rights_on(file), ACCESS3_READ);
	become(BOB, ALICE);
	expect_data_rights(file, true, false);
}
END_TEST

START_TEST(the_right_to_execute_allows_read)
{
	serve(NULL);

	struct handle program = owned_file("program", ALICE, ALICE, 0711);

	become(BOB, BOB);
	ck_assert_str_eq(text_of(program), "text");
	ck_assert_uint_eq(rights_on(program), ACCESS3_EXECUTE);
}
END_TEST

START_TEST(rights_are_checked_anew_on_every_call)
{
	serve(NULL);

	struct handle file = owned_file("file", ALICE, ALICE, 0666);

	become(BOB, BOB);
	expect_data_rights(file, true, true);
	must(chmod("file", 0600));
	expect_data_rights(file, false, false);
	become(ALICE, ALICE);
	expect_data_rights(file, true, true);
	must(chown("file", BOB, BOB));
	expect_data_rights(file, false, false);
}
END_TEST

START_TEST(a_change_by_another_user_clears_set_id_bits)
{
	serve(NULL);

	struct handle file = owned_file("program", ALICE, STAFF, 06777);

	/* Leaves the daemon with a descriptor that root opened. */
	succeeds(nfs3_write_text(file, 0, "root"));
	ck_assert_uint_eq(local_status("program").st_mode, S_IFREG | 06777);
	become(BOB, BOB);

	struct result changed =
		succeeds(_i ? nfs3_setattr(file, with_size(1)) : nfs3_write_text(file, 0, "mine"));

	ck_assert_uint_eq(changed.change.after.mode, 0777);
	expect_attributes(changed.change.after, "program");
}
END_TEST

START_TEST(a_set_group_id_directory_passes_on_its_group)
{
	serve(NULL);
	local_give(".", 0, STAFF, 02777);
	become(ALICE, ALICE);
	succeeds(nfs3_create(root, "file", GUARDED, with_mode(0664)));
	succeeds(nfs3_mkdir(root, "directory", with_mode(0775)));
	ck_assert_uint_eq(local_status("file").st_gid, STAFF);
	ck_assert_uint_eq(local_status("directory").st_gid, STAFF);
	ck_assert_uint_eq(local_status("directory").st_mode, S_IFDIR | 02775);
}
END_TEST

/* Only the even callers are in the group that may write to the directory. */
START_TEST(callers_at_the_same_time_keep_their_own_identities)
{
	enum {
		CALLS = 400,
		FIRST_ID = 3000
	};

	sandbox_mount_tmpfs(server.directory, NULL);
	serve(WORDS("-n", "8"));
	local_give(".", 0, STAFF, 0775);
	for (uint32_t id = FIRST_ID; id < FIRST_ID + CALLS; id++) {
		client.identity = (struct identity){
			.uid = id, .gid = id, .group_count = 1, .groups = { STAFF + id % 2 }
		};
		rpc_send(&client, nfs3_mkdir(root, keep_text("%u", id), with_mode(0755)));
	}
	for (int i = 0; i < CALLS; i++)
		rpc_receive(&client);
	for (uint32_t id = FIRST_ID; id < FIRST_ID + CALLS; id += 2) {
		ck_assert_uint_eq(local_status(keep_text("%u", id)).st_uid, id);
		ck_assert_uint_eq(local_status(keep_text("%u", id)).st_gid, id);
		ck_assert(!local_exists(keep_text("%u", id + 1)));
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("permissions", &tests);

	tcase_add_test(tests, whatever_is_made_belongs_to_its_maker);
	tcase_add_test(tests, mode_bits_decide_for_group_and_others);
	tcase_add_test(tests, access_answers_only_what_was_asked);
	tcase_add_test(tests, an_acl_grants_and_denies);
	tcase_add_test(tests, a_default_acl_is_inherited);
	tcase_add_test(tests, a_directory_needs_each_of_its_three_rights);
	tcase_add_test(tests, a_listing_gives_no_handle_that_lookup_would_refuse);
	tcase_add_test(tests, only_the_owner_changes_attributes);
	tcase_add_test(tests, the_owner_may_write_a_read_only_file);
	tcase_add_test(tests, the_right_to_execute_allows_read);
	tcase_add_test(tests, rights_are_checked_anew_on_every_call);
	tcase_add_loop_test(tests, a_change_by_another_user_clears_set_id_bits, 0, 2);
	tcase_add_test(tests, a_set_group_id_directory_passes_on_its_group);
	tcase_add_test(tests, callers_at_the_same_time_keep_their_own_identities);
	return suite;
}
