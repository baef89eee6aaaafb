/* Saving one value in the settings file. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/base/base.h"

static void save_threads(const char *path)
{
	char *problem = settings_file_save(path, setting_named("threads"), "16");

	ck_assert_pstr_eq(problem, NULL);
}

static void expect_refusal(const char *path, const char *reason)
{
	char *problem = settings_file_save(path, setting_named("threads"), "16");
	glob_t leftovers;

	ck_assert_ptr_nonnull(problem);
	assert_contains(problem, reason);
	ck_assert_int_eq(glob("f.*", 0, NULL, &leftovers), GLOB_NOMATCH);
	free(problem);
}

static const char *const edits[][2] = {
	{ "", "threads = 16\n" },
	{ "# threads = 4\nport = 7\n", "# threads = 4\nport = 7\nthreads = 16\n" },
	{ "port = 7", "port = 7\nthreads = 16\n" },
	{ "# mine\r\nport = 7", "# mine\r\nport = 7\r\nthreads = 16\r\n" },
	{ "# a\nthreads = 4 # b\n\n; c\nport = 7\n", "# a\nthreads = 16 # b\n\n; c\nport = 7\n" },
	{ "\xef\xbb\xbfthreads=auto\r\nport=7", "\xef\xbb\xbfthreads=16\r\nport=7" },
	{ "\xef\xbb\xbfport=7\n\tthreads\t:\t4\t", "\xef\xbb\xbfport=7\n\tthreads\t:\t16\t" },
	{ "threads = \"1024\" ; \"4\"\n", "threads = \"16\" ; \"4\"\n" },
	{ "threads = \"4\"#a note\n", "threads = \"16\"#a note\n" },
	{ "threads = 2\nthreads = 4\n", "threads = 2\nthreads = 16\n" },
	{ "state-dir = \"/threads = 4\"\n# caf\xe9\n",
	  "state-dir = \"/threads = 4\"\n# caf\xe9\nthreads = 16\n" },
};

START_TEST(only_the_value_changes)
{
	write_text("f", edits[_i][0]);
	save_threads("f");
	ck_assert_str_eq(text_in("f"), edits[_i][1]);
	ck_assert(read_flags("--config f") && settings_file_read(&settings));
	ck_assert_uint_eq(settings.threads, 16);
}
END_TEST

START_TEST(a_missing_file_is_created_and_one_that_exists_keeps_its_link_owner_and_mode)
{
	uid_t owner = geteuid() ? geteuid() : 1234;
	struct stat status;

	save_threads("new");
	ck_assert_str_eq(text_in("new"), "threads = 16\n");
	ck_assert(stat("new", &status) == 0 && (status.st_mode & ALLPERMS) == 0644);

	write_text("real", "threads = 4\n");
	ck_assert(chown("real", owner, (gid_t)-1) == 0 && chmod("real", 0640) == 0);
	ck_assert_int_eq(symlink("real", "f"), 0);
	save_threads("f");
	ck_assert_str_eq(text_in("real"), "threads = 16\n");
	ck_assert(lstat("f", &status) == 0 && S_ISLNK(status.st_mode));
	ck_assert(stat("real", &status) == 0 && (status.st_mode & ALLPERMS) == 0640);
	ck_assert_uint_eq(status.st_uid, owner);
}
END_TEST

START_TEST(a_file_that_is_not_understood_or_not_regular_is_left_alone)
{
	struct stat status;

	write_text("f", "threads = 4\nprot = 7\n");
	expect_refusal("f", "f:2:1: error: there is no setting \"prot\"");
	ck_assert_str_eq(text_in("f"), "threads = 4\nprot = 7\n");
	write_bytes("f", "\xff\xfep\0o\0", 6);
	expect_refusal("f", "save the file as UTF-8");
	ck_assert(stat("f", &status) == 0 && status.st_size == 6);

	ck_assert(mkfifo("pipe", 0600) == 0 && symlink("nowhere", "dangling") == 0);
	expect_refusal("pipe", "pipe is not a regular file");
	expect_refusal("dangling", "cannot find dangling: No such file");
	expect_refusal("absent/f", "cannot create a file in the directory of absent/f");
}
END_TEST

START_TEST(a_failed_write_leaves_the_former_file)
{
	struct rlimit usual;

	write_text("f", "# a comment\nthreads = 4\n");
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 8, usual.rlim_max });

	char *problem = settings_file_save("f", setting_named("threads"), "16");

	setrlimit(RLIMIT_FSIZE, &usual);
	ck_assert_ptr_nonnull(problem);
	assert_contains(problem, "File too large");
	ck_assert_str_eq(text_in("f"), "# a comment\nthreads = 4\n");
	ck_assert_int_eq(glob("f.*", 0, NULL, &(glob_t){ 0 }), GLOB_NOMATCH);
	free(problem);
}
END_TEST

void add_settings_save_tests(Suite *suite)
{
	TCase *tests = base_case(suite, "saving settings");

	add_for_each(tests, only_the_value_changes, edits);
	tcase_add_test(tests,
		       a_missing_file_is_created_and_one_that_exists_keeps_its_link_owner_and_mode);
	tcase_add_test(tests, a_file_that_is_not_understood_or_not_regular_is_left_alone);
	tcase_add_test(tests, a_failed_write_leaves_the_former_file);
}
