/* The files that the daemon reads at its start, and --check. */
#include <string.h>
#include <unistd.h>

#include "tests/box/exports/suite.h"

START_TEST(etc_exports_and_its_directory_are_served)
{
	make_directories(WORDS("media", "old photos", "extra", "draft", "/etc/exports.d"));
	local_file("/etc/exports.d/10-late.exports", SRV "/extra localhost(ro)\n", 0644);
	local_file("/etc/exports.d/9-early.exports", SRV "/extra localhost(rw)\n", 0644);
	local_file("/etc/exports.d/draft.exports.bak", SRV "/draft *\n", 0644);
	serve_exports("\xef\xbb\xbf# Saved on Windows\r\n" SRV "/media\t127.0.0.0/8\r\n"
		      "\"" SRV "/old photos\" -rw,anonuid=7,anongid=8 192.0.2.7 \\\r\n\t127.0.0.1",
		      NULL);

	enter(SRV "/media");
	fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);
	enter(SRV "/old photos");
	expect_acting_as(7, 8);
	enter(SRV "/extra");
	expect_acting_as(NOBODY, NOBODY);
	expect_mount(SRV "/draft", MNT3ERR_ACCES);
	expect_mount(SRV, MNT3ERR_ACCES);
	expect_logged_once("serving " SRV "/media to 127.0.0.0/8 (ro,sync,secure,root_squash)\n");
	expect_logged_once("draft.exports.bak");
}
END_TEST

START_TEST(a_bad_line_grants_nothing_and_the_others_are_served)
{
	make_directories(WORDS("typo", "good"));
	serve_exports(SRV "/typo 127.0.0.1 (rw)\n" SRV "/good" OPEN, NULL);
	expect_mount(SRV "/typo", MNT3ERR_ACCES);
	expect_mount(SRV "/good", MNT3_OK);
	expect_logged_once("/etc/exports:1:25: error: a space before `(`");
}
END_TEST

START_TEST(exports_that_share_an_fsid_are_told_apart_on_the_wire)
{
	static const char exports[] =
		SRV "/pool localhost(crossmnt,fsid=7)\n" SRV
		    "/pool/games localhost(crossmnt,fsid=7)\n" SRV "/other localhost(fsid=7)\n";
	const char *const *paths = WORDS("pool", "pool/games", "other");
	uint64_t fsids[3] = { 0 };

	make_directories(paths);
	serve_exports(exports, NULL);
	reload_with(exports);
	for (int i = 0; paths[i]; i++) {
		struct attributes top =
			attributes_of(mount3(&client, keep_text(SRV "/%s", paths[i])));

		expect_attributes(top, paths[i]);
		fsids[i] = top.fsid;
	}
	ck_assert(fsids[0] == 7 && fsids[1] != 7 && fsids[2] != 7 && fsids[1] != fsids[2]);
}
END_TEST

START_TEST(a_missing_directory_is_served_once_it_is_there)
{
	serve_exports(SRV "/late" OPEN, NULL);
	expect_logged_once("cannot serve " SRV "/late: no such directory");
	expect_mount(SRV "/late", MNT3ERR_NOENT);
	make_directories(WORDS("late"));
	expect_mount(SRV "/late", MNT3_OK);
}
END_TEST

START_TEST(an_export_behind_a_link_is_mounted_by_either_name)
{
	make_directories(WORDS("real", "real/inner"));
	must(symlink("real", "link"));
	serve_exports(SRV "/link" OPEN, NULL);
	ck_assert(same_handle(mount3(&client, SRV "/link/inner"),
			      mount3(&client, SRV "/real/inner")));
}
END_TEST

START_TEST(without_an_exports_file_the_daemon_says_so)
{
	struct outcome start = daemon_try(&server, NULL);

	ck_assert_int_eq(start.status, 1);
	expect_in(start.errors, "/etc/exports");
}
END_TEST

START_TEST(check_prints_the_meaning_and_serves_nothing)
{
	make_directories(WORDS("media"));
	write_exports(SRV "/media -rw 192.0.2.0/255.255.255.0(all_squash)\n");

	struct outcome check = daemon_try(&server, WORDS("--check"));

	ck_assert_int_eq(check.status, 0);
	ck_assert_str_eq(check.errors, "");
	expect_in(check.output, SRV "/media 192.0.2.0/24(rw,root_squash,all_squash,sync,secure,");
	ck_assert(!local_exists(keep_text("%s/handle-key", server.state)));
}
END_TEST

