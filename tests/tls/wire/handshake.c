/* What a handshake may offer, and which clients' certificates get through it. */
#include <unistd.h>

#include "tests/tls/wire/suite.h"

START_TEST(the_server_proves_its_name_and_sends_nothing_after_the_handshake)
{
	serve_everyone(NULL);
	client = dial((struct route){
		.upgrade = WITH_TLS(.trusted = home, .server_name = "server.test") });
	ck_assert_str_eq(text_of(file), "text");
	ck_assert_int_eq(gnutls_protocol_get_version(tls_session(&client)), GNUTLS_TLS1_3);
	ck_assert_uint_eq(tls_late_messages(&client), 0);
	ck_assert_int_eq(tls_statistic("handshakes"), 1);
}
END_TEST

START_TEST(each_cipher_of_the_linux_client_works)
{
	static const char *const ciphers[] = { "AES-128-GCM", "AES-256-GCM", "CHACHA20-POLY1305" };

	serve_everyone(NULL);
	for (int i = 0; i < COUNT_OF(ciphers); i++) {
		const char *only = keep_text("NORMAL:-CIPHER-ALL:+%s", ciphers[i]);

		client = dial((struct route){ .upgrade = WITH_TLS(.priorities = only) });
		ck_assert_str_eq(text_of(file), "text");
	}
}
END_TEST

START_TEST(sunrpc_is_chosen_if_it_is_offered)
{
	gnutls_datum_t chosen;

	serve_everyone(NULL);
	client = dial((struct route){
		.upgrade = WITH_TLS(.alpn = _i ? WORDS("h2", "sunrpc") : WORDS("sunrpc")) });
	rpc_ping(&client);
	must_tls(gnutls_alpn_get_selected_protocol(tls_session(&client), &chosen));
	ck_assert_str_eq(keep_text("%.*s", (int)chosen.size, chosen.data), "sunrpc");
}
END_TEST

START_TEST(a_client_that_offers_only_other_protocols_is_refused)
{
	serve_everyone(NULL);
	ck_assert(!tls_try(&client, (struct tls_options){ .alpn = WORDS("h2", "sunrpc2") }));
	ck_assert_int_eq(gnutls_alert_get(tls_session(&client)), GNUTLS_A_NO_APPLICATION_PROTOCOL);
	expect_cause("127.0.0.1", "sunrpc");
}
END_TEST

START_TEST(tls_1_2_is_refused)
{
	serve_everyone(NULL);
	ck_assert(!tls_try(&client,
			   (struct tls_options){ .priorities = "NORMAL:-VERS-ALL:+VERS-TLS1.2" }));
	expect_cause("127.0.0.1", "TLS 1.3");
}
END_TEST

START_TEST(a_client_that_distrusts_the_server_is_explained)
{
	const struct certificate *other = CERTIFY(NULL, "Other", .purpose = FOR_SIGNING);

	serve_everyone(NULL);
	ck_assert(!tls_try(&client, (struct tls_options){ .trusted = other }));
	must_tls(gnutls_alert_send(tls_session(&client), GNUTLS_AL_FATAL, GNUTLS_A_UNKNOWN_CA));
	expect_cause("127.0.0.1", "server's certificate");
}
END_TEST

enum flaw {
	UNKNOWN_AUTHORITY,
	AUTHORITY_OF_THE_SAME_NAME,
	SELF_SIGNED,
	SIGNED_BY_A_CLIENT,
	EXPIRED,
	NOT_YET_VALID,
	REVOKED,
	NOT_FOR_CLIENTS,
	FLAWS,
};

static const char *const causes[FLAWS] = {
	[UNKNOWN_AUTHORITY] = "unknown authority",
	[AUTHORITY_OF_THE_SAME_NAME] = "unknown authority",
	[SELF_SIGNED] = "unknown authority",
	[SIGNED_BY_A_CLIENT] = "not a CA",
	[EXPIRED] = "expired",
	[NOT_YET_VALID] = "not valid",
	[REVOKED] = "revoked",
	[NOT_FOR_CLIENTS] = "not for clients",
};

