/* `clients`: who is active. */
#include "tests/support/wire/nfs4.h"
#include "tests/watch/suite.h"

static void expect_only(const char *path, const char *version)
{
	expect_match(control("clients"),
		     keep_text("\\`127.0.0.1 %s vers=%s last=[0-9]+s\n\\'", path, version));
}

START_TEST(a_client_is_listed_from_its_mount_until_its_unmount)
{
	serve_from_memory(NULL);
	expect_only(server.directory, "3");
	rpc_ask(&client, mount3_call(MOUNT3_UMNT, server.directory));
	ck_assert_str_eq(control("clients"), "");
	local_directory("sub", 0755);
	mount3(&client, keep_text("%s/sub", server.directory));
	expect_only(keep_text("%s/sub", server.directory), "3");
}
END_TEST

START_TEST(after_a_restart_a_client_is_listed_from_its_first_call)
{
	serve_from_memory(NULL);
	crash_and_restart();
	ck_assert_str_eq(control("clients"), "");
	succeeds(nfs3_getattr(root));
	expect_only(server.directory, "3");
}
END_TEST

START_TEST(a_refused_caller_is_not_listed)
{
	serve_from_memory(WORDS("--allow", "127.0.0.1"));

	struct client stranger = dial((struct route){ .from = "127.0.0.2" });

	ck_assert_uint_eq(nfs3_ask(&stranger, nfs3_getattr(root)).status, NFS3ERR_ACCES);
	expect_only(server.directory, "3");
}
END_TEST

START_TEST(a_silent_client_goes_unless_it_holds_something)
{
	serve_from_memory(WORDS("--lease-seconds", "1"));
	nfs4_create(nfs4_start(new_tcp_client(), 2, "holder"), root, "file");
	nfs4_start(new_tcp_client(), 1, "gone");
	wait_until(!matches(control("clients", "2"), "vers=3|vers=4.1|current"));
	expect_match(control("clients", "2"),
		     "vers=4.2 opens=1 delegations=0 lease=lapsed name=client last=[1-9][0-9]*s$");
	expect_match(control("clients"), "vers=3 last=([2-9]|[1-9][0-9]+)s$");
	succeeds(nfs3_getattr(root));

	json_t *first = json_array_get(keep_json(control("clients", "--json", "60")), 0);

	ck_assert_str_eq(json_string_value(part(first, "version")), "3");
	ck_assert_str_eq(json_string_value(part(first, "path")), server.directory);
	ck_assert_int_eq(daemon_control(&server, WORDS("clients", "soon")).status, 2);
}
END_TEST

/* There are more senders than a loop keeps rows for, and they take turns. */
START_TEST(datagrams_count_for_their_senders)
{
	enum {
		SENDERS = 200,
		ROUNDS = 3,
	};
	struct client senders[SENDERS];

	serve_from_memory(NULL);
	for (int i = 0; i < SENDERS; i++)
		senders[i] =
			dial((struct route){ .from = keep_text("127.0.1.%d", i + 1), .udp = true });
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < SENDERS; i++)
			if (i % ROUNDS >= round)
				rpc_ping(&senders[i]);

	json_t *stats = read_stats();

	for (int i = 0; i < SENDERS; i++)
		ck_assert_int_eq(figure(stats, "clients", keep_text("127.0.1.%d", i + 1), "calls"),
				 i % ROUNDS + 1);
}
END_TEST

void add_client_list_tests(TCase *tests)
{
	tcase_add_test(tests, a_client_is_listed_from_its_mount_until_its_unmount);
	tcase_add_test(tests, after_a_restart_a_client_is_listed_from_its_first_call);
	tcase_add_test(tests, a_refused_caller_is_not_listed);
	tcase_add_test(tests, a_silent_client_goes_unless_it_holds_something);
	tcase_add_test(tests, datagrams_count_for_their_senders);
}
