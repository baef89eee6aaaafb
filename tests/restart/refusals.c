/* `shardnfsctl restart`, when the new program cannot take over. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/restart/installed.h"
#include "tests/support/faulty/faulty.h"

#define AFTER_THE_TRIAL "[ \"$SHARDNFS_TRIAL\" ] || "

static struct locker *holder;
static struct open_file removed;
static const _Atomic bool *rival_has_lock;
static ino_t former_program;

/* Leaves a lock that a local program waits for, and a removed file that is open. */
static void hold_files(void)
{
	struct client4 *ann = member(ANN, 1);

	holder = locker_of(ann);
	locks(NFS4_OK, holder, 0);
	rival_has_lock = local_waiter("file");
	removed = nfs4_create(ann, root, "removed");
	nfs4_write(&removed, 0, "kept");
	succeeds(nfs3_remove(root, "removed"));
	former_program = running_program();
}

static void serve_and_hold(void)
{
	serve_installed(LONG_TIMES);
	hold_files();
}

static void expect_refusal(const char *cause)
{
	struct outcome outcome = daemon_control(&server, WORDS("restart"));

	ck_assert_int_eq(outcome.status, 1);
	expect_in(outcome.errors, "the former daemon goes on serving");
	expect_in(outcome.errors, cause);
	ck_assert_uint_eq(running_program(), former_program);
}

static void expect_files_to_be_held(void)
{
	ck_assert_str_eq(nfs4_read(&removed), "kept");
	locks(NFS4_OK, holder, 0);
	ck_assert(!*rival_has_lock);
}

/* The clients still have their connections, unless the caller has made new ones. */
static void expect_service_and_a_later_restart(void)
{
	expect_files_to_be_held();
	install_built("shardnfsd");
	write_settings(LONG_TIMES);
	write_exports(SRV TO_ALL);
	restart(BY_COMMAND);
	ck_assert_uint_eq(running_program(), local_status(INSTALLED).st_ino);
	expect_files_to_be_held();
	unlocks(holder, 0);
	wait_until(*rival_has_lock);
}

static const struct {
	const char *text; /* NULL for no file */
	mode_t mode;
	const char *cause;
} bad_programs[] = {
	{ NULL, 0, "cannot run " INSTALLED ": No such file" },
	{ "#!/bin/sh\n", 0644, "cannot run " INSTALLED ": Permission denied" },
	{ "\177ELF and no more", 0755, "cannot run " INSTALLED ": Exec format error" },
	{ "#!/bin/sh\nexit 0\n", 0755, INSTALLED " is no shardnfsd that can take over" },
	{ "#!/bin/sh\necho no library; exit 1\n", 0755, "ended with status 1\nno library" },
	{ "#!/bin/sh\nulimit -c 0; kill -SEGV $$\n", 0755, "Segmentation fault" },
	{ "#!/bin/sh\nseq 20000; echo the cause; exit 3\n", 0755, "20000\nthe cause" },
	{ "#!/bin/sh\nexec sleep 600 >&- 2>&-\n", 0755, "was not ready after 20 s" },
};

START_TEST(a_program_that_cannot_run_is_refused)
{
	serve_and_hold();
	if (bad_programs[_i].text)
		install_text(bad_programs[_i].text, bad_programs[_i].mode);
	else
		must(unlink(INSTALLED));
	expect_refusal(bad_programs[_i].cause);
	expect_service_and_a_later_restart();
}
END_TEST

START_TEST(a_broken_settings_file_is_refused)
{
	serve_and_hold();
	write_settings(LONG_TIMES "threads = many\n");
	expect_refusal("/etc/shardnfs.conf:3");
	expect_service_and_a_later_restart();
}
END_TEST

#define MISTAKE "/run localhost(no_such_option)\n"

START_TEST(new_mistakes_in_the_exports_are_refused)
{
	serve_and_hold();
	write_exports(SRV TO_ALL MISTAKE);
	expect_refusal("no_such_option");
	expect_service_and_a_later_restart();
}
END_TEST

