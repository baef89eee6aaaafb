/* What shardnfsctl shows of NFSv4's clients, and how it ends them. */
#include <string.h>

#include "tests/nfs4state/suite.h"

START_TEST(locks_lists_what_clients_of_version_4_hold_and_wait_for)
{
	serve_with(LONG_LEASE, "on");
	local_file("other", "", 0666);
	get_delegation(join_with_callbacks(CAT, 2), "other", READING);
	locks(NFS4_OK, new_locker(opens(NFS4_OK, join(ANN, 0), .deny = DENY_WRITE), "locker"), 5,
	      10);

	struct open_file reading = opens(NFS4_OK, join_with_callbacks(BEN, 1), .access = READING);

	locks(NFS4ERR_DENIED, new_locker(reading, "locker"), 7, .shared = true, .wait = true);

	const char *listing = control(WORDS("locks"));

	expect_in(listing, "share " ANN " client - read,write deny=write " SRV "/file\n");
	expect_in(listing, "held " ANN " client 0 write 5-14 " SRV "/file\n");
	expect_in(listing, "waiting " BEN " client 0 read 7-end " SRV "/file\n");
	expect_in(listing, "delegated " CAT " client - read 0-end " SRV "/other\n");
	ck_assert(!strstr(listing, "share " BEN));
}
END_TEST

START_TEST(clients_lists_the_minor_version_and_what_is_held)
{
	serve_with(LONG_LEASE, "on");
	opens(NFS4_OK, join(ANN, 0));
	local_file("other", "", 0666);
	get_delegation(join_with_callbacks(BEN, 2), "other", READING);
	join(CAT, 1);

	const char *listing = control(WORDS("clients"));

	expect_in(listing,
		  ANN " " SRV " vers=4.0 opens=1 delegations=0 lease=current name=client last=");
	expect_in(listing,
		  BEN " " SRV " vers=4.2 opens=0 delegations=1 lease=current name=client last=");
	expect_in(listing, CAT " / vers=4.1 opens=0 delegations=0 lease=current name=client last=");
}
END_TEST

START_TEST(clients_shows_a_lease_that_has_lapsed)
{
	serve_with("1", "off");
	opens(NFS4_OK, join(ANN, 1));
	await_lapsed_clients(1);
	expect_in(control(WORDS("clients")),
		  ANN " " SRV " vers=4.1 opens=1 delegations=0 lease=lapsed");
}
END_TEST

START_TEST(locks_clear_ends_the_clients_at_one_address)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *ben = locker_of(join(BEN, 1));

	locks(NFS4_OK, locker_of(ann), 0, 10);
	locks(NFS4_OK, ben, 10, 10);
	control(WORDS("locks", "clear", ANN));
	ck_assert_str_eq(control(WORDS("locks")),
			 "held " BEN " client 0 write 10-19 " SRV "/file\n");
	ck_assert(!strstr(control(WORDS("clients")), ANN));
	ck_assert_uint_eq(renew(ann), status_when_ended(ann));
	locks(NFS4_OK, ben, 0, 10);
	restart_with(true, LONG_LEASE);
	come_back(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
}
END_TEST

START_TEST(locks_clear_takes_back_a_delegation)
{
	serve_with(LONG_LEASE, "on");
	get_delegation(join_with_callbacks(ANN, 1), "file", WRITING);
	control(WORDS("locks", "clear", ANN));
	succeeds(nfs3_write_text(file, 0, "next"));
	ck_assert_int_eq(nfs4_statistic("resources.delegations.used"), 0);
}
END_TEST

void add_admin_tests(TCase *tests)
{
	tcase_add_test(tests, locks_lists_what_clients_of_version_4_hold_and_wait_for);
	tcase_add_test(tests, clients_lists_the_minor_version_and_what_is_held);
	tcase_add_test(tests, clients_shows_a_lease_that_has_lapsed);
	tcase_add_loop_test(tests, locks_clear_ends_the_clients_at_one_address, 0, 2);
	tcase_add_test(tests, locks_clear_takes_back_a_delegation);
}
