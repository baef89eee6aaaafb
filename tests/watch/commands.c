/* What shardnfsctl prints, and how it ends. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/watch/suite.h"

static int count_lines(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

START_TEST(rates_come_as_often_as_asked_under_one_heading)
{
	serve_from_memory(NULL);

	const char *text = control("stats", "0.1", "2");

	ck_assert_int_eq(count_lines(text), 3);
	expect_match(text, "^calls/s +err/s +retr/s +in/s +out/s +queued +in fs +busy .* cpu\n"
			   "( +0){7} .*%\n( +0){7} .*%$");
	ck_assert_uint_lt(strcspn(text, "\n"), 80);
}
END_TEST

static double seconds_up(json_t *stats)
{
	return (double)figure(stats, "process", "uptime_ns") / 1e9;
}

START_TEST(rates_add_up_to_the_calls_made_and_end_with_the_daemon)
{
	int output = memfd_create("output", MFD_CLOEXEC);
	int errors = memfd_create("errors", MFD_CLOEXEC);

	serve_from_memory(NULL);

	pid_t watcher = program_start(WORDS(program_built("shardnfsctl"), "--state-dir",
					    server.state, "stats", "--json", "0.1"),
				      output, errors, 0);

	wait_until(count_lines(keep_contents(output, NULL)) >= 1);
	flood(&client, 100);
	wait_until(strstr(keep_contents(output, NULL), "\"errors\":100,"));
	daemon_stop(&server);
	ck_assert_int_eq(program_wait(watcher), 1);
	expect_in(keep_contents(errors, NULL), server.state);

	char *rest = keep_contents(output, NULL);
	json_t *last = keep_json(strsep(&rest, "\n"));
	double calls = 0;

	while (rest && *rest) {
		json_t *next = keep_json(strsep(&rest, "\n"));

		calls += json_real_value(part(next, "rates", "calls")) *
			 (seconds_up(next) - seconds_up(last));
		last = next;
	}
	ck_assert_double_eq_tol(calls, 100, 0.01);
}
END_TEST

START_TEST(drc_lists_the_chains_and_as_many_buckets_as_asked)
{
	serve_from_memory(WORDS("--drc-hash-size", "20"));
	flood(&client, 1000);

	const char *text = control("drc");

	expect_match(text, "^sharded, 20 buckets, 1000 entries in [0-9.]+K of 32M$");
	expect_match(text, "^33-64 +[0-9]+ +[0-9]+% #+$");
	expect_match(text, keep_text("^longest +%jd$", drc("longest_chain")));
	expect_match(text, "^all +1000 .*(\n[0-9]+ +[0-9]+ +[0-9]+ +[0-9]+ +[0-9.]+% .*){10}$");
	ck_assert_int_eq(count_lines(control("drc", "3")), count_lines(text) - 7);
	ck_assert_int_eq(count_lines(control("drc", "64K")), count_lines(text) + 10);
	control("set", "drc", "single");
	expect_in(control("drc"), "one lock stands in");
	control("set", "drc", "off");
	expect_match(control("drc"), "^off, 20 buckets, 0 entries");
}
END_TEST

START_TEST(a_wrong_call_ends_with_2_and_says_what_is_right)
{
	static const struct {
		const char *words[5];
		const char *hint;
	} calls[] = {
		{ { "stats", "0" }, "0.1 to 86400" },
		{ { "stats", "nan" }, "0.1 to 86400" },
		{ { "stats", "1s" }, "0.1 to 86400" },
		{ { "stats", "1", "-1" }, "whole number" },
		{ { "stats", "1", "1", "1" }, "stats [--json] [SECONDS [COUNT]]" },
		{ { "top", "-1" }, "0.1 to 86400" },
		{ { "top", "--json" }, "top [SECONDS]" },
		{ { "advise", "" }, "0.1 to 86400" },
		{ { "advise", "1", "1" }, "advise [--json] [SECONDS]" },
		{ { "drc", "0" }, "1 to 65536" },
		{ { "drc", "65537" }, "1 to 65536" },
		{ { "set", "threads" }, "set [--save] NAME VALUE" },
		{ { "get", "--save" }, "write it as: shardnfsctl get" },
		{ { "heat", "1" }, "--help" },
	};

	daemon_start(&server, NULL);
	for (int i = 0; i < COUNT_OF(calls); i++) {
		struct outcome outcome = daemon_control(&server, calls[i].words);

		require(outcome.status == 2 && !outcome.output[0], "call %d ended with %d", i,
			outcome.status);
		expect_in(outcome.errors, calls[i].hint);
	}
}
END_TEST

START_TEST(top_without_a_terminal_points_to_stats)
{
	daemon_start(&server, NULL);

	struct outcome outcome = daemon_control(&server, WORDS("top"));

	ck_assert_int_eq(outcome.status, 1);
	ck_assert_str_eq(outcome.output, "");
	expect_in(outcome.errors, "stats 1");
}
END_TEST

/* The socket is missing at first, and then a dead daemon's. */
START_TEST(with_no_daemon_each_command_says_where_it_looked)
{
	static const char *const calls[][3] = {
		{ "stats" }, { "stats", "1" }, { "top" }, { "drc" }, { "advise" }, { "get" },
	};

	if (_i) {
		daemon_start(&server, NULL);
		daemon_kill(&server);
	}
	for (int i = 0; i < COUNT_OF(calls); i++) {
		struct outcome outcome = daemon_control(&server, calls[i]);

		ck_assert_int_eq(outcome.status, 1);
		expect_in(outcome.errors, keep_text("no daemon answers at %s/", server.state));
	}
}
END_TEST

void add_command_tests(TCase *tests)
{
	tcase_add_test(tests, rates_come_as_often_as_asked_under_one_heading);
	tcase_add_test(tests, rates_add_up_to_the_calls_made_and_end_with_the_daemon);
	tcase_add_test(tests, drc_lists_the_chains_and_as_many_buckets_as_asked);
	tcase_add_test(tests, a_wrong_call_ends_with_2_and_says_what_is_right);
	tcase_add_test(tests, top_without_a_terminal_points_to_stats);
	tcase_add_loop_test(tests, with_no_daemon_each_command_says_where_it_looked, 0, 2);
}
