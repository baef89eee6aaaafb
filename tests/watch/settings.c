/* `set` and `get`. tests/retry/tuning.c shows that no `set` loses a saved reply. */
#include <string.h>

#include "tests/watch/suite.h"
#include "tests/watch/support/load.h"

/* A bucket's own figures start afresh with a new hash size. */
static void expect_no_counter_to_fall(json_t *before, json_t *after)
{
	const char *name;
	json_t *value;

	json_object_foreach (before, name, value) {
		if ((strstr(name, "_total") || strstr(name, "_procedures_")) &&
		    !strstr(name, "_hottest_"))
			require(json_real_value(part(after, name)) >= json_real_value(value),
				"%s fell", name);
	}
}

START_TEST(every_live_setting_changes_under_load_and_counters_only_grow)
{
	static const char *const changes[][2] = {
		{ "threads", "1" },         { "drc-hash-size", "500" }, { "drc", "single" },
		{ "threads", "24" },        { "drc-scope", "all" },     { "log-level", "error" },
		{ "drc-max-bytes", "64K" }, { "drc", "off" },           { "drc-hash-size", "auto" },
		{ "drc", "sharded" },       { "threads", "auto" },      { "log-level", "debug" },
	};
	static const char *const procedures[] = { "write", "getattr", "remove" };

	serve_from_memory(WORDS("--metrics", PAGE_ADDRESS, "--drc-hash-size", "100"));

	struct handle file = new_file("file", "", 0644);
	struct load *loads[] = {
		load_start(new_tcp_client(), nfs3_write_text(file, 0, "new"), NFS3_OK, 8),
		load_start(new_tcp_client(), nfs3_getattr(file), NFS3_OK, 8),
		load_start(new_udp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 8),
	};
	json_t *before = read_page();

	for (int i = 0; i < COUNT_OF(changes); i++) {
		control("set", changes[i][0], changes[i][1]);
		expect_in(control("get"), keep_text("%s = %s\n", changes[i][0], changes[i][1]));
		for (int j = 0; j < COUNT_OF(loads); j++)
			load_await_progress(loads[j]);
		if (!matches(changes[i][0], "^(drc|drc-hash-size|threads)$"))
			continue; /* only these replace what holds counters */

		json_t *after = read_page();

		expect_no_counter_to_fall(before, after);
		before = after;
	}

	int64_t total = 2; /* the MNT and the LOOKUP */

	for (int i = 0; i < COUNT_OF(loads); i++) {
		int64_t calls = load_stop(loads[i]);

		ck_assert_int_eq(figure(read_stats(), "procedures", "nfs3", procedures[i], "calls"),
				 calls);
		total += calls;
	}

	json_t *stats = read_stats();

	ck_assert_int_eq(figure(stats, "rpc", "calls"), total);
	ck_assert_int_eq(figure(stats, "clients", "127.0.0.1", "calls"), total);
	ck_assert_int_eq(figure(stats, "exports", server.directory, "calls"), total);
}
END_TEST

START_TEST(the_log_level_takes_effect)
{
	serve_from_memory(NULL);
	control("set", "log-level", "error");
	control("set", "threads", "3");
	mount3(&client, server.directory);
	ck_assert(!matches(daemon_log(&server), "is now|127.0.0.1 mounted"));
	control("set", "log-level", "debug");
	mount3(&client, server.directory);
	expect_in(daemon_log(&server), "127.0.0.1 mounted");
}
END_TEST

START_TEST(a_refusal_names_the_setting_and_its_range)
{
	static const char *const refused[][3] = {
		{ "threads", "-1", "threads takes auto, or 1 to 1024" },
		{ "drc", "both", "drc takes one of sharded|single|off" },
		{ "drc-hash-size", "2M", "drc-hash-size takes auto, or 1 to 1048576" },
		{ "drc-max-bytes", "65G", "drc-max-bytes takes 4K to 64G" },
		{ "drc-scope", "", "drc-scope takes one of changes|all" },
		{ "log-level", "loud", "log-level takes one of error|warning|info|debug" },
		{ "metrics", PAGE_ADDRESS, "restart with --metrics" },
		{ "check", "yes", "there is no setting \"check\"" },
	};

	daemon_start(&server, NULL);

	const char *before = control("get");

	for (int i = 0; i < COUNT_OF(refused); i++) {
		struct outcome outcome =
			daemon_control(&server, WORDS("set", refused[i][0], refused[i][1]));

		ck_assert_int_eq(outcome.status, 2);
		expect_in(outcome.errors, refused[i][2]);
	}
	ck_assert_str_eq(control("get"), before);
}
END_TEST

static const char *const exports_files[] = { NULL, "/run/a \"b\" #;\\\u00e9" };

START_TEST(what_get_prints_starts_the_same_daemon)
{
	const char *exports = exports_files[_i];
	const char *directory = exports ? NULL : server.directory;

	if (exports) {
		local_file(exports, keep_text("%s" OPEN, server.directory), 0644);
		server.directory[0] = '\0';
	}
	daemon_start(&server,
		     WORDS("--metrics", "[::1]:9049", "-t", "--bind", "127.0.0.1", "--bind", "::1",
			   exports ? "--exports" : "--allow", exports ? exports : "127.0.0.0/8"));
	control("set", "drc-max-bytes", "5000");
	control("set", "threads", "3");

	const char *settings = control("get");

	expect_in(settings, "drc-max-bytes = 5000\n");
	daemon_stop(&server);
	local_file("/run/settings", settings, 0644);
	program_run(WORDS(program_built("shardnfsd"), "--config", "/run/settings", "--check",
			  directory));

	struct daemon plain = { .log_path = server.log_path };

	daemon_start(&plain, WORDS("--config", "/run/settings", directory));
	ck_assert_str_eq(control("get"), settings);
	daemon_stop(&plain);
}
END_TEST

void add_setting_tests(TCase *tests)
{
	tcase_add_test(tests, every_live_setting_changes_under_load_and_counters_only_grow);
	tcase_add_test(tests, the_log_level_takes_effect);
	tcase_add_test(tests, a_refusal_names_the_setting_and_its_range);
	tcase_add_loop_test(tests, what_get_prints_starts_the_same_daemon, 0,
			    COUNT_OF(exports_files));
}
