/* Making, finding, moving and removing names. */
#include <string.h>
#include <sys/sysmacros.h>

#include "tests/support/fsal/fixture.h"

START_TEST(every_type_can_be_made_once)
{
	static const mode_t formats[] = {
		[FSAL_REGULAR] = S_IFREG,      [FSAL_DIRECTORY] = S_IFDIR,
		[FSAL_BLOCK_DEVICE] = S_IFBLK, [FSAL_CHAR_DEVICE] = S_IFCHR,
		[FSAL_SYMLINK] = S_IFLNK,      [FSAL_SOCKET] = S_IFSOCK,
		[FSAL_FIFO] = S_IFIFO,
	};

	serve(_i);
	for (enum fsal_type type = 0; type < COUNT_OF(formats); type++) {
		const char name[] = { (char)('a' + type), '\0' };

		succeeds(make(&superuser, opened(""), name, type, 0600));
		ck_assert_int_eq(found.attr.type, type);
		ck_assert_int_eq(found.id.kind, _i);
		ck_assert(found.id.length % 4 == 0 && found.id.length <= FSAL_ID_MAX);
		ck_assert_uint_eq(status_of(name).st_mode & S_IFMT, formats[type]);
		assert_leads_to(found.id, name);
		if (type == FSAL_BLOCK_DEVICE || type == FSAL_CHAR_DEVICE) {
			ck_assert_uint_eq(status_of(name).st_rdev, makedev(1, 3));
			ck_assert(found.attr.device.major == 1 && found.attr.device.minor == 3);
		}
		expect(FSAL_EXIST, make(&superuser, opened(""), name, type, 0600));
		expect(FSAL_EXIST, make(&superuser, opened(""), name, FSAL_REGULAR, 0600));
	}
}
END_TEST

START_TEST(a_file_can_be_born_with_its_times)
{
	static const struct timespec times[] = { { INT32_MAX, 0 }, { 1, 0 } };
	struct fsal_new_file what = { FSAL_REGULAR, 0, .times = times };

	serve(_i);
	succeeds(fsal_make(&alice, opened(""), "file", &what, &found));
	ck_assert_uint_eq(found.attr.nlink, 1);
	ck_assert_uint_eq(found.attr.uid, ALICE);
	restart();
	assert_leads_to(found.id, "file");
	what.times = (struct timespec[]){ { 5, 0 }, { 5, 0 } };
	expect(FSAL_EXIST, fsal_make(&alice, opened(""), "file", &what, &found));
	ck_assert_int_eq(status_of("file").st_atim.tv_sec, INT32_MAX);
	ck_assert_int_eq(status_of("file").st_mtim.tv_sec, 1);
}
END_TEST

START_TEST(a_link_keeps_its_target_as_given)
{
	char target[FSAL_PATH_MAX] = "//../\xe9/./";
	char got[FSAL_PATH_MAX];
	struct fsal_new_file what = { FSAL_SYMLINK, .target = target };
	size_t length;

	serve(_i);
	memset(target + strlen(target), 'x', 1000);
	succeeds(fsal_make(&alice, opened(""), "link", &what, &found));
	succeeds(fsal_readlink(opened("link"), got, &length));
	ck_assert_uint_eq(length, strlen(target));
	ck_assert_mem_eq(got, target, length);
}
END_TEST

START_TEST(names_are_bytes)
{
	char longest[FSAL_NAME_MAX + 2] = "";
	const char *names[] = { "caf\xe9", "caf\xc3\xa9", "cafe\xcc\x81", "CAF\xe9",
				" \n\\",   "...",         "a (deleted)",  longest };
	struct fsal_id ids[COUNT_OF(names)];

	serve(_i);
	memset(longest, '\xff', FSAL_NAME_MAX);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		succeeds(make(&alice, opened(""), names[i], FSAL_DIRECTORY, 0755));
		ids[i] = found.id;
	}
	restart();
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_leads_to(ids[i], names[i]);

	longest[FSAL_NAME_MAX] = 'x';
	expect(FSAL_NAMETOOLONG, look_up(&alice, opened(""), longest));
	expect(FSAL_NAMETOOLONG, make(&alice, opened(""), longest, FSAL_REGULAR, 0));
	expect(FSAL_NAMETOOLONG, fsal_remove(&alice, opened(""), longest, false));
	expect(FSAL_NAMETOOLONG, fsal_rename(&alice, opened(""), "...", opened(""), longest));
}
END_TEST