START_TEST(check_reports_every_mistake_of_every_file)
{
	local_directory("/etc/exports.d", 0755);
	local_file("/etc/shardnfs.conf", "threads = many\nprot = 2049\n", 0644);
	local_file("/etc/exports.d/bsd.exports", "/a -maproot=root 192.0.2.7\n", 0644);
	write_exports("/b 192.0.2.7(all_sqash)\n/c\n" SRV "/gone nowhere.test\n");

	struct outcome check = daemon_try(&server, WORDS("--check"));

	ck_assert_int_eq(check.status, 1);
	expect_in(check.errors, "/etc/shardnfs.conf:1:11: error: ");
	expect_in(check.errors, "/etc/shardnfs.conf:2:1: error: there is no setting \"prot\"");
	expect_in(check.errors,
		  "/etc/exports:1:14: error: unknown option `all_sqash`: did you mean");
	expect_in(check.errors, "/etc/exports:2:");
	expect_in(check.errors, "bsd.exports:1:4: error: this is BSD/macOS syntax");
	expect_in(check.errors, SRV "/gone: No such file or directory");
	expect_in(check.errors, "no address is known for the host `nowhere.test`");
}
END_TEST

static const char *const settings_files[] = {
	"exports = /etc/my exports\nmax-xfer = 64K\nthreads = 3\n",
	"\xef\xbb\xbf"
	"exports\t=\t\"/etc/my exports\"\r\n\r\n  max-xfer=64k # small\r\n; why not\r\nthreads = 3",
};

START_TEST(a_settings_file_holds_unless_a_flag_says_otherwise)
{
	local_file("/etc/my exports", SRV OPEN, 0644);
	local_file(_i ? "/etc/other.conf" : "/etc/shardnfs.conf", settings_files[_i], 0644);
	serve_exports("", _i ? WORDS("-n", "5", "--config", "/etc/other.conf") : WORDS("-n", "5"));
	enter(SRV);
	ck_assert_uint_eq(succeeds(nfs3_on(NFS3_FSINFO, root)).info.read_max, 65536);
	expect_in(daemon_control(&server, WORDS("get")).output, "\nthreads = 5\n");
}
END_TEST

/* The first release's `get` printed these two lines, so saved files have them. */
START_TEST(only_the_daemon_warns_about_the_settings_file)
{
	local_file("/etc/shardnfs.conf",
		   keep_text("tcp = no\nudp = no\nstate-dir = %s\n", server.state), 0644);
	serve_exports(SRV OPEN, NULL);
	expect_in(daemon_log(&server), "both are served");

	struct outcome get = program_try(WORDS(program_built("shardnfsctl"), "get"));

	expect_in(get.output, "tcp = yes\nudp = yes\n");
	ck_assert_str_eq(get.errors, "");
}
END_TEST

START_TEST(a_bad_or_missing_settings_file_stops_the_start)
{
	write_exports(SRV OPEN);
	if (_i)
		local_file("/etc/other.conf", "manage-gids = perhaps\n", 0644);

	struct outcome start = daemon_try(&server, WORDS("--config", "/etc/other.conf"));

	ck_assert_int_eq(start.status, 1);
	expect_in(start.errors, _i ? "/etc/other.conf:1:15: error: " : "/etc/other.conf: No such");
}
END_TEST

START_TEST(what_check_prints_reads_back_as_the_same_settings)
{
	write_exports(SRV OPEN);

	char *printed = daemon_try(&server, WORDS("--check", "-n", "7", "--manage-gids", "-t",
						  "--bind", "::1", "--bind", "127.0.0.1"))
				.output;
	const char *exports = strstr(printed, "# Exports");

	ck_assert_ptr_nonnull(exports);
	local_data("/etc/shardnfs.conf", printed, (size_t)(exports - printed), 0644);
	ck_assert_str_eq(program_run(WORDS(program_built("shardnfsd"), "--check")), printed);
}
END_TEST

void add_file_tests(TCase *tests)
{
	tcase_add_test(tests, etc_exports_and_its_directory_are_served);
	tcase_add_test(tests, a_bad_line_grants_nothing_and_the_others_are_served);
	tcase_add_test(tests, exports_that_share_an_fsid_are_told_apart_on_the_wire);
	tcase_add_test(tests, a_missing_directory_is_served_once_it_is_there);
	tcase_add_test(tests, an_export_behind_a_link_is_mounted_by_either_name);
	tcase_add_test(tests, without_an_exports_file_the_daemon_says_so);
	tcase_add_test(tests, only_the_daemon_warns_about_the_settings_file);
	tcase_add_test(tests, check_prints_the_meaning_and_serves_nothing);
	tcase_add_test(tests, check_reports_every_mistake_of_every_file);
	tcase_add_loop_test(tests, a_settings_file_holds_unless_a_flag_says_otherwise, 0,
			    COUNT_OF(settings_files));
	tcase_add_loop_test(tests, a_bad_or_missing_settings_file_stops_the_start, 0, 2);
	tcase_add_test(tests, what_check_prints_reads_back_as_the_same_settings);
}
