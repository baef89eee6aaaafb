/* Back channels, delegations, and the waiters of version 4. */
#include <unistd.h>

#include "tests/restart/suite.h"

#define DELEGATING LONG_TIMES "delegations = on\n"

/* In 4.0 the daemon may first try the callback port again, with CB_NULL. */
static void await_recall(const struct delegated *delegated)
{
	struct client4 *holder = delegated->holder;
	struct callback4 callback;

	do {
		callback = inbox_await(&holder->inbox, &holder->rpc);
		ck_assert(inbox_answer(&holder->inbox, &callback, NFS4_OK));
	} while (!callback.operation);
	ck_assert_uint_eq(callback.operation, OP_CB_RECALL);
	ck_assert(same_state(callback.stateid, delegated->stateid));
	ck_assert(same_handle(callback.file, delegated->file));
}

static void recall_by_writing(const struct delegated *delegated)
{
	fails(nfs3_write_text(delegated->file, 0, "next"), NFS3ERR_JUKEBOX);
	await_recall(delegated);
	give_back(delegated);
	succeeds(nfs3_write_text(delegated->file, 0, "next"));
}

START_TEST(a_session_is_told_to_bind_its_back_channel_again)
{
	serve_with(DELEGATING);

	struct client4 *ann = caller(ANN, SESSION_MINOR);

	restart(WAY);
	ck_assert_uint_eq(renew(ann), NFS4_OK);
	ck_assert_uint_eq(ann->status_flags,
			  SEQ4_STATUS_CB_PATH_DOWN | SEQ4_STATUS_CB_PATH_DOWN_SESSION);
	bind_back_channel(ann);
	ck_assert_uint_eq(renew(ann), NFS4_OK);
	ck_assert_uint_eq(ann->status_flags, 0);
}
END_TEST

/* The first recall has used up a number of the callback slot. */
START_TEST(a_delegation_of_an_unchanged_file_is_kept_and_can_be_recalled)
{
	serve_with(DELEGATING);
	local_file("other", "", 0666);

	struct client4 *ann = caller(ANN, MINOR);
	struct delegated earlier = get_delegation(ann, "other", READING);
	struct delegated kept = get_delegation(ann, "file", _i % 2 ? WRITING : READING);

	recall_by_writing(&earlier);
	restart(WAY);
	bind_back_channel(ann);
	succeeds4(ann, op_putfh(file), op_read(kept.stateid, 0, 4));
	ck_assert_int_eq(nfs4_statistic("resources.delegations.used"), 1);
	ck_assert_int_eq(nfs4_statistic("recalls"), 0);
	recall_by_writing(&kept);
}
END_TEST

/* This daemon has leases in the place of the kernel's delegations, which few kernels have. */
START_TEST(a_delegation_is_taken_from_the_kernel_again_and_so_a_local_writer_recalls_it)
{
	server.program = WORDS(program_built("tests/nfs4state/shardnfsd"));
	serve_with(LONG_TIMES "delegations = auto\n");

	struct client4 *ann = caller(ANN, 1);
	struct delegated kept = get_delegation(ann, "file", READING);

	restart(WAY);
	bind_back_channel(ann);
	ck_assert_int_eq(nfs4_statistic("recalls"), 0);
	ck_assert_int_lt(open("file", O_WRONLY | O_NONBLOCK | O_CLOEXEC), 0);
	await_recall(&kept);
	give_back(&kept);
	must(open("file", O_WRONLY | O_CLOEXEC));
}
END_TEST

START_TEST(a_client_gets_new_delegations_afterwards)
{
	serve_with(DELEGATING);

	struct client4 *ann = caller(ANN, MINOR);
	struct delegated returned = get_delegation(ann, "file", READING);

	give_back(&returned);
	restart(WAY);
	bind_back_channel(ann);

	struct delegated fresh = get_delegation(ann, "file", READING);

	ck_assert(!same_state(fresh.stateid, returned.stateid));
	recall_by_writing(&fresh);
}
END_TEST

/* The clock that stamps files is coarse. */
static void change_locally(const char *path)
{
	struct timespec before = local_status(path).st_ctim;

	do
		local_file(path, "changed", 0666);
	while (local_status(path).st_ctim.tv_nsec == before.tv_nsec);
}

