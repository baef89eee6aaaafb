/* The keytab, the reasons why a ticket is refused, and --check. */
#include <unistd.h>

#include "tests/kerberos/suite.h"

static bool is_accepted(struct ticket ticket)
{
	return gss_try_establish(&client, ticket, KRB5)->major == GSS_S_COMPLETE;
}

static struct reply ask_to_begin(void)
{
	struct gss_context *context;
	struct reply reply;

	rpc_send_message(&client, gss_begin(&context, TICKET("alice"), KRB5));
	ck_assert(rpc_try_receive_raw(&client, &reply));
	return reply;
}

/* A keytab is two bytes of version, and then its entries. */
static void install_keytab_of(const char *const *principals)
{
	struct xdr keytab = { 0 };

	for (; *principals; principals++) {
		size_t size;
		size_t skipped = keytab.length ? 2 : 0;
		const char *one = local_contents(keytab_of(*principals), &size);

		put_bytes(&keytab, one + skipped, size - skipped);
	}
	local_data("/etc/joined", keytab.bytes, keytab.length, 0600);
	install_keytab("/etc/joined");
}

START_TEST(any_nfs_key_is_accepted_and_no_other)
{
	install_keytab_of(WORDS("host/server.test", "nfs/other.test", SERVICE, "bob"));
	serve_any_flavor(NULL);
	ck_assert(is_accepted(TICKET("alice")));
	ck_assert(is_accepted(TICKET("alice", "nfs/other.test")));
	ck_assert(!is_accepted(TICKET("alice", "host/server.test")));
	ck_assert(!is_accepted(TICKET("alice", "bob")));
}
END_TEST

START_TEST(the_flag_names_another_keytab)
{
	serve_any_flavor(WORDS("--keytab", keytab_of("nfs/other.test")));
	ck_assert(is_accepted(TICKET("alice", "nfs/other.test")));
	ck_assert(!is_accepted(TICKET("alice")));
	expect_cause("127.0.0.1", SERVICE);
}
END_TEST

START_TEST(a_missing_key_version_is_named_and_a_reload_brings_it)
{
	install_keytab(keytab_of(REKEYED_SERVICE));
	serve_any_flavor(NULL);
	for (int try = 0; try < 3; try++)
		ck_assert(!is_accepted(TICKET("alice", REKEYED_SERVICE)));
	expect_cause("127.0.0.1", "lacks its key version");
	expect_logged_once("kvno 3");
	install_keytab_of(WORDS(REKEYED_SERVICE, "newer"));
	control(WORDS("reload"));
	ck_assert(is_accepted(TICKET("alice", REKEYED_SERVICE)));
}
END_TEST

START_TEST(clock_skew_is_named)
{
	int sign = _i ? 1 : -1;

	serve_any_flavor(NULL);
	ck_assert(is_accepted(TICKET("alice", .clock_offset = sign * 60)));
	ck_assert(!is_accepted(TICKET("alice", .clock_offset = sign * 900)));
	expect_cause("127.0.0.1", "clock");
}
END_TEST

START_TEST(without_a_key_the_flavor_is_refused_with_its_cause)
{
	if (_i)
		install_keytab(keytab_of("host/server.test"));
	else
		must(unlink(KEYTAB));
	serve_any_flavor(NULL);
	ck_assert_uint_eq(rpc_auth_error(ask_to_begin()), BAD_CREDENTIAL);
	expect_cause("127.0.0.1", KEYTAB);
}
END_TEST

