/* `top`, as tmux shows it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/support/load.h"
#include "tests/watch/support/watch.h"

#define TMUX_SOCKET "/run/tmux"
#define TMUX(...) WORDS("tmux", "-S", TMUX_SOCKET, "-f", "/dev/null", __VA_ARGS__)
#define tmux(...) program_run(TMUX(__VA_ARGS__))

#define LONG_ADDRESS "2001:db8:1111:2222:3333:4444:5555:6666"
#define PERCENT "([0-9]{1,2}|100)%%"
#define NUMBER "[0-9.]+[a-zA-Z]*"

/* In the foreground, tmux ends with the test. The shell shows how top ended. */
static void start_top(const char *terminal)
{
	program_start(TMUX("-D"), open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO, 0);
	wait_until(local_exists(TMUX_SOCKET) &&
		   program_try(TMUX("-N", "list-buffers")).status == 0);
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c",
	     "TERM=$2 \"$0\" --state-dir \"$1\" top 0.2; echo status $?; read _",
	     program_built("shardnfsctl"), server.state, terminal);
}

/* Waits for `pattern` to appear, and returns that screen. */
static const char *await_on_screen(const char *pattern)
{
	time_t began = time(NULL);

	for (;;) {
		const char *screen = tmux("capture-pane", "-p");

		if (matches(screen, pattern))
			return screen;
		if (time(NULL) - began >= TIMEOUT_SECONDS)
			expect_match(screen, pattern);
		usleep(20000);
	}
}

/* Every line of it, with each bucket of the heat map in use. */
static void await_whole_view(int columns, int lines, const char *client_name)
{
	int chart_lines = lines / 8;
	int spare_lines = lines - 16 - 2 * chart_lines;
	const char *files = spare_lines < 2
				    ? keep_text("\n{%d}", spare_lines)
				    : "\n*CALLS/s  READ/s WRITE/s CLIENT +USER +FILE\n( +" NUMBER
				      " +0 +0 [^ ]+ +root +[~/][^ ]+\n){1,2}\n*";

	await_on_screen(keep_text(
		"\\`shardnfsd  up 0:0[0-9]:[0-9]{2}  cpu " PERCENT
		" of [0-9]+ processors  memory " NUMBER "  connections 3\n"
		"calls   [1-9][0-9.k]*/s  errors [1-9][0-9.k]*/s  retries 0/s  in " NUMBER
		"/s  out " NUMBER "/s\n"
		"latency " NUMBER " queued, then " NUMBER
		" in the filesystem \\(99%% within " NUMBER "\\)\n"
		"threads 4  \\[[| ]{10}\\] ([0-3]\\.[0-9]|4\\.0) busy  all busy " PERCENT
		"  calls waiting [0-9]+\n"
		"cache   single  2000 buckets  " NUMBER " entries  " NUMBER
		" of 32M  longest chain " NUMBER "\n"
		"locks   " NUMBER "/s  contended [0-9.]+%%  waited " NUMBER
		"/s  early evictions " NUMBER "/s\n"
		"CALLS A SECOND, over the last [0-9]+ s +MEAN LATENCY, over the last [0-9]+ s\n"
		" +" NUMBER " \\|[ .#]*#[ .#]* " NUMBER " \\|[ .#]*#[ .#]*\n"
		"( +0? \\|[ .#]+0? \\|[ .#]+\n){%d}"
		"\n"
		"A \\^ will mark each change of a setting, with its effect here.\n"
		"PROCEDURE +CALLS/s QUEUED  IN FS    P99 +CLIENT +CALLS/s BYTES/s\n"
		"(nfs3 (remove|getattr)( +" NUMBER "){4} +(127.0.0.1|%s)( +" NUMBER "){2}\n){2}"
		"%s"
		"TIME WAITED EACH SECOND FOR THE ONE LOCK OF ALL HASH BUCKETS\n"
		"([-.:+*#@]{%d}\n){%d}"
		"\\[\\.\\] none .* more \\[ \\] unused\n"
		"threads: t halve, .* A auto\n"
		"cache: m switch .* q quit\n\\'",
		chart_lines - 1, client_name, files, columns, chart_lines));
}

static void resize(int columns, int lines)
{
	tmux("resize-window", "-x", keep_text("%d", columns), "-y", keep_text("%d", lines));
}

