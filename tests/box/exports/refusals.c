/* Every refusal is explained: afterwards in the log, and beforehand by `shardnfsctl why`. */
#include <string.h>
#include <unistd.h>

#include "tests/box/exports/suite.h"
#include "tests/support/box/privilege.h"

static const char *why(const char *address, const char *path)
{
	struct outcome answer = daemon_control(&server, WORDS("why", address, path));

	require(answer.status == 0, "why ended with %d: %.1000s", answer.status, answer.errors);
	return answer.output;
}

static const struct {
	const char *path;
	const char *reason;
} refusals[] = {
	{ SRV "/theirs", SRV "/theirs is exported only to 192.0.2.7 and others (/etc/exports:2): "
			     "add the client 127.0.0.2\n" },
	{ SRV "/kerberos/inner",
	  "`sec=krb5` denies `*` until Kerberos is set up: put an nfs/ key into the keytab "
	  "(/etc/exports:3)\n" },
	{ SRV "/absent", SRV "/absent is not a mount point: mount its disk, or remove `mountpoint` "
			     "(/etc/exports:4)\n" },
	{ SRV "/open/disk",
	  "another filesystem is mounted there, which shows as an empty directory: "
	  "add `crossmnt` (/etc/exports:5)\n" },
	{ SRV "/unlisted", "it is not in any export: correct the path, or export it\n" },
};

START_TEST(a_refused_mount_is_logged_once_as_why_foretold)
{
	make_directories(WORDS("theirs", "kerberos", "absent", "open", "open/disk", "unlisted"));
	sandbox_mount_tmpfs("open/disk", NULL);
	serve_exports("# A comment\n" SRV "/theirs 192.0.2.7 192.0.2.8\n" SRV
		      "/kerberos *(sec=krb5)\n" SRV "/absent *(insecure,mp)\n" SRV "/open" OPEN,
		      NULL);
	for (int i = 0; i < COUNT_OF(refusals); i++) {
		const char *path = refusals[i].path;

		expect_in(why("127.0.0.2", path),
			  keep_text("127.0.0.2 at %s is refused: %s", path, refusals[i].reason));
		ck_assert_int_eq(times_logged("refused"), i);
		for (int try = 0; try < 3; try++) {
			call_from("127.0.0.2");
			expect_mount(path, MNT3ERR_ACCES);
		}
		expect_logged_once(
			keep_text("refused 127.0.0.2 at %s: %s", path, refusals[i].reason));
	}
}
END_TEST

START_TEST(a_refused_call_is_logged_once_for_each_client_and_cause)
{
	serve_exports("\n" SRV " 127.0.0.0/24\n", NULL);
	enter(SRV);
	for (int try = 0; try < 3; try++)
		fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);
	expect_logged_once("refused 127.0.0.1 at " SRV
			   ": it is exported read-only: add `rw` (/etc/exports:2)\n");
	for (uint16_t port = 5000; port < 5003; port++) {
		client = dial((struct route){ .from = "127.0.0.2", .from_port = port });
		fails(nfs3_getattr(root), NFS3ERR_ACCES);
	}
	expect_logged_once("refused 127.0.0.2 at " SRV
			   ": port 5000 is not reserved: add `insecure` (/etc/exports:2)\n");
	call_from("127.0.0.3");
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	ck_assert_int_eq(times_logged("refused"), 3);
	ck_assert_int_eq(daemon_statistic(&server, "rpc.refusals"), 7);
}
END_TEST

static const struct {
	const char *path;
	uint32_t status;
	const char *cause;
} bad_ways[] = {
	{ SRV "/missing", MNT3ERR_NOENT, "no such directory" },
	{ SRV "/link", MNT3ERR_NOTDIR, "a loop of links" },
	{ SRV "/closed/inner", MNT3ERR_ACCES, "permission denied" },
	{ SRV "/state", MNT3ERR_ACCES, "state directory" },
};

START_TEST(a_mount_that_fails_inside_an_export_is_explained_too)
{
	make_directories(WORDS("closed", "closed/inner", "state"));
	must(chmod("closed", 0700));
	must(symlink("link", "link"));
	strcpy(server.state, SRV "/state");
	run_daemon(AS_USER);
	serve_exports(SRV OPEN, NULL);
	for (int i = 0; i < COUNT_OF(bad_ways); i++) {
		const char *start = keep_text("refused 127.0.0.1 at %s: ", bad_ways[i].path);

		expect_in(why("127.0.0.1", bad_ways[i].path), bad_ways[i].cause);
		for (int try = 0; try < 2; try++)
			expect_mount(bad_ways[i].path, bad_ways[i].status);
		expect_logged_once(start);
		expect_in(strstr(daemon_log(&server), start), bad_ways[i].cause);
	}
}
END_TEST

