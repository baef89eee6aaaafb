/*
 * `shardnfsctl advise`, with each bottleneck really produced. On a busy machine a short sample may
 * miss it or find a second one, so the tests sample until the expected one is listed first.
 */
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/support/load.h"
#include "tests/watch/support/watch.h"

#define LOOK "0.3"

static const char *text_in(json_t *finding, const char *key)
{
	const char *text = json_string_value(part(finding, key));

	return text ? text : "";
}

static json_t *look(void)
{
	return keep_json(control("advise", "--json", LOOK));
}

/* Its place in the list, or -1. */
static int rank_of(json_t *findings, const char *limit)
{
	for (size_t i = 0; i < json_array_size(findings); i++)
		if (strcmp(text_in(json_array_get(findings, i), "limit"), limit) == 0)
			return (int)i;
	return -1;
}

/* Runs the advised command exactly as it is printed, and returns the finding's evidence. */
static const char *follow(json_t *found, const char *command)
{
	char *rest = keep_text("%s", text_in(found, "command"));
	const char *words[5] = { 0 };

	expect_match(rest, keep_text("^%s$", command));
	for (int i = 0; rest && i < 4; i++)
		words[i] = strsep(&rest, " ");
	if (command[0])
		control_with(words + 1);
	return text_in(found, "evidence");
}

static const char *follow_advice(const char *limit, const char *command)
{
	json_t *findings;

	wait_until(rank_of(findings = look(), limit) == 0);
	return follow(json_array_get(findings, 0), command);
}

static struct load *start_changes(struct client sender, int depth)
{
	return load_start(sender, nfs3_remove(root, "missing"), NFS3ERR_NOENT, depth);
}

START_TEST(an_idle_or_lightly_loaded_server_has_no_limit)
{
	serve_from_memory(NULL);
	expect_match(control("advise", LOOK), "^limit: nothing\n  evidence: no call was answered$");

	struct load *load = load_start(new_udp_client(), nfs3_getattr(root), NFS3_OK, 1);

	expect_match(follow_advice("nothing", ""), "^[0-9.k]+ calls a second waited ");
	load_stop(load);
}
END_TEST

static void serve_from_slow_disk(const char *const *flags)
{
	/* ASan would otherwise refuse to start with another library loaded before its own. */
	server.program = WORDS("env", "ASAN_OPTIONS=verify_asan_link_order=0",
			       keep_text("LD_PRELOAD=%s", program_built("slow-disk.so")),
			       program_built("shardnfsd"));
	serve_from_memory(flags);
}

START_TEST(a_slow_disk_wants_threads_and_then_is_the_limit_itself)
{
	serve_from_slow_disk(WORDS("-n", "2"));

	struct call write = nfs3_write_text(new_file("file", "", 0644), 0, "new");
	struct load *load = load_start(new_tcp_client(), write, NFS3_OK, 16);

	wait_until(matches(control("advise", LOOK),
			   "^limit: threads\n  evidence: all 2 were busy .*\n"
			   "  cost: [5-9][0-9]% of a call's time\n"
			   "  try: shardnfsctl set threads auto\n\nalso: disk$"));
	follow_advice("threads", "shardnfsctl set threads auto");
	wait_until(daemon_statistic(&server, "threads.count") >= 16);
	expect_match(follow_advice("disk", ""), "nfs3 write took [0-9.]+m?s in the filesystem");
	load_stop(load);
}
END_TEST

START_TEST(under_version_4_a_slow_disk_is_named_with_the_operation)
{
	serve_from_slow_disk(NULL);

	struct call write = nfs4_compound(0, OPS(op_putfh(new_file("file", "", 0644)),
						 op_write_text(ANONYMOUS_STATEID, 0, "new"),
						 op_getattr(BITS(FATTR4_SIZE))));
	struct load *load = load_start(new_tcp_client(), write, NFS4_OK, 16);

	expect_match(follow_advice("disk", ""), "nfs4 write took [0-9.]+m?s in the filesystem");
	load_stop(load);
}
END_TEST

