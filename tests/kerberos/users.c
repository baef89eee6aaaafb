/* Principals as local users, and NFSv4's names for owners. */
#include <unistd.h>

#include "tests/kerberos/suite.h"

START_TEST(two_users_cannot_read_each_others_private_files)
{
	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5:krb5i:krb5p,rw)\n");
	log_in("nfs/client.test", KRB5I);
	speak_for_case(_i, 1);
	succeeds(nfs3_getattr(root)); /* in version 4, the machine's principal makes the client */

	struct identity alice = gss_identity(log_in("alice", KRB5P));
	struct handle alices = succeeds(nfs3_create(root, "a", GUARDED, with_mode(0600))).handle;

	log_in("bob", KRB5);

	struct handle bobs = succeeds(nfs3_create(root, "b", GUARDED, with_mode(0600))).handle;

	succeeds(nfs3_read(bobs, 0, 1));
	fails(nfs3_read(alices, 0, 1), NFS3ERR_ACCES);
	client.identity = alice;
	succeeds(nfs3_read(alices, 0, 1));
	fails(nfs3_read(bobs, 0, 1), NFS3ERR_ACCES);
}
END_TEST

START_TEST(a_keytab_is_all_that_is_needed)
{
	must(unlink("/etc/idmapd.conf"));
	serve_any_flavor(NULL);
	log_in("alice", KRB5);
	expect_acting_as(ALICE, ALICE);
}
END_TEST

START_TEST(a_user_has_all_groups_of_the_servers_name_service)
{
	enum {
		GROUPS = 300,
		FIRST = 3000,
	};

	for (int i = 0; i < GROUPS; i++)
		append_to("/etc/group", keep_text("group%d:x:%d:alice\n", i, FIRST + i));
	serve_any_flavor(NULL);
	for (const char *const *user = WORDS("alice", "bob"); *user; user++) {
		log_in(*user, KRB5);
		for (int i = 0; i < GROUPS; i += GROUPS - 1) {
			local_give("file", 0, FIRST + i, 0640);
			fails(nfs3_read(file, 0, 4), user[1] ? NFS3_OK : NFS3ERR_ACCES);
		}
	}
}
END_TEST

START_TEST(an_unmapped_principal_is_anonymous_and_the_log_says_so)
{
	static const char *const unmapped[] = { "stranger", "nfs/client.test", "alice/admin" };

	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5,rw,no_root_squash,anonuid=77,anongid=78)\n");
	for (int try = 0; try < 2; try++) {
		log_in(unmapped[_i], KRB5);
		expect_acting_as(77, 78);
	}
	expect_cause("127.0.0.1", keep_text("%s@" REALM, unmapped[_i]));
	expect_logged_once(keep_text("%s@" REALM, unmapped[_i]));
}
END_TEST

START_TEST(squashing_applies_to_principals)
{
	serve_any_flavor(NULL);
	log_in("root", KRB5);
	expect_acting_as(NOBODY, NOBODY);
	reload_with(SRV " *(sec=krb5,rw,no_root_squash,sec=krb5i,all_squash,anonuid=77)\n");
	expect_acting_as(0, 0);
	log_in("alice", KRB5I);
	expect_acting_as(77, NOBODY);
}
END_TEST

START_TEST(idmapd_conf_or_krb5_conf_maps_a_principal_to_another_name)
{
	if (_i)
		append_to("/etc/idmapd.conf", "[Translation]\nMethod = static,nsswitch\n"
					      "[Static]\nstranger@" REALM " = alice\n");
	else
		local_file("/etc/krb5.conf",
			   "[libdefaults]\ndefault_realm = " REALM "\n[realms]\n" REALM " = {\n"
			   "auth_to_local = RULE:[1:$1](stranger)s/.*/alice/\n}\n",
			   0644);
	serve_any_flavor(NULL);
	local_give("file", 0, STAFF, 0640);
	log_in("stranger", KRB5);
	expect_acting_as(ALICE, ALICE);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_namesake_from_a_foreign_realm_is_not_the_local_user)
{
	local_file("/etc/idmapd.conf", "[General]\nDomain = other.test\n", 0644);
	local_file("/etc/krb5.conf", "[libdefaults]\ndefault_realm = OTHER.TEST\n", 0644);
	if (_i)
		append_to("/etc/idmapd.conf", "Local-Realms = OTHER.TEST," REALM "\n");
	serve_any_flavor(NULL);
	log_in("alice", KRB5);
	expect_acting_as(_i ? ALICE : NOBODY, _i ? ALICE : NOBODY);
}
END_TEST

