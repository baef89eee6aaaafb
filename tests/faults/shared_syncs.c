/* Short stable WRITEs wait for their file's sync without a thread each. */
#include <signal.h>
#include <string.h>

#include "tests/faults/suite.h"
#include "tests/support/wire/disk.h"
#include "tests/support/wire/nfs4.h"

enum {
	WRITES = 7, /* as many as the session has spare slots */
	SLOTS = 4,
};

static struct client4 *version4;
static struct call writes[WRITES];

/* The loop index chooses version 3, 4.0 or 4.2. Returns once all have written and wait. */
static struct fault *hold_writes(int index)
{
	sandbox_mount_tmpfs(server.directory, NULL);
	serve(WORDS("-n", keep_text("%d", SLOTS)));

	struct handle file = new_file("file", "", 0666);

	version4 = index ? nfs4_start(client, index == 1 ? 0 : 2, "writer") : NULL;

	struct fault *stall = FAULTY_ARM(sync, FAULTY_HANG);

	for (uint32_t i = 0; i < WRITES; i++) {
		struct ops ops = OPS(op_putfh(file), op_write_text(ANONYMOUS_STATEID, i, "x"),
				     op_getattr(BITS(FATTR4_SIZE)));

		if (index == 2)
			ops = ops_joined(
				OPS(op_sequence((struct slot){ .session = version4->slot.session,
							       .number = i + 1,
							       .seqid = 1 })),
				ops);
		writes[i] = version4 ? nfs4_compound(version4->minor, ops)
				     : nfs3_write(file, i, "x", 1, FILE_SYNC);
		rpc_send(&client, writes[i]);
	}
	wait_until(strcmp(local_contents("file", NULL), keep_repeated('x', WRITES)) == 0);
	faulty_await_hanging(stall, 1);
	return stall;
}

static uint32_t next_status(void)
{
	struct reply reply = rpc_receive(&client);

	return version4 ? nfs4_decode(reply).status : nfs3_decode(NFS3_WRITE, reply).status;
}

START_TEST(more_writes_than_threads_wait_and_none_is_answered_before_its_sync)
{
	struct fault *stall = hold_writes(_i);

	ck_assert_uint_lt(stall->hits, SLOTS);
	ck_assert(!rpc_has_input(&client));
	faulty_disarm(stall);
	for (int i = 0; i < WRITES; i++)
		ck_assert_uint_eq(next_status(), NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), WRITES);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(sync)), WRITES);
}
END_TEST

/* The syncs that hang have passed the second rule already. */
START_TEST(a_failed_sync_fails_the_writes_that_have_waited)
{
	struct fault *stall = hold_writes(_i);
	struct fault *failure = FAULTY_ARM(sync, FAULTY_FAIL);
	unsigned failed = 0;

	faulty_disarm(stall);
	for (int i = 0; i < WRITES; i++)
		failed += next_status() == NFS3ERR_IO;
	ck_assert_uint_gt(failed, WRITES - SLOTS);
	ck_assert_uint_eq(failed, failure->hits);
}
END_TEST

START_TEST(a_retry_of_a_waiting_write_does_not_write_again)
{
	struct fault *stall = hold_writes(_i);

	rpc_send(&client, writes[WRITES - 1]);
	wait_until(daemon_statistic(&server, "drc.in_progress_hits") == 1);
	faulty_disarm(stall);
	for (int i = 0; i < WRITES + 1; i++)
		ck_assert_uint_eq(next_status(), NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), WRITES);
}
END_TEST

START_TEST(after_a_kill_the_waiting_writes_are_synced_before_their_replies)
{
	struct fault *stall = hold_writes(_i);

	bury_daemon();
	faulty_disarm(stall);

	uint64_t syncs = faulty_calls(FAULTY_OP(sync));

	start_after_death();
	ck_assert_uint_ge(faulty_calls(FAULTY_OP(sync)), syncs + WRITES);

	uint64_t written = faulty_calls(FAULTY_OP(write));

	for (int i = 0; i < WRITES; i++) {
		rpc_send(&client, writes[i]);
		ck_assert_uint_eq(next_status(), NFS3_OK);
	}
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), written);
}
END_TEST

START_TEST(a_stop_answers_the_waiting_writes)
{
	struct fault *stall = hold_writes(_i);

	kill(server.pid, SIGTERM);
	wait_until(strstr(daemon_log(&server), "stopping"));
	faulty_disarm(stall);
	for (int i = 0; i < WRITES; i++)
		ck_assert_uint_eq(next_status(), NFS3_OK);
	daemon_await_exit(&server);
}
END_TEST

/* The loop index says whether the disk has a journal. */
START_TEST(a_new_file_needs_a_sync_of_its_own_only_without_a_journal)
{
	disk_create(server.directory, _i);
	serve(NULL);
	succeeds(nfs3_create_exclusive(root, "new", 1));
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(sync)), _i ? 1 : 2);
}
END_TEST

void add_shared_sync_tests(TCase *tests)
{
	test_needs_disk();
	tcase_add_loop_test(tests, a_new_file_needs_a_sync_of_its_own_only_without_a_journal, 0, 2);
	tcase_add_loop_test(tests, a_stop_answers_the_waiting_writes, 0, 3);
	tcase_add_loop_test(
		tests, more_writes_than_threads_wait_and_none_is_answered_before_its_sync, 0, 3);
	tcase_add_loop_test(tests, a_failed_sync_fails_the_writes_that_have_waited, 0, 3);
	tcase_add_loop_test(tests, a_retry_of_a_waiting_write_does_not_write_again, 0, 2);
	tcase_add_loop_test(tests, after_a_kill_the_waiting_writes_are_synced_before_their_replies,
			    0, 3);
}
