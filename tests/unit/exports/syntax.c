/* How a file is split into paths, clients and options, and how its mistakes are reported. */
#include <stdlib.h>
#include <string.h>

#include "server/exports/file/file.h"
#include "tests/unit/exports/fixture.h"

static const struct {
	const char *text;
	const char *grants;
} clean[] = {
	{ "", "" },
	{ "# nothing\n\n \t\n#/a *(rw)\n", "" },
	{ "/b y(rw) x\n/a x()\n", "/a x ro;/b y rw;/b x ro;" },
	{ "/a x(rw)", "/a x rw;" },
	{ " \t/a\t\tx(rw) \t y  # z(rw)\n", "/a x rw;/a y ro;" },
	{ "//a/.//b/./ x\n/ y\n/.c/... z", "/ y ro;/.c/... z ro;/a/b x ro;" },
	{ "\"/old films\" \"x(rw)\"", "/old films x rw;" },
	{ "/a/\"b c\"/d x", "/a/b c/d x ro;" },
	{ "\"/jo's #1 (best)\" x", "/jo's #1 (best) x ro;" },
	{ "/f#/jo\u2019s/k\u00f6ln x", "/f#/jo\u2019s/k\u00f6ln x ro;" },
	{ "\"/a\u00a0b\" x", "/a\u00a0b x ro;" },
	{ "/a\\0407/\\303\\266/\"\\042\" x", "/a 7/\xc3\xb6/\" x ro;" },
	{ "/a\\x2db\\04 x", "/a\\x2db\\04 x ro;" },
	{ "/a\\134040 x", "/a\\040 x ro;" },
	{ "/a \\\n  x(rw)\\\n\ty \\  \n z(rw)\n", "/a x rw;/a y ro;/a z rw;" },
	{ "\"/a b\"\\\n\tx(rw)\n", "/a b x rw;" },
	{ "/a x \\\n\n/b y \\", "/a x ro;/b y ro;" },
	{ "# not continued \\\n/a x\n", "/a x ro;" },
	{ "/a x(rw)\r\n\r\n/b y \\\r\n z(rw)\r\n", "/a x rw;/b y ro;/b z rw;" },
	{ "# old Mac\r/a x \\\r y\r/b z\r", "/a x ro;/a y ro;/b z ro;" },
	{ "# still a comment\r/a *(rw)\n", "" },
	{ "\ufeff/a x\n\ufeff/b y\n", "/a x ro;/b y ro;" },
	{ "/a -rw x y(ro) z\n/b x\n", "/a x rw;/a y ro;/a z rw;/b x ro;" },
	{ "/a x -rw y -async z", "/a x ro;/a y rw;/a z rw;" },
	{ "/a x(rw)\n/b x\n/a/ y\n", "/a x rw;/a y ro;/b x ro;" },
	{ "/a x(fsid=1) y(fsid=1)\n/a z(fsid=1)", "/a x ro;/a y ro;/a z ro;" },
};

START_TEST(reads_valid_files_without_diagnostics)
{
	given(clean[_i].text);
	ck_assert_str_eq(diagnostics_text(), "");
	ck_assert_str_eq(grants(), clean[_i].grants);
	assert_round_trip();
}
END_TEST

