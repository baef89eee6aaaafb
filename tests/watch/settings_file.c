/* `set --save` and `reload`, which keep a running daemon and its settings file in step. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/watch/suite.h"
#include "tests/watch/support/load.h"

#define CONFIG "/run/settings"
#define KEPT "drc-hash-size stays as it was set: its line in the file has not changed\n"
#define RELOADED "the exports are reloaded\n"

static void write_settings(const char *text)
{
	local_file(CONFIG ".new", text, 0644);
	must(rename(CONFIG ".new", CONFIG));
}

static void start_with(const char *text, const char *flag)
{
	write_settings(text);
	serve_from_memory(WORDS("--config", CONFIG, flag));
}

static const char *saved_text(void)
{
	return program_run(WORDS("cat", CONFIG));
}

static void expect_failure(const char *const *words, const char *message)
{
	struct outcome outcome = daemon_control(&server, words);

	ck_assert_int_eq(outcome.status, 1);
	expect_in(outcome.errors, message);
}

START_TEST(set_says_what_it_changed_and_only_save_keeps_it)
{
	start_with("# Tuned by hand.\nthreads = 4 # enough\ndrc = single\n", NULL);
	ck_assert_str_eq(control("set", "drc-max-bytes", "65536k"),
			 "drc-max-bytes is now 64M, and was 32M\n");
	ck_assert_str_eq(control("set", "drc", "single"), "drc is already single\n");
	ck_assert_str_eq(control("set", "--save", "threads", "8"),
			 "threads is now 8, and was 4\nthreads = 8 is saved in " CONFIG "\n");
	ck_assert_int_eq(daemon_statistic(&server, "threads.most"), 8);
	ck_assert_int_eq(daemon_control(&server, WORDS("set", "--save", "threads", "x")).status, 2);
	ck_assert_int_eq(daemon_control(&server, WORDS("set", "--save", "port", "7")).status, 2);
	ck_assert_str_eq(saved_text(), "# Tuned by hand.\nthreads = 8 # enough\ndrc = single\n");

	daemon_stop(&server);
	daemon_start(&server, WORDS("--config", CONFIG));
	ck_assert_int_eq(daemon_statistic(&server, "threads.most"), 8);
	ck_assert_int_eq(drc("max_bytes"), 32 << 20);
}
END_TEST

START_TEST(a_save_that_fails_or_will_be_overridden_says_so)
{
	start_with("", "--threads=2");
	expect_in(control("set", "--save", "threads", "3"),
		  "the flag --threads overrides the file");
	write_settings("threads = many\n");
	expect_failure(
		WORDS("set", "--save", "drc", "single"),
		"shardnfsctl: drc is not saved, and will be lost when the daemon stops: " CONFIG
		":1:11: error: ");
	ck_assert_str_eq(saved_text(), "threads = many\n");
	expect_in(control("get"), "drc = single\n");
}
END_TEST

START_TEST(reload_applies_what_has_changed_in_the_file_and_names_the_rest)
{
	start_with("threads = 4\ndrc-hash-size = 100\ndrc-scope = all\n", "--busy-poll-us=5");
	control("set", "drc-hash-size", "200");
	ck_assert_str_eq(control("reload"), RELOADED KEPT);

	write_settings("threads = 6\ndrc-hash-size = 100\nbusy-poll-us = 9\nmax-xfer = 64K\n"
		       "tcp = yes\nmetrics = " PAGE_ADDRESS "\n");
	ck_assert_str_eq(control("reload"),
			 RELOADED "threads is now 6, and was 4\n"
				  "busy-poll-us stays as it is: a flag overrides the file\n"
				  "udp has changed, and needs a restart\n"
				  "max-xfer has changed, and needs a restart\n" KEPT
				  "drc-scope is now changes, and was all\n"
				  "metrics has changed, and needs a restart\n");
	ck_assert_int_eq(daemon_statistic(&server, "threads.most"), 6);
	ck_assert_int_eq(drc("hash_size"), 200);
	expect_match(control("get"), "^busy-poll-us = 5\ntcp = yes\nudp = yes$");
	expect_in(control("reload"), "max-xfer has changed, and needs a restart");
}
END_TEST

START_TEST(a_saved_value_that_is_edited_back_is_a_change_also_for_sighup)
{
	start_with("threads = 4\n", NULL);
	control("set", "--save", "threads", "8");
	write_settings("threads = 4\n");
	must(kill(server.pid, SIGHUP));
	wait_until(strstr(daemon_log(&server), "threads is now 4, and was 8"));
	ck_assert_int_eq(daemon_statistic(&server, "threads.most"), 4);
}
END_TEST

START_TEST(a_file_with_a_mistake_or_none_to_read_changes_no_setting)
{
	start_with("threads = 4\n", NULL);
	write_settings("threads = 8\ndrc = both\n");
	expect_failure(WORDS("reload"), "shardnfsctl: " CONFIG ":2:7: error: drc takes one of");
	must(unlink(CONFIG));
	expect_in(control("reload"), CONFIG " no longer exists");
	must(mkfifo(CONFIG, 0600));
	ck_assert_str_eq(control("reload"), RELOADED);
	ck_assert_int_eq(daemon_statistic(&server, "threads.most"), 4);
	write_settings("threads = 8\nudp = no\n");
	expect_match(control("reload"), "both are served.*\nthreads is now 8, and was 4$");
}
END_TEST

/* Reloads run on threads of their own, so the thread sanitizer watches this one. */
START_TEST(reloads_saves_and_sets_at_once_fail_no_call)
{
	start_with("", NULL);

	struct load *load =
		load_start(new_tcp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 8);

	for (int i = 1; i <= 8; i++) {
		write_settings(keep_text("threads = %d\ndrc-hash-size = %d00\n", i, i));
		must(kill(server.pid, SIGHUP));
		control("set", "drc", i % 2 ? "single" : "sharded");
		control("set", "--save", "busy-poll-us", keep_text("%d", i));
		load_await_progress(load);
	}
	control("reload");
	load_stop(load);
	expect_match(control("get"), "^threads = 8\nbusy-poll-us = 8$");
	ck_assert_int_eq(drc("hash_size"), 800);
}
END_TEST

void add_settings_file_tests(TCase *tests)
{
	tcase_add_test(tests, set_says_what_it_changed_and_only_save_keeps_it);
	tcase_add_test(tests, a_save_that_fails_or_will_be_overridden_says_so);
	tcase_add_test(tests, reload_applies_what_has_changed_in_the_file_and_names_the_rest);
	tcase_add_test(tests, a_saved_value_that_is_edited_back_is_a_change_also_for_sighup);
	tcase_add_test(tests, a_file_with_a_mistake_or_none_to_read_changes_no_setting);
	tcase_add_test(tests, reloads_saves_and_sets_at_once_fail_no_call);
}