static const struct certificate *flawed(enum flaw flaw)
{
	switch (flaw) {
	case UNKNOWN_AUTHORITY:
		return CERTIFY(CERTIFY(NULL, "Other", .purpose = FOR_SIGNING), "tablet");
	case AUTHORITY_OF_THE_SAME_NAME:
		return CERTIFY(CERTIFY(NULL, "Home", .purpose = FOR_SIGNING), "tablet");
	case SELF_SIGNED:
		return CERTIFY(NULL, "tablet");
	case SIGNED_BY_A_CLIENT:
		return CERTIFY(laptop, "tablet");
	case EXPIRED:
		return CERTIFY(home, "tablet", .ends = -DAY);
	case NOT_YET_VALID:
		return CERTIFY(home, "tablet", .begins = DAY);
	case NOT_FOR_CLIENTS:
		return CERTIFY(home, "tablet", .purpose = FOR_SERVERS);
	default:
		return CERTIFY(home, "tablet");
	}
}

START_TEST(a_bad_certificate_fails_the_handshake_and_its_cause_is_told_once)
{
	const struct certificate *bad = flawed(_i);

	if (_i == REVOKED)
		save_tls_file("revoked.pem", revocation_list(home, bad));
	serve_everyone(NULL);
	for (int try = 0; try < 3; try++)
		ck_assert(!is_admitted(bad));
	wait_until(tls_statistic("failed_handshakes") == 3);
	expect_logged_once("\"tablet\"");
	expect_cause("127.0.0.1", causes[_i]);
	ck_assert(!strstr(why_for("127.0.0.2"), "tablet"));
	ck_assert(is_admitted(laptop));
	ck_assert(is_admitted(NULL));
}
END_TEST

START_TEST(a_name_in_a_certificate_stays_text_in_the_log)
{
	serve_everyone(NULL);
	ck_assert(!is_admitted(CERTIFY(NULL, "tablet\033[2J\nshardnfsd: forged")));
	expect_cause("127.0.0.1", "unknown authority");
	ck_assert(!strchr(daemon_log(&server), '\033') && !strchr(why_for("127.0.0.1"), '\033'));
	ck_assert_int_eq(times_logged("\nshardnfsd: forged"), 0);
}
END_TEST

START_TEST(a_client_may_show_a_chain_with_an_intermediate_authority)
{
	serve_everyone(NULL);
	reload_with(SRV " cert/tablet\n");
	client = dial_showing(CERTIFY(CERTIFY(home, "Office", .purpose = FOR_SIGNING), "tablet"));
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(without_an_authority_a_certificate_counts_for_nothing)
{
	must(unlink(tls_path("ca.pem")));
	serve_everyone(NULL);
	call_by(AS_LAPTOP);
	ck_assert_str_eq(text_of(file), "text");
	reload_with(SRV " cert/* *(insecure,xprtsec=mtls)\n");
	fails(nfs3_getattr(file), NFS3ERR_ACCES);
}
END_TEST

void add_handshake_tests(TCase *tests)
{
	tcase_add_test(tests, the_server_proves_its_name_and_sends_nothing_after_the_handshake);
	tcase_add_test(tests, each_cipher_of_the_linux_client_works);
	tcase_add_loop_test(tests, sunrpc_is_chosen_if_it_is_offered, 0, 2);
	tcase_add_test(tests, a_client_that_offers_only_other_protocols_is_refused);
	tcase_add_test(tests, tls_1_2_is_refused);
	tcase_add_test(tests, a_client_that_distrusts_the_server_is_explained);
	tcase_add_loop_test(tests, a_bad_certificate_fails_the_handshake_and_its_cause_is_told_once,
			    0, FLAWS);
	tcase_add_test(tests, a_name_in_a_certificate_stays_text_in_the_log);
	tcase_add_test(tests, a_client_may_show_a_chain_with_an_intermediate_authority);
	tcase_add_test(tests, without_an_authority_a_certificate_counts_for_nothing);
}