static const struct {
	const char *line;
	unsigned column;
	const char *advice;
} mistakes[] = {
	/* Linux exports each of these to everyone. */
	{ "/a x (rw)", 6, "remove the space, as in `x(rw)`" },
	{ "/a", 3, "no client for /a" },
	{ "/a # x(rw)", 3, "no client for /a" },
	{ "/a -rw", 7, "no client for /a" },
	{ "/a x -rw", 6, "move `-rw` before the clients" },
	{ "/a (rw)", 4, "write `*(rw)` for everyone" },
	{ "/a x(ro) (rw)", 10, "no client before `(`" },
	{ "/a \\\n# x(rw) \\", 3, "comment on line 3 cuts the continuation" },
	{ "/a \"\"", 4, "the client is empty" },

	{ "x(rw)", 1, "no path" },
	{ "203.0.113.1", 1, "no path" },
	{ "data x", 1, "not absolute" },
	{ "/a/../b x", 1, "goes through `..`" },
	{ "/a /b x(rw)", 4, "a second path" },
	{ "/my\\ files x", 4, "put the path in double quotes" },
	{ "/my files/old x", 5, "put the path in quotes" },
	{ "\"/a x(rw)", 1, "quote is left open" },
	{ "\u201c/a\u201d x", 1, "curly quote" },
	{ "'/a b' x", 1, "single quotes" },
	{ "/\u00e4\u00a0x", 3, "no-break space" },
	{ "/a x\u200b", 5, "zero-width" },
	{ "/a \u2013rw x", 4, "long dash" },
	{ "/a\\000 x", 3, "octal escape" },
	{ "/a\\400 x", 3, "octal escape" },
	{ "/a\x1b x", 3, "control character" },

	{ "/a y(rw) x(rw, async)", 15, "a space or line break in the list" },
	{ "/a \"x(rw, async)\"", 10, "a space in the list" },
	{ "/a x(rw y(ro)", 8, "missing `)`" },
	{ "/a x(rw),y(rw)", 9, "comma between clients" },
	{ "/a x(rw)y(rw)", 9, "put a space before it" },
	{ "/a -(rw) x", 5, "no parentheses" },
	{ "/a x(rw,all_sqash)", 9, "did you mean `all_squash`?" },
	{ "/a -rw,asnyc x", 8, "did you mean `async`?" },
	{ "/a x(readonly)", 6, "did you mean `ro`?" },
	{ "/a x(Async)", 6, "lower case, so write `async`" },
	{ "/a x(rw,soft,timeo=9)", 9, "client's mount option" },
	{ "/a x(frobnicate)", 6, "unknown option `frobnicate`: remove it" },
	{ "/a x(rw=y)", 6, "takes no value" },
	{ "/a x(anonuid)", 6, "needs a value" },
	{ "/a x(anongid=staff)", 6, "`id -g NAME`" },
	{ "/a x(anonuid=4294967296)", 6, "32-bit number" },
	{ "/a x(fsid=disk)", 6, "a UUID" },
	{ "/a x(fsid=0011223344556677-8899aabbccddeeff0)", 6, "a UUID" },
	{ "/a x(sec=sys:krb4)", 6, "does not know `krb4`" },
	{ "/a x(xprtsec=ssl)", 6, "none, tls or mtls" },
	{ "/a cert/", 4, "names no certificate" },
	{ "/a cert/a/b", 4, "not a certificate's name" },
	{ "/a x(mp=mnt)", 6, "absolute path" },
	{ "/a x(squash_uids=1-9,12,rw)", 6, "not enforced" },
	{ "/a x(squash_gids=1)", 6, "not enforced" },

	{ "/a 203.0.113.0/33", 4, "at most /32" },
	{ "/a 203.0.113.0/4294967296", 4, "at most /32" },
	{ "/a 2001:db8::/200", 4, "at most /128" },
	{ "/a 203.0.113.0/(rw)", 4, "prefix after `/` is empty" },
	{ "/a 203.0.113.0/0.0.0.255", 4, "nor a netmask" },
	{ "/a 203.0.113.0/ffff::", 4, "nor a netmask" },
	{ "/a 203.0.113/24", 4, "four numbers" },
	{ "/a 203.0.113.256", 4, "from 0 to 255" },
	{ "/a 203.0.113.010", 4, "leading zeros" },
	{ "/a 203.0.113.1-203.0.113.9", 4, "no ranges" },
	{ "/a 203.0.113.1-9", 4, "no ranges" },
	{ "/a x,y(rw)", 4, "is a list" },
	{ "/a 203.0.113.1?", 4, "wildcards are for names" },
	{ "/a 203.*.113.*", 4, "wildcards are for names" },
	{ "/a [2001:db8::1](rw)", 4, "write `2001:db8::1`" },
	{ "/a [2001:db8::]/64", 4, "write `2001:db8::/64`" },
	{ "/a 2001:db8::*", 4, "not an IPv6 address" },
	{ "/a fe80::1%nosuch0", 4, "interface" },
	{ "/a @203.0.113.0/24", 4, "ZFS" },
	{ "/a @", 4, "names no netgroup" },
	{ "/a .home.test", 4, "write `*.home.test`" },
	{ "/a elm[1-3", 4, "never closed" },
	{ "/a x=y", 4, "not a host name" },

	{ "V4: /pool", 1, "BSD/macOS syntax (`V4:`)" },
	{ "/a /b x y", 4, "BSD/macOS syntax (a second path, `/b`)" },
	{ "/a -alldirs", 4, "\"BSD and macOS\" in docs/exports.md" },
	{ "/a -maproot=0:5 x", 4, "BSD/macOS syntax (`-maproot=0:5`)" },
	{ "/a -r root x", 4, "BSD/macOS syntax (`-r`)" },
	{ "/a -ro,mapall=nobody x", 4, "BSD/macOS syntax (`-ro,mapall=nobody`)" },
	{ "/a x -mapall=7:8:9", 6, "BSD/macOS syntax (`-mapall=7:8:9`)" },
	{ "/a -network 10.1.0.0 -mask 255.255.0.0", 4, "BSD/macOS syntax (`-network`)" },
	{ "/a -network=203.0.113", 4, "BSD/macOS syntax (`-network=203.0.113`)" },
	{ "/a -sec=krb5 -tls -network 2001:db8::/48", 14, "BSD/macOS syntax (`-tls`)" },
	{ "/a -ro -webnfs x", 8, "BSD/macOS syntax (`-webnfs`)" },
	{ "/My\\ Disk -ro -32bitclients x", 15, "BSD/macOS syntax (`-32bitclients`)" },
};

