/* Which calls wait in a grace period: only those that could conflict with a reclaim. */
#include "tests/nfs4state/suite.h"
#include "tests/support/box/grace_list.h"

/* What a call on one file can have to wait for. */
enum wait {
	NOTHING = 0,
	LOCKS = 1,
	OPENS = 2,
	EVERYTHING = LOCKS | OPENS,
};

static void serve_three_files(const char *delegations)
{
	local_file("second", "text", 0666);
	local_file("third", "text", 0666);
	serve_with(LONG_LEASE, delegations);
}

static struct open_file open_named(struct client4 *self, const char *name, uint32_t deny)
{
	return nfs4_open(self, root, (struct opening){ .name = name, .deny = deny });
}

static void lock_named(struct client4 *self, const char *name)
{
	locks(NFS4_OK, new_locker(open_named(self, name, 0), name), 0, 10);
}

static void expect_opens(struct client4 *self, const char *name, uint32_t status)
{
	struct handle handle = handle_of(name);
	const struct opening openings[] = {
		{ .name = name, .access = READING },
		{ .name = name, .create = true, .attributes = with_number(FATTR4_SIZE, 0) },
	};

	local_file(name, "text", 0666);
	fails4(self, status, op_putfh(handle), op_read(ANONYMOUS_STATEID, 0, 4));
	fails4(self, status, op_putfh(handle), op_write_text(ANONYMOUS_STATEID, 0, "next"));
	for (int i = 0; i < COUNT_OF(openings); i++)
		expect_open(status, self, root, openings[i], __LINE__);
	ck_assert_str_eq(local_contents(name, NULL), status == NFS4_OK ? "" : "text");
}

/* A newcomer tries each kind of call. What it locks is far from what the others hold. */
static void expect_waiting(struct client4 *ben, const char *name, enum wait wait)
{
	uint32_t of_locks = wait & LOCKS ? NFS4ERR_GRACE : NFS4_OK;

	expect_opens(ben, name, wait & OPENS ? NFS4ERR_GRACE : NFS4_OK);
	fails4(ben, of_locks, op_putfh(handle_of(name)),
	       op_lockt(nfs4_new_owner(ben, name), (struct range){ .offset = 100 }));
	if (!(wait & OPENS))
		locks(of_locks, new_locker(open_named(ben, name, 0), name), 100);
}

START_TEST(only_a_file_that_had_a_lock_makes_locks_wait)
{
	uint32_t minor = (uint32_t)_i;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	lock_named(ann, "file");
	open_named(ann, "second", 0);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);
	struct machine *old = nlm_machine(CAT);

	expect_waiting(ben, "file", LOCKS);
	expect_waiting(ben, "second", NOTHING);
	expect_waiting(ben, "third", NOTHING);
	nlm_gives(DENIED_GRACE_PERIOD, LOCK, old, 50, 1);
	come_back(ann);
	locks(NFS4_OK, new_locker(reclaims(NFS4_OK, ann), "file"), 0, 10, .reclaim = true);
	file = handle_of("second");
	nlm_gives(GRANTED, LOCK, old, 50, 1);
	reclaims(NFS4_OK, ann);
}
END_TEST

START_TEST(only_a_file_that_had_a_denying_open_makes_opens_wait)
{
	uint32_t minor = (uint32_t)_i;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	opens(NFS4_OK, ann, .access = READING);
	opens(NFS4_OK, ann, .deny = DENY_WRITE);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);
	struct machine *old = nlm_machine(CAT);

	expect_waiting(ben, "file", OPENS);
	expect_waiting(ben, "second", NOTHING);
	nlm_gives(DENIED_GRACE_PERIOD, SHARE, old, 0, .access = WRITING);
	come_back(ann);
	reclaims(NFS4_OK, ann, .deny = DENY_WRITE);
	file = handle_of("second");
	nlm_gives(GRANTED, SHARE, old, 0, .access = WRITING);
}
END_TEST

/* Plain opens are not listed, so one may be reclaimed on any file that there was. */
START_TEST(what_denies_waits_on_every_file_but_a_new_one)
{
	uint32_t minor = (uint32_t)_i;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	lock_named(ann, "second");
	opens(NFS4_OK, ann);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);
	struct machine *old = nlm_machine(CAT);

	opens(NFS4ERR_GRACE, ben, .deny = DENY_WRITE);
	opens(NFS4ERR_GRACE, ben, .deny = DENY_READ, .create = true);
	nlm_gives(DENIED_GRACE_PERIOD, SHARE, old, 0, .access = READING, .deny = WRITING);
	nfs4_open(ben, root, (struct opening){ .name = "new", .create = true, .deny = DENY_BOTH });
	come_back(ann);
	reclaims(NFS4_OK, ann);
}
END_TEST

/* In the second round no client of version 4 has anything to reclaim. */
START_TEST(a_share_reservation_of_nlm_makes_opens_wait)
{
	uint32_t minor = (uint32_t)_i % MINORS;

	serve_three_files("off");

	struct machine *old = nlm_machine(CAT);

	if (_i < MINORS)
		open_named(join(ANN, minor), "third", 0);
	else
		nlm_gives(GRANTED, LOCK, old, 0);
	nlm_gives(GRANTED, SHARE, old, 0, .access = READING, .deny = WRITING);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);

	expect_waiting(ben, "file", _i < MINORS ? OPENS : EVERYTHING);
	expect_waiting(ben, "second", NOTHING);
	machine_reconnect(old);
	nlm_gives(GRANTED, SHARE, old, 0, .access = READING, .deny = WRITING, .reclaim = true);
}
END_TEST

