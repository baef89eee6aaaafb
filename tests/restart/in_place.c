/* `shardnfsctl restart`, when it succeeds. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/restart/installed.h"
#include "tests/support/box/privilege.h"
#include "tests/support/faulty/faulty.h"

enum {
	ROUNDS = 5,
	PAUSE_US = 500,
};

START_TEST(the_program_that_is_installed_by_then_takes_over_in_the_same_process)
{
	faulty_use(&server);
	serve_installed(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 1));

	locks(NFS4_OK, ann, 0);
	install_built("shardnfsd-faulty");
	ck_assert_uint_ne(running_program(), local_status(INSTALLED).st_ino);
	restart(BY_COMMAND);
	ck_assert_uint_eq(running_program(), local_status(INSTALLED).st_ino);
	nfs4_write(&ann->open, 0, "next");
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), 1);

	install_built("shardnfsd");
	restart(BY_COMMAND);
	nfs4_write(&ann->open, 0, "last");
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(write)), 1);
	ck_assert_str_eq(status_line("Name"), "shardnfsd");
}
END_TEST

static uint16_t metrics_port(void)
{
	static const char announcement[] = "metrics at http://127.0.0.1:";
	const char *line = strstr(daemon_log(&server), announcement);

	ck_assert_ptr_nonnull(line);
	return (uint16_t)strtoul(line + strlen(announcement), NULL, 10);
}

static void expect_metrics_at(uint16_t port)
{
	static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
	struct client browser = dial((struct route){ .port = port });
	char start[sizeof("HTTP/1.0 200")] = "";

	rpc_send_bytes(&browser, request, strlen(request));
	must(recv(browser.socket, start, sizeof(start) - 1, MSG_WAITALL));
	expect_in(start, " 200");
	rpc_reset(&browser);
}

static uint32_t registered_port(bool udp)
{
	struct client asker = dial((struct route){ .port = PMAP_PORT, .udp = udp });
	struct call call = rpc_call(PMAP_PROGRAM, PMAP_V2, PMAP2_GETPORT);

	put_u32(&call.arguments, NFS_PROGRAM);
	put_u32(&call.arguments, NFS_V3);
	put_u32(&call.arguments, IPPROTO_TCP);
	put_u32(&call.arguments, 0);

	struct xdr results = rpc_results(rpc_ask(&asker, call));

	return get_u32(&results);
}

static void expect_connection(uint16_t port)
{
	struct client probe;

	require(rpc_try_connect((struct route){ .port = port }, &probe),
		"port %u refused a connection", port);
	rpc_reset(&probe);
}

/* The kernel has picked the ports of NFS and of the metrics. */
START_TEST(every_port_stays_the_same_and_refuses_no_connection)
{
	server.flags = WORDS("--portmap", _i ? "auto" : "builtin", "--metrics", "127.0.0.1:0");
	serve_with(LONG_TIMES);

	const uint16_t ports[] = { server.port, PMAP_PORT, metrics_port() };
	struct client datagrams = dial((struct route){ .udp = true });

	for (int round = 0; round < ROUNDS; round++) {
		pid_t command = begin_restart();

		for (int i = 0; !program_has_ended(command); i++) {
			expect_connection(ports[i % COUNT_OF(ports)]);
			usleep(PAUSE_US);
		}
		ck_assert_int_eq(program_wait(command), 0);
		rpc_ping(&datagrams);
		expect_metrics_at(ports[2]);
		ck_assert_uint_eq(registered_port(round % 2), server.port);
	}
	ck_assert_int_eq(times_logged(keep_text("ready on port %u", server.port)), 1 + ROUNDS);
}
END_TEST

START_TEST(a_local_program_that_spins_or_blocks_never_gets_a_clients_lock)
{
	serve_with(LONG_TIMES);

	struct locker *ann = lock_new_file(member(ANN, 1), "other");
	struct machine *old = host("old", CAT);

	nlm_gives(GRANTED, LOCK, old, 0, .shared = true);

	const _Atomic bool *has_other = local_waiter("other");
	const _Atomic bool *has_file = local_waiter("file");

	for (int round = 0; round < ROUNDS; round++) {
		pid_t command = begin_restart();

		while (!program_has_ended(command)) {
			require(!is_locally_free("file") && !is_locally_free("other"),
				"a lock was free in round %d", round);
			usleep(PAUSE_US);
		}
		ck_assert_int_eq(program_wait(command), 0);
		ck_assert(!*has_file && !*has_other);
	}
	reconnect_all();
	unlocks(ann, 0);
	nlm_gives(GRANTED, UNLOCK, old, 0);
	wait_until(*has_file && *has_other);
}
END_TEST

START_TEST(a_removed_file_stays_usable_and_locked_until_it_is_closed)
{
	if (_i >= MINORS)
		run_daemon(AS_USER);
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, (uint32_t)_i % MINORS));
	struct locker *ben = locker_of(member(BEN, 1));

	if (_i % 2)
		locks(NFS4_OK, ann, 0, 2);
	succeeds(nfs3_remove(root, "file"));
	restart(BY_COMMAND);
	restart(BY_COMMAND);
	nfs4_write(&ann->open, 0, "next");
	ck_assert_str_eq(nfs4_read(&ben->open), "next");
	locks(_i % 2 ? NFS4ERR_DENIED : NFS4_OK, ben, 0, 2);
	nfs4_close(&ann->open);
	nfs4_close(&ben->open);
	wait_until(daemon_open_files(&server, SRV "/file") == 0);
}
END_TEST

