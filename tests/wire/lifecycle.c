/* Starting, the worker threads, and stopping. */
#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	WRONG_CALL = 2,
	WORKERS = 4,
};

static void expect_one_line(struct outcome outcome, int status, const char *cause)
{
	ck_assert_msg(outcome.status == status, "%s: exit status %d", cause, outcome.status);
	ck_assert_str_eq(outcome.output, "");
	ck_assert_msg(strstr(outcome.errors, cause), "%s is not in: %s", cause, outcome.errors);
	ck_assert_str_eq(strchrnul(outcome.errors, '\n'), "\n");
}

/* A WRITE that holds a worker until `stall` is closed. */
struct stuck_call {
	int stall;
	uint32_t xid;
};

static struct stuck_call send_stuck_call(const char *name)
{
	struct call call = nfs3_write_text(new_file(name, "", 0644), 0, "late");
	struct stuck_call stuck = { local_stall(name), call.xid };

	rpc_send(&client, call);
	local_await_blocked_open(stuck.stall);
	return stuck;
}

static void release(struct stuck_call stuck)
{
	close(stuck.stall);

	struct reply reply = rpc_receive(&client);

	ck_assert_uint_eq(reply.xid, stuck.xid);
	ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, reply).status, NFS3_OK);
}

START_TEST(a_wrong_flag_is_named_in_one_line)
{
	static const char *const mistakes[][3] = {
		{ "--no-such-flag" },
		{ "--threads", "0" },
		{ "--threads", "1025" },
		{ "--threads", "many" },
		{ "-p", "65536" },
		{ "--drc", "shared" },
		{ "--drc-hash-size", "0" },
		{ "--drc-hash-size", "1048577" },
		{ "--max-xfer", "1Q" },
		{ "--portmap", "maybe" },
		{ "--bind", "127.0.0.256" },
		{ "-o", "no_root_sqash" },
		{ "--allow", "127.0.0.0/33" },
	};

	for (int i = 0; i < COUNT_OF(mistakes); i++)
		expect_one_line(daemon_try(&server, mistakes[i]), WRONG_CALL,
				mistakes[i][mistakes[i][1] ? 1 : 0]);
}
END_TEST

START_TEST(a_directory_that_is_none_is_named_in_one_line)
{
	const char *path = keep_text("%s/thing", server.directory);

	expect_one_line(daemon_try(&server, WORDS(path)), EXIT_FAILURE, path);
	local_file(path, "", 0644);
	expect_one_line(daemon_try(&server, WORDS(path)), EXIT_FAILURE, path);
}
END_TEST

START_TEST(a_taken_port_is_named_in_one_line)
{
	struct daemon second;

	daemon_start(&server, WORDS(_i ? "--udp" : "--tcp"));
	daemon_prepare(&second, NULL);
	second.port = server.port;

	struct outcome outcome = daemon_try(&second, NULL);

	expect_one_line(outcome, EXIT_FAILURE, keep_text("%u", server.port));
	ck_assert_msg(strstr(outcome.errors, "-p"), "no cure in: %s", outcome.errors);
}
END_TEST

START_TEST(a_state_dir_serves_one_daemon)
{
	serve(NULL);
	expect_one_line(daemon_try(&server, WORDS("-p", "0")), EXIT_FAILURE, server.state);
	ck_assert_int_gt(daemon_statistic(&server, "threads.count"), 0);
}
END_TEST

START_TEST(the_control_program_says_what_is_wrong)
{
	expect_one_line(daemon_control(&server, WORDS("stats")), EXIT_FAILURE, server.state);
	serve(NULL);
	expect_one_line(daemon_control(&server, WORDS("statz")), WRONG_CALL, "statz");
}
END_TEST

START_TEST(the_start_tells_how_to_mount)
{
	serve(NULL);
	ck_assert(strstr(daemon_log(&server), "mount -t nfs"));
	ck_assert(strstr(daemon_log(&server), keep_text("port=%u", server.port)));
	ck_assert(strstr(daemon_log(&server), keep_text(":%s", server.directory)));
}
END_TEST

