/* Locks while something else has to wait: a hung disk, a full cache, or another program's lease. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "tests/locks/suite.h"
#include "tests/support/faulty/faulty.h"

static uint32_t status_of_next(const struct machine *machine, struct call call)
{
	struct reply reply = rpc_receive(&machine->client);

	ck_assert_uint_eq(reply.xid, call.xid);
	return nlm_decode(call, rpc_results(reply)).status;
}

static int64_t cache(const char *name)
{
	return daemon_statistic(&server, keep_text("drc.%s", name));
}

/* A long cookie makes the LOCK's entry too large for the room that is left. The UNLOCK's fits. */
START_TEST(an_unlock_does_not_overtake_a_lock_that_waits_for_the_cache)
{
	enum {
		CACHE_BYTES = 4096,
		LONG_ENTRY = 600,
	};

	faulty_use(&server);
	serve_locks(NULL, WORDS("-n", "32", "--drc-max-bytes", keep_text("%d", CACHE_BYTES)));
	ann->client = dial((struct route){ .from = ANN, .udp = _i });

	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG);

	for (unsigned writes = 1; CACHE_BYTES - cache("bytes") >= LONG_ENTRY; writes++) {
		rpc_send(&client, nfs3_write_text(file, writes, "x"));
		faulty_await_hanging(stall, writes);
	}

	struct call lock = LOCK(ann, 0, 0, .cookie = keep_repeated('c', 1000));
	struct call unlock = UNLOCK(ann, 0, 0);

	rpc_send(&ann->client, lock);
	wait_until(cache("waits") > 0);
	rpc_send(&ann->client, unlock);

	/* Another owner's call does not wait, which shows that there is room for an UNLOCK. */
	asks(GRANTED, UNLOCK, ann, 0, 0, .process = 2);
	faulty_disarm(stall);
	for (int i = 0; i < 2; i++) {
		struct reply reply = rpc_receive(&ann->client);
		struct call call = reply.xid == lock.xid ? lock : unlock;

		ck_assert_uint_eq(nlm_decode(call, rpc_results(reply)).status, NLM4_GRANTED);
	}
	ck_assert_str_eq(local_view(), "............");
}
END_TEST

static pid_t start_command(const char *first, const char *second, const char *third)
{
	return program_start(WORDS(program_built("shardnfsctl"), "--state-dir", server.state, first,
				   second, third),
			     STDERR_FILENO, STDERR_FILENO, 0);
}

static void expect_commands_to_answer(void)
{
	for (const char *const *name = WORDS("stats", "exports", "clients", "get"); *name; name++)
		ck_assert_int_eq(daemon_control(&server, WORDS(*name)).status, 0);
}

START_TEST(locks_are_listed_while_a_lock_call_hangs_on_its_disk)
{
	faulty_use(&server);
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);

	struct fault *stall = FAULTY_ARM(lock, FAULTY_HANG, .times = 1);
	struct call hanging = LOCK(ben, 4, 2);

	rpc_send(&ben->client, hanging);
	faulty_await_hanging(stall, 1);
	ck_assert_str_eq(locks_listed(), "held " ANN " ann 0 write 0-1 " SRV "/file\n");
	expect_commands_to_answer();
	file = new_file("another", "", 0666);
	asks(GRANTED, LOCK, cat, 0, 0);
	faulty_disarm(stall);
	ck_assert_uint_eq(status_of_next(ben, hanging), NLM4_GRANTED);
}
END_TEST

START_TEST(a_command_that_hangs_on_a_disk_holds_up_no_other)
{
	bool clearing = _i;

	faulty_use(&server);
	serve_locks(SRV " 127.0.0.0/8(rw,no_root_squash,insecure,mountpoint=/run)\n", NULL);
	asks(GRANTED, LOCK, ann, 0, 2);

	struct fault *stall =
		clearing ? FAULTY_ARM(close, FAULTY_HANG) : FAULTY_ARM(is_mount_point, FAULTY_HANG);
	pid_t command =
		clearing ? start_command("locks", "clear", ANN) : start_command("why", ANN, SRV);

	faulty_await_hanging(stall, 1);
	expect_commands_to_answer();
	locks_listed();
	faulty_disarm(stall);
	ck_assert_int_eq(program_wait(command), 0);
}
END_TEST