/* Earlier releases read this option, and admitted nobody. */
START_TEST(an_export_that_demands_kerberos_admits_nobody_until_a_keytab_appears)
{
	must(unlink(KEYTAB));
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p,rw)\n");

	struct machine machine = { client, "client", NLM_V4, .state = 1 };

	expect_mount(SRV, MNT3ERR_ACCES);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	fails(nfs3_on(NFS3_FSINFO, root), NFS3ERR_ACCES);
	ck_assert_uint_ne(
		nlm_ask(&machine, nlm_call(&machine, NLM4_TEST, file, (struct lock){ 0 })).status,
		NLM4_GRANTED);
	expect_in(why_for("127.0.0.1"), "keytab");
	expect_in(check_setup(NULL).output, "keytab");
	install_keytab(keytab_of(SERVICE));
	wait_until(mount3_try(&client, SRV).status == MNT3_OK);
	log_in("alice", KRB5P);
	expect_acting_as(ALICE, ALICE);
}
END_TEST

START_TEST(a_damaged_keytab_is_told_of_and_ends_no_context)
{
	serve_any_flavor(_i ? WORDS("--keytab", KEYTAB) : NULL);
	log_in("alice", KRB5);
	local_file(KEYTAB, "not a keytab\n", 0600);

	struct outcome reload = daemon_control(&server, WORDS("reload"));

	ck_assert_int_eq(reload.status, _i);
	expect_in(keep_text("%s%s", reload.output, reload.errors),
		  "no new Kerberos context can be made");
	ck_assert_str_eq(text_of(file), "text");
	ck_assert(!is_accepted(TICKET("bob")));
	install_keytab(keytab_of(SERVICE));
	ck_assert(is_accepted(TICKET("bob")));
}
END_TEST

START_TEST(the_check_lists_the_keys)
{
	install_keytab_of(WORDS(REKEYED_SERVICE, "newer"));
	write_exports(SRV " *(sec=krb5p)\n");

	struct outcome check = check_setup(NULL);

	ck_assert_int_eq(check.status, 0);
	expect_in(check.output, REKEYED_SERVICE "@" REALM);
	expect_in(check.output, "key version 3");
}
END_TEST

START_TEST(a_keytab_that_was_asked_for_and_is_of_no_use_is_an_error)
{
	const struct {
		const char *path;
		const char *cause;
	} mistakes[] = {
		{ "/etc/missing", "No such file" },
		{ "/etc/passwd", "keytab" },
		{ "/etc/empty", "keytab" },
		{ keytab_of("host/server.test"), "nfs/" },
	};

	local_file("/etc/empty", "", 0600);
	write_exports(SRV " *(sec=krb5p)\n");
	for (int i = 0; i < COUNT_OF(mistakes); i++) {
		struct outcome check = check_setup(WORDS("--keytab", mistakes[i].path));

		ck_assert_msg(check.status == 1, "mistake %d gave %d: %s", i, check.status,
			      check.output);
		expect_in(check.output, mistakes[i].path);
		expect_in(check.output, mistakes[i].cause);
	}
}
END_TEST

START_TEST(the_check_tells_of_a_broken_krb5_conf)
{
	local_file("/etc/krb5.conf", "[libdefaults\n", 0644);
	write_exports(SRV " *(sec=krb5p)\n");
	expect_in(check_setup(NULL).output, "Improper format of Kerberos configuration");
}
END_TEST

void add_keytab_tests(TCase *tests)
{
	tcase_add_test(tests, any_nfs_key_is_accepted_and_no_other);
	tcase_add_test(tests, the_flag_names_another_keytab);
	tcase_add_test(tests, a_missing_key_version_is_named_and_a_reload_brings_it);
	tcase_add_loop_test(tests, clock_skew_is_named, 0, 2);
	tcase_add_loop_test(tests, without_a_key_the_flavor_is_refused_with_its_cause, 0, 2);
	tcase_add_test(tests, an_export_that_demands_kerberos_admits_nobody_until_a_keytab_appears);
	tcase_add_loop_test(tests, a_damaged_keytab_is_told_of_and_ends_no_context, 0, 2);
	tcase_add_test(tests, the_check_lists_the_keys);
	tcase_add_test(tests, a_keytab_that_was_asked_for_and_is_of_no_use_is_an_error);
	tcase_add_test(tests, the_check_tells_of_a_broken_krb5_conf);
}