START_TEST(only_the_transport_and_address_named_are_served)
{
	daemon_start(&server, WORDS(_i ? "-u" : "-t", "--bind", "127.0.0.5"));

	struct route route = { .udp = _i, .to = "127.0.0.5", .port = server.port };

	ck_assert(rpc_can_connect(route));
	ck_assert(!rpc_can_connect((struct route){ .udp = _i, .port = server.port }));
	route.udp = !route.udp;
	ck_assert(!rpc_can_connect(route));
}
END_TEST

/* Makes socket() fail as on a kernel that was built without IPv6. */
static void remove_ipv6(void)
{
	enum {
		LOW_HALF = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0
	};
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_socket, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + LOW_HALF),
		BPF_JUMP(BPF_JMP | BPF_JEQ, AF_INET6, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		   &(struct sock_fprog){ COUNT_OF(steps), steps }));
	ck_assert_int_lt(socket(AF_INET6, SOCK_DGRAM, 0), 0);
}

/* The sandbox has no rpcbind and only loopback; an empty /etc takes DNS and services away. */
START_TEST(it_starts_on_a_bare_host)
{
	if (_i & 1)
		remove_ipv6();
	else
		local_file("/proc/sys/net/ipv6/conf/lo/disable_ipv6", "1", 0);
	sandbox_mount_tmpfs("/etc", NULL);
	serve(_i & 2 ? WORDS("--portmap", "auto", "--allow", "*") : WORDS("--portmap", "auto"));
	ck_assert_str_eq(text_of(new_file("file", "text", 0644)), "text");
	ck_assert(rpc_can_connect((struct route){ .port = 111 }));
}
END_TEST

START_TEST(one_connection_uses_every_worker)
{
	struct stuck_call stuck[WORKERS];

	serve(WORDS("-n", keep_text("%d", WORKERS)));
	for (int i = 0; i < WORKERS; i++)
		stuck[i] = send_stuck_call(keep_text("file%d", i));
	ck_assert_int_eq(daemon_statistic(&server, "threads.count"), WORKERS);
	wait_until(daemon_statistic(&server, "threads.busy") == WORKERS);
	for (int i = WORKERS - 1; i >= 0; i--)
		release(stuck[i]);
	wait_until(daemon_statistic(&server, "threads.busy") == 0);
}
END_TEST

static int threads_named(const char *name)
{
	glob_t threads;
	int count = 0;

	ck_assert_int_eq(glob(keep_text("/proc/%d/task/*/comm", server.pid), 0, NULL, &threads), 0);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		char found[32] = "";
		FILE *file = fopen(threads.gl_pathv[i], "re");

		if (!file)
			continue;
		count += fgets(found, sizeof(found), file) && strcmp(found, name) == 0;
		fclose(file);
	}
	globfree(&threads);
	return count;
}

/* A thread that started only when needed could fail to start, long after the daemon was ready. */
START_TEST(every_worker_is_started_beside_the_loops)
{
	serve(WORDS("-n", keep_text("%d", WORKERS)));
	wait_until(threads_named("loop\n") > 0 && threads_named("worker\n") >= WORKERS);
}
END_TEST

START_TEST(a_call_waits_for_a_worker)
{
	serve(WORDS("-n", "1"));

	struct stuck_call stuck = send_stuck_call("file");
	struct call queued = nfs3_mkdir(root, "directory", with_mode(0755));

	rpc_send(&client, queued);
	rpc_ping(&client);
	ck_assert(!local_exists("directory"));
	close(stuck.stall);

	/* The WRITE gives up its worker before its sync, so either reply may come first. */
	uint32_t first = rpc_receive(&client).xid;

	ck_assert(first == stuck.xid || first == queued.xid);
	ck_assert_uint_eq(rpc_receive(&client).xid, first == stuck.xid ? queued.xid : stuck.xid);
	ck_assert(local_exists("directory"));
	ck_assert_int_gt(daemon_statistic(&server, "threads.queue_wait_ns"), 0);
}
END_TEST