START_TEST(mistakes_that_the_daemon_was_started_with_do_not_keep_it_from_restarting)
{
	serve_with(LONG_TIMES);
	write_exports(SRV TO_ALL MISTAKE);
	restart(BY_STOP);
	restart(BY_COMMAND);
	restart(BY_COMMAND);
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

/* The line that works is spoiled, and in the second round the former mistake is put right too. */
START_TEST(a_former_mistake_in_the_exports_does_not_excuse_a_new_one)
{
	serve_installed(LONG_TIMES);
	write_exports(SRV TO_ALL MISTAKE);
	restart(BY_STOP);
	hold_files();
	write_exports(keep_text(SRV " 127.0.0.0/8(misspelt)\n%s", _i ? "" : MISTAKE));
	expect_refusal("misspelt");
	expect_service_and_a_later_restart();
}
END_TEST

START_TEST(a_port_that_is_taken_is_refused)
{
	serve_and_hold();
	install_wrapper(
		keep_text("set -- \"$@\" %s%u", _i ? "--metrics 127.0.0.1:" : "-p ", take_port(0)));
	expect_refusal("Address already in use");
	expect_service_and_a_later_restart();
}
END_TEST

/* The former program would read the same settings, so it could not take over again either. */
START_TEST(a_portmapper_that_cannot_be_had_is_refused)
{
	/* This drops the fixture's flags, which would win over the settings file. */
	server.program =
		WORDS("sh", "-c", "exec \"$0\" -p 0 --state-dir \"$1\"", INSTALLED, server.state);
	install_built("shardnfsd");
	serve_with(LONG_TIMES "portmap = off\n");
	hold_files();
	if (_i)
		take_port(PMAP_PORT);
	write_settings(_i ? LONG_TIMES "portmap = builtin\n" : LONG_TIMES "portmap = rpcbind\n");
	expect_refusal(_i ? "Address already in use" : "rpcbind");
	reconnect_all();
	expect_files_to_be_held();
}
END_TEST

START_TEST(another_state_directory_is_refused)
{
	serve_and_hold();
	install_wrapper("set -- \"$@\" --state-dir /run/elsewhere");
	expect_refusal("/run/elsewhere is not the state directory in use");
	ck_assert(!local_exists("/run/elsewhere"));
	expect_service_and_a_later_restart();
}
END_TEST

/* The trial attaches no volume. */
START_TEST(a_program_that_crashes_after_its_trial_gives_way_to_the_former)
{
	/* The handler of the crash knowingly calls what is not safe there. */
	must(setenv("TSAN_OPTIONS", "report_signal_unsafe=0", true));
	faulty_use(&server);
	serve_with(LONG_TIMES);
	hold_files();
	faulty_arm((struct faulty_rule){ _i ? FAULTY_OP(lock) : FAULTY_OP(attach), FAULTY_ABORT,
					 .times = 1 });
	expect_refusal("crashed with SIGABRT");
	reconnect_all();
	expect_files_to_be_held();
	restart(BY_COMMAND);
	expect_files_to_be_held();
}
END_TEST

START_TEST(a_restart_is_refused_while_a_disk_is_silent)
{
	faulty_use(&server);
	serve_with(LONG_TIMES);
	hold_files();

	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG, .times = 1);

	rpc_send(&client, nfs3_write_text(file, 0, "next"));
	wait_until(times_logged("is not answering"));
	expect_refusal("the disk at /run does not answer");
	faulty_disarm(stall);
	ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status, NFS3_OK);
	restart(BY_COMMAND);
	expect_files_to_be_held();
}
END_TEST

static pid_t begin_slow_trial(void)
{
	install_wrapper(": >/run/trying; for i in $(seq 3000); do "
			"[ -e /run/go ] && break; sleep 0.01; done");

	pid_t command = begin_restart();

	wait_until(local_exists("/run/trying"));
	return command;
}