START_TEST(only_the_delegations_of_files_that_changed_in_the_gap_are_recalled)
{
	serve_with(DELEGATING);
	local_file("other", "", 0666);

	struct client4 *ann = caller(ANN, (uint32_t)_i);
	struct delegated changed = get_delegation(ann, "file", READING);

	get_delegation(ann, "other", READING);
	go_down(BY_KILL);
	change_locally("file");
	come_up();
	bind_back_channel(ann);
	await_recall(&changed);
	give_back(&changed);
	ck_assert_int_eq(nfs4_statistic("recalls"), 1);
	ck_assert_int_eq(nfs4_statistic("resources.delegations.used"), 1);
}
END_TEST

START_TEST(a_delegation_is_recalled_once_delegations_are_switched_off)
{
	serve_with(DELEGATING);

	struct client4 *ann = caller(ANN, 1);
	struct delegated delegation = get_delegation(ann, "file", READING);

	write_settings(LONG_TIMES "delegations = off\n");
	restart(BY_COMMAND);
	bind_back_channel(ann);
	await_recall(&delegation);
	give_back(&delegation);
}
END_TEST

/* The daemon cannot know whether the client has used up the lost recall's number. */
START_TEST(a_recall_that_a_kill_has_cut_off_is_accepted_from_the_next_daemon)
{
	serve_with(DELEGATING);

	struct client4 *ann = caller(ANN, 1);
	struct delegated delegation = get_delegation(ann, "file", READING);

	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	inbox_await(&ann->inbox, &ann->rpc);
	ann->inbox.seqid += (uint32_t)_i;
	restart(BY_KILL);
	bind_back_channel(ann);
	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	for (bool accepted = false; !accepted;) {
		struct callback4 recall = inbox_await(&ann->inbox, &ann->rpc);

		ck_assert_uint_le(recall.slot.seqid, 2);
		accepted = inbox_answer(&ann->inbox, &recall, NFS4_OK);
	}
	give_back(&delegation);
	succeeds(nfs3_write_text(file, 0, "next"));
}
END_TEST

START_TEST(a_waiter_of_version_4_is_told_when_the_lock_is_freed_afterwards)
{
	serve_with(LONG_TIMES "delegations = off\n");

	struct locker *ben = locker_of(member(BEN, 0));
	struct client4 *ann = caller(ANN, SESSION_MINOR);
	struct locker *waiter = locker_of(ann);

	locks(NFS4_OK, ben, 0);
	locks(NFS4ERR_DENIED, waiter, 0, 2, .wait = true);
	restart(WAY);
	bind_back_channel(ann);
	unlocks(ben, 0);

	struct callback4 notice = take_callback(ann, OP_CB_NOTIFY_LOCK);

	ck_assert(same_handle(notice.file, file));
	ck_assert_uint_eq(notice.owner.client_id, ann->id);
	ck_assert_str_eq(notice.owner.name, waiter->owner->name);
	locks(NFS4_OK, waiter, 0, 2, .wait = true);
}
END_TEST

void add_callback_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_session_is_told_to_bind_its_back_channel_again, 0, WAYS);
	tcase_add_loop_test(tests, a_delegation_of_an_unchanged_file_is_kept_and_can_be_recalled, 0,
			    2 * MINORS);
	tcase_add_loop_test(
		tests, a_delegation_is_taken_from_the_kernel_again_and_so_a_local_writer_recalls_it,
		0, SINGLE_WAYS);
	tcase_add_loop_test(tests, a_client_gets_new_delegations_afterwards, 0, SINGLE_WAYS);
	tcase_add_loop_test(
		tests, only_the_delegations_of_files_that_changed_in_the_gap_are_recalled, 0, 2);
	tcase_add_test(tests, a_delegation_is_recalled_once_delegations_are_switched_off);
	tcase_add_loop_test(
		tests, a_recall_that_a_kill_has_cut_off_is_accepted_from_the_next_daemon, 0, 2);
	tcase_add_loop_test(tests, a_waiter_of_version_4_is_told_when_the_lock_is_freed_afterwards,
			    0, WAYS);
}
