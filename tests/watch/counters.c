/* The statistics count exactly what happened. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/watch/suite.h"
#include "tests/watch/support/load.h"

enum {
	HELD_NS = 100 * 1000 * 1000,
	ROWS = 256,
};

/* The test's own count of calls and replies. */
struct tally {
	int64_t calls;
	int64_t retransmissions;
	int64_t received_bytes;
	int64_t sent_bytes;
};

/* `export` may be NULL. */
static struct reply ask_and_tally(const struct client *asker, struct call call, struct tally *own,
				  struct tally *export)
{
	struct reply reply = rpc_ask(asker, call);
	struct tally *both[] = { own, export, NULL };

	for (struct tally **each = both; *each; each++) {
		(*each)->calls++;
		(*each)->received_bytes += (int64_t)rpc_encode(&asker->identity, call).length;
		(*each)->sent_bytes += (int64_t)reply.message.length;
	}
	return reply;
}

static void expect_row(json_t *row, struct tally seen)
{
	ck_assert_int_eq(figure(row, "calls"), seen.calls);
	ck_assert_int_eq(figure(row, "retransmissions"), seen.retransmissions);
	ck_assert_int_eq(figure(row, "received_bytes"), seen.received_bytes);
	ck_assert_int_eq(figure(row, "sent_bytes"), seen.sent_bytes);
}

/* The sum lies between what the bins allow. */
static void expect_histogram(json_t *times, int64_t calls)
{
	int64_t counted = 0;
	int64_t least = 0;
	int64_t most = 0;

	for (int64_t bound = 4; bound <= 4 << 21; bound *= 2) {
		int64_t in_bin = figure(times, "up_to_us", keep_text("%jd", bound)) - counted;

		require(in_bin >= 0, "the count falls at %jd us", bound);
		counted += in_bin;
		least += bound > 4 ? in_bin * bound * 500 : 0;
		most += in_bin * bound * 1000;
	}
	ck_assert_int_eq(figure(times, "count"), calls);
	ck_assert_int_le(counted, calls);
	ck_assert_int_ge(figure(times, "sum_ns"), least);
	ck_assert(counted < calls || figure(times, "sum_ns") <= most);
}

static void expect_procedure(json_t *stats, const char *program, const char *name, int64_t calls,
			     int64_t errors)
{
	json_t *procedure = part(stats, "procedures", program, name);

	require(figure(procedure, "calls") == calls && figure(procedure, "errors") == errors,
		"%s %s has %jd calls and %jd errors", program, name, figure(procedure, "calls"),
		figure(procedure, "errors"));
	expect_histogram(part(procedure, "queued"), calls);
	expect_histogram(part(procedure, "filesystem"), calls);
}

static struct handle mount_and_tally(const struct client *asker, const char *path,
				     struct tally *own, struct tally *export)
{
	struct xdr results =
		rpc_results(ask_and_tally(asker, mount3_call(MOUNT3_MNT, path), own, export));

	ck_assert_uint_eq(get_u32(&results), MNT3_OK);
	return get_handle(&results);
}

/* Makes some calls to one export, and some that belong to no export. */
static void make_mix(const struct client *asker, const char *path, struct tally *own,
		     struct tally *export)
{
	struct handle top = mount_and_tally(asker, path, own, export);
	struct call create =
		nfs3_create(top, keep_text("%d", asker->socket), GUARDED, with_mode(0644));
	struct handle file =
		nfs3_decode(NFS3_CREATE, ask_and_tally(asker, create, own, export)).handle;
	struct handle forged = file;

	ask_and_tally(asker, create, own, export);
	own->retransmissions++;
	export->retransmissions++;
	ask_and_tally(asker, nfs3_write(file, 0, keep_pattern(5001), 5001, FILE_SYNC), own, export);
	ask_and_tally(asker, nfs3_read(file, 1, 3001), own, export);
	ask_and_tally(asker, nfs3_lookup(top, "missing"), own, export);
	ask_and_tally(asker, nfs3_getattr(file), own, export);
	forged.length = 3;
	ask_and_tally(asker, nfs3_getattr(forged), own, NULL);
	ask_and_tally(asker, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_GETATTR), own, NULL);
	ask_and_tally(asker, rpc_call(NFS_PROGRAM, NFS_V3, 99), own, NULL);
	ask_and_tally(asker, rpc_call(NFS_PROGRAM, 2, 0), own, NULL);
	ask_and_tally(asker, mount3_call(MOUNT3_MNT, "/nowhere"), own, NULL);
}

