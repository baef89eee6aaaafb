/* Replacing the exports while serving. A test's loop index chooses SIGHUP over shardnfsctl. */
#include <signal.h>
#include <unistd.h>

#include "tests/box/exports/suite.h"

#define TAKEN "the exports are reloaded"
#define NOT_TAKEN "not reloaded: the former exports stay in force"

static void hang_up_and_await(const char *outcome)
{
	int before = times_logged(outcome);

	must(kill(server.pid, SIGHUP));
	wait_until(times_logged(outcome) > before);
}

static void reload(bool by_signal, const char *text)
{
	if (by_signal) {
		write_exports(text);
		hang_up_and_await(TAKEN);
	} else {
		reload_with(text);
	}
}

START_TEST(a_reload_reaches_open_connections_and_old_handles)
{
	make_directories(WORDS("old", "new"));
	serve_exports(SRV "/old" OPEN, NULL);
	enter(SRV "/old");

	struct handle file = new_file("file", "text", 0600);

	succeeds(nfs3_write_text(file, 0, "mine"));
	reload(_i, SRV "/old localhost(ro,no_root_squash)\n");
	fails(nfs3_write_text(file, 0, "late"), NFS3ERR_ROFS);
	ck_assert_str_eq(text_of(file), "mine");
	reload(_i, SRV "/old localhost(rw)\n");
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	expect_acting_as(NOBODY, NOBODY);
	reload(_i, SRV "/old 192.0.2.7(rw)\n");
	fails(nfs3_getattr(file), NFS3ERR_ACCES);
	reload(_i, SRV "/new" OPEN);
	fails(nfs3_getattr(file), NFS3ERR_STALE);
	expect_mount(SRV "/new", MNT3_OK);
	reload(_i, SRV "/new" OPEN SRV "/old" OPEN);
	ck_assert_str_eq(text_of(file), "mine");
}
END_TEST

START_TEST(a_retry_is_judged_by_the_new_exports)
{
	serve_exports(SRV OPEN, NULL);
	enter(SRV);

	struct call call = nfs3_mkdir(root, "directory", with_mode(0755));

	succeeds(call);
	reload_with(SRV " 192.0.2.7(rw)\n");
	ck_assert_uint_eq(fails(call, NFS3ERR_ACCES).handle.length, 0);
}
END_TEST

static void expect_reload_refused(bool by_signal, const char *mistake)
{
	if (by_signal) {
		hang_up_and_await(NOT_TAKEN);
	} else {
		struct outcome reload = daemon_control(&server, WORDS("reload"));

		ck_assert_int_eq(reload.status, 1);
		expect_in(reload.errors, mistake);
		expect_in(reload.errors, NOT_TAKEN);
	}
	expect_in(daemon_log(&server), mistake);
	expect_acting_as(0, 0);
	ck_assert_int_eq(times_logged(TAKEN), 0);
}

START_TEST(a_broken_file_keeps_the_exports_in_force)
{
	serve_exports(SRV OPEN, NULL);
	enter(SRV);
	write_exports(SRV " localhost(ro)\n/other *(wr)\n");
	expect_reload_refused(_i, "/etc/exports:2:10: error: ");
	must(unlink("/etc/exports"));
	expect_reload_refused(_i, "No such file or directory");

	write_exports(SRV " localhost(ro)\n");
	local_directory("/etc/exports.d", 0755);
	local_file("/etc/exports.d/more.exports", "/other\n", 0644);
	expect_reload_refused(_i, "/etc/exports.d/more.exports:1:");
	must(unlink("/etc/exports.d/more.exports"));
	hang_up_and_await(TAKEN);
	fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);
}
END_TEST

/* A call that saw no table would fail, and one that saw parts of two would mix their ids. */
START_TEST(calls_during_reloads_see_one_whole_table)
{
	enum {
		RELOADS = 20,
		CALLS = 50
	};
	static const char *const tables[] = {
		SRV " *(rw,anonuid=7,anongid=7)\n/run 192.0.2.7\n",
		"/etc 192.0.2.7\n" SRV " 192.0.2.7 127.0.0.1(rw,anonuid=8,anongid=8)\n",
	};

	serve_exports(tables[0], NULL);
	enter(SRV);
	for (int round = 1; round <= RELOADS; round++) {
		write_exports(tables[round % 2]);
		for (int i = 0; i < CALLS; i++) {
			if (i == CALLS / 4)
				must(kill(server.pid, SIGHUP));
			rpc_send(&client,
				 nfs3_mkdir(root, keep_text("%d.%d", round, i), with_mode(0755)));
		}
		for (int i = 0; i < CALLS; i++) {
			struct result made = nfs3_decode(NFS3_MKDIR, rpc_receive(&client));

			require(made.status == NFS3_OK &&
					made.attributes.uid == made.attributes.gid,
				"MKDIR gave %u, as %u:%u", made.status, made.attributes.uid,
				made.attributes.gid);
		}
		wait_until(times_logged(TAKEN) == round);
		expect_acting_as(7 + round % 2, 7 + round % 2);
	}
}
END_TEST

START_TEST(the_lists_of_exports_follow_a_reload)
{
	make_directories(WORDS("old", "new"));
	serve_exports(SRV "/old" OPEN, NULL);
	reload_with(SRV "/new 192.0.2.0/24\n");
	ck_assert_str_eq(daemon_control(&server, WORDS("exports")).output,
			 SRV "/new 192.0.2.0/24(ro,root_squash,no_all_squash,sync,secure,"
			     "anonuid=65534,anongid=65534,sec=sys) # /etc/exports:1\n");

	struct xdr list = rpc_results(rpc_ask(&client, mount3_call(MOUNT3_EXPORT, NULL)));

	ck_assert(get_bool(&list));

	const char *path = get_text(&list);

	ck_assert_str_eq(path, SRV "/new");
}
END_TEST

void add_reload_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_reload_reaches_open_connections_and_old_handles, 0, 2);
	tcase_add_test(tests, a_retry_is_judged_by_the_new_exports);
	tcase_add_loop_test(tests, a_broken_file_keeps_the_exports_in_force, 0, 2);
	tcase_add_test(tests, calls_during_reloads_see_one_whole_table);
	tcase_add_test(tests, the_lists_of_exports_follow_a_reload);
}