static const char *owners_in(struct attributes4 attributes)
{
	return keep_text("%s %s", value_of(attributes, FATTR4_OWNER).text,
			 value_of(attributes, FATTR4_OWNER_GROUP).text);
}

static const char *owners_seen_by(struct client4 *self)
{
	return owners_in(nfs4_attributes_of(self, file, BITS(FATTR4_OWNER, FATTR4_OWNER_GROUP)));
}

START_TEST(owners_are_names_under_kerberos_and_numbers_otherwise)
{
	serve_any_flavor(NULL);
	local_give("file", ALICE, STAFF, 0644);

	struct client4 *named = nfs4_start(dial_as("bob", KRB5), _i, "named");
	struct op listing = op_readdir((struct cursor){ 0 }, 4096, 4096,
				       BITS(FATTR4_OWNER, FATTR4_OWNER_GROUP));

	ck_assert_str_eq(owners_seen_by(named), "alice@" DOMAIN " staff@" DOMAIN);
	ck_assert_str_eq(
		owners_in(succeeds4(named, op_putfh(root), listing).last->entries->attributes),
		"alice@" DOMAIN " staff@" DOMAIN);
	succeeds4(named, op_putfh(file),
		  op_with_attributes(
			  OP_VERIFY,
			  with_value(FATTR4_OWNER, (struct value4){ .text = "alice@" DOMAIN })));
	ck_assert_str_eq(owners_seen_by(nfs4_start(client, _i, "numbered")), "1001 2000");
	local_give("file", 4242, 4343, 0644);
	ck_assert_str_eq(owners_seen_by(named), "4242 4343");
}
END_TEST

START_TEST(an_owner_is_set_by_name_or_by_number)
{
	static const struct {
		const char *text;
		int attribute;
		uint32_t status;
		uid_t uid;
		gid_t gid;
	} steps[] = {
		{ "alice@" DOMAIN, FATTR4_OWNER, NFS4_OK, ALICE, 0 },
		{ "staff@EXAMPLE.test", FATTR4_OWNER_GROUP, NFS4_OK, ALICE, STAFF },
		{ "1002", FATTR4_OWNER, NFS4_OK, BOB, STAFF },
		{ "unknown@" DOMAIN, FATTR4_OWNER, NFS4ERR_BADOWNER, BOB, STAFF },
		{ "staff@" DOMAIN, FATTR4_OWNER, NFS4ERR_BADOWNER, BOB, STAFF },
		{ "alice@other.test", FATTR4_OWNER, NFS4ERR_BADOWNER, BOB, STAFF },
		{ "unknown@" DOMAIN, FATTR4_OWNER_GROUP, NFS4ERR_BADOWNER, BOB, STAFF },
	};

	serve_any_flavor(NULL);
	reload_with(SRV " *(sec=krb5,rw,no_root_squash)\n");

	struct client4 *self = nfs4_start(dial_as("root", KRB5), 1, "name");

	for (int i = 0; i < COUNT_OF(steps); i++) {
		struct value4 value = { .text = steps[i].text };
		uint32_t status =
			nfs4_ask(self, OPS(op_putfh(file),
					   op_setattr(ANONYMOUS_STATEID,
						      with_value(steps[i].attribute, value))))
				.status;
		struct stat now = local_status("file");

		ck_assert_msg(status == steps[i].status && now.st_uid == steps[i].uid &&
				      now.st_gid == steps[i].gid,
			      "%s gave %u, and the owner %u:%u", steps[i].text, status, now.st_uid,
			      now.st_gid);
	}
}
END_TEST

