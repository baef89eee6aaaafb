/* Making, finding, moving and removing names. */
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	MAKERS = 6
};

/* Every call that makes a name in `root`. Renaming and linking need a file called "source". */
static struct call make_name(int maker, const char *name)
{
	switch (maker) {
	case 0:
		return nfs3_create(root, name, GUARDED, with_mode(0666));
	case 1:
		return nfs3_mkdir(root, name, with_mode(0777));
	case 2:
		return nfs3_symlink(root, name, "target");
	case 3:
		return nfs3_mknod(root, name, NF3FIFO, 0666, 0);
	case 4:
		return nfs3_link(handle_of("source"), root, name);
	default:
		return nfs3_rename(root, "source", root, name);
	}
}

START_TEST(lookup_gives_the_file_and_its_directory)
{
	serve(NULL);

	struct handle directory = new_directory("directory", 0755);
	struct handle file = new_file("directory/file", "text", 0644);
	struct result found = succeeds(nfs3_lookup(directory, "file"));

	expect_attributes(found.attributes, "directory/file");
	expect_attributes(found.directory, "directory");
	expect_attributes(fails(nfs3_lookup(directory, "File"), NFS3ERR_NOENT).directory,
			  "directory");
	fails(nfs3_lookup(file, "name"), NFS3ERR_NOTDIR);
	ck_assert(same_handle(handle_of("directory/."), directory));
	ck_assert(same_handle(handle_of("directory/.."), root));
}
END_TEST

START_TEST(the_parent_of_the_export_is_out_of_reach)
{
	serve(NULL);

	struct result parent = succeeds(nfs3_lookup(root, ".."));

	ck_assert(same_handle(parent.handle, root));
	expect_attributes(parent.attributes, ".");
}
END_TEST

START_TEST(a_link_to_a_directory_is_not_followed)
{
	serve(NULL);
	must(symlink(server.state, "link"));

	struct result link = succeeds(nfs3_lookup(root, "link"));

	expect_attributes(link.attributes, "link");
	fails(nfs3_lookup(link.handle, "."), NFS3ERR_NOTDIR);
	fails(nfs3_readdir(link.handle, (struct cursor){ 0 }, 4096), NFS3ERR_NOTDIR);
	fails(nfs3_mkdir(link.handle, "new", with_mode(0755)), NFS3ERR_NOTDIR);
}
END_TEST

START_TEST(a_new_name_comes_with_attributes_before_and_after)
{
	serve(NULL);
	local_file("source", "", 0644);

	struct call call = make_name(_i, "new");
	struct stat before = local_status(".");
	struct result made = succeeds(call);

	expect_change(made.change, before, ".");
	if (call.procedure == NFS3_RENAME) {
		expect_change(made.target_change, before, ".");
		return;
	}
	expect_attributes(made.attributes, "new");
	if (call.procedure != NFS3_LINK)
		ck_assert(same_handle(made.handle, handle_of("new")));
	expect_attributes(fails(make_name(_i, "new"), NFS3ERR_EXIST).change.after, ".");
}
END_TEST

START_TEST(new_files_get_exactly_the_mode_asked_for)
{
	serve(NULL);
	succeeds(nfs3_create(root, "file", UNCHECKED, with_mode(0666)));
	succeeds(nfs3_create(root, "locked", GUARDED, with_mode(0)));
	succeeds(nfs3_mkdir(root, "directory", with_mode(01777)));
	succeeds(nfs3_mknod(root, "fifo", NF3FIFO, 0662, 0));
	succeeds(nfs3_mknod(root, "socket", NF3SOCK, 0777, 0));
	succeeds(nfs3_mknod(root, "block", NF3BLK, 0660, makedev(240, 1)));
	succeeds(nfs3_mknod(root, "char", NF3CHR, 0626, makedev(241, 70000)));
	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0666);
	ck_assert_uint_eq(local_status("locked").st_mode, S_IFREG);
	ck_assert_uint_eq(local_status("directory").st_mode, S_IFDIR | 01777);
	ck_assert_uint_eq(local_status("fifo").st_mode, S_IFIFO | 0662);
	ck_assert_uint_eq(local_status("socket").st_mode, S_IFSOCK | 0777);
	ck_assert_uint_eq(local_status("block").st_mode, S_IFBLK | 0660);
	ck_assert_uint_eq(local_status("char").st_mode, S_IFCHR | 0626);
	ck_assert_uint_eq(local_status("char").st_rdev, makedev(241, 70000));
	fails(nfs3_mknod(root, "other", NF3REG, 0, 0), NFS3ERR_BADTYPE);
	fails(nfs3_mknod(root, "other", NF3DIR, 0, 0), NFS3ERR_BADTYPE);
	fails(nfs3_mknod(root, "other", NF3LNK, 0, 0), NFS3ERR_BADTYPE);
}
END_TEST