START_TEST(during_a_trial_clients_are_served_and_a_second_restart_is_refused)
{
	serve_and_hold();

	pid_t first = begin_slow_trial();

	expect_refusal("another restart is under way");
	expect_files_to_be_held();
	lock_new_file(holder->open.client, "late");
	local_file("/run/go", "", 0644);
	ck_assert_int_eq(program_wait(first), 0);
	ck_assert(!is_locally_free("late"));
	reconnect_all();
	expect_service_and_a_later_restart();
}
END_TEST

/* Either it still restarts, or it is ready for the next command. */
START_TEST(a_command_that_is_interrupted_does_not_block_later_restarts)
{
	serve_and_hold();

	pid_t first = begin_slow_trial();

	must(kill(first, SIGKILL));
	program_wait(first);
	local_file("/run/go", "", 0644);
	wait_until(daemon_control(&server, WORDS("restart")).status == 0);
	reconnect_all();
	expect_service_and_a_later_restart();
}
END_TEST

/* The first fails before it has opened anything, and the last when it has opened nearly all. */
static const struct {
	const char *flags; /* the number of a taken port follows them */
	const char *cause;
} late_failures[] = {
	{ "--no-such-flag=", "no-such-flag" },
	{ "--state-dir /run/", "is not the state directory in use" },
	{ "-p ", "Address already in use" },
	{ "--metrics 127.0.0.1:", "cannot serve metrics" },
};

START_TEST(after_a_start_that_fails_past_the_trial_the_former_program_returns)
{
	serve_and_hold();
	install_wrapper(keep_text(AFTER_THE_TRIAL "set -- \"$@\" %s%u", late_failures[_i].flags,
				  take_port(0)));
	expect_refusal(late_failures[_i].cause);

	int descriptors = daemon_open_files(&server, "");

	expect_refusal(late_failures[_i].cause);
	wait_until(daemon_open_files(&server, "") <= descriptors);
	ck_assert_int_eq(times_logged("the former program takes over again"), 2);
	ck_assert_str_eq(status_line("Name"), "shardnfsd");
	reconnect_all();
	expect_service_and_a_later_restart();
}
END_TEST

START_TEST(a_program_that_vanishes_after_its_trial_leaves_the_former_one_serving)
{
	serve_and_hold();
	install_wrapper("rm " INSTALLED);
	expect_refusal("cannot run " INSTALLED ": No such file");
	reconnect_all();
	expect_service_and_a_later_restart();
}
END_TEST

void add_refusal_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_program_that_cannot_run_is_refused, 0, COUNT_OF(bad_programs));
	tcase_add_test(tests, a_broken_settings_file_is_refused);
	tcase_add_test(tests, new_mistakes_in_the_exports_are_refused);
	tcase_add_test(tests,
		       mistakes_that_the_daemon_was_started_with_do_not_keep_it_from_restarting);
	tcase_add_loop_test(tests, a_former_mistake_in_the_exports_does_not_excuse_a_new_one, 0, 2);
	tcase_add_loop_test(tests, a_port_that_is_taken_is_refused, 0, 2);
	tcase_add_loop_test(tests, a_portmapper_that_cannot_be_had_is_refused, 0, 2);
	tcase_add_test(tests, another_state_directory_is_refused);
	tcase_add_loop_test(tests, a_program_that_crashes_after_its_trial_gives_way_to_the_former,
			    0, 2);
	tcase_add_test(tests, a_restart_is_refused_while_a_disk_is_silent);
	tcase_add_test(tests, during_a_trial_clients_are_served_and_a_second_restart_is_refused);
	tcase_add_test(tests, a_command_that_is_interrupted_does_not_block_later_restarts);
	tcase_add_loop_test(tests,
			    after_a_start_that_fails_past_the_trial_the_former_program_returns, 0,
			    COUNT_OF(late_failures));
	tcase_add_test(tests,
		       a_program_that_vanishes_after_its_trial_leaves_the_former_one_serving);
}