static void put_tree(void)
{
	put_directory("empty", 0, 0755);
	put_directory("full", 0, 0755);
	put("full/inner", "inner", 0, 0644);
	put("file", "file", 0, 0644);
}

START_TEST(remove_minds_the_type)
{
	serve(_i);
	put_tree();

	struct fsal_file *top = opened("");

	expect(FSAL_NOENT, fsal_remove(&superuser, top, "absent", false));
	expect(FSAL_ISDIR, fsal_remove(&superuser, top, "empty", false));
	expect(FSAL_NOTDIR, fsal_remove(&superuser, top, "file", true));
	expect(FSAL_NOTEMPTY, fsal_remove(&superuser, top, "full", true));
	succeeds(fsal_remove(&superuser, top, "empty", true));
	succeeds(fsal_remove(&superuser, top, "file", false));
	ck_assert(!exists("empty") && !exists("file") && exists("full/inner"));
}
END_TEST

START_TEST(a_refused_rename_changes_nothing)
{
	serve(_i);
	put_tree();

	struct fsal_file *top = opened("");
	struct fsal_id inner = id_at("full/inner");
	struct fsal_id empty = id_at("empty");
	struct fsal_id file = id_at("file");

	expect(FSAL_NOENT, fsal_rename(&superuser, top, "absent", top, "file"));
	expect(FSAL_ISDIR, fsal_rename(&superuser, top, "file", top, "empty"));
	expect(FSAL_NOTDIR, fsal_rename(&superuser, top, "empty", top, "file"));
	expect(FSAL_NOTEMPTY, fsal_rename(&superuser, top, "empty", top, "full"));
	expect(FSAL_INVAL, fsal_rename(&superuser, top, "full", opened("full"), "itself"));
	succeeds(fsal_rename(&superuser, top, "file", top, "file"));
	assert_leads_to(inner, "full/inner");
	assert_leads_to(empty, "empty");
	assert_leads_to(file, "file");
}
END_TEST

START_TEST(a_link_is_another_name_for_the_file)
{
	serve(_i);
	put_tree();

	struct fsal_file *file = opened("file");

	succeeds(fsal_link(&superuser, file, opened("empty"), "twin"));
	assert_leads_to(file->id, "empty/twin");
	expect(FSAL_EXIST, fsal_link(&superuser, file, opened("full"), "inner"));
	expect(FSAL_PERM, fsal_link(&superuser, opened("full"), opened(""), "directory"));

	/* POSIX has a rename between two links of one file do nothing. */
	succeeds(fsal_rename(&superuser, opened(""), "file", opened("empty"), "twin"));
	ck_assert_uint_eq(status_of("file").st_nlink, 2);
	assert_leads_to(file->id, "file");
}
END_TEST

START_TEST(what_is_removed_during_a_call_is_stale)
{
	static struct page page = { .room = 5 };

	serve(_i);
	put_tree();

	struct fsal_file *file = opened("file");
	struct fsal_file *directory = opened("empty");

	locally(unlink("file"));
	locally(rmdir("empty"));
	expect(FSAL_STALE, fsal_link(&superuser, file, opened(""), "back"));
	expect(FSAL_STALE, make(&superuser, directory, "new", FSAL_REGULAR, 0644));
	expect(FSAL_STALE, fsal_rename(&superuser, opened(""), "full", directory, "full"));
	expect(FSAL_STALE, list_page(&superuser, directory, 0, &page));
}
END_TEST

void add_name_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "names");

	add_for_both_kinds(tests, every_type_can_be_made_once);
	add_for_both_kinds(tests, a_file_can_be_born_with_its_times);
	add_for_both_kinds(tests, a_link_keeps_its_target_as_given);
	add_for_both_kinds(tests, names_are_bytes);
	add_for_both_kinds(tests, remove_minds_the_type);
	add_for_both_kinds(tests, a_refused_rename_changes_nothing);
	add_for_both_kinds(tests, a_link_is_another_name_for_the_file);
	add_for_both_kinds(tests, what_is_removed_during_a_call_is_stale);
}
