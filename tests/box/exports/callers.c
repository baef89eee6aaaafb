/* Each call is judged by the rule for its own client, whoever got the handle. */
#include <unistd.h>

#include "tests/box/exports/suite.h"
#include "tests/support/wire/samples.h"

enum {
	LOOPS_MAX = 8,
	FIRST_GROUP = 3000,
	GROUP_COUNT = 100,
};

START_TEST(one_handle_gives_each_client_its_own_rights)
{
	serve_exports(SRV " -insecure 127.0.0.0/24(ro) 127.0.0.1(rw,no_root_squash) "
			  "127.0.0.2(rw) 127.0.0.3(rw,all_squash,anonuid=7,anongid=8) "
			  "127.0.0.4(rw,secure) ::1(rw,anonuid=9)\n",
		      NULL);
	enter(SRV);
	expect_acting_as(0, 0);
	call_from("127.0.0.2");
	expect_acting_as(NOBODY, NOBODY);
	become(ALICE, STAFF);
	expect_acting_as(ALICE, STAFF);
	call_from("127.0.0.3");
	become(ALICE, STAFF);
	expect_acting_as(7, 8);
	call_from("::1");
	expect_acting_as(9, NOBODY);

	call_from("127.0.0.4");
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	client = dial((struct route){ .from = "127.0.0.4", .from_port = RESERVED_PORT + 1 });
	expect_acting_as(NOBODY, NOBODY);
	call_from("127.0.0.5");
	succeeds(nfs3_getattr(root));
	fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);
	call_from("127.0.1.1");
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
}
END_TEST

START_TEST(the_innermost_export_that_lists_the_client_decides)
{
	make_directories(WORDS("inner", "inner/deep"));
	serve_exports(SRV " *(ro,insecure)\n" SRV "/inner 127.0.0.1(rw)\n", NULL);
	enter(SRV "/inner/deep");
	expect_acting_as(NOBODY, NOBODY);
	call_from("127.0.0.2");
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	enter(SRV "/inner/deep");
	fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);
}
END_TEST

START_TEST(each_flavor_has_its_own_rights)
{
	make_directories(WORDS("sys", "both"));
	serve_exports(SRV "/sys localhost(rw)\n" SRV "/both localhost(sec=sys,rw,sec=none,ro)\n",
		      NULL);
	enter(SRV "/both");
	expect_acting_as(NOBODY, NOBODY);
	client.identity.anonymous = true;
	ck_assert_str_eq(names_in(root), "");
	fails(nfs3_mkdir(root, "new", with_mode(0755)), NFS3ERR_ROFS);

	/* Linux's client asks FSINFO with no credentials while it mounts. */
	enter(SRV "/sys");
	succeeds(nfs3_on(NFS3_FSINFO, root));
	fails(nfs3_lookup(root, "."), NFS3ERR_ACCES);
	expect_logged_once("it uses AUTH_NONE: add `none` to `sec=`, or mount with `sec=sys` "
			   "(/etc/exports:1)");
}
END_TEST

START_TEST(a_protection_that_is_lacking_admits_no_call)
{
	serve_exports(SRV OPEN, NULL);
	enter(SRV);

	struct samples samples = samples_make("samples");

	reload_with(_i ? SRV " localhost(rw,sec=krb5p) *(rw)\n" : SRV " *(rw,xprtsec=tls)\n");
	expect_mount(SRV, MNT3ERR_ACCES);
	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		fails(sample_call(&samples, procedure), NFS3ERR_ACCES);
	expect_logged_once(_i ? "into the keytab (/etc/exports:1)" : "--tls-key (/etc/exports:1)");
}
END_TEST

START_TEST(nordirplus_refuses_only_readdirplus)
{
	serve_exports(SRV " localhost(nordirplus)\n", NULL);
	enter(SRV);
	fails(nfs3_readdirplus(root, (struct cursor){ 0 }, 4096, 4096), NFS3ERR_NOTSUPP);
	succeeds(nfs3_readdir(root, (struct cursor){ 0 }, 4096));
}
END_TEST

static void put_alice_in_groups(int count)
{
	const char *groups = "";

	for (int i = 0; i < count; i++)
		groups = keep_text("%sgroup%d:x:%d:alice\n", groups, i, FIRST_GROUP + i);
	local_file("/etc/passwd", "alice:x:1001:1001::/:/bin/false\n", 0644);
	local_file("/etc/group", groups, 0644);
}

static struct handle file_for_group(const char *name, gid_t group)
{
	struct handle file = new_file(name, "text", 0);

	local_give(name, 0, group, 0660);
	return file;
}

START_TEST(managed_groups_replace_those_that_a_call_claims)
{
	bool managed = _i;

	put_alice_in_groups(GROUP_COUNT);
	serve_exports(SRV OPEN, managed ? WORDS("--manage-gids") : NULL);
	enter(SRV);

	struct handle last = file_for_group("last", FIRST_GROUP + GROUP_COUNT - 1);
	struct handle claimed = file_for_group("claimed", STAFF);

	client.identity = (struct identity){
		.uid = ALICE, .gid = ALICE, .group_count = 1, .groups = { STAFF }
	};
	fails(nfs3_read(last, 0, 4), managed ? NFS3_OK : NFS3ERR_ACCES);
	fails(nfs3_write_text(last, 0, "x"), managed ? NFS3_OK : NFS3ERR_ACCES);
	fails(nfs3_read(claimed, 0, 4), managed ? NFS3ERR_ACCES : NFS3_OK);

	/* A user whom this machine does not know keeps only the first group. */
	become(BOB, STAFF);
	succeeds(nfs3_read(claimed, 0, 4));
	fails(nfs3_read(last, 0, 4), NFS3ERR_ACCES);

	put_alice_in_groups(GROUP_COUNT - 1);
	reload_with(SRV OPEN);
	become(ALICE, ALICE);
	fails(nfs3_read(last, 0, 4), NFS3ERR_ACCES);
}
END_TEST

