/* Malformed and excessive calls. The limit on all ranges together is left to the unit test. */
#include <string.h>

#include "tests/locks/suite.h"

enum {
	NETOBJ_MAX = 1024,
	BATCH = 64,
};

static void expect_limit(const char *logged)
{
	expect_logged_once(logged);
	ck_assert_int_eq(lock_statistic("refused_at_limit"), 1);
}

/* Asserts that many calls get `status`, without a round trip for each. */
static void expect_of_each(uint32_t status, int count, struct call (*call_for)(int number))
{
	for (int first = 0; first < count; first += BATCH) {
		int size = count - first < BATCH ? count - first : BATCH;

		for (int i = first; i < first + size; i++)
			rpc_send(&ann->client, call_for(i));
		for (int i = 0; i < size; i++) {
			struct xdr results = rpc_results(rpc_receive(&ann->client));

			get_opaque(&results);
			require(get_u32(&results) == status, "a call near %d failed", first + i);
		}
	}
}

START_TEST(calls_that_are_cut_short_are_garbage)
{
	serve_locks(NULL, NULL);
	for (ann->version = 3; ann->version <= 4; ann->version++) {
		const struct call calls[] = {
			TEST(ann, 0),
			LOCK(ann, 0),
			CANCEL(ann, 0),
			UNLOCK(ann, 0),
			NLM(NLM4_LOCK_MSG, ann, 0),
			NLM(NLM4_SHARE, ann, 0),
			NLM(NLM4_NM_LOCK, ann, 0),
			restart_notice(NLM_PROGRAM, "ann", 3),
			restart_notice(NSM_PROGRAM, "ann", 3),
		};

		for (int i = 0; i < COUNT_OF(calls); i++) {
			for (struct call cut = calls[i]; cut.arguments.length;) {
				cut.arguments.length -= sizeof(uint32_t);
				require(rpc_ask(&ann->client, cut).status == GARBAGE_ARGS,
					"call %d passed with %zu bytes", i, cut.arguments.length);
			}
		}
	}
	ck_assert_int_eq(lock_statistic("hosts"), 0);
}
END_TEST

static struct call with_cookie(struct call call, size_t length)
{
	struct xdr rest = call.arguments;

	get_opaque(&rest);
	call.arguments = (struct xdr){ 0 };
	put_opaque(&call.arguments, keep_pattern(length), length);
	put_bytes(&call.arguments, rest.bytes + rest.position, rest.length - rest.position);
	return call;
}

START_TEST(each_field_has_its_bounds)
{
	serve_locks(NULL, NULL);
	answered(GRANTED, ann, with_cookie(LOCK(ann, 0, 1), 0));
	answered(DENIED, ben, with_cookie(TEST(ben, 0), NETOBJ_MAX));
	answered(DENIED, ben, with_cookie(NLM(NLM4_TEST_MSG, ben, 0), NETOBJ_MAX));
	answered(GRANTED, ben, with_cookie(NLM(NLM4_SHARE, ben, 0), NETOBJ_MAX - 1));
	ck_assert_uint_eq(rpc_ask(&client, with_cookie(TEST(ben, 0), NETOBJ_MAX + 1)).status,
			  GARBAGE_ARGS);
	ck_assert_uint_eq(rpc_ask(&client, NLM(NLM4_SHARE, ben, 0, .deny = 4)).status,
			  GARBAGE_ARGS);

	ann->name = keep_repeated('n', 255);
	asks(GRANTED, LOCK, ann, 1, 1);
	ann->name = keep_repeated('n', 256);
	asks(FAILED, LOCK, ann, 2, 1);
	announce(ann, NSM_PROGRAM, ann->name, 3);
	ann->name = "ann?";

	struct call with_nul = UNLOCK(ann, 0);

	*(char *)memchr(with_nul.arguments.bytes, '?', with_nul.arguments.length) = '\0';
	answered(FAILED, ann, with_nul);
	ck_assert_str_eq(local_view(), "ww..........");
}
END_TEST

START_TEST(unknown_versions_and_procedures_are_refused)
{
	serve_locks(NULL, NULL);
	ck_assert_uint_eq(rpc_ask(&client, rpc_call(NLM_PROGRAM, 2, 0)).status, PROG_MISMATCH);
	ck_assert_uint_eq(rpc_ask(&client, rpc_call(NSM_PROGRAM, 2, 0)).status, PROG_MISMATCH);
	ck_assert_uint_eq(rpc_ask(&client, rpc_call(NLM_PROGRAM, 1, NLM4_SHARE)).status,
			  PROC_UNAVAIL);
	for (uint32_t gap = NLM4_GRANT_RES + 1; gap < NLM4_SHARE; gap++)
		ck_assert_uint_eq(rpc_ask(&client, rpc_call(NLM_PROGRAM, 4, gap)).status,
				  PROC_UNAVAIL);
}
END_TEST

static struct call reader(int number)
{
	return LOCK(ann, 0, 0, number, .shared = true);
}

START_TEST(holders_take_a_quarter_of_the_descriptors)
{
	server.descriptor_limit = 4 * BATCH;
	serve_locks(NULL, NULL);
	expect_of_each(NLM4_GRANTED, 48, reader);
	answered(DENIED_NOLOCKS, ann, reader(BATCH));
	expect_limit("limit of 48 holders at one address");

	struct machine *alias = machine_new("alias", (struct route){ .from = ANN });

	asks(DENIED_NOLOCKS, SHARE, alias, 0);
	for (int i = 0; i < 16; i++)
		asks(GRANTED, LOCK, ben, 0, 0, i, .shared = true);
	asks(DENIED_NOLOCKS, SHARE, cat, 0);
	expect_logged_once("limit of 64 holders");
	answered(GRANTED, ann, reader(0));
	succeeds(nfs3_write_text(file, 0, "still served"));
	asks(GRANTED, UNLOCK, ann, 0, 0, 0);
	answered(GRANTED, ann, reader(BATCH));
}
END_TEST

