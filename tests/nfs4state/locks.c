/* Byte-range locks: among clients of version 4, and against NLM and local programs. */
#include <errno.h>
#include <unistd.h>

#include "tests/nfs4state/suite.h"

/* Returns false if another's lock is in the way. The descriptor stays open, to keep the locks. */
static bool lock_locally(short type, off_t offset, off_t length)
{
	static int descriptor = -1;
	struct flock lock = { .l_type = type, .l_start = offset, .l_len = length };

	if (descriptor < 0)
		descriptor = open("file", O_RDWR | O_CLOEXEC);

	bool taken = fcntl(descriptor, F_SETLK, &lock) == 0;

	require(taken || errno == EAGAIN, "cannot lock: %s", last_error());
	return taken;
}

static void expect_holder(struct result4 denial, uint64_t offset, uint64_t length, bool shared)
{
	ck_assert_uint_eq(denial.holder.range.offset, offset);
	ck_assert_uint_eq(denial.holder.range.length, length);
	ck_assert(denial.holder.range.shared == shared);
}

static struct result4 test_lock(const struct locker *locker, struct range range)
{
	return *nfs4_ask(locker->open.client, OPS(op_putfh(file), op_lockt(locker->owner, range)))
			.last;
}

START_TEST(a_lock_is_denied_where_it_overlaps_and_the_denial_names_the_holder)
{
	serve_state();

	struct locker *ann = locker_of(join(ANN, (uint32_t)_i));
	struct locker *ben = locker_of(join(BEN, (uint32_t)(_i + 1) % MINORS));

	locks(NFS4_OK, ann, 10, 10);
	locks(NFS4_OK, ann, 30, .shared = true);

	struct result4 denial = locks(NFS4ERR_DENIED, ben, 19, 1, .shared = true);

	expect_holder(denial, 10, 10, false);
	ck_assert_uint_eq(denial.holder.owner.client_id, ann->owner->client_id);
	ck_assert_str_eq(denial.holder.owner.name, "locker");
	expect_holder(test_lock(ben, (struct range){ .offset = 40 }), 30, UINT64_MAX, true);
	ck_assert_uint_eq(test_lock(ann, (struct range){ 0 }).status, NFS4_OK);
	locks(NFS4_OK, ben, 20, 10);
	locks(NFS4_OK, ben, 30, .shared = true);
	unlocks(ann, 12, 2);
	locks(NFS4_OK, ben, 12, 2);
	locks(NFS4ERR_DENIED, ben, 12, 3);
	locks(NFS4ERR_DENIED, new_locker(ann->open, "another"), 10, 1);
}
END_TEST

START_TEST(a_lock_needs_an_open_with_its_kind_of_access)
{
	serve_state();

	struct client4 *ann = join(ANN, (uint32_t)_i);
	struct locker *reader = new_locker(opens(NFS4_OK, ann, .access = READING), "locker");

	locks(NFS4ERR_OPENMODE, reader, 0);
	locks(NFS4_OK, reader, 0, .shared = true);
	locks(NFS4ERR_OPENMODE, reader, 0);
	reader->open = opens(NFS4_OK, ann, .access = WRITING);
	locks(NFS4_OK, reader, 0);
	ck_assert(!lock_locally(F_RDLCK, 0, 1));
}
END_TEST

START_TEST(locks_of_version_4_and_of_nlm_conflict)
{
	serve_state();

	struct locker *ann = locker_of(join(ANN, (uint32_t)_i));
	struct machine *old = nlm_machine(_i == 2 ? ANN : CAT);

	locks(NFS4_OK, ann, 0, 10);
	nlm_gives(DENIED, LOCK, old, 9, 1, .shared = true);
	nlm_gives(DENIED, TEST, old, 9, 1);
	nlm_gives(GRANTED, UNLOCK, old, 0);
	nlm_gives(GRANTED, LOCK, old, 10, 5, .shared = true);
	expect_holder(locks(NFS4ERR_DENIED, ann, 14, 1), 10, 5, true);
	locks(NFS4_OK, ann, 14, 1, .shared = true);

	struct call waiting = nlm_call(old, NLM4_LOCK, file, (struct lock){ 0, 10, .wait = true });

	ck_assert_uint_eq(nlm_ask(old, waiting).status, NLM4_BLOCKED);
	nfs4_close(&ann->open);

	struct grant grant = nlm_await_grant(old, waiting);

	nlm_answer_grant(old, &grant, NLM4_GRANTED);
	locks(NFS4ERR_DENIED, locker_of(ann->open.client), 0, 1);
}
END_TEST