START_TEST(a_known_mix_is_counted_by_procedure_client_and_export)
{
	static const char *const addresses[] = { "127.0.0.1", "::1" };
	static const char *const paths[] = { "/run/one", "/run/two" };
	struct tally clients[2] = { 0 };
	struct tally exports[2] = { 0 };

	local_directory(paths[0], 0755);
	local_directory(paths[1], 0755);
	daemon_start(&server, WORDS(paths[0], paths[1]));
	for (int i = 0; i < 5; i++) {
		struct client asker = dial((struct route){ addresses[i % 2], .udp = i >= 3 });

		make_mix(&asker, paths[i / 4], &clients[i % 2], &exports[i / 4]);
	}

	json_t *stats = read_stats();

	for (int i = 0; i < 2; i++) {
		expect_row(part(stats, "clients", addresses[i]), clients[i]);
		expect_row(part(stats, "exports", paths[i]), exports[i]);
	}
	ck_assert_uint_eq(json_object_size(part(stats, "clients")), 2);
	ck_assert_uint_eq(json_object_size(part(stats, "exports")), 2);
	expect_procedure(stats, "mount3", "mnt", 10, 5);
	expect_procedure(stats, "nfs2", "null", 5, 0);
	expect_procedure(stats, "nfs3", "create", 10, 0);
	expect_procedure(stats, "nfs3", "write", 5, 0);
	expect_procedure(stats, "nfs3", "read", 5, 0);
	expect_procedure(stats, "nfs3", "lookup", 5, 5);
	expect_procedure(stats, "nfs3", "getattr", 15, 10);
	ck_assert_uint_eq(json_object_size(part(stats, "procedures", "nfs3")), 5);
	ck_assert_int_eq(figure(stats, "rpc", "calls"), 5L * 12);
	ck_assert_int_eq(figure(stats, "rpc", "bad_calls"), 5L * 2);
	ck_assert_int_eq(figure(stats, "tcp", "connections"), 3);
	ck_assert_int_eq(figure(stats, "tcp", "retransmissions"), 3);
	ck_assert_int_eq(figure(stats, "udp", "received"), 2L * 12);
	ck_assert_int_eq(figure(stats, "udp", "retransmissions"), 2);
	ck_assert_int_eq(figure(stats, "drc", "misses"), 5L * 2);
	ck_assert_int_eq(figure(stats, "drc", "hits"), 5);
}
END_TEST

START_TEST(calls_that_need_no_worker_count_as_on_the_loop)
{
	serve_from_memory(NULL);

	struct call change = new_mkdir();

	succeeds(change);
	succeeds(change);
	rpc_ping(&client);
	rpc_ask(&client, rpc_call(NFS_PROGRAM, NFS_V3, 99));
	rpc_ask(&client, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_READ));

	json_t *stats = read_stats();

	/* All but the MNT and the first MKDIR. */
	ck_assert_int_eq(figure(stats, "rpc", "calls"), 6);
	ck_assert_int_eq(figure(stats, "rpc", "calls_on_loop"), 4);
}
END_TEST

START_TEST(a_list_that_does_not_fit_is_an_rpc_error)
{
	serve_from_memory(NULL);

	struct client by_udp = new_udp_client();

	for (int i = 0; i < 150; i++) {
		const char *name = keep_text("%0250d", i);

		local_directory(name, 0755);
		mount3(&client, keep_text("%s/%s", server.directory, name));
	}
	ck_assert_uint_eq(rpc_ask(&by_udp, mount3_call(MOUNT3_DUMP, NULL)).status, SYSTEM_ERR);

	json_t *stats = read_stats();

	expect_procedure(stats, "mount3", "dump", 1, 1);
	ck_assert_int_eq(figure(stats, "rpc", "bad_calls"), 1);
}
END_TEST