static size_t size_of_environment(void)
{
	const char *path = keep_text("/proc/%d/environ", server.pid);

	return strtoul(program_run(WORDS("sh", "-c", "tr -d 0-9 <\"$0\" | wc -c", path)), NULL, 10);
}

/* Memory cannot pass through exec but in a file or in the environment. */
START_TEST(nothing_grows_from_one_restart_to_the_next)
{
	if (_i)
		run_daemon(AS_USER);
	serve_with(LONG_TIMES "metrics = 127.0.0.1:0\n");

	struct machine *old = host("old", CAT);

	locks(NFS4_OK, locker_of(member(ANN, 0)), 0, 2);
	locks(NFS4_OK, locker_of(member(BEN, 2)), 2, 2);
	nlm_gives(GRANTED, LOCK, old, 4, 2);
	nlm_gives(BLOCKED, LOCK, old, 0, 2, .wait = true);
	daemon_restart(&server);

	int descriptors = daemon_open_files(&server, "");
	size_t environment = size_of_environment();
	int64_t saved = recovery("live_state_bytes");

	for (int round = 0; round < 2 * ROUNDS; round++)
		daemon_restart(&server);
	wait_until(daemon_open_files(&server, "") <= descriptors);
	ck_assert_uint_eq(size_of_environment(), environment);
	ck_assert_int_eq(recovery("live_state_bytes"), saved);
	ck_assert_str_eq(local_view("file"), "wwwwww......");
}
END_TEST

START_TEST(the_settings_and_the_exports_are_read_afresh)
{
	serve_with(LONG_TIMES "threads = 3\nmetrics = 127.0.0.1:9101\n");
	control(WORDS("set", "busy-poll-us", "77"));
	make_directories(WORDS("/run/added"));
	write_exports(SRV TO_ALL "/run/added" TO_ALL);
	write_settings(LONG_TIMES "threads = 5\nmetrics = 127.0.0.1:9102\n");
	restart(BY_COMMAND);
	expect_in(control(WORDS("get")), "threads = 5\n");
	ck_assert(!strstr(control(WORDS("get")), "busy-poll-us = 77"));
	expect_mount("/run/added", MNT3_OK);
	expect_metrics_at(9102);
	ck_assert(!rpc_can_connect((struct route){ .port = 9101 }));
}
END_TEST

START_TEST(a_new_port_takes_the_place_of_the_former)
{
	serve_installed(LONG_TIMES);

	struct locker *ann = locker_of(join(ANN, 1));

	locks(NFS4_OK, ann, 0);
	install_wrapper("set -- \"$@\" -p 2050");
	daemon_restart(&server);
	ck_assert(!rpc_can_connect((struct route){ .port = server.port }));
	ck_assert(!rpc_can_connect((struct route){ .port = server.port, .udp = true }));
	ann->open.client->rpc = dial((struct route){ .from = ANN, .port = 2050 });
	unlocks(ann, 0);
}
END_TEST

#define CAPABILITIES "+dac_read_search,+net_bind_service"

START_TEST(a_user_other_than_root_keeps_its_capabilities)
{
	run_daemon(AS_USER);
	server.program = WORDS("setpriv", "--pdeathsig=KILL", "--reuid=1001", "--regid=1001",
			       "--clear-groups", "--inh-caps=" CAPABILITIES,
			       "--ambient-caps=" CAPABILITIES, INSTALLED);
	serve_with(LONG_TIMES);

	const char *effective = status_line("CapEff");

	ck_assert_uint_ne(strtoull(effective, NULL, 16), 0);
	for (int round = 0; round < 2; round++) {
		restart(BY_COMMAND);
		ck_assert_str_eq(status_line("CapEff"), effective);
		ck_assert_str_eq(text_of(file), "text");
	}
	write_settings(LONG_TIMES "metrics = 127.0.0.1:80\n");
	restart(BY_COMMAND);
	expect_metrics_at(80);
}
END_TEST

START_TEST(root_gains_no_capability)
{
	serve_with(LONG_TIMES);

	const char *permitted = status_line("CapPrm");

	restart(BY_COMMAND);
	ck_assert_str_eq(status_line("CapPrm"), permitted);
	become(BOB, BOB);
	expect_acting_as(BOB, BOB);
}
END_TEST

void add_in_place_tests(TCase *tests)
{
	tcase_add_test(tests, the_program_that_is_installed_by_then_takes_over_in_the_same_process);
	tcase_add_loop_test(tests, every_port_stays_the_same_and_refuses_no_connection, 0, 2);
	tcase_add_test(tests, a_local_program_that_spins_or_blocks_never_gets_a_clients_lock);
	tcase_add_loop_test(tests, a_removed_file_stays_usable_and_locked_until_it_is_closed, 0,
			    MINORS + 1);
	tcase_add_loop_test(tests, nothing_grows_from_one_restart_to_the_next, 0, 2);
	tcase_add_test(tests, the_settings_and_the_exports_are_read_afresh);
	tcase_add_test(tests, a_new_port_takes_the_place_of_the_former);
	tcase_add_test(tests, a_user_other_than_root_keeps_its_capabilities);
	tcase_add_test(tests, root_gains_no_capability);
}
