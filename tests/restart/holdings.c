/* The opens, share reservations and locks of version 4. */
#include <string.h>

#include "tests/restart/suite.h"

static struct result4 downgrade(struct open_file *open, uint32_t access, uint32_t deny)
{
	struct result4 result =
		nfs4_ask_as(open->client, open->owner, open->handle,
			    op_open_downgrade(open->owner, open->stateid, access, deny));

	if (result.status == NFS4_OK)
		open->stateid = result.stateid;
	return result;
}

START_TEST(an_open_keeps_its_access_its_denial_and_what_it_can_be_downgraded_to)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);
	struct client4 *ben = member(BEN, MINOR);
	struct open_file first = opens(NFS4_OK, ann, .access = READING);
	struct open_file open = opens(NFS4_OK, ann, .access = WRITING, .deny = DENY_WRITE);

	restart(WAY);
	expect_no_grace();
	nfs4_write(&open, 0, "next");
	fails4(ann, NFS4ERR_OLD_STATEID, op_putfh(file), op_read(first.stateid, 0, 1));
	opens(NFS4ERR_SHARE_DENIED, ben, .access = WRITING);
	opens(NFS4ERR_SHARE_DENIED, ben, .access = READING, .deny = DENY_READ);
	fails4(ben, NFS4ERR_LOCKED, op_putfh(file), op_write_text(ANONYMOUS_STATEID, 0, "lost"));
	ck_assert_uint_eq(downgrade(&open, READING, 0).status, NFS4_OK);

	restart(WAY);
	ck_assert_str_eq(nfs4_read(&open), "next");
	fails4(ann, NFS4ERR_OPENMODE, op_putfh(file), op_write_text(open.stateid, 0, "lost"));
	ck_assert_uint_eq(downgrade(&open, WRITING, DENY_WRITE).status, NFS4ERR_INVAL);
	opens(NFS4_OK, ben, .access = WRITING, .deny = DENY_WRITE);
	ck_assert(same_state(opens(NFS4_OK, ann, .access = READING).stateid, open.stateid));
}
END_TEST

START_TEST(locks_are_in_the_kernel_when_the_daemon_is_ready_and_their_owners_go_on)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, MINOR));
	struct locker *twin = new_locker(ann->open, "twin");
	struct locker *ben = locker_of(member(BEN, MINOR));

	locks(NFS4_OK, ann, 0, 6);
	unlocks(ann, 2, 1);
	locks(NFS4_OK, ann, 4, 2, .shared = true);
	locks(NFS4_OK, ben, 5, 2, .shared = true);
	locks(NFS4_OK, twin, 10);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "ww.wrrr...ww");
	expect_no_grace();

	struct result4 denial = locks(NFS4ERR_DENIED, ben, 1000, 1);

	ck_assert_str_eq(denial.holder.owner.name, "twin");
	ck_assert_uint_eq(denial.holder.owner.client_id, twin->owner->client_id);
	ck_assert_uint_eq(denial.holder.range.offset, 10);
	ck_assert_uint_eq(denial.holder.range.length, UINT64_MAX);
	locks(NFS4ERR_DENIED, twin, 0, 1);
	locks(NFS4_OK, ann, 0, 5);
	unlocks(twin, 11);
	unlocks(ben, 0);
	ck_assert_str_eq(local_view("file"), "wwwwwr....w.");
	nfs4_close(&ann->open);
	ck_assert(is_locally_free("file"));
	ck_assert_int_eq(recovery("lost_locks"), 0);
}
END_TEST

/* The descriptor that holds only read locks may have been opened only to read. */
START_TEST(a_read_lock_can_become_a_write_lock_afterwards)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 1));

	locks(NFS4_OK, ann, 0, 4, .shared = true);
	restart(WAY);
	locks(NFS4_OK, ann, 2, 4);
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "rrwwww......");
}
END_TEST

/* The daemon lists them in the order of its tables. */
static const char *sorted(const char *text)
{
	return program_run(WORDS("sh", "-c", "printf %s \"$0\" | sort", text));
}

START_TEST(hundreds_of_ranges_of_one_owner_are_all_kept)
{
	enum {
		RANGES = 300
	};

	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, MINOR));

	for (uint64_t i = 0; i < RANGES; i++)
		locks(NFS4_OK, ann, 3 * i, 2, .shared = i % 2);

	const char *listing = control(WORDS("locks"));

	restart(WAY);
	ck_assert(strcmp(control(WORDS("locks")), listing) == 0);
	ck_assert_int_eq(daemon_statistic(&server, "file_locks.ranges"), RANGES);
	ck_assert_str_eq(local_view("file"), "ww.rr.ww.rr.");
	ck_assert_int_lt(local_lock("file", 3 * RANGES - 2, 1), 0);
	ck_assert_int_ge(local_lock("file", 3 * RANGES - 1, 0), 0);
}
END_TEST

/* They take more descriptors than select() or the usual soft limit allows. */
START_TEST(hundreds_of_locked_files_are_all_kept)
{
	enum {
		FILES = 600
	};
	struct locker *lockers[FILES];

	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, 1);

	for (int i = 0; i < FILES; i++)
		lockers[i] = lock_new_file(ann, keep_text("%d", i));
	restart(BY_ALL_IN_A_ROW);
	restart(BY_COMMAND);
	for (int i = 0; i < FILES; i++) {
		require(!is_locally_free(keep_text("%d", i)), "file %d is not locked", i);
		nfs4_close(&lockers[i]->open);
		require(is_locally_free(keep_text("%d", i)), "file %d is still locked", i);
	}
}
END_TEST

