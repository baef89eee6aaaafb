/* The effect of each option, in a file and on the command line. */
#include <stdlib.h>

#include "server/exports/protections.h"
#include "server/exports/render.h"
#include "tests/support/unit/mock_resolver.h"
#include "tests/unit/exports/fixture.h"

#define RO "ro,root_squash,no_all_squash"
#define RW "rw,root_squash,no_all_squash"
#define NOBODY "anonuid=65534,anongid=65534"
#define USUAL ",sync,secure," NOBODY

static const struct export_rule *first_rule(void)
{
	ck_assert_uint_gt(table->count, 0);
	return &table->exports[0].rules[0];
}

static void assert_options(const char *expected)
{
	char *text = export_render_options(&table->exports[0], first_rule());

	ck_assert_str_eq(text, expected);
	free(text);
	assert_round_trip();
}

static const struct {
	const char *written;
	const char *effective;
} meanings[] = {
	{ "x", RO USUAL ",sec=sys" },
	{ "x(,rw,,)", RW USUAL ",sec=sys" },
	{ "x(wdelay,no_subtree_check,acl,no_pnfs)", RO USUAL ",sec=sys" },
	{ "x(rw,no_root_squash,all_squash,async,insecure,crossmnt,nohide,nordirplus,no_auth_nlm)",
	  "rw,no_root_squash,all_squash,async,insecure," NOBODY
	  ",crossmnt,nohide,nordirplus,insecure_locks,sec=sys" },
	{ "-rw,no_root_squash,all_squash,async,insecure,crossmnt,nohide,insecure_locks "
	  "x(ro,root_squash,no_all_squash,sync,secure,nocrossmnt,hide,secure_locks)",
	  RO USUAL ",sec=sys" },
	{ "x(insecure_locks,auth_nlm,rw,ro)", RO USUAL ",sec=sys" },
	{ "-async -insecure,anonuid=5 x(anongid=-2)",
	  RO ",async,insecure,anonuid=5,anongid=4294967294,sec=sys" },
	{ "x(anonuid=-1,anongid=4294967295)", RO USUAL ",sec=sys" },
	{ "x(fsid=root)", RO USUAL ",fsid=0,sec=sys" },
	{ "x(fsid=0x20)", RO USUAL ",fsid=32,sec=sys" },
	{ "x(fsid=0123ABCD-0000-1111-2222-333344445555)",
	  RO USUAL ",fsid=0123abcd000011112222333344445555,sec=sys" },
	{ "x(mp)", RO USUAL ",mountpoint,sec=sys" },
	{ "x(mountpoint=/my\\040disk)", "\"" RO USUAL ",mountpoint=/my disk,sec=sys\"" },

	{ "x(sec=none)", RO USUAL ",sec=none" },
	{ "x(rw,sec=null:unix)", RW USUAL ",sec=sys:none" },
	{ "x(sec=krb5,rw,sec=sys)", RW USUAL ",sec=krb5:sys" },
	{ "x(sec=krb5,rw,sec=sys,ro)", RW USUAL ",sec=krb5,sec=sys," RO },
	{ "x(sec=sys,sec=krb5,rw,no_root_squash,insecure)",
	  RO USUAL ",sec=sys,sec=krb5,rw,no_root_squash,no_all_squash" },
	{ "x(sec=sys,rw,sec=none,ro,all_squash)",
	  RW USUAL ",sec=sys,sec=none,ro,root_squash,all_squash" },
	{ "x(sec=sys,sec=none,rw,sec=sys)", RO USUAL ",sec=sys,sec=none," RW },
	{ "-sec=sys,rw x(ro)", RO USUAL ",sec=sys" },
	{ "x(xprtsec=tls:none)", RO USUAL ",xprtsec=none:tls,sec=sys" },
	{ "x(rw,sec=krb5p:krb5:krb5i)", RW USUAL ",sec=krb5p:krb5:krb5i" },
	{ "x(rw,sec=sys:none,xprtsec=mtls:tls)", RW USUAL ",xprtsec=tls:mtls,sec=sys:none" },
	{ "x(sec=none:krb5)", RO USUAL ",sec=krb5:none" },
	{ "gss/krb5i(rw)", RW USUAL ",sec=krb5i" },
	{ "cert/laptop(secure,xprtsec=none)", RO USUAL ",xprtsec=mtls,sec=sys" },
	{ "cert/*.lab", RO ",sync,insecure,anonuid=65534,anongid=65534,xprtsec=mtls,sec=sys" },
};

START_TEST(options_have_their_effect)
{
	char *line = must_format("/a %s", meanings[_i].written);

	given(line);
	ck_assert_uint_eq(diagnostics.errors, 0);
	assert_options(meanings[_i].effective);
	free(line);
}
END_TEST

static const char *const without_effect[] = {
	"no_wdelay",      "subtree_check", "sign_fh",         "zfs_snapdir",           "pnfs",
	"security_label", "refer=/b@y",    "replicas=/b@y+z", "reexport=auto-fsidnum",
};

START_TEST(an_option_without_effect_gets_a_note)
{
	char *line = must_format("/a x(%s)", without_effect[_i]);

	given(line);
	assert_one_diagnostic("f:1:6: note", "has no effect");
	assert_options(RO USUAL ",sec=sys");
	free(line);
}
END_TEST