START_TEST(an_acl_has_names_too)
{
	const struct ace aces[] = {
		{ ACE4_ACCESS_ALLOWED_ACE_TYPE, 0, ACE4_READ_DATA, "OWNER@" },
		{ ACE4_ACCESS_ALLOWED_ACE_TYPE, 0, ACE4_READ_DATA, "bob@" DOMAIN },
	};
	bool named = false;

	serve_any_flavor(NULL);
	local_give("file", ALICE, ALICE, 0600);

	struct client4 *self = nfs4_start(dial_as("alice", KRB5), 1, "name");
	struct value4 acl = { .number = COUNT_OF(aces), .aces = aces };

	succeeds4(self, op_putfh(file), op_setattr(ANONYMOUS_STATEID, with_value(FATTR4_ACL, acl)));
	acl = value_of(nfs4_attributes_of(self, file, BITS(FATTR4_ACL)), FATTR4_ACL);
	for (uint64_t i = 0; i < acl.number; i++)
		named |= strcmp(acl.aces[i].who, "bob@" DOMAIN) == 0;
	ck_assert(named);
	log_in("bob", KRB5);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

enum look_up {
	OF_A_PRINCIPAL,
	OF_AN_OWNERS_NAME,
	OF_AN_OWNERS_NUMBER,
	LOOK_UPS,
};

static void send_what_needs(enum look_up look_up, struct client4 *asker)
{
	struct value4 bob = { .text = "bob@" DOMAIN };
	struct gss_context *context;

	if (look_up == OF_A_PRINCIPAL)
		rpc_send_message(&asker->rpc, gss_begin(&context, TICKET("bob"), KRB5));
	else
		rpc_send(
			&asker->rpc,
			nfs4_call(asker, OPS(op_putfh(file),
					     look_up == OF_AN_OWNERS_NAME
						     ? op_getattr(BITS(FATTR4_OWNER))
						     : op_setattr(ANONYMOUS_STATEID,
								  with_value(FATTR4_OWNER, bob)))));
}

/* More look-ups hang than the pool has slots. */
START_TEST(a_name_service_that_hangs_holds_up_no_other_client)
{
	struct client4 *askers[4];
	struct reply reply;

	serve_any_flavor(WORDS("-n", "2"));
	local_give("file", BOB, BOB, 0666);
	for (int i = 0; i < COUNT_OF(askers); i++)
		askers[i] = nfs4_start(dial_as("alice", KRB5), 1, keep_text("%d", i));
	log_in("alice", KRB5P);
	expect_acting_as(ALICE, ALICE);

	int stall = local_stall("/etc/passwd");

	for (int i = 0; i < COUNT_OF(askers); i++)
		send_what_needs(_i, askers[i]);
	local_await_blocked_open(stall);
	expect_acting_as(ALICE, ALICE);
	become(BOB, BOB);
	expect_acting_as(BOB, BOB);
	close(stall);
	for (int i = 0; i < COUNT_OF(askers); i++)
		ck_assert(rpc_try_receive_raw(&askers[i]->rpc, &reply) && !reply.denied);
}
END_TEST

void add_user_tests(TCase *tests)
{
	tcase_add_loop_test(tests, two_users_cannot_read_each_others_private_files, 0,
			    IN_BOTH_VERSIONS(1));
	tcase_add_test(tests, a_keytab_is_all_that_is_needed);
	tcase_add_test(tests, a_user_has_all_groups_of_the_servers_name_service);
	tcase_add_loop_test(tests, an_unmapped_principal_is_anonymous_and_the_log_says_so, 0, 3);
	tcase_add_test(tests, squashing_applies_to_principals);
	tcase_add_loop_test(tests, idmapd_conf_or_krb5_conf_maps_a_principal_to_another_name, 0, 2);
	tcase_add_loop_test(tests, a_namesake_from_a_foreign_realm_is_not_the_local_user, 0, 2);
	tcase_add_loop_test(tests, owners_are_names_under_kerberos_and_numbers_otherwise, 0, 2);
	tcase_add_test(tests, an_owner_is_set_by_name_or_by_number);
	tcase_add_test(tests, an_acl_has_names_too);
	tcase_add_loop_test(tests, a_name_service_that_hangs_holds_up_no_other_client, 0, LOOK_UPS);
}
