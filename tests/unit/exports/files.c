/* Files on disk, the directory beside them, and the table's paths. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/symlinks.h"
#include "server/exports/file/file.h"
#include "server/exports/render.h"
#include "tests/support/scratch.h"
#include "tests/unit/exports/fixture.h"

static void enter_scratch(void)
{
	char directory[PATH_MAX];

	scratch_directory(directory);
	ck_assert_int_eq(chdir(directory), 0);
}

static void given_file(const char *path)
{
	forget_table();
	table = export_file_read(path, &diagnostics);
}

START_TEST(the_directory_is_optional)
{
	put_file(".", "exports", "/a x\n");
	given_file("exports");
	ck_assert_str_eq(grants(), "/a x ro;");
	ck_assert_str_eq(diagnostics_text(), "");
}
END_TEST

START_TEST(the_main_file_is_optional_beside_a_file_in_the_directory)
{
	ck_assert_int_eq(mkdir("exports.d", 0755), 0);
	given_file("exports");
	ck_assert_ptr_null(table);
	put_file("exports.d", "zfs.exports", "/a x\n");
	given_file("exports");
	ck_assert_str_eq(grants(), "/a x ro;");
	assert_one_diagnostic("exports: note", "does not exist");
}
END_TEST

START_TEST(paths_that_share_an_fsid_are_all_served)
{
	given("/b x(fsid=7)\n/a y(fsid=0x7)\n/c x(fsid=20240131120000)\n");
	ck_assert_str_eq(grants(), "/a y ro;/b x ro;/c x ro;");
	assert_one_diagnostic("f:2:4: warning", "fsid=7 already belongs to /b (f:1)");
}
END_TEST

START_TEST(the_directory_follows_in_numeric_order)
{
	put_file(".", "exports", "/a x(rw) \\");
	ck_assert_int_eq(mkdir("exports.d", 0755), 0);
	put_file("exports.d", "10.exports", "/a z\n");
	put_file("exports.d", "9.exports", "/a y(rw)\n/b y\n");
	put_file("exports.d", ".draft.exports", "/hidden *\n");
	put_file("exports.d", "zfs.exports.lock", "");
	put_file("exports.d", "9.exports~", "/old *\n");
	given_file("exports");
	ck_assert_str_eq(grants(), "/a x rw;/a y rw;/a z ro;/b y ro;");
	ck_assert_str_eq(table->exports[1].rules[0].origin, "exports.d/9.exports:2");
	assert_one_diagnostic("exports.d/9.exports~: note", "suffix");
}
END_TEST

START_TEST(a_bad_file_in_the_directory_does_not_stop_the_others)
{
	put_file(".", "exports", "/a x\n");
	ck_assert_int_eq(mkdir("exports.d", 0755), 0);
	ck_assert_int_eq(symlink("nowhere", "exports.d/1.exports"), 0);
	ck_assert_int_eq(mkfifo("exports.d/2.exports", 0644), 0);
	put_file("exports.d", "3.exports", "/b\n/c x\n");
	given_file("exports");
	ck_assert_str_eq(grants(), "/a x ro;/c x ro;");
	ck_assert_uint_eq(diagnostics.errors, 2);
	assert_has_text(diagnostics_text(), "exports.d/1.exports: error: cannot be read");
	assert_has_text(diagnostics_text(), "exports.d/2.exports: note: skipped");
	assert_has_text(diagnostics_text(), "exports.d/3.exports:1:3: error: no client");
}
END_TEST

static const struct {
	const char *path;
	const char *advice;
} unreadable[] = {
	{ "missing", "create it" },
	{ ".", "not a directory" },
	{ "/dev/zero", "16 MiB" },
};

START_TEST(an_unreadable_file_gives_no_table)
{
	given_file(unreadable[_i].path);
	ck_assert_ptr_null(table);
	ck_assert_uint_eq(diagnostics.errors, 1);
	assert_one_diagnostic(unreadable[_i].path, unreadable[_i].advice);
}
END_TEST

START_TEST(paths_are_found_whole)
{
	given("/p/q x\n/p2 x\n/p x\n/p-q x\n");
	for (size_t i = 0; i < table->count; i++)
		ck_assert_ptr_eq(export_table_find(table, table->exports[i].path),
				 &table->exports[i]);
	ck_assert_uint_eq(table->count, 4);
	ck_assert_ptr_null(export_table_find(table, "/"));
	ck_assert_ptr_null(export_table_find(table, "/p/q/r"));
	ck_assert_ptr_null(export_table_find(table, "/p22"));
}
END_TEST

static char *pretend_links(struct export_entry *entry, void *target)
{
	return strstr(entry->path, "link") ? must_strdup(target) : NULL;
}

START_TEST(resolved_paths_merge_in_the_order_of_writing)
{
	given("/z-link * x(rw,mp)\n/b x y\n/c x\n/a-link w(mp=/a)\n");
	export_table_resolve_paths(table, pretend_links, "/b", &diagnostics);
	ck_assert_str_eq(grants(), "/b x rw;/b y ro;/b w ro;/b * ro;/c x ro;");
	ck_assert_str_eq(table->exports[0].rules[0].mountpoint, "/b");
	ck_assert_str_eq(table->exports[0].rules[2].mountpoint, "/a");
	assert_one_diagnostic("f:2:4: warning", "already exported to `x` (f:1)");
}
END_TEST

START_TEST(a_table_is_written_as_a_file)
{
	given("/b\\012\\377 y(sec=krb5)\n\"/a b\" 10.0.0.0/255.0.0.0(rw,async)\n");

	char *text = export_render_table(table);

	ck_assert_str_eq(text, "\"/a b\" 10.0.0.0/8(rw,root_squash,no_all_squash,async,secure,"
			       "anonuid=65534,anongid=65534,sec=sys) # f:2\n"
			       "/b\\012\\377 y(ro,root_squash,no_all_squash,sync,secure,"
			       "anonuid=65534,anongid=65534,sec=krb5) # f:1\n");
	free(text);
}
END_TEST

/* Within the test's directory, where only "disk/real" exists. A loop stays as it is. */
static const struct {
	const char *written;
	const char *real;
	bool exists;
} ways[] = {
	{ "disk/./real//", "disk/real", true },
	{ "absent/a", "absent/a", false },
	{ "relative", "disk/real", true },
	{ "relative/absent", "disk/real/absent", false },
	{ "relative/..", "disk", true },
	{ "relative/../up/a", "disk/absent/media/a", false },
	{ "absolute", "disk/absent/media", false },
	{ "dangling/../music", "disk/absent/music", false },
	{ "loop", "loop", false },
	{ "growing/a", "growing/a", false },
};

