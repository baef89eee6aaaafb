/* A disk that hangs holds up only its own calls, whichever thread they are on. */
#include <unistd.h>

#include "tests/faults/suite.h"

enum {
	CONNECTIONS = 8, /* at least one for each event loop */
};

static char other[PATH_MAX];
static struct handle other_root;

struct handle serve_two_disks(void)
{
	scratch_directory(other);
	sandbox_mount_tmpfs(other, NULL);
	sandbox_mount_tmpfs(server.directory, NULL);
	serve(WORDS("-n", keep_text("%d", POOL_SLOTS), other));
	other_root = mount3(&client, other);
	return other_root;
}

static void expect_the_other_disk_to_work(const struct client *asker)
{
	rpc_ping(asker);
	ck_assert(same_handle(mount3(asker, other), other_root));
	ck_assert_uint_eq(nfs3_ask(asker, nfs3_getattr(other_root)).status, NFS3_OK);
	ck_assert_uint_eq(nfs3_ask(asker, nfs3_mkdir(other_root, "d", with_mode(0755))).status,
			  NFS3_OK);
	ck_assert_uint_eq(nfs3_ask(asker, nfs3_rmdir(other_root, "d")).status, NFS3_OK);
}

static void expect_the_other_disk_to_work_for_all(void)
{
	struct client datagrams = dial((struct route){ .udp = true });

	expect_the_other_disk_to_work(&client);
	expect_the_other_disk_to_work(&datagrams);
	for (int i = 0; i < CONNECTIONS; i++) {
		struct client connection = dial((struct route){ 0 });

		expect_the_other_disk_to_work(&connection);
	}
}

static int64_t takeovers(void)
{
	return daemon_statistic(&server, "rpc.loop_takeovers");
}

/*
 * Sends the call until it hangs on an event loop, and returns the rule that holds it. On a busy
 * machine a loop may lately have been taken over, and then the call goes to a worker.
 */
static struct fault *hang_a_loop(struct call call, size_t operation)
{
	for (;;) {
		struct call again = call;

		again.xid = rpc_call(0, 0, 0).xid;
		succeeds(again);

		int64_t before = takeovers();
		struct fault *stall = faulty_arm(
			(struct faulty_rule){ operation, FAULTY_HANG, .volume = server.directory });

		rpc_send(&client, call);
		faulty_await_hanging(stall, 1);
		rpc_ping(&client);
		if (takeovers() > before)
			return stall;
		faulty_disarm(stall);
		await_result(call);
		call.xid = rpc_call(0, 0, 0).xid;
		usleep(200 * 1000);
	}
}

/* The loop index chooses the transport, and a call that is not to wait or one that seldom does. */
START_TEST(another_thread_takes_over_a_loop_that_hangs)
{
	bool writing = _i & 1;

	serve_two_disks();
	client = dial((struct route){ .udp = _i >> 1 });

	struct handle file = new_file("file", "text", 0666);
	struct call call = writing ? nfs3_write(file, 0, "next", 4, UNSTABLE) : nfs3_getattr(file);
	struct fault *stall = hang_a_loop(call, writing ? FAULTY_OP(write) : FAULTY_OP(find));

	expect_the_other_disk_to_work_for_all();
	faulty_disarm(stall);
	ck_assert_uint_eq(nfs3_decode(call.procedure, rpc_receive(&client)).status, NFS3_OK);
	ck_assert_str_eq(text_of(file), writing ? "next" : "text");
}
END_TEST

START_TEST(a_hung_disk_keeps_no_more_threads_than_the_pool_has_slots)
{
	enum {
		WRITES = 100
	};

	serve_two_disks();

	struct handle file = new_file("file", "", 0666);
	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG, .volume = server.directory);

	for (int i = 0; i < WRITES; i++)
		rpc_send(&client, nfs3_write(file, (uint64_t)i, "x", 1, _i ? FILE_SYNC : UNSTABLE));
	faulty_await_hanging(stall, POOL_SLOTS);
	expect_the_other_disk_to_work_for_all();
	ck_assert_uint_eq(stall->hits, POOL_SLOTS);
	faulty_disarm(stall);
	for (int i = 0; i < WRITES; i++)
		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status, NFS3_OK);
	ck_assert_str_eq(local_contents("file", NULL), keep_repeated('x', WRITES));
}
END_TEST

START_TEST(mounts_of_a_hung_disk_leave_threads_for_other_mounts)
{
	serve_two_disks();

	struct client asker = dial((struct route){ 0 });
	struct fault *stall = FAULTY_ARM(find, FAULTY_HANG, .volume = server.directory);

	for (int i = 0; i < 2 * POOL_SLOTS; i++)
		rpc_send(&asker, mount3_call(MOUNT3_MNT, server.directory));
	faulty_await_hanging(stall, POOL_SLOTS);
	expect_the_other_disk_to_work_for_all();
	faulty_disarm(stall);
	for (int i = 0; i < 2 * POOL_SLOTS; i++)
		rpc_receive(&asker);
}
END_TEST

START_TEST(a_call_does_not_wait_for_all_earlier_calls_to_a_slow_disk)
{
	enum {
		WRITES = 40
	};

	serve_two_disks();

	struct handle file = new_file("file", "", 0666);
	struct call change = nfs3_mkdir(other_root, "d", with_mode(0755));
	struct fault *slowness =
		FAULTY_ARM(write, FAULTY_DELAY, .delay_ms = 50, .volume = server.directory);
	int earlier = 0;

	for (int i = 0; i < WRITES; i++)
		rpc_send(&client, nfs3_write(file, (uint64_t)i, "x", 1, FILE_SYNC));
	rpc_send(&client, change);
	while (rpc_receive(&client).xid != change.xid)
		earlier++;
	faulty_disarm(slowness);
	ck_assert_int_lt(earlier, WRITES - 2 * POOL_SLOTS);
}
END_TEST

START_TEST(a_retry_of_a_call_that_hangs_on_a_loop_waits_for_it)
{
	serve_two_disks();

	struct handle file = new_file("file", "", 0666);
	struct call call = nfs3_write(file, 0, "text", 4, UNSTABLE);
	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG);

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	rpc_send(&client, call);
	wait_until(daemon_statistic(&server, "drc.in_progress_hits") == 1);
	faulty_disarm(stall);
	for (int i = 0; i < 2; i++)
		ck_assert_uint_eq(await_result(call).status, NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), 1);
}
END_TEST

void add_stall_tests(TCase *tests)
{
	tcase_add_loop_test(tests, another_thread_takes_over_a_loop_that_hangs, 0, 4);
	tcase_add_loop_test(tests, a_hung_disk_keeps_no_more_threads_than_the_pool_has_slots, 0, 2);
	tcase_add_test(tests, mounts_of_a_hung_disk_leave_threads_for_other_mounts);
	tcase_add_test(tests, a_call_does_not_wait_for_all_earlier_calls_to_a_slow_disk);
	tcase_add_test(tests, a_retry_of_a_call_that_hangs_on_a_loop_waits_for_it);
}