START_TEST(refuses_a_bad_line_and_keeps_its_neighbours)
{
	char *text = must_format("/before x(fsid=7)\n%s\n/next x(rw)\n", mistakes[_i].line);
	char *start = must_format("f:2:%u: error: ", mistakes[_i].column);

	given(text);
	assert_one_diagnostic(start, mistakes[_i].advice);
	ck_assert_uint_eq(diagnostics.errors, 1);
	ck_assert_str_eq(grants(), "/before x ro;/next x rw;");
	free(start);
	free(text);
}
END_TEST

static const struct {
	const char *text;
	const char *grants;
	const char *start;
	const char *advice;
} questionable[] = {
	{ "/a 10.1.2.*(rw)", "/a 10.1.2.0/24 rw;", "f:1:4: warning", "write `10.1.2.0/24`" },
	{ "/a 10.1.*.*", "/a 10.1.0.0/16 ro;", "f:1:4: warning", "write `10.1.0.0/16`" },
	{ "/a 10.*", "/a 10.0.0.0/8 ro;", "f:1:4: warning", "write `10.0.0.0/8`" },
	{ "/a 10.1.2.0", "/a 10.1.2.0 ro;", "f:1:4: warning", "mean `10.1.2.0/24`?" },
	{ "/a 0.0.0.0", "/a 0.0.0.0 ro;", "f:1:4: warning", "mean `*`?" },
	{ "/a 10.1.2.3/16", "/a 10.1.0.0/16 ro;", "f:1:4: note", "host bits" },
	{ "/a x(anonuid=-1)", "/a x ro;", "f:1:6: warning", "write anonuid=65534" },
	{ "/a x rw", "/a x ro;/a rw ro;", "f:1:6: warning", "CLIENT(rw)" },
	{ "/a 10.0.0.0/8 10.1.0.0/16(rw)", "/a 10.0.0.0/8 ro;/a 10.1.0.0/16 rw;", "f:1:15: warning",
	  "shadowed by `10.0.0.0/8`" },
	{ "/a x\n/a/ X(rw)", "/a x ro;", "f:2:5: warning", "(f:1), so this duplicate is ignored" },
	{ "/a 10.0.0.0/8 10.0.0.0/255.0.0.0(rw)", "/a 10.0.0.0/8 ro;", "f:1:15: warning",
	  "duplicate" },
	{ "/a x(pnfs) y(pnfs)\n/b x(pnfs)", "/a x ro;/a y ro;/b x ro;", "f:1:6: note",
	  "no effect" },
};

START_TEST(serves_a_questionable_line_with_a_diagnostic)
{
	given(questionable[_i].text);
	assert_one_diagnostic(questionable[_i].start, questionable[_i].advice);
	ck_assert_uint_eq(diagnostics.errors, 0);
	ck_assert_str_eq(grants(), questionable[_i].grants);
	assert_round_trip();
}
END_TEST

START_TEST(reports_every_bad_line_where_it_stands)
{
	given("/a x(rw) \\\r\n\ty(rx)\r\n/b -alldirs\r\nz(rw)\r\n/c z\r\n");
	ck_assert_uint_eq(diagnostics.errors, 3);
	assert_has_text(diagnostics_text(), "f:2:4: error: unknown option");
	assert_has_text(diagnostics_text(), "f:3:4: error: this is BSD");
	assert_has_text(diagnostics_text(), "f:4:1: error: this line has no path");
	ck_assert_str_eq(grants(), "/c z ro;");
}
END_TEST

START_TEST(refuses_what_is_not_text)
{
	static const char utf16[] = "\xff\xfe/\0a\0 \0x\0";
	static const char with_nul[] = "/a *\0.home.test\n";

	table = export_text_read("f", utf16, sizeof(utf16) - 1, &diagnostics);
	assert_one_diagnostic("f: error", "save it as UTF-8");
	forget_table();
	table = export_text_read("f", with_nul, sizeof(with_nul) - 1, &diagnostics);
	assert_one_diagnostic("f:1:5: error", "control character");
	ck_assert_str_eq(grants(), "");
}
END_TEST

START_TEST(refuses_overlong_words)
{
	char *text = must_format("/%05000d x\n/a x%0300d\n/b x(mp=/%05000d)\n", 0, 0, 0);

	given(text);
	ck_assert_uint_eq(diagnostics.errors, 3);
	ck_assert_str_eq(grants(), "");
	free(text);
}
END_TEST

START_TEST(diagnostics_are_safe_for_a_terminal)
{
	given("/a x(\\033[2J)");
	assert_one_diagnostic("f:1:6: error", "`\\x1b[2J`");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports syntax");
	TCase *lines = exports_case(suite, "lines");

	add_rows(lines, reads_valid_files_without_diagnostics, clean);
	add_rows(lines, refuses_a_bad_line_and_keeps_its_neighbours, mistakes);
	add_rows(lines, serves_a_questionable_line_with_a_diagnostic, questionable);
	tcase_add_test(lines, reports_every_bad_line_where_it_stands);
	tcase_add_test(lines, refuses_what_is_not_text);
	tcase_add_test(lines, refuses_overlong_words);
	tcase_add_test(lines, diagnostics_are_safe_for_a_terminal);
	return suite;
}
