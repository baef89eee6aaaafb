/* Exports that are granted to a certificate's name. */
#include "tests/tls/wire/suite.h"

static const struct {
	const char *pattern;
	const char *common_name;
	const char *dns_names[3];
	bool matches;
} cases[] = {
	{ "laptop", "laptop", { NULL }, true },
	{ "Laptop", "lapTOP", { NULL }, true },
	{ "laptop", "laptop2", { NULL }, false },
	{ "laptop", "lap", { NULL }, false },
	{ "laptop", "x laptop", { NULL }, false },
	{ "laptop", "x,laptop", { NULL }, false },
	{ "laptop", "x\nlaptop", { NULL }, false },
	{ "laptop", "*", { NULL }, false },
	{ "laptop", "other", { "laptop" }, true },
	{ "laptop", "other", { "first", "LAPTOP" }, true },
	{ "laptop", "laptop", { "other" }, false },
	{ "laptop", "other", { "laptop.lab" }, false },
	{ "pc.lab", "other", { "*.lab" }, false },
	{ "*.lab", "other", { "pc.lab" }, true },
	{ "*.lab", "other", { "lab" }, false },
	{ "*.lab", "other", { "pc.lab.test" }, false },
	{ "*", "anything", { NULL }, true },
};

START_TEST(a_pattern_matches_the_dns_names_or_else_the_common_name)
{
	serve_everyone(NULL);
	for (int i = 0; i < COUNT_OF(cases); i++) {
		reload_with(keep_text(SRV " cert/%s\n", cases[i].pattern));
		client = dial_showing(CERTIFY(home, cases[i].common_name, cases[i].dns_names));

		uint32_t status = nfs3_ask(&client, nfs3_getattr(root)).status;

		ck_assert_msg(status == (cases[i].matches ? NFS3_OK : NFS3ERR_ACCES),
			      "case %d gave %u", i, status);
	}
}
END_TEST

START_TEST(a_laptop_is_known_by_its_key_at_any_address_and_port)
{
	speak_for_case(_i, 1);
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop(rw,all_squash,anonuid=1001,anongid=2000)\n");
	for (const char *const *from = WORDS(ANN, BEN, "::1"); *from; from++) {
		client = dial((struct route){ .from = *from,
					      .to = strchr(*from, ':') ? "::1" : NULL,
					      .upgrade = upgrade_for(AS_LAPTOP) });
		become(BOB, BOB);
		expect_acting_as(ALICE, STAFF);
	}
}
END_TEST

/* All come from one address, so a decision that is remembered by address would show. */
START_TEST(nobody_else_gets_in_from_the_laptops_address)
{
	serve_everyone(NULL);
	local_directory("/run/other", 0777); /* a client with no export at all cannot register */
	reload_with(keep_text(SRV " cert/laptop%s\n/run/other" EVERYONE,
			      _i ? "(xprtsec=none:tls:mtls)" : ""));
	for (enum way way = IN_THE_CLEAR; way < WAYS; way++) {
		uint32_t status = way == AS_LAPTOP ? NFS3_OK : NFS3ERR_ACCES;

		call_by(AS_LAPTOP);
		succeeds(nfs3_getattr(root));
		call_by(way);
		fails(nfs3_getattr(root), status);
		fails4(nfs4_start(client, 1, "name"), status, op_putfh(file),
		       op_read(ANONYMOUS_STATEID, 0, 4));
	}
}
END_TEST

START_TEST(a_name_ranks_before_an_address)
{
	serve_everyone(NULL);
	reload_with(SRV " 127.0.0.1(ro,insecure) cert/laptop(rw)\n");
	for (enum way way = IN_THE_CLEAR; way < WAYS; way++) {
		call_by(way);
		fails(new_mkdir(), way == AS_LAPTOP ? NFS3_OK : NFS3ERR_ROFS);
	}
}
END_TEST

START_TEST(secure_can_still_be_asked_for)
{
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop(secure)\n");
	call_by(AS_LAPTOP);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
}
END_TEST

START_TEST(a_mount_in_the_clear_gets_only_the_root_and_learns_nothing_below_it)
{
	local_directory("there", 0777);
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop\n");
	call_from(ANN);
	ck_assert(same_handle(mount3(&client, SRV), root));
	expect_mount(SRV "/there", MNT3ERR_ACCES);
	expect_mount(SRV "/missing", MNT3ERR_ACCES);
	expect_mount(SRV "/file", MNT3ERR_ACCES);
	call_by(AS_LAPTOP);
	expect_mount(SRV "/there", MNT3_OK);
}
END_TEST

START_TEST(the_pseudo_root_shows_an_export_only_to_its_certificate)
{
	make_directories(WORDS("laptops", "everyones"));
	serve_exports(SRV "/laptops cert/laptop\n" SRV "/everyones" EVERYONE, NULL);
	for (enum way way = IN_THE_CLEAR; way < WAYS; way++) {
		struct client4 *self = nfs4_start(dial_by(way), 1, "name");

		fails4(self, way == AS_LAPTOP ? NFS4_OK : NFS4ERR_NOENT,
		       op_putfh(nfs4_walk(self, SRV)), op_lookup("laptops"));
	}
}
END_TEST

START_TEST(why_takes_a_certificates_name)
{
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop(rw)\n");
	expect_in(why_for("cert/laptop"), "may read and write");
	expect_in(why_for("cert/desktop"), "is refused");
	call_by(AS_DESKTOP);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	expect_cause("127.0.0.1", "cert/desktop");
}
END_TEST

START_TEST(an_exact_name_ranks_before_a_pattern)
{
	serve_everyone(NULL);
	reload_with(SRV " cert/*(rw) cert/desktop(ro)\n");
	call_by(AS_DESKTOP);
	fails(new_mkdir(), NFS3ERR_ROFS);
	call_by(AS_LAPTOP);
	succeeds(new_mkdir());
}
END_TEST

START_TEST(why_finds_a_certificates_failures_by_each_of_its_names)
{
	const struct certificate *tablet =
		CERTIFY(home, "tablet", WORDS("first", "second.lab"), .ends = _i ? -DAY : 0);

	serve_everyone(NULL);
	reload_with(SRV " cert/laptop\n");
	if (_i) {
		ck_assert(!is_admitted(tablet));
	} else {
		client = dial_showing(tablet);
		fails(nfs3_getattr(root), NFS3ERR_ACCES);
	}
	expect_cause("cert/first", _i ? "expired on" : "add the client cert/first");
	expect_cause("cert/Second.lab", _i ? "expired on" : "add the client cert/first");
	ck_assert(!strstr(why_for("cert/second"), "it failed"));
}
END_TEST

void add_name_tests(TCase *tests)
{
	tcase_add_test(tests, a_pattern_matches_the_dns_names_or_else_the_common_name);
	tcase_add_loop_test(tests, a_laptop_is_known_by_its_key_at_any_address_and_port, 0,
			    IN_BOTH_VERSIONS(1));
	tcase_add_loop_test(tests, nobody_else_gets_in_from_the_laptops_address, 0, 2);
	tcase_add_test(tests, a_name_ranks_before_an_address);
	tcase_add_test(tests, secure_can_still_be_asked_for);
	tcase_add_test(tests, a_mount_in_the_clear_gets_only_the_root_and_learns_nothing_below_it);
	tcase_add_test(tests, the_pseudo_root_shows_an_export_only_to_its_certificate);
	tcase_add_test(tests, why_takes_a_certificates_name);
	tcase_add_test(tests, an_exact_name_ranks_before_a_pattern);
	tcase_add_loop_test(tests, why_finds_a_certificates_failures_by_each_of_its_names, 0, 2);
}