START_TEST(a_restart_notice_of_nsm_frees_no_lock_of_version_4)
{
	serve_state();

	struct machine *old = nlm_machine(ANN);

	locks(NFS4_OK, locker_of(join(ANN, 1)), 0, 10);
	nlm_gives(GRANTED, LOCK, old, 10, 10);
	rpc_results(rpc_ask(&old->client, restart_notice(NSM_PROGRAM, "", 3)));
	rpc_results(rpc_ask(&old->client, restart_notice(NSM_PROGRAM, old->name, 3)));
	wait_until(lock_locally(F_WRLCK, 10, 10));
	ck_assert(!lock_locally(F_WRLCK, 0, 10));
}
END_TEST

START_TEST(locks_of_version_4_and_of_local_programs_conflict)
{
	serve_state();

	struct locker *ann = locker_of(join(ANN, (uint32_t)_i));

	locks(NFS4_OK, ann, 0, 10);
	ck_assert(!lock_locally(F_RDLCK, 9, 1));
	ck_assert(lock_locally(F_RDLCK, 10, 5));
	expect_holder(locks(NFS4ERR_DENIED, ann, 14, 1), 10, 5, true);
	expect_holder(test_lock(ann, (struct range){ 0 }), 10, 5, true);
	locks(NFS4_OK, ann, 14, 1, .shared = true);
	unlocks(ann, 0, 5);
	ck_assert(lock_locally(F_WRLCK, 0, 5));
	nfs4_close(&ann->open);
	ck_assert(lock_locally(F_WRLCK, 0, 0));
}
END_TEST

static struct locker *new_waiter(uint32_t minor)
{
	struct locker *waiter = locker_of(join_with_callbacks(ANN, minor));

	ck_assert(waiter->open.result.flags & OPEN4_RESULT_MAY_NOTIFY_LOCK);
	locks(NFS4ERR_DENIED, waiter, 0, 10, .wait = true);
	return waiter;
}

static void expect_notice_and_lock(struct locker *waiter)
{
	struct callback4 notice = take_callback(waiter->open.client, OP_CB_NOTIFY_LOCK);

	ck_assert(same_handle(notice.file, file));
	ck_assert_uint_eq(notice.owner.client_id, waiter->owner->client_id);
	ck_assert_str_eq(notice.owner.name, waiter->owner->name);
	locks(NFS4_OK, waiter, 0, 10, .wait = true);
}

START_TEST(a_waiter_is_told_when_a_client_unlocks_or_closes)
{
	serve_state();

	struct locker *ben = locker_of(join(BEN, 0));

	locks(NFS4_OK, ben, 0);

	struct locker *waiter = new_waiter(1 + (uint32_t)_i);

	if (_i)
		nfs4_close(&ben->open);
	else
		unlocks(ben, 0, 10);
	expect_notice_and_lock(waiter);
}
END_TEST

START_TEST(a_waiter_is_told_when_a_client_of_nlm_unlocks)
{
	serve_state();

	struct machine *old = nlm_machine(CAT);

	nlm_gives(GRANTED, LOCK, old, 0);

	struct locker *waiter = new_waiter(2);

	nlm_gives(GRANTED, UNLOCK, old, 0);
	expect_notice_and_lock(waiter);
}
END_TEST

START_TEST(a_waiter_is_told_when_a_local_program_unlocks)
{
	serve_state();
	ck_assert(lock_locally(F_WRLCK, 0, 0));

	struct locker *waiter = new_waiter(2);

	ck_assert(lock_locally(F_UNLCK, 0, 0));
	expect_notice_and_lock(waiter);
}
END_TEST

/* A client has no way to say that its program has stopped waiting. */
START_TEST(a_waiter_that_never_asks_again_keeps_no_lock_from_others)
{
	serve_state();

	struct locker *ben = locker_of(join(BEN, 1));

	locks(NFS4_OK, ben, 0);

	struct locker *waiter = new_waiter(1);

	unlocks(ben, 0);
	take_callback(waiter->open.client, OP_CB_NOTIFY_LOCK);
	wait_until(try_lock(ben, (struct range){ 0 }).status == NFS4_OK);
}
END_TEST

void add_lock_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    a_lock_is_denied_where_it_overlaps_and_the_denial_names_the_holder, 0,
			    MINORS);
	tcase_add_loop_test(tests, a_lock_needs_an_open_with_its_kind_of_access, 0, 2);
	tcase_add_loop_test(tests, locks_of_version_4_and_of_nlm_conflict, 0, MINORS);
	tcase_add_test(tests, a_restart_notice_of_nsm_frees_no_lock_of_version_4);
	tcase_add_loop_test(tests, locks_of_version_4_and_of_local_programs_conflict, 0, 2);
	tcase_add_loop_test(tests, a_waiter_is_told_when_a_client_unlocks_or_closes, 0, 2);
	tcase_add_test(tests, a_waiter_is_told_when_a_client_of_nlm_unlocks);
	tcase_add_test(tests, a_waiter_is_told_when_a_local_program_unlocks);
	tcase_add_test(tests, a_waiter_that_never_asks_again_keeps_no_lock_from_others);
}