START_TEST(what_was_unlocked_closed_or_freed_stays_gone)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);
	struct locker *unlocked = lock_new_file(ann, "unlocked");
	struct locker *closed = lock_new_file(ann, "closed");
	struct locker *freed = lock_new_file(ann, "freed");

	unlocks(unlocked, 0);
	nfs4_close(&closed->open);
	unlocks(freed, 0);
	succeeds4(ann, MINOR ? op_with_stateid(OP_FREE_STATEID, freed->stateid)
			     : op_release_lockowner(freed->owner));
	restart(WAY);
	ck_assert_str_eq(control(WORDS("locks")), "");
	ck_assert(is_locally_free("unlocked") && is_locally_free("closed"));
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 2);

	/* None of the new stateids may be one of those. */
	for (int i = 0; i < 4; i++)
		lock_new_file(ann, keep_text("new%d", i));
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(closed->open.handle),
	       op_read(closed->open.stateid, 0, 1));
	fails4(ann, NFS4ERR_BAD_STATEID, op_putfh(freed->open.handle),
	       op_read(freed->stateid, 0, 1));
	locks(NFS4_OK, unlocked, 0);
}
END_TEST

START_TEST(clients_that_were_cleared_stay_gone)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);
	struct machine *old = host("old", ANN);

	locks(NFS4_OK, locker_of(ann), 0, 2);
	nlm_gives(GRANTED, LOCK, old, 2, 2);
	locks(NFS4_OK, locker_of(member(BEN, 1)), 4, 2);
	control(WORDS("locks", "clear", ANN));
	restart(WAY);
	ck_assert_str_eq(local_view("file"), "....ww......");
	ck_assert(!strstr(control(WORDS("clients")), ANN));
	ck_assert_uint_ne(renew(ann), NFS4_OK);
	nfs4_register(ann);
	reclaims(NFS4ERR_NO_GRACE, ann);
	nlm_gives(DENIED, LOCK, old, 2, 2, .reclaim = true);
}
END_TEST

static const char *clients_of_version_4(void)
{
	return program_run(WORDS("sh", "-c",
				 "printf %s \"$0\" | grep vers=4 | sed 's/ last=.*//' | sort",
				 control(WORDS("clients"))));
}

START_TEST(locks_and_clients_list_the_same)
{
	serve_with(LONG_TIMES "delegations = on\n");
	local_file("other", "", 0666);
	get_delegation(caller(CAT, 2), "other", READING);
	locks(NFS4_OK, new_locker(opens(NFS4_OK, member(ANN, 0), .deny = DENY_WRITE), "locker"), 5,
	      10);

	struct open_file reading = opens(NFS4_OK, caller(BEN, 1), .access = READING);
	struct machine *old = host("old", "127.0.0.5");

	locks(NFS4ERR_DENIED, new_locker(reading, "locker"), 7, .shared = true, .wait = true);
	nlm_gives(GRANTED, LOCK, old, 0, 2, .process = 7);
	nlm_gives(BLOCKED, LOCK, old, 6, 2, .process = 8, .wait = true);
	nlm_gives(GRANTED, SHARE, old, 0, .access = READING);

	const char *held = sorted(control(WORDS("locks")));
	const char *clients = clients_of_version_4();

	expect_in(held, "waiting " BEN);
	expect_in(clients, "delegations=1");
	restart(WAY);
	ck_assert_str_eq(sorted(control(WORDS("locks"))), held);
	ck_assert_str_eq(clients_of_version_4(), clients);
}
END_TEST

START_TEST(a_file_that_is_removed_afterwards_stays_usable_while_it_is_open)
{
	serve_with(LONG_TIMES);

	struct open_file open = opens(NFS4_OK, member(ANN, 1));

	restart(WAY);
	succeeds(nfs3_remove(root, "file"));
	nfs4_write(&open, 0, "next");
	ck_assert_str_eq(nfs4_read(&open), "next");
}
END_TEST

void add_holding_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    an_open_keeps_its_access_its_denial_and_what_it_can_be_downgraded_to, 0,
			    EACH_WAY_AND_MINOR);
	tcase_add_loop_test(tests,
			    locks_are_in_the_kernel_when_the_daemon_is_ready_and_their_owners_go_on,
			    0, EACH_WAY_AND_MINOR);
	tcase_add_loop_test(tests, a_read_lock_can_become_a_write_lock_afterwards, 0, SINGLE_WAYS);
	tcase_add_loop_test(tests, hundreds_of_ranges_of_one_owner_are_all_kept, 0, SINGLE_WAYS);
	tcase_add_test(tests, hundreds_of_locked_files_are_all_kept);
	tcase_add_loop_test(tests, what_was_unlocked_closed_or_freed_stays_gone, 0, WAYS);
	tcase_add_loop_test(tests, clients_that_were_cleared_stay_gone, 0, WAYS);
	tcase_add_loop_test(tests, locks_and_clients_list_the_same, 0, WAYS);
	tcase_add_loop_test(tests, a_file_that_is_removed_afterwards_stays_usable_while_it_is_open,
			    0, SINGLE_WAYS);
}
