/* libnfs creates, renames and removes through the faulty proxy. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/wire/libnfs.h"
#include "tests/support/wire/retry.h"

enum {
	ROUNDS = 150,
	CHANGES_IN_A_ROUND = 5,
	KINDS_OF_FAULT = 6, /* for a client that sends again only when it has reconnected */
};

static pid_t proxy;
static int proxy_output;

static uint16_t start_proxy(int seed)
{
	proxy_output = memfd_create("proxy", MFD_CLOEXEC);
	proxy = program_start(WORDS(program_built("tests/retry/proxy/proxy"), "127.0.0.1",
				    keep_text("%u", server.port), keep_text("%d", seed), "waits"),
			      proxy_output, proxy_output, 0);
	wait_until(strchr(keep_contents(proxy_output, NULL), '\n'));
	return (uint16_t)strtoul(keep_contents(proxy_output, NULL) + strlen("port "), NULL, 10);
}

/* Asserts that each kind of fault occurred, and returns the number of distinct changing calls. */
static long stop_proxy(void)
{
	must(kill(proxy, SIGTERM));

	int status = program_wait(proxy);
	char *report = keep_contents(proxy_output, NULL);
	long calls = 0;

	ck_assert_msg(status == 0, "the proxy failed: %.1000s", report);
	strsep(&report, "\n");
	for (int i = 0; i < 1 + KINDS_OF_FAULT; i++) {
		const char *name = strsep(&report, " ");
		long count = report ? strtol(strsep(&report, "\n"), NULL, 10) : 0;

		ck_assert_msg(count > 0, "the proxy counted no \"%s\"", name);
		if (strcmp(name, "calls") == 0)
			calls = count;
	}
	return calls;
}

/* Returns how many steps failed. None has a reason to. */
static int do_round(struct nfs_context *nfs, int round)
{
	const char *directory = keep_text("/%d", round);
	const char *draft = keep_text("/%d/draft", round);
	const char *final = keep_text("/%d/final", round);
	struct nfsfh *file;
	int failures = nfs_mkdir(nfs, directory) != 0;

	if (nfs_create(nfs, draft, O_WRONLY | O_EXCL, 0644, &file) == 0)
		nfs_close(nfs, file);
	else
		failures++;
	failures += nfs_rename(nfs, draft, final) != 0;
	failures += nfs_unlink(nfs, final) != 0;
	return failures + (nfs_rmdir(nfs, directory) != 0);
}

static int failures_in_mode(const char *mode, int seed)
{
	int failures = 0;

	signal(SIGPIPE, SIG_IGN);
	serve_from_memory(WORDS("--drc", mode));

	struct nfs_context *nfs = libnfs_mount(server.directory, start_proxy(seed));

	for (int round = 0; round < ROUNDS; round++)
		failures += do_round(nfs, round);
	nfs_destroy_context(nfs);
	return failures;
}

/* The loop index chooses the mode and the seed. */
START_TEST(no_call_runs_twice)
{
	ck_assert_int_eq(failures_in_mode(_i % 2 ? "single" : "sharded", _i / 2), 0);

	long calls = stop_proxy();

	ck_assert_int_ge(calls, (long)ROUNDS * CHANGES_IN_A_ROUND);
	ck_assert_int_eq(drc("misses"), calls);
	ck_assert_int_gt(drc("hits"), 0);
	ck_assert_str_eq(program_run(WORDS("ls", "-A", server.directory)), "");
}
END_TEST

START_TEST(without_the_cache_the_same_faults_cause_errors)
{
	ck_assert_int_gt(failures_in_mode("off", 0), 0);
	stop_proxy();
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("libnfs", &tests);

	tcase_add_loop_test(tests, no_call_runs_twice, 0, 4);
	tcase_add_test(tests, without_the_cache_the_same_faults_cause_errors);
	return suite;
}