START_TEST(the_view_is_whole_at_80x24_and_after_each_resize)
{
	sandbox_add_address(LONG_ADDRESS);
	serve_from_memory(
		WORDS("-n", "4", "--drc", "single", "--drc-hash-size", "2000", "--allow", "*"));

	struct load *reads = load_start(dial((struct route){ .to = LONG_ADDRESS }),
					nfs3_getattr(root), NFS3_OK, 1);
	struct load *changes =
		load_start(new_tcp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 8);

	start_top("screen");
	await_whole_view(80, 24, "~3:4444:5555:6666");
	resize(132, 50);
	await_whole_view(132, 50, LONG_ADDRESS);
	resize(79, 24);
	await_on_screen("\\`Needs 80x20; q quits.\n+\\'");
	resize(3, 2);
	await_on_screen("\\`Nee\n+\\'");
	resize(80, 20);
	await_whole_view(80, 20, "~3:4444:5555:6666");
	tmux("send-keys", "q");
	await_on_screen("^status 0$");
	load_stop(reads);
	load_stop(changes);
}
END_TEST

START_TEST(a_key_gives_the_files_more_room_and_then_stops_watching_them)
{
	serve_from_memory(NULL);

	struct handle file = new_file(ODD_NAME, "text", 0644);
	struct load *load = load_start(new_tcp_client(), nfs3_read(file, 0, 4), NFS3_OK, 1);

	start_top("screen");
	await_on_screen("^PROCEDURE(.*\n)+CALLS/s .*FILE\n +" NUMBER
			" +[1-9][0-9.KM]* +0 127.0.0.1 +root +~.*x1b");
	tmux("send-keys", "f");
	await_on_screen("effect here.\nCALLS/s .*FILE\n");
	tmux("send-keys", "f");
	await_on_screen("^nfs3 read .*\n\n+TIME WAITED");
	ck_assert_int_eq(daemon_statistic(&server, "rpc.watchers"), 0);
	load_stop(load);
}
END_TEST

START_TEST(keys_change_the_threads_the_hash_size_and_the_mode)
{
	static const char *const steps[][3] = {
		{ "T", "threads = 4", "^threads 4  " },
		{ "t", "threads = 2", "^threads 2  " },
		{ "t", "threads = 1", "^threads 1  " },
		{ "a", "threads = auto", "^threads [0-9]+ \\(auto\\)" },
		{ "H", "drc-hash-size = 20",
		  " 20 buckets .*(\n.*)+ each character: 1\n[-.:+*#@]{20}$" },
		{ "h", "drc-hash-size = 10",
		  " 10 buckets .*(\n.*)+ each character: 1\n[-.:+*#@]{10}$" },
		{ "A", "drc-hash-size = auto", " 1024 buckets " },
		{ "m", "drc = single",
		  "^cache   single .*(\n.*)+\n\\^ drc sharded -> single: calls/s " },
		{ "m", "drc = sharded", "^cache   sharded " },
	};

	serve_from_memory(WORDS("-n", "2", "--drc-hash-size", "10", "--drc-max-bytes", "1M"));

	struct load *load =
		load_start(new_tcp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 8);

	start_top("vt100");
	await_on_screen("^threads 2  ");
	for (int i = 0; i < COUNT_OF(steps); i++) {
		tmux("send-keys", steps[i][0]);
		await_on_screen(steps[i][2]);
		expect_match(control("get"), keep_text("^%s$", steps[i][1]));
	}
	load_stop(load);
}
END_TEST

START_TEST(a_change_from_elsewhere_is_marked_with_its_before_and_after)
{
	serve_from_memory(WORDS("-n", "2"));

	struct load *load = load_start(new_tcp_client(), nfs3_getattr(root), NFS3_OK, 1);

	start_top("screen");
	await_on_screen("^ +0 \\| +[.#]{2,} ");
	control("set", "threads", "3");
	await_on_screen(
		"^ +\\^ {39}\\^\n\\^ threads 2 -> 3: calls/s [1-9][0-9.k]* -> [1-9][0-9.k]*, "
		"latency " NUMBER " -> " NUMBER "$");
	load_stop(load);
}
END_TEST

START_TEST(it_gives_the_screen_back_and_says_why_when_the_daemon_goes)
{
	daemon_start(&server, NULL);
	start_top("screen");
	await_on_screen("^calls   0/s ");
	daemon_stop(&server);
	expect_match(await_on_screen("^status 1$"), "\\`shardnfsctl: no daemon answers at ");
}
END_TEST