START_TEST(a_flood_of_refusals_does_not_flood_the_log)
{
	enum {
		CALLS = 2000,
		BURST = 100,
		BURST_SECONDS = 10
	};
	time_t began = time(NULL);

	serve_exports(SRV OPEN, NULL);
	for (int i = 0; i < CALLS; i++)
		expect_mount(keep_text("/unlisted/%d", i), MNT3ERR_ACCES);
	ck_assert_int_ge(times_logged("refused"), BURST);
	ck_assert_int_le(times_logged("refused"),
			 BURST * (2 + (time(NULL) - began) / BURST_SECONDS));
}
END_TEST

static void expect_plain_text(const char *text)
{
	for (const char *next = text; *next; next++)
		require(*next == '\n' || (*next >= ' ' && *next <= '~'), "byte %#x in: %.1000s",
			(unsigned char)*next, text);
	ck_assert(!strstr(text, "\nforged"));
	expect_in(text, "%s%n");
}

START_TEST(text_from_a_client_stays_text)
{
	/* A terminal's escapes in 7 and 8 bits, a new line, a format, and a change of direction. */
	const char *name = keep_text("\x1b[2J\x9b\xc2\x9b\r\nforged%%s%%n\xe2\x80%c", 0xae);
	const char *path = keep_text(SRV "/%s", name);

	local_directory(name, 0755);
	serve_exports(SRV OPEN, WORDS("--log-level", "debug"));
	expect_mount(path, MNT3_OK);
	expect_mount(keep_text("/%s", name), MNT3ERR_ACCES);
	expect_mount(keep_text("%s/missing", path), MNT3ERR_NOENT);
	expect_plain_text(daemon_log(&server));
	expect_plain_text(daemon_control(&server, WORDS("clients")).output);
	expect_plain_text(why("127.0.0.1", path));
}
END_TEST

START_TEST(why_tells_the_rights_and_the_deciding_line)
{
	make_directories(WORDS("inner", "disk"));
	sandbox_mount_tmpfs("disk", NULL);
	local_file("/etc/hosts", "192.0.2.9 pi.lab.test\n", 0644);
	serve_exports(SRV " 192.0.2.7(rw,no_root_squash,insecure) 2001:db8::/64\n" SRV
			  " *.lab.test(rw,all_squash,anonuid=7,anongid=8)\n" SRV
			  "/disk 192.0.2.7(nohide)\n",
		      NULL);
	expect_in(why("192.0.2.7", SRV "/inner/"),
		  "192.0.2.7 at " SRV
		  "/inner may read and write, with root as root, from any port\n"
		  "decided by /etc/exports:1: " SRV " 192.0.2.7(rw,no_root_squash,");
	expect_in(
		why("2001:db8::5", SRV),
		"may read (to write, add `rw`), with root as 65534:65534, from a port below 1024");
	expect_in(why("192.0.2.9", SRV), "with every user as 7:8");
	expect_in(why("192.0.2.9", SRV), "decided by /etc/exports:2: ");
	expect_in(why("192.0.2.7", SRV "/disk"), "decided by /etc/exports:3: ");
	expect_in(why("pi.lab.test", SRV), "192.0.2.9 at " SRV " may read and write");
	ck_assert_int_eq(daemon_control(&server, WORDS("why", "no..such", SRV)).status, 2);
	ck_assert_int_eq(daemon_control(&server, WORDS("why", "192.0.2.7", "inner")).status, 2);
}
END_TEST

START_TEST(why_promises_no_squashing_without_privilege)
{
	run_daemon(AS_USER);
	serve_exports(SRV " 192.0.2.7(rw)\n", NULL);
	expect_in(why("192.0.2.7", SRV), "may read and write, with the rights of user 1001, from");
}
END_TEST

void add_refusal_tests(TCase *tests)
{
	tcase_add_test(tests, a_refused_mount_is_logged_once_as_why_foretold);
	tcase_add_test(tests, a_refused_call_is_logged_once_for_each_client_and_cause);
	tcase_add_test(tests, a_mount_that_fails_inside_an_export_is_explained_too);
	tcase_add_test(tests, a_flood_of_refusals_does_not_flood_the_log);
	tcase_add_test(tests, text_from_a_client_stays_text);
	tcase_add_test(tests, why_tells_the_rights_and_the_deciding_line);
	tcase_add_test(tests, why_promises_no_squashing_without_privilege);
}
