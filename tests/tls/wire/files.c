/* The owner's own PEM files: as people save them, with mistakes, and under --check. */
#include <unistd.h>

#include "tests/tls/wire/suite.h"

#define OWN_FILES \
	WORDS("--tls-cert", "/etc/cert.pem", "--tls-key", "/etc/key.pem", "--tls-ca", \
	      "/etc/ca.pem", "--tls-crl", "/etc/crl.pem")

enum form {
	CLEAN,
	CRLF,
	BYTE_ORDER_MARK,
	TEXT_AROUND,
	NO_FINAL_NEWLINE,
	TRAILING_SPACES,
	FORMS,
};

static const char *with_line_ends(const char *text, const char *end)
{
	const char *saved = "";

	for (char *rest = keep_text("%s", text); *rest;)
		saved = keep_text("%s%s%s", saved, strsep(&rest, "\n"), end);
	return saved;
}

static const char *saved_as(enum form form, const char *text)
{
	switch (form) {
	case CRLF:
		return with_line_ends(text, "\r\n");
	case BYTE_ORDER_MARK:
		return keep_text("\xef\xbb\xbf%s", with_line_ends(text, "\r\n"));
	case TEXT_AROUND:
		return keep_text("Bag Attributes\n    friendlyName: server\n\n%s\n# The end\n",
				 text);
	case NO_FINAL_NEWLINE:
		return keep_text("%.*s", (int)strlen(text) - 1, text);
	case TRAILING_SPACES:
		return with_line_ends(text, " \n");
	default:
		return text;
	}
}

static void save_own_files(enum form form)
{
	remove_tls_files();
	local_file("/etc/cert.pem", saved_as(form, own->pem), 0644);
	local_file("/etc/key.pem", saved_as(form, own->key), 0600);
	local_file("/etc/ca.pem", saved_as(form, home->pem), 0644);
	local_file("/etc/crl.pem", saved_as(form, revocation_list(home, desktop)), 0644);
}

static void expect_server_trusted(void)
{
	client = dial((struct route){
		.upgrade = WITH_TLS(.trusted = home, .server_name = "server.test") });
	ck_assert_str_eq(text_of(file), "text");
}

START_TEST(files_work_as_people_save_them)
{
	save_own_files(_i);
	serve_everyone(OWN_FILES);
	expect_server_trusted();
	ck_assert(is_admitted(laptop));
	ck_assert(!is_admitted(desktop));
}
END_TEST

START_TEST(an_intermediate_authority_may_sign_the_servers_certificate_and_revoke_clients)
{
	const struct certificate *office = CERTIFY(home, "Office", .purpose = FOR_SIGNING);
	const struct certificate *lost = CERTIFY(office, "lost");

	save_server_files(CERTIFY(office, "server", WORDS("server.test"), FOR_SERVERS));
	save_tls_file("revoked.pem", revocation_list(office, lost));
	serve_everyone(NULL);
	expect_server_trusted();
	ck_assert(is_admitted(CERTIFY(office, "tablet")) && !is_admitted(lost));
	save_tls_file("revoked.pem", revocation_list(home, office));
	control(WORDS("reload"));
	ck_assert(!is_admitted(CERTIFY(office, "tablet")));
}
END_TEST

START_TEST(the_key_and_the_certificate_may_share_a_file)
{
	remove_tls_files();
	local_file("/etc/both.pem",
		   keep_text("%s%s", _i ? own->key : own->pem, _i ? own->pem : own->key), 0600);
	serve_everyone(WORDS("--tls-cert", "/etc/both.pem", "--tls-key", "/etc/both.pem"));
	expect_server_trusted();
}
END_TEST

START_TEST(there_may_be_several_authorities_each_with_its_list)
{
	const struct certificate *other = CERTIFY(NULL, "Other", .purpose = FOR_SIGNING);
	const struct certificate *lost = CERTIFY(other, "lost");

	save_tls_file("ca.pem", keep_text("%s%s", other->pem, home->pem));
	save_tls_file("revoked.pem", keep_text("%s%s", revocation_list(home, desktop),
					       revocation_list(other, lost)));
	serve_everyone(NULL);
	ck_assert(is_admitted(laptop) && is_admitted(CERTIFY(other, "tablet")));
	ck_assert(!is_admitted(desktop) && !is_admitted(lost));
}
END_TEST

START_TEST(a_mistake_stops_the_start_and_fails_the_check_with_its_cause)
{
	const struct {
		const char *path;
		const char *text; /* NULL removes the file */
		const char *cause;
	} mistakes[] = {
		{ "/etc/cert.pem", NULL, "No such file" },
		{ "/etc/key.pem", NULL, "No such file" },
		{ "/etc/ca.pem", NULL, "No such file" },
		{ "/etc/crl.pem", NULL, "No such file" },
		{ "/etc/cert.pem", "", "certificate" },
		{ "/etc/cert.pem", own->key, "certificate" },
		{ "/etc/cert.pem", keep_text("%.200s", own->pem), "certificate" },
		{ "/etc/key.pem", own->pem, "key" },
		{ "/etc/key.pem", laptop->key, "does not match" },
		{ "/etc/key.pem", encrypted_key(own), "passphrase" },
		{ "/etc/ca.pem", "text\n", "certificate" },
		{ "/etc/crl.pem", "text\n", "revocation" },
	};

	write_exports(SRV EVERYONE);
	for (int i = 0; i < COUNT_OF(mistakes); i++) {
		save_tls_file("ca.pem", home->pem);
		save_own_files(CLEAN);
		if (mistakes[i].text)
			local_file(mistakes[i].path, mistakes[i].text, 0600);
		else
			must(unlink(mistakes[i].path));

		struct outcome check = check_setup(OWN_FILES);

		ck_assert_msg(check.status == 1, "mistake %d gave %d: %s", i, check.status,
			      check.output);
		expect_in(check.output, mistakes[i].path);
		expect_in(check.output, mistakes[i].cause);

		struct outcome start = daemon_try(&server, OWN_FILES);

		ck_assert_int_eq(start.status, 1);
		expect_in(start.errors, mistakes[i].cause);
	}
}
END_TEST

