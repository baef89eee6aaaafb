/* `sec=`, and how a client finds the flavor that an export wants. */
#include "tests/kerberos/suite.h"

enum {
	SYS, /* and then each enum gss_service */
	FLAVORS = KRB5P + 1,
};

static const char *const names[FLAVORS] = { "sys", "krb5", "krb5i", "krb5p" };

static void call_with(int flavor)
{
	if (flavor == SYS)
		become(ALICE, ALICE);
	else
		log_in("alice", flavor);
}

static struct client4 *join_with(int flavor, uint32_t minor)
{
	call_with(flavor);
	return nfs4_start(client, minor, keep_text("%s %u", names[flavor], minor));
}

static const char *flavors_in(struct results results)
{
	const char *text = "";

	for (uint64_t i = 0; i < results.last->count; i++)
		text = keep_text("%s%u ", text, results.last->words[i]);
	return text;
}

START_TEST(an_export_admits_only_its_flavor)
{
	serve_any_flavor(NULL);
	reload_with(keep_text(SRV " *(sec=%s,rw)\n", names[_i]));
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		for (uint32_t minor = 0; minor < 2; minor++)
			fails4(join_with(flavor, minor), flavor == _i ? NFS4_OK : NFS4ERR_WRONGSEC,
			       op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 4));
		fails(nfs3_read(file, 0, 4), flavor == _i ? NFS3_OK : NFS3ERR_ACCES);
		fails(new_mkdir(), flavor == _i ? NFS3_OK : NFS3ERR_ACCES);
	}
}
END_TEST

START_TEST(a_flavor_that_is_not_admitted_is_named)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p)\n");
	call_with(_i);
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	expect_cause("127.0.0.1", "sec=krb5p");
}
END_TEST

START_TEST(rights_differ_by_flavor)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p,rw,sec=sys:krb5:krb5i,ro)\n");
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		call_with(flavor);
		fails(new_mkdir(), flavor == KRB5P ? NFS3_OK : NFS3ERR_ROFS);
	}
}
END_TEST

START_TEST(only_auth_sys_needs_a_reserved_port)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=sys:krb5:krb5i:krb5p)\n");
	call_from(ANN);
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		call_with(flavor);
		fails(nfs3_read(file, 0, 4), flavor == SYS ? NFS3ERR_ACCES : NFS3_OK);
	}
}
END_TEST

START_TEST(a_ticket_does_not_replace_the_address)
{
	serve_any_flavor(NULL);
	reload_with(SRV " " ANN "(sec=krb5)\n");
	log_in("alice", KRB5);
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
}
END_TEST

START_TEST(the_old_spelling_admits_its_flavor_from_any_address)
{
	serve_any_flavor(NULL);
	reload_with(keep_text(SRV " gss/%s(rw)\n", names[_i]));
	call_from(ANN);
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		call_with(flavor);
		fails(new_mkdir(), flavor == _i ? NFS3_OK : NFS3ERR_ACCES);
	}
}
END_TEST

/* Linux sends these with AUTH_SYS, even on a mount with sec=krb5p. */
START_TEST(mount_and_the_lock_manager_take_auth_sys)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p:krb5,rw)\n");

	struct machine machine = { client, "client", NLM_V4, .state = 1 };
	struct mounted mounted = mount3_try(&client, SRV);

	ck_assert(same_handle(mounted.handle, root));
	ck_assert_str_eq(mounted.flavors, "390005 390003 ");
	nlm_gives(GRANTED, LOCK, &machine, 0);
	fails(nfs3_read(file, 0, 4), NFS3ERR_ACCES);
	fails(nfs3_lookup(root, "file"), NFS3ERR_ACCES);
}
END_TEST

static void serve_one_export_for_each_flavor(void)
{
	const char *exports = SRV "/all *(sec=krb5i:sys:krb5p)\n";

	local_directory("all", 0777);
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		local_directory(names[flavor], 0777);
		exports = keep_text("%s" SRV "/%s *(sec=%s)\n", exports, names[flavor],
				    names[flavor]);
	}
	serve_exports(exports, NULL);
}

START_TEST(the_pseudo_root_admits_every_flavor_and_secinfo_tells_each_exports)
{
	static const char *const numbers[FLAVORS] = { "1 ", "390003 ", "390004 ", "390005 " };

	serve_one_export_for_each_flavor();
	for (int flavor = SYS; flavor < FLAVORS; flavor++) {
		struct client4 *self = join_with(flavor, _i);
		struct op above = op_putfh(nfs4_walk(self, SRV));

		for (int wanted = SYS; wanted < FLAVORS; wanted++) {
			struct op secinfo = op_with_name(OP_SECINFO, names[wanted]);

			fails4(self, wanted == flavor ? NFS4_OK : NFS4ERR_WRONGSEC, above,
			       op_lookup(names[wanted]), op_getfh());
			ck_assert_str_eq(flavors_in(succeeds4(self, above, secinfo)),
					 numbers[wanted]);
		}
		ck_assert_str_eq(
			flavors_in(succeeds4(self, above, op_with_name(OP_SECINFO, "all"))),
			"390004 1 390005 ");
	}
}
END_TEST