START_TEST(unchecked_create_takes_an_existing_file)
{
	serve(NULL);

	struct handle file = new_file("file", "text", 0644);
	struct result again = succeeds(nfs3_create(root, "file", UNCHECKED, with_mode(0644)));

	ck_assert(same_handle(again.handle, file));
	ck_assert_str_eq(text_of(file), "text");
	must(symlink("file", "link"));
	fails(nfs3_create(root, "link", UNCHECKED, with_size(0)), NFS3ERR_EXIST);
	ck_assert_str_eq(text_of(file), "text");
	expect_attributes(succeeds(nfs3_create(root, "file", UNCHECKED, with_size(0))).attributes,
			  "file");
	ck_assert_str_eq(text_of(file), "");
}
END_TEST

static const uint64_t verifiers[] = { 0x0123456776543210, 0xfedcba9889abcdef, UINT64_MAX, 0 };

START_TEST(exclusive_create_knows_its_own_file_even_after_a_restart)
{
	uint64_t verifier = verifiers[_i];

	serve(NULL);
	must(chmod(".", 0777));
	become(ALICE, ALICE);

	struct handle file = succeeds(nfs3_create_exclusive(root, "file", verifier)).handle;

	for (int round = 0; round < 2; round++) {
		struct result again = succeeds(nfs3_create_exclusive(root, "file", verifier));

		ck_assert(same_handle(again.handle, file));
		fails(nfs3_create_exclusive(root, "file", verifier ^ 1), NFS3ERR_EXIST);
		fails(nfs3_create_exclusive(root, "file", verifier ^ 1ULL << 32), NFS3ERR_EXIST);
		if (round == 0)
			crash_and_restart();
	}
	succeeds(nfs3_setattr(file, with_mode(0640)));
	succeeds(nfs3_write_text(file, 0, "mine"));
	ck_assert_uint_eq(local_status("file").st_uid, ALICE);
}
END_TEST

START_TEST(a_link_holds_its_target_as_it_was_sent)
{
	const char *const *targets =
		WORDS("a", "../../x//y/", "/caf\xe9 \n", keep_repeated('t', PATH_MAX - 1));

	serve(NULL);
	for (int i = 0; targets[i]; i++) {
		const char *name = keep_text("link%d", i);
		struct handle link = succeeds(nfs3_symlink(root, name, targets[i])).handle;
		struct result read = succeeds(nfs3_on(NFS3_READLINK, link));
		char *local = keep(PATH_MAX);

		must(readlink(name, local, PATH_MAX - 1));
		ck_assert(strcmp(local, targets[i]) == 0);
		ck_assert(strcmp(read.target, targets[i]) == 0);
		expect_attributes(read.attributes, name);
	}
	fails(nfs3_symlink(root, "long", keep_repeated('t', PATH_MAX)), NFS3ERR_NAMETOOLONG);
	fails(nfs3_on(NFS3_READLINK, root), NFS3ERR_INVAL);
	fails(nfs3_on(NFS3_READLINK, new_file("file", "", 0644)), NFS3ERR_INVAL);
}
END_TEST

START_TEST(remove_takes_files_and_rmdir_empty_directories)
{
	serve(NULL);

	struct handle directory = new_directory("directory", 0755);

	local_directory("empty", 0755);
	local_file("directory/file", "", 0644);
	fails(nfs3_remove(root, "empty"), NFS3ERR_ISDIR);
	fails(nfs3_rmdir(root, "directory"), NFS3ERR_NOTEMPTY);
	fails(nfs3_rmdir(directory, "file"), NFS3ERR_NOTDIR);
	fails(nfs3_remove(root, "missing"), NFS3ERR_NOENT);
	fails(nfs3_rmdir(root, "missing"), NFS3ERR_NOENT);

	struct stat before = local_status("directory");

	expect_change(succeeds(nfs3_remove(directory, "file")).change, before, "directory");
	before = local_status(".");
	expect_change(succeeds(nfs3_rmdir(root, "directory")).change, before, ".");
	ck_assert(!local_exists("directory"));
	ck_assert(local_exists("empty"));
}
END_TEST

START_TEST(rename_moves_and_replaces)
{
	serve(NULL);

	struct handle from = new_directory("from", 0755);
	struct handle to = new_directory("to", 0755);

	local_file("from/file", "new", 0644);
	local_file("to/file", "old", 0644);

	struct stat from_before = local_status("from");
	struct stat to_before = local_status("to");
	struct result moved = succeeds(nfs3_rename(from, "file", to, "file"));

	expect_change(moved.change, from_before, "from");
	expect_change(moved.target_change, to_before, "to");
	ck_assert(!local_exists("from/file"));
	succeeds(nfs3_rename(to, "file", to, "file"));
	ck_assert_str_eq(local_contents("to/file", NULL), "new");

	fails(nfs3_rename(from, "file", to, "other"), NFS3ERR_NOENT);
	fails(nfs3_rename(root, "from", from, "inside"), NFS3ERR_INVAL);
	fails(nfs3_rename(root, "from", root, "to"), NFS3ERR_NOTEMPTY);
	fails(nfs3_rename(root, "from", to, "file"), NFS3ERR_NOTDIR);
	fails(nfs3_rename(to, "file", root, "from"), NFS3ERR_ISDIR);
}
END_TEST