static int64_t now(void)
{
	struct timespec time;

	must(clock_gettime(CLOCK_BOOTTIME, &time));
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The upper bounds are the measured elapsed times, so a slow machine cannot fail the test. */
START_TEST(time_queued_is_kept_apart_from_time_in_the_filesystem)
{
	serve_from_memory(WORDS("-n", "1"));

	struct handle file = new_file("file", "old", 0644);
	struct client second = new_tcp_client();
	struct client third = new_tcp_client();
	int stall = local_stall("file");
	int64_t began = now();

	rpc_send(&client, nfs3_write_text(file, 0, "new"));
	local_await_blocked_open(stall);

	int64_t until_running = now() - began;

	rpc_send(&second, new_mkdir());
	rpc_send(&third, nfs3_readdir(root, (struct cursor){ 0 }, 4096));
	wait_until(daemon_statistic(&server, "threads.queued") == 2);
	usleep(HELD_NS / 1000);

	json_t *threads = part(read_stats(), "threads");

	ck_assert_int_eq(figure(threads, "busy"), 1);
	ck_assert_int_ge(figure(threads, "busy_ns"), HELD_NS);
	ck_assert_int_ge(figure(threads, "all_busy_ns"), HELD_NS);
	ck_assert_int_ge(figure(threads, "queue_wait_ns"), HELD_NS);

	int64_t released = now();

	close(stall);
	rpc_receive(&client);
	rpc_receive(&second);
	rpc_receive(&third);

	int64_t since_release = now() - released;
	json_t *stats = read_stats();
	json_t *nfs3 = part(stats, "procedures", "nfs3");

	ck_assert_int_le(figure(nfs3, "write", "queued", "sum_ns"), until_running);
	ck_assert_int_ge(figure(nfs3, "write", "filesystem", "sum_ns"), HELD_NS);
	ck_assert_int_ge(figure(nfs3, "mkdir", "queued", "sum_ns"), HELD_NS);
	ck_assert_int_le(figure(nfs3, "mkdir", "filesystem", "sum_ns"), since_release);
	/* Unlike the MKDIR, this call does not go through the reply cache. */
	ck_assert_int_ge(figure(nfs3, "readdir", "queued", "sum_ns"), HELD_NS);
	ck_assert_int_le(figure(nfs3, "readdir", "filesystem", "sum_ns"), since_release);
	ck_assert_int_ge(figure(stats, "threads", "queue_wait_ns"),
			 figure(threads, "queue_wait_ns"));
	expect_procedure(stats, "nfs3", "write", 1, 0);
	expect_procedure(stats, "nfs3", "mkdir", 1, 0);
}
END_TEST

START_TEST(a_retry_of_a_running_call_is_a_retransmission)
{
	serve_from_memory(NULL);

	struct call write = nfs3_write_text(new_file("file", "old", 0644), 0, "new");
	int stall = local_stall("file");

	rpc_send(&client, write);
	local_await_blocked_open(stall);
	rpc_send(&client, write);
	wait_until(drc("in_progress_hits") == 1);
	close(stall);
	rpc_receive(&client);
	rpc_receive(&client);

	json_t *stats = read_stats();

	expect_procedure(stats, "nfs3", "write", 2, 0);
	ck_assert_int_eq(figure(stats, "clients", "127.0.0.1", "retransmissions"), 1);
	ck_assert_int_eq(figure(stats, "exports", server.directory, "retransmissions"), 1);
}
END_TEST

START_TEST(clients_beyond_the_table_count_as_other)
{
	struct tally listed = { 0 };
	struct tally other = { 0 };

	daemon_start(&server, NULL);
	for (int i = 0; i < 2 * (ROWS + 44); i++) {
		int number = i % (ROWS + 44);
		struct client asker = dial((struct route){
			.from = keep_text("127.1.%d.%d", number / 100, number % 100 + 1),
			.udp = i != number });

		ask_and_tally(&asker, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL),
			      number < ROWS ? &listed : &other, NULL);
		rpc_close(&asker);
	}

	json_t *clients = part(read_stats(), "clients");

	ck_assert_uint_eq(json_object_size(clients), ROWS + 1);
	expect_row(part(clients, "other"), other);
	ck_assert_int_eq(figure(clients, "127.1.2.56", "calls"), 2);
	ck_assert_int_eq(sum_over(clients, "calls"), listed.calls + other.calls);
	ck_assert_int_eq(sum_over(clients, "sent_bytes"), listed.sent_bytes + other.sent_bytes);
}
END_TEST