START_TEST(the_pseudo_root_lists_the_flavors_of_the_exports_below_it)
{
	serve_one_export_for_each_flavor();

	const char *listed =
		flavors_in(succeeds4(join_with(SYS, 1), op_plain(OP_PUTROOTFH),
				     op_with_word(OP_SECINFO_NO_NAME, SECINFO_STYLE4_CURRENT_FH)));

	for (const char *const *each = WORDS("1 ", "390003 ", "390004 ", "390005 "); *each; each++)
		expect_in(listed, *each);
}
END_TEST

/* With other servers, a root that was left at sec=sys hides the Kerberos exports below it. */
START_TEST(a_kerberos_export_is_reached_through_a_root_that_has_only_auth_sys)
{
	local_directory("home", 0777);
	local_file("home/file", "", 0644);
	local_file("beside", "text", 0644);
	serve_exports(SRV " *(fsid=0)\n" SRV "/home *(sec=krb5p,rw)\n", NULL);

	struct client4 *self = join_with(KRB5P, _i);

	nfs4_walk(self, "/home/file");
	ck_assert_uint_ne(nfs4_ask(self, OPS(op_plain(OP_PUTROOTFH), op_lookup("beside"),
					     op_read(ANONYMOUS_STATEID, 0, 4)))
				  .status,
			  NFS4_OK);
}
END_TEST

/* PUTFH lets any flavor pass before SECINFO, and in 4.0 that leaves the handle in place. */
START_TEST(secinfo_opens_no_way_for_a_wrong_flavor)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5p,rw)\n");

	struct client4 *holder = nfs4_start(dial_as("alice", KRB5P), 0, "name");
	struct open_file open = opens(NFS4_OK, holder, .deny = 0);
	struct client4 *other = nfs4_new(client, 0, "other");
	struct op secinfo = op_with_name(OP_SECINFO, "file");

	fails4(other, NFS4ERR_WRONGSEC, op_putfh(root), secinfo, op_getattr(BITS(FATTR4_SIZE)));
	fails4(other, NFS4ERR_WRONGSEC, op_putfh(file), secinfo, op_getattr(BITS(FATTR4_SIZE)));
	fails4(other, NFS4ERR_WRONGSEC, op_putfh(file), secinfo,
	       op_close(open.owner, open.stateid));
	nfs4_close(&open);
}
END_TEST

START_TEST(the_old_spelling_gives_a_stranger_only_the_root_and_no_lock)
{
	local_directory("there", 0777);
	serve_any_flavor(NULL);
	reload_with(SRV " gss/krb5p(rw)\n");

	struct machine machine = { client, "client", NLM_V4, .state = 1 };

	ck_assert_str_eq(mount3_try(&client, SRV).flavors, "390005 ");
	expect_logged_once("admits only `sec=krb5p`");
	expect_mount(SRV "/there", MNT3ERR_ACCES);
	expect_mount(SRV "/missing", MNT3ERR_ACCES);
	ck_assert_uint_ne(
		nlm_ask(&machine, nlm_call(&machine, NLM4_LOCK, file, (struct lock){ 0 })).status,
		NLM4_GRANTED);
}
END_TEST

START_TEST(the_log_shows_the_flavors_of_each_export)
{
	serve_any_flavor(NULL);
	expect_logged_once(",root_squash,sec=sys:krb5:krb5i:krb5p)\n");
}
END_TEST

void add_export_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_export_admits_only_its_flavor, 0, FLAVORS);
	tcase_add_loop_test(tests, a_flavor_that_is_not_admitted_is_named, SYS, KRB5 + 1);
	tcase_add_test(tests, rights_differ_by_flavor);
	tcase_add_test(tests, only_auth_sys_needs_a_reserved_port);
	tcase_add_test(tests, a_ticket_does_not_replace_the_address);
	add_test_of_each_service(tests, the_old_spelling_admits_its_flavor_from_any_address);
	tcase_add_test(tests, mount_and_the_lock_manager_take_auth_sys);
	tcase_add_loop_test(
		tests, the_pseudo_root_admits_every_flavor_and_secinfo_tells_each_exports, 0, 2);
	tcase_add_test(tests, the_pseudo_root_lists_the_flavors_of_the_exports_below_it);
	tcase_add_loop_test(
		tests, a_kerberos_export_is_reached_through_a_root_that_has_only_auth_sys, 0, 2);
	tcase_add_test(tests, secinfo_opens_no_way_for_a_wrong_flavor);
	tcase_add_test(tests, the_old_spelling_gives_a_stranger_only_the_root_and_no_lock);
	tcase_add_test(tests, the_log_shows_the_flavors_of_each_export);
}
