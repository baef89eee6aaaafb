/* Calls that share an xid and are not the same call, and replays that the exports now forbid. */
#include <string.h>

#include "tests/support/wire/retry.h"

static const struct identity caller = {
	.uid = ALICE, .gid = ALICE, .group_count = 2, .groups = { STAFF, BOB }
};

/* The loop index chooses the transport. */
static struct change_made change_as_caller(int index)
{
	serve_from_memory(NULL);
	client = index ? new_udp_client() : new_tcp_client();
	client.identity = caller;
	return make_change(&client);
}

START_TEST(another_identity_makes_another_call_and_another_stamp_does_not)
{
	struct change_made change = change_as_caller(_i);
	struct identity others[] = { caller, caller, caller, caller, { 0 }, { .anonymous = true } };

	others[0].uid = BOB;
	others[1].gid = BOB;
	others[2].groups[1] = NOBODY;
	others[3].group_count = 3; /* the third is 0 */
	for (int i = 0; i < COUNT_OF(others); i++) {
		client.identity = others[i];
		ck_assert_msg(runs_again(&client, change), "identity %d got another's reply", i);
	}
	client.identity = caller;
	client.identity.stamp = 12345;
	ck_assert(is_replayed(&client, change));
}
END_TEST

START_TEST(another_xid_address_procedure_or_name_makes_another_call)
{
	struct change_made change = change_as_caller(_i);
	struct change_made renumbered = change;
	struct route route = client.route;

	renumbered.call.xid += 1U << 16;
	ck_assert(runs_again(&client, renumbered));

	route.from = "127.0.0.2";

	struct client neighbour = rpc_connect(route);

	neighbour.identity = caller;
	ck_assert(runs_again(&neighbour, change));

	struct call others[] = { nfs3_mkdir(root, "x", with_mode(0755)), nfs3_remove(root, "x"),
				 nfs3_rmdir(root, "x") };

	for (int i = 0; i < COUNT_OF(others); i++)
		others[i].xid = change.call.xid;
	succeeds(others[0]);
	ck_assert_uint_ne(nfs3_ask(&client, others[1]).status, NFS3_OK);
	ck_assert(local_exists("x"));
	succeeds(others[2]);
	ck_assert(!local_exists("x"));
	ck_assert(is_replayed(&client, change));
}
END_TEST

START_TEST(a_write_of_other_data_under_a_used_xid_is_written)
{
	const uint32_t size = _i ? 32 * 1024 : MIB;
	const uint32_t places[] = { 0, 257, size / 2, size - 1 };
	uint32_t xid = change_as_caller(_i).call.xid;
	struct handle file = new_file("file", "", 0666);
	char *data = keep_pattern(size);
	struct call write;

	for (int i = 0; i < COUNT_OF(places); i++) {
		data[places[i]] ^= 1;
		write = nfs3_write(file, 0, data, size, UNSTABLE);
		write.xid = xid;
		succeeds(write);
		ck_assert_msg(memcmp(local_contents("file", NULL), data, size) == 0,
			      "a change of byte %u was not written", places[i]);
	}
	local_file("file", "later", 0666);
	succeeds(write);
	ck_assert_str_eq(local_contents("file", NULL), "later");
}
END_TEST

START_TEST(privileged_and_unprivileged_ports_never_share_a_reply)
{
	serve_from_memory(NULL);

	struct client highest_privileged = dial((struct route){ .from_port = 1023 });
	struct client unprivileged = dial((struct route){ .from_port = 1024 });
	struct client *first = _i ? &unprivileged : &highest_privileged;
	struct client *second = _i ? &highest_privileged : &unprivileged;
	struct client of_the_same_kind = _i ? new_tcp_client() : client;
	struct change_made change = make_change(first);

	rpc_reset(first);
	ck_assert(runs_again(second, change));
	ck_assert(is_replayed(&of_the_same_kind, change));
}
END_TEST

static const char *exported;

static const char *write_exports(const char *clients)
{
	const char *path = keep_text("%s/exports", server.state);

	local_file(path, keep_text("%s %s\n", exported, clients), 0644);
	return path;
}

static void reload_with(const char *clients)
{
	write_exports(clients);
	ck_assert_int_eq(daemon_control(&server, WORDS("reload")).status, 0);
}

START_TEST(a_replay_is_refused_while_the_exports_forbid_the_call)
{
	static const char generous[] = "127.0.0.1(rw,insecure,no_root_squash)";
	static const char *const stricter[] = {
		"127.0.0.9(rw,insecure,no_root_squash)",
		"127.0.0.1(ro,insecure,no_root_squash)",
		"127.0.0.1(rw,secure,no_root_squash)",
	};

	exported = keep_text("%s", server.directory);
	server.directory[0] = '\0';
	daemon_start(&server, WORDS("--exports", write_exports(generous)));
	client = _i ? new_udp_client() : new_tcp_client();
	root = mount3(&client, exported);

	struct change_made change = make_change(&client);

	for (int i = 0; i < COUNT_OF(stricter); i++) {
		reload_with(stricter[i]);

		uint32_t refusal = nfs3_ask(&client, new_mkdir()).status;

		ck_assert_uint_ne(refusal, NFS3_OK);
		ck_assert_uint_eq(fails(change.call, refusal).handle.length, 0);
		reload_with(generous);
		ck_assert(is_replayed(&client, change));
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("identity", &tests);

	tcase_add_loop_test(tests, another_identity_makes_another_call_and_another_stamp_does_not,
			    0, 2);
	tcase_add_loop_test(tests, another_xid_address_procedure_or_name_makes_another_call, 0, 2);
	tcase_add_loop_test(tests, a_write_of_other_data_under_a_used_xid_is_written, 0, 2);
	tcase_add_loop_test(tests, privileged_and_unprivileged_ports_never_share_a_reply, 0, 2);
	tcase_add_loop_test(tests, a_replay_is_refused_while_the_exports_forbid_the_call, 0, 2);
	return suite;
}
