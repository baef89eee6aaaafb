/* READDIR. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"

enum {
	FILES = 300
};

static const char *name_of(int number)
{
	return keep_text("%d%s", number, keep_repeated('x', (size_t)number % 40));
}

static void make_files(void)
{
	for (int i = 0; i < FILES; i++)
		local_file(name_of(i), "", 0644);
}

static struct result4 page_of(struct handle directory, struct cursor cursor, uint32_t count,
			      struct bitmap wanted)
{
	struct result4 page = succeeds_on(directory, op_readdir(cursor, count, count, wanted));

	require(page.size <= count, "a page of %zu bytes exceeds %u", page.size, count);
	require(page.entries || page.eof, "a page is empty, and yet not the last");
	return page;
}

/* Calls `visit`, if there is one, after each page. */
static void expect_each_file_once(uint32_t count, struct bitmap wanted,
				  void (*visit)(const struct name4 *entries))
{
	int times[FILES] = { 0 };

	for (struct result4 page = { 0 }; !page.eof;) {
		page = page_of(root, page.cursor, count, wanted);
		for (const struct name4 *entry = page.entries; entry; entry = entry->next) {
			int number = (int)strtol(entry->name, NULL, 10);

			ck_assert_str_eq(entry->name, name_of(number));
			require(entry->cursor.cookie > 2, "a cookie is one of those reserved");
			times[number]++;
		}
		if (visit)
			visit(page.entries);
	}
	for (int i = 0; i < FILES; i++)
		require(times[i] == 1, "file %d was listed %d times", i, times[i]);
}

static void check_ids(const struct name4 *entries)
{
	for (; entries; entries = entries->next)
		ck_assert_uint_eq(
			number_of(entries->attributes, FATTR4_FILEID),
			attribute_of(value_of(entries->attributes, FATTR4_FILEHANDLE).handle,
				     FATTR4_FILEID)
				.number);
}

static void remove_all(const struct name4 *entries)
{
	for (; entries; entries = entries->next)
		must(unlink(entries->name));
}

START_TEST(pages_of_any_size_give_each_name_once)
{
	serve_new(_i % MINOR_VERSIONS, _i);
	make_files();
	expect_each_file_once(120, (struct bitmap){ 0 }, NULL);
	expect_each_file_once(1000, BITS(FATTR4_RDATTR_ERROR, FATTR4_MOUNTED_ON_FILEID), NULL);
	expect_each_file_once(1001, BITS(FATTR4_FILEHANDLE, FATTR4_FILEID), check_ids);
	expect_each_file_once(UINT32_MAX, BITS(FATTR4_TYPE, FATTR4_CHANGE, FATTR4_ACL), NULL);
}
END_TEST

START_TEST(removing_what_has_been_listed_skips_nothing)
{
	serve_new(1, EXT4);
	make_files();
	expect_each_file_once(1000, BITS(FATTR4_TYPE), remove_all);
	ck_assert_str_eq(listing_of(nfs, root), "");
}
END_TEST

/* macOS has sent a verifier of zero in the middle of a listing. */
START_TEST(a_cookie_works_after_a_restart_and_without_its_verifier)
{
	serve_new(1, EXT4);
	make_files();

	struct cursor cursor = page_of(root, (struct cursor){ 0 }, 1000, BITS(FATTR4_TYPE)).cursor;
	const char *next = sorted_names(page_of(root, cursor, 1000, BITS(FATTR4_TYPE)).entries);

	restart(true);
	cursor.verifier = 0;
	ck_assert_str_eq(sorted_names(page_of(root, cursor, 1000, BITS(FATTR4_TYPE)).entries),
			 next);
}
END_TEST

START_TEST(a_page_fits_the_replies_of_a_small_session)
{
	make_files();
	serve_directory(1, SRV);
	nfs = nfs4_new(dial((struct route){ 0 }), 1, "small");
	nfs->fore.reply_max = nfs->fore.cached_max = 1024;
	nfs4_register(nfs);
	expect_each_file_once(32768, BITS(FATTR4_TYPE), NULL);
}
END_TEST

START_TEST(a_pseudo_directory_is_listed_in_pages_too)
{
	const char *exports = "";

	for (int i = 0; i < FILES; i++) {
		local_directory(name_of(i), 0755);
		exports = keep_text("%s" SRV "/%s" OPEN, exports, name_of(i));
	}
	serve_to(0, exports);
	root = nfs4_walk(nfs, SRV);
	expect_each_file_once(100, (struct bitmap){ 0 }, NULL);
	expect_each_file_once(2000, BITS(FATTR4_TYPE, FATTR4_RDATTR_ERROR), NULL);
}
END_TEST

START_TEST(a_listing_that_cannot_be_given_is_refused)
{
	const struct cursor start = { 0 };
	struct bitmap type = BITS(FATTR4_TYPE);

	local_file("file", "", 0644);
	local_directory("shut", 0700);
	serve_directory(_i, SRV);
	fails_on(root, op_readdir(start, 0, 0, type), NFS4ERR_TOOSMALL);
	fails_on(root, op_readdir(start, 0, 24, type), NFS4ERR_TOOSMALL);
	fails_on(root, op_readdir((struct cursor){ .cookie = 1 }, 0, 999, type),
		 NFS4ERR_BAD_COOKIE);
	fails_on(root, op_readdir((struct cursor){ .cookie = 2 }, 0, 999, type),
		 NFS4ERR_BAD_COOKIE);
	fails_on(root, op_readdir(start, 0, 999, BITS(FATTR4_TIME_ACCESS_SET)), NFS4ERR_INVAL);
	fails_on(find("file"), op_readdir(start, 0, 999, type), NFS4ERR_NOTDIR);
	act_as(ALICE);
	fails_on(find("shut"), op_readdir(start, 0, 999, type), NFS4ERR_ACCESS);
}
END_TEST

START_TEST(a_directory_that_cannot_be_searched_gives_names_but_no_handles)
{
	const struct cursor start = { 0 };

	local_directory("shut", 0744);
	local_file("shut/file", "", 0644);
	serve_directory(_i, SRV);
	act_as(ALICE);

	struct result4 page =
		page_of(find("shut"), start, 999, BITS(FATTR4_RDATTR_ERROR, FATTR4_FILEHANDLE));

	ck_assert_str_eq(sorted_names(page.entries), "file ");
	ck_assert_uint_eq(number_of(page.entries->attributes, FATTR4_RDATTR_ERROR), NFS4ERR_ACCESS);
	ck_assert(!bitmap_has(page.entries->attributes.present, FATTR4_FILEHANDLE));
	fails_on(find("shut"), op_readdir(start, 0, 999, BITS(FATTR4_FILEHANDLE)), NFS4ERR_ACCESS);
}
END_TEST

void add_listing_tests(TCase *tests)
{
	tcase_add_loop_test(tests, pages_of_any_size_give_each_name_once, 0, FILESYSTEMS);
	tcase_add_test(tests, removing_what_has_been_listed_skips_nothing);
	tcase_add_test(tests, a_cookie_works_after_a_restart_and_without_its_verifier);
	tcase_add_test(tests, a_page_fits_the_replies_of_a_small_session);
	tcase_add_test(tests, a_pseudo_directory_is_listed_in_pages_too);
	tcase_add_loop_test(tests, a_listing_that_cannot_be_given_is_refused, 0, MINOR_VERSIONS);
	tcase_add_loop_test(tests, a_directory_that_cannot_be_searched_gives_names_but_no_handles,
			    0, MINOR_VERSIONS);
}
