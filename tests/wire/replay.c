/* A retransmitted change gets its first reply, and does not run again. */
#include <string.h>

#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

/* The loop index chooses the transport and, for a working cache, its mode. */
static void serve_with_cache(int index, const char *mode)
{
	if (!mode)
		mode = index & 2 ? "single" : "sharded";
	sandbox_mount_tmpfs(server.directory, NULL);
	serve(WORDS("--drc", mode, "--drc-hash-size", "37"));
	client = dial((struct route){ .udp = index & 1, .from_port = RESERVED_PORT + 1 });
}

static int64_t drc(const char *name)
{
	return daemon_statistic(&server, keep_text("drc.%s", name));
}

START_TEST(every_change_is_replayed_byte_for_byte)
{
	struct call calls[CHANGE_COUNT];
	struct reply first[CHANGE_COUNT];

	serve_with_cache(_i, NULL);

	struct samples samples = samples_make("samples");

	for (int i = 0; i < CHANGE_COUNT; i++) {
		calls[i] = sample_call(&samples, changing_procedures[i]);
		first[i] = rpc_ask(&client, calls[i]);
		ck_assert_uint_eq(nfs3_decode(calls[i].procedure, first[i]).status, NFS3_OK);
	}
	local_file("samples/file", "a later change", 0666);
	local_file("samples/doomed", "a later file", 0666);

	const char *before = local_snapshot(".");

	for (int i = 0; i < CHANGE_COUNT; i++)
		ck_assert_msg(same_bytes(rpc_ask(&client, calls[i]).message, first[i].message),
			      "procedure %u got another reply", calls[i].procedure);
	ck_assert_str_eq(local_snapshot("."), before);
	ck_assert_int_eq(drc("hits"), CHANGE_COUNT);
	ck_assert_int_eq(drc("misses"), CHANGE_COUNT);
}
END_TEST

START_TEST(without_the_cache_a_retransmission_runs_again)
{
	serve_with_cache(_i, "off");

	struct call create = nfs3_create(root, "file", GUARDED, with_mode(0644));
	struct call remove = nfs3_remove(root, "file");

	succeeds(create);
	fails(create, NFS3ERR_EXIST);
	succeeds(remove);
	fails(remove, NFS3ERR_NOENT);
	ck_assert_int_eq(drc("entries"), 0);
	ck_assert_int_eq(drc("lock.acquisitions"), 0);
}
END_TEST

START_TEST(a_replay_reaches_a_client_that_reconnected)
{
	serve_with_cache(0, NULL);
	local_file("file", "", 0644);

	struct call remove = nfs3_remove(root, "file");

	rpc_send(&client, remove);
	wait_until(rpc_has_input(&client));
	rpc_reset(&client);
	client = rpc_connect(client.route);
	succeeds(remove);
	fails(nfs3_remove(root, "file"), NFS3ERR_NOENT);
}
END_TEST

START_TEST(a_read_is_never_replayed)
{
	serve_with_cache(_i, NULL);

	struct call read = nfs3_read(new_file("file", "old", 0644), 0, 3);

	succeeds(read);
	local_file("file", "new", 0644);
	ck_assert_mem_eq(succeeds(read).data.bytes, "new", 3);
}
END_TEST

START_TEST(the_statistics_count_the_use_of_the_locks)
{
	enum {
		CALLS = 50
	};

	serve_with_cache(2 * _i, NULL);

	int64_t acquisitions = drc("lock.acquisitions");

	for (int i = 0; i < CALLS; i++)
		succeeds(nfs3_mkdir(root, keep_text("%d", i), with_mode(0755)));
	ck_assert_int_ge(drc("lock.acquisitions"), acquisitions + CALLS);
	ck_assert_int_le(drc("lock.contended"), drc("lock.acquisitions"));
	ck_assert_int_ge(drc("lock.wait_ns"), 0);
	ck_assert_int_eq(drc("hash_size"), 37);
	ck_assert_int_eq(drc("entries"), CALLS);
	ck_assert_int_gt(drc("bytes"), 0);
	ck_assert_int_ge(drc("longest_chain"), 2);
	ck_assert_int_eq(drc("in_progress_hits") + drc("evictions") + drc("early_evictions"), 0);

	const char *text = daemon_control(&server, WORDS("stats")).output;

	ck_assert(strstr(text, _i ? "single" : "sharded"));
	ck_assert(strstr(text, "contended"));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("replay", &tests);

	tcase_add_loop_test(tests, every_change_is_replayed_byte_for_byte, 0, 4);
	tcase_add_loop_test(tests, without_the_cache_a_retransmission_runs_again, 0, 2);
	tcase_add_test(tests, a_replay_reaches_a_client_that_reconnected);
	tcase_add_loop_test(tests, a_read_is_never_replayed, 0, 2);
	tcase_add_loop_test(tests, the_statistics_count_the_use_of_the_locks, 0, 2);
	return suite;
}