START_TEST(a_stuck_call_delays_no_other)
{
	serve(WORDS("-n", "2"));
	client = dial((struct route){ .udp = _i });

	struct stuck_call stuck = send_stuck_call("slow");

	for (int i = 0; i < 20; i++) {
		const char *name = keep_text("file%d", i);
		struct handle file =
			succeeds(nfs3_create(root, name, GUARDED, with_mode(0))).handle;

		succeeds(nfs3_write(file, 0, "text", 4, UNSTABLE));
		ck_assert_str_eq(text_of(file), "text");
	}
	succeeds(nfs3_getattr(handle_of("slow")));
	succeeds(nfs3_readdirplus(root, (struct cursor){ 0 }, 4096, 4096));
	release(stuck);
}
END_TEST

START_TEST(a_stuck_read_stalls_no_loop)
{
	serve(WORDS("-n", "2"));

	struct call read = nfs3_read(new_file("slow", "text", 0644), 0, 4);
	int stall = local_stall("slow");

	rpc_send(&client, read);
	local_await_blocked_open(stall);
	succeeds(nfs3_getattr(root));
	close(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_READ, rpc_receive(&client)).count, 4);
}
END_TEST

START_TEST(a_client_that_reads_no_replies_delays_no_other)
{
	enum {
		SIZE = MIB,
		READS = 40
	};
	const char *data = keep_pattern(SIZE);

	serve(WORDS("-n", "2"));
	local_data("file", data, SIZE, 0644);

	struct handle file = handle_of("file");
	struct client idle = dial((struct route){ 0 });

	for (int i = 0; i < READS; i++)
		rpc_send(&idle, nfs3_read(file, 0, SIZE));
	wait_until(rpc_has_input(&idle));
	succeeds(nfs3_mkdir(root, "directory", with_mode(0755)));
	for (int i = 0; i < READS / 2; i++) {
		struct result read = nfs3_decode(NFS3_READ, rpc_receive(&idle));

		ck_assert(read.count == SIZE && memcmp(read.data.bytes, data, SIZE) == 0);
	}
	if (_i)
		rpc_reset(&idle);
	succeeds(nfs3_rmdir(root, "directory"));
}
END_TEST

START_TEST(a_client_may_vanish_while_its_call_runs)
{
	serve(NULL);

	struct stuck_call stuck = send_stuck_call("file");

	rpc_reset(&client);
	client = dial((struct route){ 0 });
	rpc_ping(&client);
	close(stuck.stall);
	wait_until(local_status("file").st_size == 4);
	rpc_ping(&client);
}
END_TEST

START_TEST(sigterm_lets_a_running_call_finish)
{
	serve(NULL);
	client = dial((struct route){ .udp = _i });

	struct stuck_call stuck = send_stuck_call("file");
	size_t log_length = strlen(daemon_log(&server));

	must(kill(server.pid, SIGTERM));
	wait_until(strlen(daemon_log(&server)) > log_length);
	release(stuck);
	daemon_await_exit(&server);
	ck_assert_str_eq(local_contents("file", NULL), "late");
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("lifecycle", &tests);

	tcase_add_test(tests, a_wrong_flag_is_named_in_one_line);
	tcase_add_test(tests, a_directory_that_is_none_is_named_in_one_line);
	tcase_add_loop_test(tests, a_taken_port_is_named_in_one_line, 0, 2);
	tcase_add_test(tests, a_state_dir_serves_one_daemon);
	tcase_add_test(tests, the_control_program_says_what_is_wrong);
	tcase_add_test(tests, the_start_tells_how_to_mount);
	tcase_add_loop_test(tests, only_the_transport_and_address_named_are_served, 0, 2);
	tcase_add_loop_test(tests, it_starts_on_a_bare_host, 0, 4);
	tcase_add_test(tests, one_connection_uses_every_worker);
	tcase_add_test(tests, every_worker_is_started_beside_the_loops);
	tcase_add_test(tests, a_call_waits_for_a_worker);
	tcase_add_loop_test(tests, a_stuck_call_delays_no_other, 0, 2);
	tcase_add_test(tests, a_stuck_read_stalls_no_loop);
	tcase_add_loop_test(tests, a_client_that_reads_no_replies_delays_no_other, 0, 2);
	tcase_add_test(tests, a_client_may_vanish_while_its_call_runs);
	tcase_add_loop_test(tests, sigterm_lets_a_running_call_finish, 0, 2);
	return suite;
}