START_TEST(a_resize_while_it_waits_for_the_daemon_does_not_end_it)
{
	/* Longer than top's period, and than tmux delays a resize. */
	const useconds_t pause_us = 500 * 1000;

	daemon_start(&server, NULL);
	start_top("screen");
	await_on_screen("^calls   0/s ");
	must(kill(server.pid, SIGSTOP));
	usleep(pause_us);
	resize(79, 24);
	usleep(pause_us);
	must(kill(server.pid, SIGCONT));
	await_on_screen("^Needs 80x20");
	tmux("send-keys", "q");
	await_on_screen("^status 0$");
}
END_TEST

START_TEST(an_unknown_terminal_is_refused)
{
	daemon_start(&server, NULL);
	start_top(_i ? "dumb" : "unheard-of");
	expect_in(await_on_screen("^status 1$"), "top needs a terminal");
}
END_TEST

START_TEST(every_report_names_a_disk_that_does_not_answer)
{
	serve_from_memory(WORDS("--metrics", PAGE_ADDRESS));

	struct call write = nfs3_write_text(new_file("file", "", 0666), 0, "text");
	const char *complaint = keep_text("%s has not answered for ", server.directory);
	int stall = local_stall("file");

	start_top("screen");
	rpc_send(&client, write);
	await_on_screen(keep_text("^DISK +%s", complaint));
	expect_in(control("advise", "0.2"), complaint);
	expect_in(control("stats"), keep_text("\ndisk %s\n", server.directory));
	expect_in(http_get(PAGE_PORT, "/metrics"),
		  keep_text("\nshardnfs_disks_stalled_calls{disk=\"%s\"} 1\n", server.directory));
	close(stall);
	rpc_receive(&client);
	wait_until(figure(read_stats(), "disks", server.directory, "silent_ns") == 0);
}
END_TEST

/* The load is of minor version 0, whose calls can be sent again and again as they are. */
START_TEST(version_4_is_shown_by_operation_with_what_its_clients_hold)
{
	serve_from_memory(NULL);

	struct call stat = nfs4_compound(0, OPS(op_putfh(root), op_getattr(BITS(FATTR4_SIZE))));
	struct load *load = load_start(new_tcp_client(), stat, NFS4_OK, 1);

	start_top("screen");
	ck_assert(!matches(await_on_screen("^nfs4 getattr +" NUMBER " +-( +" NUMBER "){2} "),
			   "^nfs4 (compound|putfh| +clients)"));

	struct client4 *laptop = nfs4_start(new_tcp_client(), 2, "laptop");

	nfs4_create(laptop, root, "one");
	nfs4_create(laptop, root, "two");
	await_on_screen("^locks .*\n"
			"nfs4    clients 1  sessions 1  opens 2  delegations 0\n"
			"tables  contended: session [0-9.]+%, state [0-9.]+%  waited: " NUMBER
			"/s, " NUMBER "/s\n"
			"CALLS A SECOND.*\n(.*\n){5}PROCEDURE .*\nnfs4 getattr ");
	resize(80, 20);
	await_on_screen("^nfs4    clients 1 .*\nCALLS A SECOND.*\n(.*\n){4}PROCEDURE .*\n"
			"nfs4 getattr .*\nTIME WAITED");
	load_stop(load);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("top", &tests);

	test_needs_program("tmux");
	test_needs_program("ip");
	tcase_add_test(tests, the_view_is_whole_at_80x24_and_after_each_resize);
	tcase_add_test(tests, a_key_gives_the_files_more_room_and_then_stops_watching_them);
	tcase_add_test(tests, keys_change_the_threads_the_hash_size_and_the_mode);
	tcase_add_test(tests, a_change_from_elsewhere_is_marked_with_its_before_and_after);
	tcase_add_test(tests, it_gives_the_screen_back_and_says_why_when_the_daemon_goes);
	tcase_add_test(tests, a_resize_while_it_waits_for_the_daemon_does_not_end_it);
	tcase_add_loop_test(tests, an_unknown_terminal_is_refused, 0, 2);
	tcase_add_test(tests, every_report_names_a_disk_that_does_not_answer);
	tcase_add_test(tests, version_4_is_shown_by_operation_with_what_its_clients_hold);
	return suite;
}
