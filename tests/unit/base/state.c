/* The state directory and its files. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/state_file.h"
#include "tests/unit/base/base.h"

/* Later releases must read what this one wrote, so these bytes must never change. */
#define SAMPLE "shardnfs sample 1\none\ntwo\nchecksum ca7985d3f6955098\n"

static struct state_dir state;

static mode_t mode_of(const char *path)
{
	struct stat status;

	ck_assert_int_eq(stat(path, &status), 0);
	return status.st_mode & ALLPERMS;
}

static void assert_sample_holds(const char *expected)
{
	char *body = state_file_read(&state, "sample", 1);

	ck_assert_pstr_eq(body, expected);
	free(body);
}

static void assert_sample_refused(const char *reason)
{
	ck_assert_ptr_null(state_file_read(&state, "sample", 1));
	assert_contains(logged(), reason);
}

static void assert_directory_refused(const char *path, const char *reason)
{
	struct state_dir refused;

	ck_assert(!state_dir_open(&refused, path));
	assert_contains(logged(), reason);
	state_dir_close(&refused);
}

START_TEST(a_file_is_private_and_has_a_fixed_form)
{
	umask(0);
	ck_assert(state_dir_open(&state, "a/b/"));
	ck_assert(!state_dir_has(&state, "sample"));
	ck_assert(state_file_write(&state, "sample", 1, ""));
	assert_sample_holds("");
	ck_assert(state_file_write(&state, "sample", 1, "one\ntwo\n"));
	ck_assert(state_dir_has(&state, "sample"));
	ck_assert_str_eq(text_in("a/b/sample"), SAMPLE);
	assert_sample_holds("one\ntwo\n");
	ck_assert_uint_eq(mode_of("a/b"), 0700);
	ck_assert_uint_eq(mode_of("a/b/sample"), 0600);
}
END_TEST

START_TEST(any_cut_or_altered_byte_is_damage)
{
	char text[] = SAMPLE;

	ck_assert(state_dir_open(&state, "."));
	for (size_t at = 0; at < strlen(SAMPLE); at++) {
		const char wrong_bytes[] = { (char)(text[at] ^ 1), '\0' };

		unlink("sample");
		write_bytes("sample", text, at);
		assert_sample_refused("sample is damaged: restore it");
		for (size_t i = 0; i < sizeof(wrong_bytes); i++) {
			text[at] = wrong_bytes[i];
			unlink("sample");
			write_bytes("sample", text, strlen(SAMPLE));
			assert_sample_refused("sample is damaged: restore it");
		}
		text[at] = SAMPLE[at];
	}
}
END_TEST

START_TEST(a_missing_newer_or_linked_file_is_refused)
{
	ck_assert(state_dir_open(&state, "."));
	assert_sample_refused("No such file");
	ck_assert(state_file_write(&state, "sample", 10, "one\n"));
	assert_sample_refused("\"shardnfs sample 10\", and this release reads version 1");

	write_text("elsewhere", SAMPLE);
	ck_assert(unlink("sample") == 0 && symlink("elsewhere", "sample") == 0);
	assert_sample_refused("cannot read ./sample");
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file)
{
	ck_assert(state_dir_open(&state, "."));
	write_text("sample.new", "what a crash left behind, longer than the new text will be");
	ck_assert(state_file_write(&state, "sample", 1, "old\n"));
	ck_assert_int_eq(mkdir("sample.new", 0700), 0);
	ck_assert(!state_file_write(&state, "sample", 1, "new\n"));
	assert_contains(logged(), "cannot write ./sample: Is a directory");
	assert_sample_holds("old\n");
}
END_TEST

START_TEST(a_directory_serves_one_daemon_at_a_time)
{
	ck_assert(state_dir_open(&state, "state"));
	assert_directory_refused("state", "another shardnfsd is using the state directory state");
	state_dir_close(&state);
	ck_assert(state_dir_open(&state, "state"));
}
END_TEST

/* The loop index chooses the lock of an earlier release, or the one that other machines see. */
START_TEST(either_lock_alone_keeps_a_daemon_out)
{
	ck_assert_int_eq(mkdir("state", 0700), 0);
	write_text("state/lock", "elsewhere\n");

	int held = open(_i ? "state/lock" : "state", O_RDONLY | O_CLOEXEC);

	ck_assert_int_eq(flock(held, LOCK_EX), 0);
	assert_directory_refused("state", _i ? "directory state, on elsewhere: stop"
					     : "directory state: stop");
	ck_assert_str_eq(text_in("state/lock"), "elsewhere\n");
	close(held);
	ck_assert(state_dir_open(&state, "state"));
}
END_TEST

START_TEST(a_shared_directory_with_other_files_is_refused)
{
	write_text("photo", "");
	assert_directory_refused(".", "is open to other users");
	ck_assert_uint_eq(mode_of("."), 0755);
	assert_directory_refused("photo/state", "Not a directory");

	ck_assert_int_eq(unlink("photo"), 0);
	ck_assert(state_dir_open(&state, "."));
	ck_assert_uint_eq(mode_of("."), 0700);
}
END_TEST

static void close_state(void)
{
	state_dir_close(&state);
}

void add_state_tests(Suite *suite)
{
	TCase *tests = base_case(suite, "state");

	tcase_add_checked_fixture(tests, NULL, close_state);
	tcase_add_test(tests, a_file_is_private_and_has_a_fixed_form);
	tcase_add_test(tests, any_cut_or_altered_byte_is_damage);
	tcase_add_test(tests, a_missing_newer_or_linked_file_is_refused);
	tcase_add_test(tests, a_failed_write_leaves_the_old_file);
	tcase_add_test(tests, a_directory_serves_one_daemon_at_a_time);
	tcase_add_loop_test(tests, either_lock_alone_keeps_a_daemon_out, 0, 2);
	tcase_add_test(tests, a_shared_directory_with_other_files_is_refused);
}