static const struct {
	const char *line;
	unsigned enough;
	unsigned too_little;
	const char *warning;
} lacks[] = {
	{ "/a x(rw,sec=krb5i)", EXPORT_HAS_KERBEROS, EXPORT_HAS_TLS,
	  "`sec=krb5i` denies `x` until Kerberos" },
	{ "/a gss/krb5p", EXPORT_HAS_KERBEROS, 0, "until Kerberos is set up" },
	{ "/a x(xprtsec=tls:mtls)", EXPORT_HAS_TLS, EXPORT_HAS_KERBEROS, "until TLS is set up" },
	{ "/a cert/x", EXPORT_HAS_TLS | EXPORT_HAS_AUTHORITY, EXPORT_HAS_TLS, "give --tls-ca" },
};

START_TEST(a_rule_that_admits_nobody_yet_is_warned_of)
{
	struct export_diagnostics found = { 0 };

	given(lacks[_i].line);
	export_table_warn_of_lacks(table, lacks[_i].enough, &found);
	ck_assert_uint_eq(found.count, 0);
	export_table_warn_of_lacks(table, lacks[_i].too_little, &found);
	ck_assert_uint_eq(found.count, 1);
	assert_has_text(found.items[0].message, lacks[_i].warning);
	export_diagnostics_clear(&found);
}
END_TEST

START_TEST(a_rule_holds_what_the_server_needs)
{
	given("\n/a X(sec=krb5,mp,anonuid=3,anongid=4)");
	ck_assert_str_eq(first_rule()->origin, "f:2");
	ck_assert_str_eq(first_rule()->client_text, "X");
	ck_assert_str_eq(first_rule()->mountpoint, "/a");
	ck_assert(first_rule()->options.rights[EXPORT_KRB5].allowed);
	ck_assert_uint_eq(first_rule()->options.anonuid, 3);
	ck_assert_uint_eq(first_rule()->options.anongid, 4);
	ck_assert(!first_rule()->options.rights[EXPORT_AUTH_SYS].allowed);
	ck_assert(!first_rule()->options.rights[EXPORT_AUTH_NONE].allowed);
}
END_TEST

static char *const directories[] = { "/b", "/a", "/b" };

/* Returns the error message, or NULL. */
static char *given_flags(char *client, const char *options)
{
	char *problem = NULL;

	forget_table();
	table = export_table_for_directories(directories, COUNT_OF(directories), &client,
					     client != NULL, options, &problem);
	ck_assert((table == NULL) == (problem != NULL));
	return problem;
}

START_TEST(directories_go_to_loopback_by_default)
{
	ck_assert_pstr_eq(given_flags(NULL, NULL), NULL);
	ck_assert_str_eq(grants(), "/a localhost ro;/b localhost ro;");
	assert_options(RO USUAL ",sec=sys:none");
	ck_assert_str_eq(matched_client("/a", "127.8.9.10"), "localhost");
	ck_assert_str_eq(matched_client("/b", "::1"), "localhost");
	ck_assert_str_eq(matched_client("/a", "203.0.113.1"), "no one");
	ck_assert_uint_eq(mock.lookups, 0);
}
END_TEST

START_TEST(flags_name_clients_and_options)
{
	ck_assert_pstr_eq(given_flags("*.home.test", "rw"), NULL);
	ck_assert_uint_eq(mock.lookups, 0);
	assert_options(RW USUAL ",sec=sys:none");
	ck_assert_str_eq(first_rule()->origin, "--allow *.home.test");
	ck_assert_str_eq(matched_client("/b", "203.0.113.1"), "*.home.test");
	ck_assert_str_eq(matched_client("/b", "127.0.0.1"), "no one");

	ck_assert_pstr_eq(given_flags("*", "sec=sys,mp"), NULL);
	assert_options(RO USUAL ",mountpoint,sec=sys");
	ck_assert_str_eq(table->exports[1].rules[0].mountpoint, "/b");
}
END_TEST

static const struct {
	char *client;
	const char *options;
	const char *problem;
} wrong_flags[] = {
	{ "x", "rw,insecur", "-o: unknown option `insecur`: did you mean `insecure`?" },
	{ "x", "(rw)", "-o: the options take no parentheses" },
	{ "x", "fsid=1", "-o: several directories cannot share one fsid" },
	{ "x(rw)", NULL, "--allow x(rw): a client takes no options here" },
	{ "10.0.0.0/40", "pnfs", "--allow 10.0.0.0/40: the prefix /40 is too long" },
	{ "-*", NULL, "remove the `-`" },
	{ "", NULL, "the client is empty" },
};

START_TEST(a_wrong_flag_is_explained)
{
	char *problem = given_flags(wrong_flags[_i].client, wrong_flags[_i].options);

	ck_assert_ptr_nonnull(problem);
	assert_has_text(problem, wrong_flags[_i].problem);
	free(problem);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports options");
	TCase *file = exports_case(suite, "file");
	TCase *flags = exports_case(suite, "flags");

	add_rows(file, options_have_their_effect, meanings);
	add_rows(file, an_option_without_effect_gets_a_note, without_effect);
	tcase_add_test(file, a_rule_holds_what_the_server_needs);
	add_rows(file, a_rule_that_admits_nobody_yet_is_warned_of, lacks);
	tcase_add_test(flags, directories_go_to_loopback_by_default);
	tcase_add_test(flags, flags_name_clients_and_options);
	add_rows(flags, a_wrong_flag_is_explained, wrong_flags);
	return suite;
}