START_TEST(the_check_describes_the_certificates)
{
	write_exports(SRV " cert/laptop\n");

	struct outcome check = check_setup(NULL);

	ck_assert_int_eq(check.status, 0);
	expect_in(check.output, "server.test");
	expect_in(check.output, "ca.pem");
	ck_assert_msg(!strstr(check.output, "warning"), "%s", check.output);
}
END_TEST

static const char *warnings_in(const char *text)
{
	const char *first = strstr(text, "warning");

	return first ? first : "";
}

START_TEST(a_file_that_all_can_read_is_warned_of_only_if_it_has_a_key)
{
	local_file("/etc/open.pem", keep_text("%s%s", own->pem, _i ? own->key : ""), 0644);
	write_exports(SRV EVERYONE);

	struct outcome check = check_setup(WORDS("--tls-cert", "/etc/open.pem"));

	ck_assert_int_eq(check.status, !_i);
	ck_assert_int_eq(strstr(check.output, "any user can read the private key") != NULL, _i);
}
END_TEST

START_TEST(an_expiry_is_warned_of_30_days_ahead)
{
	bool of_authority = _i % 2;
	bool soon = _i / 2;
	time_t left = (soon ? 29L : 31L) * DAY;

	home = CERTIFY(NULL, "Home", .purpose = FOR_SIGNING, .ends = of_authority ? left : 0);
	save_tls_file("ca.pem", home->pem);
	save_server_files(
		CERTIFY(home, "server", .purpose = FOR_SERVERS, .ends = of_authority ? 0 : left));
	serve_exports(SRV " cert/laptop\n", NULL);

	struct outcome check = check_setup(NULL);

	ck_assert_int_eq(check.status, 0);
	for (const char *const *text = WORDS(check.output, daemon_log(&server)); *text; text++) {
		ck_assert_int_eq(strstr(warnings_in(*text), "expires") != NULL, soon);
		if (soon)
			expect_in(warnings_in(*text), of_authority ? "ca.pem" : "server.pem");
	}
}
END_TEST

START_TEST(the_check_finds_a_server_certificate_that_has_expired)
{
	save_server_files(CERTIFY(home, "server", .purpose = FOR_SERVERS, .ends = -DAY));
	write_exports(SRV " cert/laptop\n");
	expect_in(check_setup(NULL).output, "expired");
}
END_TEST

START_TEST(the_check_fails_on_a_server_certificate_that_is_only_for_clients)
{
	save_server_files(laptop);
	write_exports(SRV " cert/laptop\n");

	struct outcome check = check_setup(NULL);

	ck_assert_int_eq(check.status, 1);
	expect_in(check.output, "not for servers");
}
END_TEST

START_TEST(a_list_from_another_authority_is_warned_of)
{
	save_tls_file("revoked.pem",
		      revocation_list(CERTIFY(NULL, "Other", .purpose = FOR_SIGNING), desktop));
	write_exports(SRV " cert/laptop\n");
	expect_in(warnings_in(check_setup(NULL).output), "may revoke nobody");
}
END_TEST

START_TEST(an_overdue_list_is_warned_of_and_still_counts)
{
	save_tls_file("revoked.pem", overdue_list(home, desktop));
	serve_everyone(NULL);
	expect_in(warnings_in(daemon_log(&server)), "was due to be replaced");
	ck_assert(is_admitted(laptop) && !is_admitted(desktop));
}
END_TEST

void add_file_tests(TCase *tests)
{
	tcase_add_loop_test(tests, files_work_as_people_save_them, 0, FORMS);
	tcase_add_test(
		tests,
		an_intermediate_authority_may_sign_the_servers_certificate_and_revoke_clients);
	tcase_add_loop_test(tests, the_key_and_the_certificate_may_share_a_file, 0, 2);
	tcase_add_test(tests, there_may_be_several_authorities_each_with_its_list);
	tcase_add_test(tests, a_mistake_stops_the_start_and_fails_the_check_with_its_cause);
	tcase_add_test(tests, the_check_describes_the_certificates);
	tcase_add_loop_test(tests, a_file_that_all_can_read_is_warned_of_only_if_it_has_a_key, 0,
			    2);
	tcase_add_loop_test(tests, an_expiry_is_warned_of_30_days_ahead, 0, 4);
	tcase_add_test(tests, the_check_finds_a_server_certificate_that_has_expired);
	tcase_add_test(tests, the_check_fails_on_a_server_certificate_that_is_only_for_clients);
	tcase_add_test(tests, a_list_from_another_authority_is_warned_of);
	tcase_add_test(tests, an_overdue_list_is_warned_of_and_still_counts);
}