/* The loop index chooses SIGHUP over shardnfsctl for the reload that hangs. */
START_TEST(a_reload_that_hangs_on_a_disk_holds_up_no_later_one)
{
	faulty_use(&server);
	serve_locks(SRV " 127.0.0.0/8(rw,no_root_squash,insecure,mountpoint=/run)\n", NULL);

	struct fault *stall = FAULTY_ARM(is_mount_point, FAULTY_HANG);
	pid_t command = _i ? 0 : start_command("reload", NULL, NULL);

	if (_i)
		must(kill(server.pid, SIGHUP));
	faulty_await_hanging(stall, 1);
	expect_commands_to_answer();
	reload_with(SRV " 192.0.2.7\n");
	faulty_disarm(stall);
	wait_until(times_logged("the exports are reloaded") == 2);
	ck_assert(_i || program_wait(command) == 0);
	expect_in(daemon_control(&server, WORDS("exports")).output, "192.0.2.7");
}
END_TEST

/* With a loop index of 1, that client also has a lock on the file that hangs. */
START_TEST(a_clients_locks_are_cleared_while_a_call_hangs_on_another_file)
{
	enum {
		FILES = 8
	};
	struct handle hung;

	faulty_use(&server);
	serve_locks(NULL, NULL);
	hung = file;
	asks(GRANTED, LOCK, _i ? ann : cat, 0, 1);
	for (int i = 0; i < FILES; i++) {
		file = new_file(keep_text("file%d", i), "", 0666);
		asks(GRANTED, LOCK, ann, 0, 0);
	}
	file = hung;

	struct fault *stall = FAULTY_ARM(lock, FAULTY_HANG, .times = 1);
	struct call hanging = LOCK(ben, 4, 2);

	rpc_send(&ben->client, hanging);
	faulty_await_hanging(stall, 1);

	pid_t command = start_command("locks", "clear", ANN);

	wait_until(lock_statistic("holders") == 2);
	ck_assert(_i || program_wait(command) == 0);
	faulty_disarm(stall);
	ck_assert(!_i || program_wait(command) == 0);
	ck_assert_uint_eq(status_of_next(ben, hanging), NLM4_GRANTED);
}
END_TEST

/* This is the one status after which every client asks again. */
START_TEST(a_lock_call_is_put_off_while_another_program_has_a_lease)
{
	serve_locks(NULL, NULL);
	file = new_file("leased", "", 0666);

	int lease = local_lease("leased");
	struct call lock = LOCK(ann, 0, 0);

	answered(DENIED_GRACE_PERIOD, ann, lock);
	asks(DENIED_GRACE_PERIOD, TEST, ann, 0, 0);
	ck_assert_str_eq(locks_listed(), "");
	close(lease);
	answered(GRANTED, ann, lock);
}
END_TEST

START_TEST(waiters_are_polled_while_the_disk_of_one_hangs)
{
	faulty_use(&server);
	serve_locks(NULL, NULL);
	ck_assert(lock_locally(F_WRLCK, 0, 2));
	waits(ann, 0, 2);

	struct fault *stall = FAULTY_ARM(find_conflict, FAULTY_HANG, .times = 1);

	faulty_await_hanging(stall, 1);
	file = new_file("another", "", 0666);

	int local = open("another", O_RDWR | O_CLOEXEC);

	must(fcntl(local, F_SETLK, &(struct flock){ .l_type = F_WRLCK }));

	struct call waiting = waits(ben, 0, 2);

	close(local);
	take_grant(ben, waiting, NLM4_GRANTED);
	faulty_disarm(stall);
}
END_TEST

void add_stall_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_unlock_does_not_overtake_a_lock_that_waits_for_the_cache, 0,
			    2);
	tcase_add_test(tests, locks_are_listed_while_a_lock_call_hangs_on_its_disk);
	tcase_add_loop_test(tests, a_command_that_hangs_on_a_disk_holds_up_no_other, 0, 2);
	tcase_add_loop_test(tests, a_reload_that_hangs_on_a_disk_holds_up_no_later_one, 0, 2);
	tcase_add_loop_test(tests, a_clients_locks_are_cleared_while_a_call_hangs_on_another_file,
			    0, 2);
	tcase_add_test(tests, waiters_are_polled_while_the_disk_of_one_hangs);
	tcase_add_test(tests, a_lock_call_is_put_off_while_another_program_has_a_lease);
}