START_TEST(every_datagram_is_either_read_or_an_overflow)
{
	enum {
		SENT = 400
	};
	struct call call = rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL);

	daemon_start(&server, NULL);

	struct client by_udp = new_udp_client();

	put_bytes(&call.arguments, keep(60000), 60000);

	struct xdr message = rpc_encode(&by_udp.identity, call);

	must(kill(server.pid, SIGSTOP));
	must(waitpid(server.pid, NULL, WUNTRACED));
	for (int i = 0; i < SENT; i++)
		rpc_send_bytes(&by_udp, message.bytes, message.length);
	must(kill(server.pid, SIGCONT));
	wait_until(daemon_statistic(&server, "udp.received") +
			   daemon_statistic(&server, "udp.overflows") ==
		   SENT);
	ck_assert_int_gt(daemon_statistic(&server, "udp.overflows"), 0);
}
END_TEST

START_TEST(the_buckets_add_up_to_the_cache)
{
	static const char *const added[] = { "acquisitions", "contended", "wait_ns" };
	struct load *loads[2];
	int64_t calls = 0;
	int64_t longest = 0;

	serve_from_memory(WORDS("--drc-hash-size", "7", "--drc", _i ? "single" : "sharded"));
	for (int i = 0; i < 2; i++)
		loads[i] = load_start(new_tcp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT,
				      100);
	for (int i = 0; i < 2; i++)
		calls += load_stop(loads[i]);

	json_t *cache;

	/* The daemon's sweep for old replies takes locks too, and may fall within a reading. */
	wait_until((cache = part(keep_json(control("drc", "--json", "7")), "drc"),
		    json_equal(cache, part(read_stats(), "drc"))));

	json_t *buckets = part(cache, "hottest");
	int64_t last_wait = INT64_MAX;
	const char *index;
	json_t *bucket;

	ck_assert_uint_eq(json_object_size(buckets), 7);
	ck_assert_int_eq(sum_over(part(cache, "chains"), "buckets"), 7);
	ck_assert_int_eq(sum_over(buckets, "entries"), calls);
	ck_assert_int_ge(figure(cache, "lock", "acquisitions"), 2 * calls);
	for (int i = 0; i < COUNT_OF(added); i++)
		ck_assert_int_eq(sum_over(buckets, "lock", added[i]),
				 _i ? 0 : figure(cache, "lock", added[i]));
	json_object_foreach (buckets, index, bucket) {
		ck_assert_int_le(figure(bucket, "lock", "wait_ns"), last_wait);
		last_wait = figure(bucket, "lock", "wait_ns");
		ck_assert_int_le(figure(bucket, "lock", "longest_wait_ns"), last_wait);
		if (figure(bucket, "entries") > longest)
			longest = figure(bucket, "entries");
	}
	ck_assert_int_eq(figure(cache, "longest_chain"), longest);
}
END_TEST

START_TEST(a_chain_is_listed_under_its_length)
{
	static const char *const classes[] = { "0",   "1",   "2",   "3-4", "3-4",
					       "5-8", "5-8", "5-8", "5-8", "9-16" };

	serve_from_memory(WORDS("--drc-hash-size", "1"));
	for (int length = 0; length < COUNT_OF(classes); length++) {
		json_t *chains = part(read_stats(), "drc", "chains");

		ck_assert_int_eq(figure(chains, classes[length], "buckets"), 1);
		ck_assert_int_eq(sum_over(chains, "buckets"), 1);
		succeeds(new_mkdir());
	}
}
END_TEST

void add_counter_tests(TCase *tests)
{
	tcase_add_test(tests, a_known_mix_is_counted_by_procedure_client_and_export);
	tcase_add_test(tests, calls_that_need_no_worker_count_as_on_the_loop);
	tcase_add_test(tests, a_list_that_does_not_fit_is_an_rpc_error);
	tcase_add_test(tests, time_queued_is_kept_apart_from_time_in_the_filesystem);
	tcase_add_test(tests, a_retry_of_a_running_call_is_a_retransmission);
	tcase_add_test(tests, clients_beyond_the_table_count_as_other);
	tcase_add_test(tests, every_datagram_is_either_read_or_an_overflow);
	tcase_add_loop_test(tests, the_buckets_add_up_to_the_cache, 0, 2);
	tcase_add_test(tests, a_chain_is_listed_under_its_length);
}
