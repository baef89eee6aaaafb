/* The log and its rate limit. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "server/base/log.h"
#include "tests/unit/base/base.h"

static time_t seconds_since_boot = 1;

/* Takes the place of the C library's in this program, so that tests can move the log's clock. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock != CLOCK_BOOTTIME)
		return (int)syscall(SYS_clock_gettime, clock, now);
	*now = (struct timespec){ .tv_sec = seconds_since_boot };
	return 0;
}

START_TEST(a_message_is_one_line_whatever_it_holds)
{
	log_error("bad name %s", "a\nb\x1b[2J%n");
	ck_assert_str_eq(logged(), "base.test: bad name a\\x0ab\\x1b[2J%n\n");
	log_limited("%s", "%s\n");
	ck_assert_str_eq(logged(), "base.test: warning: %s\\x0a\n");
	log_error("%*s", 10000, "end");
	assert_contains(logged(), " ...\n");
}
END_TEST

START_TEST(the_level_decides_what_is_written)
{
	for (enum log_level level = LOG_LEVEL_ERROR; level <= LOG_LEVEL_DEBUG; level++) {
		log_set_level(level);
		log_error("one");
		log_warning("two");
		log_info("three");
		log_debug("four");
		ck_assert_uint_eq(count_of("\n", logged()), level + 1);
	}
}
END_TEST

START_TEST(the_same_warning_appears_once_a_minute)
{
	for (int second = 0; second < 150; second++, seconds_since_boot++) {
		log_limited("same text");
		log_limited_on("topic", "port %d", second);
		ck_assert_uint_eq(count_of("\n", logged()), second % 60 ? 0 : 2);
	}
}
END_TEST

START_TEST(a_flood_is_cut_off_and_then_counted)
{
	for (int i = 0; i < 130; i++)
		log_limited("client %d", i);
	ck_assert_uint_eq(count_of("\n", logged()), 100);
	seconds_since_boot += 9;
	log_limited("too soon");
	ck_assert_str_eq(logged(), "");
	seconds_since_boot += 1;
	log_limited("too soon");
	ck_assert_str_eq(logged(), "base.test: warning: 31 warnings were left out\n"
				   "base.test: warning: too soon\n");
}
END_TEST

/* Waiting for the reader would hang the test. */
START_TEST(a_warning_that_a_full_pipe_cannot_take_is_counted)
{
	int file = dup(fileno(stderr));
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);
	for (int room = fcntl(ends[1], F_SETPIPE_SZ, PIPE_BUF); room > 0; room -= PIPE_BUF)
		ck_assert_int_eq(write(ends[1], (char[PIPE_BUF]){ 0 }, PIPE_BUF), PIPE_BUF);
	dup2(ends[1], fileno(stderr));
	log_limited("one");
	log_limited("two");
	dup2(file, fileno(stderr));
	log_limited("one");
	ck_assert_str_eq(logged(), "base.test: warning: 2 warnings were left out\n"
				   "base.test: warning: one\n");
}
END_TEST

void add_log_tests(Suite *suite)
{
	TCase *tests = base_case(suite, "log");

	tcase_add_test(tests, a_message_is_one_line_whatever_it_holds);
	tcase_add_test(tests, the_level_decides_what_is_written);
	tcase_add_test(tests, the_same_warning_appears_once_a_minute);
	tcase_add_test(tests, a_flood_is_cut_off_and_then_counted);
	tcase_add_test(tests, a_warning_that_a_full_pipe_cannot_take_is_counted);
}