/* Only a name's first line gives its address, so 127.0.0.9 has a name that is not its own. */
static const char hosts[] = "127.0.0.2 desk.home.test\n"
			    "127.0.0.3 pi.lab.test\n"
			    "127.0.0.4 tv.media.test\n"
			    "127.0.0.5 other.test\n"
			    "127.0.0.9 pi.lab.test\n";

static void serve_named_clients(void)
{
	local_file("/etc/hosts", hosts, 0644);
	local_file("/etc/netgroup", "screens (tv.media.test,,)\n", 0644);
	serve_exports(SRV " -rw,insecure 127.0.0.1 desk.home.test(anonuid=2) "
			  "*.lab.test(anonuid=3) @screens(anonuid=4)\n",
		      NULL);
	enter(SRV);
}

START_TEST(a_client_is_known_by_a_name_that_leads_back_to_it)
{
	serve_named_clients();
	for (uid_t host = 2; host <= 4; host++) {
		call_from(keep_text("127.0.0.%u", host));
		succeeds(nfs3_getattr(root));
		expect_acting_as(host, NOBODY);
	}
	for (const char *const *from = WORDS("127.0.0.5", "127.0.0.6", "127.0.0.9"); *from;
	     from++) {
		call_from(*from);
		fails(nfs3_getattr(root), NFS3ERR_ACCES);
		expect_mount(SRV, MNT3ERR_ACCES);
	}
}
END_TEST

START_TEST(a_name_is_remembered_until_a_reload)
{
	serve_named_clients();
	call_from("127.0.0.3");
	succeeds(nfs3_getattr(root));
	local_file("/etc/hosts", "127.0.0.6 pi.lab.test\n", 0644);
	succeeds(nfs3_getattr(root));
	reload_with(local_contents("/etc/exports", NULL));
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	call_from("127.0.0.6");
	succeeds(nfs3_getattr(root));
}
END_TEST

/* As a socket of sssd or winbind may be, these files are closed to every user but root. */
START_TEST(the_name_service_is_asked_with_the_daemons_own_identity)
{
	put_alice_in_groups(1);
	local_file("/etc/hosts", hosts, 0600);
	local_file("/etc/netgroup", "screens (tv.media.test,,)\n", 0600);
	local_give("/etc/passwd", 0, 0, 0600);
	local_give("/etc/group", 0, 0, 0600);
	serve_exports(SRV " -rw,insecure 127.0.0.1 *.lab.test @screens\n",
		      WORDS("-n", "1", "--manage-gids"));
	enter(SRV);

	struct handle file = file_for_group("file", FIRST_GROUP);
	const char *const from[] = { "127.0.0.1", "127.0.0.3", "127.0.0.4" };

	/* Leaves Bob's identity on whichever thread serves the next call. */
	for (int i = 0; i < 4 * LOOPS_MAX; i++) {
		call_from("127.0.0.1");
		become(BOB, BOB);
		names_in(root);
	}
	call_from(from[_i]);
	become(ALICE, ALICE);
	succeeds(nfs3_read(file, 0, 4));
}
END_TEST

START_TEST(a_look_up_that_hangs_delays_only_its_own_call)
{
	local_file("/etc/hosts", hosts, 0644);
	serve_exports(SRV " -insecure 127.0.0.1 *.lab.test\n", NULL);
	enter(SRV);

	struct client named = dial((struct route){ .from = "127.0.0.3", .udp = _i });
	int stall = local_stall("/etc/hosts");

	rpc_send(&named, nfs3_getattr(root));
	local_await_blocked_open(stall);
	rpc_ping(&named);
	for (int i = 0; i < LOOPS_MAX; i++) {
		call_from("127.0.0.1");
		succeeds(nfs3_getattr(root));
	}
	close(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_GETATTR, rpc_receive(&named)).status, NFS3_OK);
}
END_TEST

void add_caller_tests(TCase *tests)
{
	tcase_add_test(tests, one_handle_gives_each_client_its_own_rights);
	tcase_add_test(tests, the_innermost_export_that_lists_the_client_decides);
	tcase_add_test(tests, each_flavor_has_its_own_rights);
	tcase_add_loop_test(tests, a_protection_that_is_lacking_admits_no_call, 0, 2);
	tcase_add_test(tests, nordirplus_refuses_only_readdirplus);
	tcase_add_loop_test(tests, managed_groups_replace_those_that_a_call_claims, 0, 2);
	tcase_add_test(tests, a_client_is_known_by_a_name_that_leads_back_to_it);
	tcase_add_test(tests, a_name_is_remembered_until_a_reload);
	tcase_add_loop_test(tests, the_name_service_is_asked_with_the_daemons_own_identity, 0, 3);
	tcase_add_loop_test(tests, a_look_up_that_hangs_delays_only_its_own_call, 0, 2);
}