START_TEST(links_are_followed_though_their_end_is_absent)
{
	char here[PATH_MAX];

	ck_assert_ptr_nonnull(getcwd(here, sizeof(here)));
	ck_assert(mkdir("disk", 0755) == 0 && mkdir("disk/real", 0755) == 0);

	char *absolute = must_format("%s/dangling", here);
	char *written = must_format("%s/%s", here, ways[_i].written);
	char *expected = must_format("%s/%s", here, ways[_i].real);
	const char *const links[][2] = {
		{ "relative", "disk/real/" }, { "dangling", "disk/absent/media" },
		{ "disk/up", "../dangling" }, { "absolute", absolute },
		{ "loop", "disk/../loop" },   { "growing", "growing/more" },
	};

	for (size_t i = 0; i < COUNT_OF(links); i++)
		ck_assert_int_eq(symlink(links[i][1], links[i][0]), 0);

	char *real;

	ck_assert_int_eq(symlinks_follow_in_time(written, &real, NULL),
			 ways[_i].exists ? SYMLINKS_FOLLOWED : SYMLINKS_MISSING);
	ck_assert_str_eq(real, expected);
	free(real);
	free(expected);
	free(written);
	free(absolute);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports files");
	TCase *files = exports_case(suite, "files");
	TCase *tables = exports_case(suite, "tables");

	tcase_add_checked_fixture(files, enter_scratch, NULL);
	tcase_add_test(files, the_directory_is_optional);
	tcase_add_test(files, the_main_file_is_optional_beside_a_file_in_the_directory);
	tcase_add_test(tables, paths_that_share_an_fsid_are_all_served);
	tcase_add_test(files, the_directory_follows_in_numeric_order);
	tcase_add_test(files, a_bad_file_in_the_directory_does_not_stop_the_others);
	add_rows(files, an_unreadable_file_gives_no_table, unreadable);
	add_rows(files, links_are_followed_though_their_end_is_absent, ways);
	tcase_add_test(tables, paths_are_found_whole);
	tcase_add_test(tables, resolved_paths_merge_in_the_order_of_writing);
	tcase_add_test(tables, a_table_is_written_as_a_file);
	return suite;
}
