/* Files that change while the daemon serves. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/wire/stream.h"
#include "tests/tls/wire/suite.h"

static bool now_shows(const struct certificate *certificate)
{
	struct client asker = dial_by(UNDER_TLS);
	bool shown = tls_server_showed(&asker, certificate);

	rpc_ping(&asker);
	rpc_close(&asker);
	return shown;
}

START_TEST(a_new_certificate_is_shown_and_connections_go_on)
{
	const struct certificate *renewed = CERTIFY(home, "server", .purpose = FOR_SERVERS);

	serve_everyone(NULL);
	call_by(AS_LAPTOP);
	ck_assert(now_shows(own));
	save_server_files(renewed);
	if (_i) {
		must(kill(server.pid, SIGHUP));
		wait_until(times_logged("reloaded") > 0);
	} else {
		control(WORDS("reload"));
	}
	ck_assert(now_shows(renewed));
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_mistake_leaves_the_former_files_in_force)
{
	static const char *const names[] = { "server.pem", "server-key.pem", "ca.pem",
					     "revoked.pem" };

	save_tls_file("revoked.pem", revocation_list(home, desktop));
	serve_everyone(NULL);
	call_by(AS_LAPTOP);
	save_tls_file(names[_i], "-----BEGIN CERT");

	struct outcome reload = daemon_control(&server, WORDS("reload"));

	ck_assert_int_eq(reload.status, 1);
	expect_in(reload.errors, names[_i]);
	ck_assert(now_shows(own));
	ck_assert(is_admitted(laptop) && !is_admitted(desktop));
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

START_TEST(a_revocation_ends_the_connections_of_that_certificate)
{
	serve_everyone(NULL);

	struct client ended[] = { dial_by(AS_LAPTOP), dial_by(AS_LAPTOP) };
	struct client kept[] = { dial_by(AS_DESKTOP), dial_by(UNDER_TLS), client,
				 dial_showing(CERTIFY(home, "laptop")) };

	for (int i = 0; i < COUNT_OF(ended); i++)
		rpc_ping(&ended[i]);
	save_tls_file("revoked.pem", revocation_list(home, laptop));
	control(WORDS("reload"));
	for (int i = 0; i < COUNT_OF(ended); i++)
		rpc_await_close(&ended[i]);
	for (int i = 0; i < COUNT_OF(kept); i++)
		rpc_ping(&kept[i]);
	expect_cause("127.0.0.1", "revoked");
	ck_assert(!is_admitted(laptop));
}
END_TEST

START_TEST(a_revocation_reaches_a_handshake_that_has_begun)
{
	serve_everyone(NULL);
	tls_ask_to_start(&client);
	ck_assert(is_admitted(laptop)); /* by now the daemon waits for the first one's hello */
	save_tls_file("revoked.pem", revocation_list(home, laptop));
	control(WORDS("reload"));

	struct xdr record =
		rpc_frame(&client, rpc_encode(&client.identity, nfs3_remove(root, "file")));

	tls_handshake(&client, (struct tls_options){ .shown = laptop });
	stream_send(client.socket, record.bytes, record.length);
	rpc_await_close(&client);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(a_connection_ends_when_its_authority_is_replaced_or_removed)
{
	serve_everyone(NULL);
	call_by(AS_LAPTOP);
	rpc_ping(&client);
	if (_i)
		must(unlink(tls_path("ca.pem")));
	else
		save_tls_file("ca.pem", CERTIFY(NULL, "Other", .purpose = FOR_SIGNING)->pem);
	control(WORDS("reload"));
	rpc_await_close(&client);
}
END_TEST

START_TEST(a_connection_ends_at_a_reload_after_its_certificate_has_expired)
{
	serve_everyone(NULL);

	time_t lifetime = 1;
	struct client asker;

	/* On a busy machine, a short lifetime can be over before the handshake is. */
	do {
		asker = dial_by(IN_THE_CLEAR);
		laptop = CERTIFY(home, "laptop", .ends = lifetime);
		lifetime *= 2;
	} while (!tls_try(&asker, (struct tls_options){ .shown = laptop }));
	wait_until(!is_admitted(laptop));
	control(WORDS("reload"));
	rpc_await_close(&asker);
}
END_TEST

static bool offers_tls(void)
{
	struct client asker = dial_by(IN_THE_CLEAR);
	bool offered = !tls_probe(&asker, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL)).denied;

	rpc_close(&asker);
	return offered;
}

START_TEST(files_that_appear_or_change_are_read_without_a_command)
{
	remove_tls_files();
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop\n");
	save_tls_file("ca.pem", home->pem);
	save_server_files(own);
	wait_until(offers_tls());
	call_by(AS_LAPTOP);
	wait_until(mount3_try(&client, SRV).status == MNT3_OK);
	ck_assert_str_eq(text_of(file), "text");
	save_tls_file("revoked.pem", revocation_list(home, laptop));
	rpc_await_close(&client);
}
END_TEST

START_TEST(a_list_that_has_gone_is_warned_of)
{
	save_tls_file("revoked.pem", revocation_list(home, desktop));
	serve_everyone(NULL);
	must(unlink(tls_path("revoked.pem")));
	control(WORDS("reload"));
	expect_logged_once("those certificates are valid again");
}
END_TEST

static const struct certificate *issued(const char *certificate, const char *key)
{
	struct certificate *read = keep(sizeof(*read));

	read->pem = read->chain = local_contents(tls_path(certificate), NULL);
	read->key = key ? local_contents(tls_path(key), NULL) : NULL;
	return read;
}

START_TEST(the_commands_set_up_and_revoke_while_the_daemon_serves)
{
	remove_tls_files();
	serve_everyone(NULL);
	reload_with(SRV " cert/laptop(rw,all_squash,anonuid=1001,anongid=2000)\n");
	control(WORDS("tls", "init", "server.test"));
	control(WORDS("tls", "issue", "laptop"));
	laptop = issued("clients/laptop/client.pem", "clients/laptop/client-key.pem");
	home = issued("clients/laptop/ca.pem", NULL);
	client = dial((struct route){ .upgrade = WITH_TLS(laptop, home, "server.test") });
	expect_acting_as(ALICE, STAFF);
	control(WORDS("tls", "revoke", "laptop"));
	rpc_await_close(&client);
	ck_assert(!is_admitted(laptop));
}
END_TEST

void add_reload_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_new_certificate_is_shown_and_connections_go_on, 0, 2);
	tcase_add_loop_test(tests, a_mistake_leaves_the_former_files_in_force, 0, 4);
	tcase_add_test(tests, a_revocation_ends_the_connections_of_that_certificate);
	tcase_add_test(tests, a_revocation_reaches_a_handshake_that_has_begun);
	tcase_add_loop_test(tests, a_connection_ends_when_its_authority_is_replaced_or_removed, 0,
			    2);
	tcase_add_test(tests, a_connection_ends_at_a_reload_after_its_certificate_has_expired);
	tcase_add_test(tests, files_that_appear_or_change_are_read_without_a_command);
	tcase_add_test(tests, the_commands_set_up_and_revoke_while_the_daemon_serves);
	tcase_add_test(tests, a_list_that_has_gone_is_warned_of);
}