START_TEST(a_stuck_disk_is_named_and_so_are_the_threads_once_calls_queue_behind_it)
{
	serve_from_memory(WORDS("-n", "1"));

	struct call write = nfs3_write_text(new_file("file", "", 0644), 0, "new");
	int stall = local_stall("file");

	rpc_send(&client, write);
	local_await_blocked_open(stall);
	expect_in(follow_advice("disk", ""), " threads were held by calls that did not finish");
	rpc_send(&client, new_mkdir());
	wait_until(daemon_statistic(&server, "threads.queued") == 1);

	const char *evidence = follow_advice("threads", "shardnfsctl set threads auto");

	expect_match(evidence, "^all 1 were busy [0-9]+% of the time, with 1 calls waiting: no "
			       "call was answered$");
	ck_assert_uint_eq(nfs3_decode(NFS3_MKDIR, rpc_receive(&client)).status, NFS3_OK);
	close(stall);
}
END_TEST

/* Long hash chains keep the lock contended, and remain as the bottleneck after sharding. */
START_TEST(one_lock_wants_sharding_and_long_chains_want_buckets)
{
	struct load *loads[4];

	serve_from_memory(WORDS("--drc", "single", "--drc-hash-size", "2", "--drc-max-bytes",
				"256M", "-n", "8"));
	for (int i = 0; i < COUNT_OF(loads); i++)
		loads[i] = start_changes(new_tcp_client(), 32);
	wait_until(drc("entries") > 5000);

	json_t *findings;

	/* The chains cost their searches and the waits for the lock, so they come first. */
	wait_until(rank_of(findings = look(), "long chains") == 0 &&
		   rank_of(findings, "cache locks") == 1);
	expect_in(follow(json_array_get(findings, 1), "shardnfsctl set drc sharded"), "one lock");
	ck_assert_int_gt(drc("long_search_ns"), 0);
	expect_match(follow_advice("long chains", "shardnfsctl set drc-hash-size auto"),
		     "a chain of about [0-9]{4,} entries");
	ck_assert_int_eq(rank_of(look(), "long chains"), -1);
	for (int i = 0; i < COUNT_OF(loads); i++)
		load_stop(loads[i]);
}
END_TEST

/* No reply over UDP is ever acknowledged. */
START_TEST(early_evictions_want_a_higher_cap)
{
	serve_from_memory(WORDS("--drc-max-bytes", "16K"));

	struct load *load = start_changes(new_udp_client(), 2);

	expect_in(follow_advice("early evictions", "shardnfsctl set drc-max-bytes [0-9]+M"),
		  "the cache of 16K");
	ck_assert_int_le(drc("max_bytes"), 1 << 30);
	ck_assert_int_eq(rank_of(look(), "early evictions"), -1);
	load_stop(load);
}
END_TEST

/* A client that loses replies sends its calls again. */
START_TEST(retries_over_udp_are_a_lossy_network)
{
	serve_from_memory(NULL);

	struct client by_udp = new_udp_client();
	pid_t retrier = fork();

	must(retrier);
	if (retrier == 0) {
		while (!local_exists("stop") && is_replayed(&by_udp, make_change(&by_udp)))
			usleep(5000);
		_exit(!local_exists("stop"));
	}
	expect_match(follow_advice("lossy UDP", "shardnfsctl set drc-scope all"),
		     "0 were dropped here and [1-9][0-9]* were retries");
	local_file("stop", "", 0644);
	ck_assert_int_eq(program_wait(retrier), 0);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("advise", &tests);

	tcase_add_test(tests, an_idle_or_lightly_loaded_server_has_no_limit);
	tcase_add_test(tests, a_slow_disk_wants_threads_and_then_is_the_limit_itself);
	tcase_add_test(tests, under_version_4_a_slow_disk_is_named_with_the_operation);
	tcase_add_test(tests,
		       a_stuck_disk_is_named_and_so_are_the_threads_once_calls_queue_behind_it);
	tcase_add_test(tests, one_lock_wants_sharding_and_long_chains_want_buckets);
	tcase_add_test(tests, early_evictions_want_a_higher_cap);
	tcase_add_test(tests, retries_over_udp_are_a_lossy_network);
	return suite;
}