static struct call two_bytes_of_four(int number)
{
	return LOCK(ann, 4 * (uint64_t)number, 2);
}

START_TEST(a_holder_has_4096_ranges)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0, .shared = true);
	expect_of_each(NLM4_GRANTED, 4096 / 2, two_bytes_of_four);
	asks(DENIED_NOLOCKS, UNLOCK, ann, MIB, 1);
	expect_limit("limit of 4096 ranges for one holder");
	asks(DENIED_NOLOCKS, LOCK, ann, 0, 1, .shared = true);
	asks(GRANTED, LOCK, ann, 6, 2);
	asks(GRANTED, LOCK, ann, 0, 1, .shared = true);
	ck_assert_str_eq(local_view(), "rwrrwwwwwwrr");
}
END_TEST

static struct call waiter(int number)
{
	return LOCK(ann, number, 1, .wait = true);
}

static void wait_in_files(int first, int end)
{
	for (int i = first; i < end; i++) {
		file = new_file(keep_text("%d", i), "", 0666);
		asks(GRANTED, LOCK, ben, 0, 0);
		expect_of_each(NLM4_BLOCKED, BATCH, waiter);
	}
}

START_TEST(there_are_4096_waiters_and_3072_at_an_address)
{
	serve_locks(NULL, NULL);
	wait_in_files(0, 3072 / BATCH);
	answered(DENIED_NOLOCKS, ann, waiter(BATCH));
	expect_limit("limit of 3072 waiters at one address");
	asks(GRANTED, CANCEL, ann, 0, 1, .wait = true);
	answered(BLOCKED, ann, waiter(BATCH));

	ann = cat;
	wait_in_files(3072 / BATCH, 4096 / BATCH);
	answered(DENIED_NOLOCKS, ann, waiter(BATCH));
	expect_logged_once("limit of 4096 waiters");
	answered(BLOCKED, ann, waiter(1));
	asks(GRANTED, CANCEL, ann, 0, 1, .wait = true);
	answered(BLOCKED, ann, waiter(BATCH));
}
END_TEST

/* Each has a portmapper that never answers, so that its connection stays a while. */
START_TEST(there_are_256_connections_for_callbacks)
{
	enum {
		CLIENTS = 300
	};

	serve_locks(NULL, NULL);
	rpc_ping(&ann->client);
	rpc_ping(&ben->client);
	rpc_ping(&cat->client);

	int before = daemon_open_files(&server, "socket:");

	for (int i = 0; i < CLIENTS; i++) {
		const char *address = keep_text("127.1.%d.%d", i / 100, i % 100 + 1);
		struct machine *silent =
			machine_new("silent", (struct route){ .from = address, .udp = true });

		machine_listen_at(silent, PMAP_PORT, SOCK_DGRAM);
		rpc_send(&silent->client, NLM(NLM4_TEST_MSG, silent, 0));
		rpc_ping(&silent->client);
		rpc_close(&silent->client);
	}
	ck_assert_int_le(daemon_open_files(&server, "socket:"), before + 256);
	wait_until(daemon_statistic(&server, "rpc.callbacks_failed") >= CLIENTS - 256);
	asks(GRANTED, LOCK, ann, 0, 0);
}
END_TEST

static struct call share_by_name(int number)
{
	ann->name = keep_text("host%d", number);
	return NLM(NLM4_SHARE, ann, 0);
}

START_TEST(there_are_1024_hosts_and_64_at_an_address)
{
	serve_locks(NULL, NULL);
	for (int i = 0; i < 16; i++) {
		ann = machine_new("", (struct route){ .from = keep_text("127.0.1.%d", i + 1) });
		expect_of_each(NLM4_GRANTED, 64, share_by_name);
		if (i > 0)
			continue;
		answered(DENIED_NOLOCKS, ann, share_by_name(64));
		expect_limit("limit of 1024 hosts, or of 64 at one address");
	}
	asks(DENIED_NOLOCKS, LOCK, ben, 0, 0);
	asks(GRANTED, UNSHARE, ann, 0);
	asks(GRANTED, LOCK, ben, 0, 0);

	/* A host that is still monitored but holds no lock can also be evicted. */
	asks(GRANTED, UNLOCK, ben, 0, 0);
	asks(GRANTED, LOCK, cat, 0, 0);
	ck_assert_int_eq(lock_statistic("hosts"), 1024);
}
END_TEST

void add_limit_tests(TCase *tests)
{
	tcase_add_test(tests, calls_that_are_cut_short_are_garbage);
	tcase_add_test(tests, each_field_has_its_bounds);
	tcase_add_test(tests, unknown_versions_and_procedures_are_refused);
	tcase_add_test(tests, holders_take_a_quarter_of_the_descriptors);
	tcase_add_test(tests, a_holder_has_4096_ranges);
	tcase_add_test(tests, there_are_4096_waiters_and_3072_at_an_address);
	tcase_add_test(tests, there_are_256_connections_for_callbacks);
	tcase_add_test(tests, there_are_1024_hosts_and_64_at_an_address);
}