/* Its holder may have granted itself locks and denying opens. */
START_TEST(a_file_that_was_delegated_makes_everything_wait)
{
	uint32_t minor = (uint32_t)_i / 2;

	serve_three_files("on");

	struct client4 *ann = join_with_callbacks(ANN, minor);

	get_delegation(ann, "file", _i % 2 ? WRITING : READING);
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);

	expect_waiting(ben, "file", EVERYTHING);
	expect_waiting(ben, "second", NOTHING);
}
END_TEST

START_TEST(no_delegation_is_given_while_an_open_may_be_reclaimed)
{
	serve_three_files("on");

	struct client4 *ann = join(ANN, 1);

	lock_named(ann, "second");
	opens(NFS4_OK, ann);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	start_again();

	struct client4 *ben = join_with_callbacks(BEN, (uint32_t)_i);

	ck_assert_uint_eq(delegation_offered(ben, READING), OPEN_DELEGATE_NONE);
	ck_assert_uint_eq(delegation_offered(ben, WRITING), OPEN_DELEGATE_NONE);
	come_back(ann);
	nfs4_finish_reclaims(ann);
	get_delegation(ben, "third", READING);
}
END_TEST

/* The commonest case: nothing has ever been locked or reserved. */
START_TEST(after_plain_opens_alone_no_open_or_lock_waits)
{
	uint32_t minor = (uint32_t)_i;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	opens(NFS4_OK, ann);
	restart_with(true, LONG_LEASE);
	expect_waiting(join(BEN, minor), "file", NOTHING);
	come_back(ann);
	reclaims(NFS4_OK, ann);
}
END_TEST

static void expect_only_new_files_to_open(uint32_t minor)
{
	struct client4 *ben = join(BEN, minor);

	expect_waiting(ben, "second", EVERYTHING);
	nfs4_create(ben, root, "new");
}

START_TEST(without_a_list_to_trust_every_old_file_waits)
{
	uint32_t minor = (uint32_t)_i / LIST_MISHAPS;
	enum list_mishap mishap = (enum list_mishap)(_i % LIST_MISHAPS);

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	lock_named(ann, "file");
	daemon_kill(&server);
	grace_list_befall(mishap);
	if (mishap != LIST_LEFT_BY_OLDER_RELEASE)
		daemon_lose_live_state(&server);
	start_again();
	expect_only_new_files_to_open(minor);
	come_back(ann);
	locks(NFS4_OK, new_locker(reclaims(NFS4_OK, ann), "file"), 0, 10, .reclaim = true);

	/* One reclaim does not tell what else was held. */
	restart_with(true, LONG_LEASE);
	expect_waiting(join(BEN, minor), "second", EVERYTHING);
}
END_TEST

START_TEST(after_a_rush_of_locks_on_new_files_every_old_file_waits)
{
	uint32_t minor = (uint32_t)_i;
	int locked = 0;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	do {
		const char *name = keep_text("%d", locked++);

		ck_assert_int_le(locked, 100);
		local_file(name, "", 0666);
		lock_named(ann, name);
	} while (grace_list_exists());
	restart_with(true, LONG_LEASE);
	expect_only_new_files_to_open(minor);
}
END_TEST

START_TEST(a_second_loss_within_the_grace_period_keeps_the_list_and_adds_to_it)
{
	uint32_t minor = (uint32_t)_i;

	serve_three_files("off");

	struct client4 *ann = join(ANN, minor);

	locks(NFS4_OK, new_locker(opens(NFS4_OK, ann, .deny = DENY_WRITE), "file"), 0, 10);
	restart_with(true, LONG_LEASE);

	struct client4 *cat = join(CAT, minor);

	lock_named(cat, "second");
	restart_with(true, LONG_LEASE);

	struct client4 *ben = join(BEN, minor);

	expect_waiting(ben, "file", EVERYTHING);
	expect_waiting(ben, "second", LOCKS);
	expect_waiting(ben, "third", NOTHING);
	come_back(ann);
	reclaims(NFS4_OK, ann, .deny = DENY_WRITE);
	come_back(cat);
	file = handle_of("second");
	locks(NFS4_OK, new_locker(reclaims(NFS4_OK, cat), "second"), 0, 10, .reclaim = true);
}
END_TEST

void add_grace_file_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_a_file_that_had_a_lock_makes_locks_wait, 0, MINORS);
	tcase_add_loop_test(tests, only_a_file_that_had_a_denying_open_makes_opens_wait, 0, MINORS);
	tcase_add_loop_test(tests, what_denies_waits_on_every_file_but_a_new_one, 0, MINORS);
	tcase_add_loop_test(tests, a_share_reservation_of_nlm_makes_opens_wait, 0, 2 * MINORS);
	tcase_add_loop_test(tests, a_file_that_was_delegated_makes_everything_wait, 0, 2 * MINORS);
	tcase_add_loop_test(tests, no_delegation_is_given_while_an_open_may_be_reclaimed, 1,
			    MINORS);
	tcase_add_loop_test(tests, after_plain_opens_alone_no_open_or_lock_waits, 0, MINORS);
	tcase_add_loop_test(tests, without_a_list_to_trust_every_old_file_waits, 0,
			    MINORS * LIST_MISHAPS);
	tcase_add_loop_test(tests, after_a_rush_of_locks_on_new_files_every_old_file_waits, 0,
			    MINORS);
	tcase_add_loop_test(tests,
			    a_second_loss_within_the_grace_period_keeps_the_list_and_adds_to_it, 0,
			    MINORS);
}