START_TEST(link_adds_a_name_but_not_to_a_directory)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct handle directory = new_directory("directory", 0755);

	ck_assert_uint_eq(succeeds(nfs3_link(file, directory, "again")).attributes.links, 2);
	ck_assert(same_handle(handle_of("directory/again"), file));
	must(symlink("file", "link"));
	succeeds(nfs3_link(handle_of("link"), root, "link2"));
	ck_assert_uint_eq(local_status("link2").st_ino, local_status("link").st_ino);
	ck_assert_uint_ne(nfs3_ask(&client, nfs3_link(directory, root, "other")).status, NFS3_OK);
	ck_assert(!local_exists("other"));
}
END_TEST

START_TEST(names_are_bytes)
{
	const char *const *names = WORDS("caf\xe9", "caf\xc3\xa9", "cafe\xcc\x81", "CAF\xe9", "...",
					 " a\\b:*\n\x1b\xff", keep_repeated('n', 255));

	serve(NULL);
	for (int i = 0; names[i]; i++) {
		struct result made = succeeds(nfs3_create(root, names[i], GUARDED, with_mode(0)));
		struct entry *entry =
			succeeds(nfs3_readdir(root, (struct cursor){ 0 }, 4096)).entries;

		expect_attributes(made.attributes, names[i]);
		ck_assert(same_handle(handle_of(names[i]), made.handle));
		while (entry && entry->fileid != made.attributes.fileid)
			entry = entry->next;
		require(entry && strcmp(entry->name, names[i]) == 0, "name %d is not listed", i);
	}
}
END_TEST

/* A '#' in the name is sent as a NUL. `expected` may be 0, for any error. */
static void expect_refused(struct call call, const char *name, uint32_t expected)
{
	if (strchr(name, '#')) {
		char *sent =
			memmem(call.arguments.bytes, call.arguments.length, name, strlen(name));

		sent[strcspn(name, "#")] = '\0';
	}

	uint32_t status = nfs3_ask(&client, call).status;

	ck_assert_msg(expected ? status == expected : status != NFS3_OK,
		      "procedure %u gave %u for \"%.20s\"", call.procedure, status, name);
}

static void expect_never_made_or_removed(const char *name, uint32_t expected)
{
	for (int maker = 0; maker < MAKERS; maker++)
		expect_refused(make_name(maker, name), name, expected);
	expect_refused(nfs3_create(root, name, UNCHECKED, with_size(0)), name, expected);
	expect_refused(nfs3_create_exclusive(root, name, 1), name, expected);
	expect_refused(nfs3_remove(root, name), name, expected);
	expect_refused(nfs3_rmdir(root, name), name, expected);
	expect_refused(nfs3_rename(root, name, root, "moved"), name, expected);
}

START_TEST(a_name_is_one_whole_component)
{
	serve(NULL);
	local_file("source", "text", 0644);
	local_directory("directory", 0755);
	local_directory("empty", 0755);
	local_file("directory/file", "text", 0644);

	const char *before = local_snapshot(".");
	const char *const *names = WORDS(
		"", "/", "directory/file", "directory/new", "empty/", "./source", "../escaped",
		keep_text("%s/source", server.directory), "source#tail", "fresh#tail");

	for (; *names; names++) {
		expect_never_made_or_removed(*names, 0);
		expect_refused(nfs3_lookup(root, *names), *names, 0);
	}
	expect_never_made_or_removed(".", 0);
	expect_never_made_or_removed("..", 0);
	ck_assert_str_eq(local_snapshot("."), before);
	ck_assert(!local_exists("../escaped"));
}
END_TEST

START_TEST(a_long_name_is_refused_and_never_cut)
{
	static const size_t lengths[] = { 256, 1025, 5000 };

	serve(NULL);
	local_file("source", "", 0644);
	local_file(keep_repeated('n', 255), "", 0644);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		const char *name = keep_repeated('n', lengths[i]);

		expect_never_made_or_removed(name, NFS3ERR_NAMETOOLONG);
		fails(nfs3_lookup(root, name), NFS3ERR_NAMETOOLONG);
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("names", &tests);

	tcase_add_test(tests, lookup_gives_the_file_and_its_directory);
	tcase_add_test(tests, the_parent_of_the_export_is_out_of_reach);
	tcase_add_test(tests, a_link_to_a_directory_is_not_followed);
	tcase_add_loop_test(tests, a_new_name_comes_with_attributes_before_and_after, 0, MAKERS);
	tcase_add_test(tests, new_files_get_exactly_the_mode_asked_for);
	tcase_add_test(tests, unchecked_create_takes_an_existing_file);
	tcase_add_loop_test(tests, exclusive_create_knows_its_own_file_even_after_a_restart, 0,
			    COUNT_OF(verifiers));
	tcase_add_test(tests, a_link_holds_its_target_as_it_was_sent);
	tcase_add_test(tests, remove_takes_files_and_rmdir_empty_directories);
	tcase_add_test(tests, rename_moves_and_replaces);
	tcase_add_test(tests, link_adds_a_name_but_not_to_a_directory);
	tcase_add_test(tests, names_are_bytes);
	tcase_add_test(tests, a_name_is_one_whole_component);
	tcase_add_test(tests, a_long_name_is_refused_and_never_cut);
	return suite;
}
