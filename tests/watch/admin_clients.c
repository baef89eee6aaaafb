/* Clients of the metrics page and the control socket, including ones that misbehave. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/watch/suite.h"

#define GET_PAGE "GET /metrics HTTP/1.1\r\nHost: localhost\r\n"

enum {
	VISITS_MAX = 16,
	SESSIONS_MAX = 32,
	MANY = 100,
};

static int idle_sockets;

static int sockets(void)
{
	return daemon_open_files(&server, "socket:");
}

static void serve_the_page(void)
{
	serve_from_memory(WORDS("--metrics", PAGE_ADDRESS));
	idle_sockets = sockets();
}

static int connect_to_page(void)
{
	return dial((struct route){ .port = PAGE_PORT }).socket;
}

static const char *control_path(void)
{
	return keep_text("%s/control", server.state);
}

static int connect_to_control(void)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	must(own);
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", control_path());
	must(setsockopt(own, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	must(connect(own, (struct sockaddr *)&address, sizeof(address)));
	return own;
}

/* The daemon may have hung up. */
static void say(int socket, const char *text)
{
	send(socket, text, strlen(text), MSG_NOSIGNAL);
}

static void expect_nfs_to_be_served(void)
{
	rpc_ping(&client);
	succeeds(new_mkdir());
}

START_TEST(the_page_can_only_be_read)
{
	static const char *const methods[] = { "POST", "PUT", "DELETE", "TRACE", "NONSENSE" };

	serve_the_page();

	const char *page = http_ask(PAGE_PORT, GET_PAGE "\r\n");
	const char *head = http_ask(PAGE_PORT, "HEAD /metrics HTTP/1.1\r\n\r\n");

	expect_match(page, "^HTTP/1.1 200 ");
	expect_in(page, "Content-Type: text/plain; version=0.0.4");
	expect_match(head, "^HTTP/1.1 200 ");
	ck_assert_str_eq(strstr(head, "\r\n\r\n"), "\r\n\r\n");
	expect_in(http_get(PAGE_PORT, "/metrics?any=thing"), "shardnfs_threads ");
	expect_match(http_ask(PAGE_PORT, "GET / HTTP/1.1\r\n\r\n"), "^HTTP/1.1 404 ");
	expect_match(http_ask(PAGE_PORT, "GET /metrics/x HTTP/1.0\r\n\r\n"), "^HTTP/1.. 404 ");
	for (int i = 0; i < COUNT_OF(methods); i++) {
		const char *answer = http_ask(
			PAGE_PORT,
			keep_text("%s /metrics HTTP/1.1\r\nContent-Length: 0\r\n\r\n", methods[i]));

		expect_match(answer, "^HTTP/1.1 (400|501) ");
		ck_assert(!strstr(answer, "shardnfs_"));
	}
}
END_TEST

/* A closed connection must leave no state behind for the next one that gets its descriptor. */
START_TEST(no_bad_request_harms_the_next)
{
	const char *bulk = keep_repeated('x', 100000);
	const char *requests[] = {
		"nonsense\r\n\r\n",
		bulk,
		keep_text("GET /%s HTTP/1.1\r\n\r\n", bulk),
		keep_text(GET_PAGE "Long: %.9000s\r\n\r\n", bulk),
		keep_text(GET_PAGE "Content-Length: 100000\r\n\r\n%s", bulk),
		keep_text(GET_PAGE "Transfer-Encoding: chunked\r\n\r\n186a0\r\n%s", bulk),
		keep_text(GET_PAGE "Transfer-Encoding: chunked\r\n\r\n%s", bulk),
	};

	serve_the_page();
	for (int i = 0; i < COUNT_OF(requests); i++) {
		require(!strstr(http_ask(PAGE_PORT, requests[i]), "shardnfs_"),
			"request %d got the page", i);
		control("get");
		http_get(PAGE_PORT, "/metrics");
		expect_nfs_to_be_served();
	}
}
END_TEST

START_TEST(clients_that_leave_at_any_point_leave_nothing_behind)
{
	static const char *const said[] = { "", GET_PAGE, GET_PAGE "\r\n",
					    GET_PAGE "\r\n" GET_PAGE "\r\n" };

	serve_the_page();
	for (int i = 0; i < 40; i++) {
		struct client peer = dial((struct route){ .port = PAGE_PORT });
		int controller = connect_to_control();

		say(peer.socket, said[i / 2 % COUNT_OF(said)]);
		send(controller, "stats", (size_t)i % (sizeof("stats") + 1), MSG_NOSIGNAL);
		close(controller);
		if (i % 2)
			rpc_reset(&peer);
		else
			rpc_close(&peer);
		expect_nfs_to_be_served();
	}
	http_get(PAGE_PORT, "/metrics");
	wait_until(sockets() == idle_sockets);
	control("get");
}
END_TEST

/* The daemon stops with the last of them still there. */
START_TEST(many_slow_clients_are_bounded_and_keep_no_scrape_out)
{
	int peers[MANY];

	serve_the_page();
	for (int i = 0; i < MANY; i++) {
		peers[i] = connect_to_page();
		say(peers[i], i % 2 ? GET_PAGE : "");
		expect_nfs_to_be_served();
	}
	http_get(PAGE_PORT, "/metrics");
	ck_assert_int_le(sockets(), idle_sockets + VISITS_MAX);
	for (int i = 0; i < MANY - VISITS_MAX; i++)
		ck_assert_str_eq(read_to_end(peers[i]), "");
	say(peers[MANY - 1], "\r\n");
	expect_in(read_to_end(peers[MANY - 1]), "shardnfs_threads ");
}
END_TEST

/* Its page is too long for the sockets' buffers. */
START_TEST(clients_that_read_no_answer_are_not_read_from)
{
	const char *bulk = keep_repeated('x', MIB);
	int peers[VISITS_MAX + 2];
	int heard = 0;

	local_file("/proc/sys/net/ipv4/tcp_wmem", "4096 4096 4096", 0644);
	local_file("/proc/sys/net/ipv4/tcp_rmem", "4096 4096 4096", 0644);
	serve_every_kind_of_series();
	for (int i = 0; i < COUNT_OF(peers); i++) {
		peers[i] = connect_to_page();
		say(peers[i], GET_PAGE "\r\n");
		must(recv(peers[i], &(char){ 0 }, 1, MSG_PEEK));
		expect_nfs_to_be_served();
	}

	struct pollfd last = { peers[VISITS_MAX + 1], POLLOUT, 0 };

	for (ssize_t sent = 0; sent >= 0 && poll(&last, 1, 100) > 0; heard += (int)sent) {
		require(heard < MIB, "the daemon goes on reading");
		sent = send(last.fd, bulk, MIB, MSG_NOSIGNAL | MSG_DONTWAIT);
	}
	ck_assert(!strstr(read_to_end(peers[0]), "shardnfs_process_resident_bytes"));
	expect_in(http_get(PAGE_PORT, "/metrics"), "shardnfs_process_resident_bytes");
}
END_TEST

START_TEST(many_clients_of_the_control_socket_are_bounded_and_logged)
{
	int peers[MANY];

	serve_the_page();
	for (int i = 0; i < MANY; i++) {
		peers[i] = connect_to_control();
		say(peers[i], "sta");
	}
	ck_assert_str_eq(read_to_end(peers[MANY - 1]), "");
	ck_assert_int_le(sockets(), idle_sockets + SESSIONS_MAX);
	expect_nfs_to_be_served();
	wait_until(strstr(daemon_log(&server), "too many are open"));
	for (int i = 0; i < MANY; i++)
		close(peers[i]);
	wait_until(sockets() == idle_sockets);
	control("get");
	say(connect_to_control(), "left open when the daemon stops");
}
END_TEST

START_TEST(a_bad_request_at_the_control_socket_gets_an_error)
{
	const struct iovec requests[] = {
		{ "", 0 },         { "stats", 5 },       { "\xff\033", 3 },
		{ "heat\0-1", 8 }, { keep(1000), 1000 }, { keep_repeated('x', 100000), 100001 },
	};

	serve_the_page();
	for (int i = 0; i < COUNT_OF(requests); i++) {
		int socket = connect_to_control();

		send(socket, requests[i].iov_base, requests[i].iov_len, MSG_NOSIGNAL);
		shutdown(socket, SHUT_WR);
		ck_assert_ptr_eq(part(keep_json(read_to_end(socket)), "misuse"), json_true());
		expect_nfs_to_be_served();
	}
}
END_TEST

/* Not even when the file modes allow it. */
START_TEST(another_user_cannot_use_the_control_socket)
{
	daemon_start(&server, NULL);
	program_run(WORDS("install", "-m", "755", program_built("shardnfsctl"), "/run"));

	const char *before = control("get");
	const char *const *as_alice =
		WORDS("setpriv", "--reuid", "1001", "--regid", "1001", "--clear-groups",
		      "/run/shardnfsctl", "--state-dir", server.state, "set", "threads", "3");
	struct outcome shut_out = program_try(as_alice);

	ck_assert_int_eq(shut_out.status, 1);
	expect_in(shut_out.errors, "run as root, or as the daemon's user");
	must(chmod(server.state, 0777));
	must(chmod(control_path(), 0777));

	struct outcome turned_away = program_try(as_alice);

	ck_assert_int_eq(turned_away.status, 1);
	expect_in(turned_away.errors, "see its log");
	wait_until(strstr(daemon_log(&server), "user 1001"));
	ck_assert_str_eq(control("get"), before);
}
END_TEST

START_TEST(a_bad_place_for_the_page_is_refused)
{
	static const char *const places[] = {
		"9049",     ":9049", "127.0.0.1",        "localhost:1", "127.0.0.1:65536",
		"::1:9049", "[::1]", "[127.0.0.1]:9049", "[]:1"
	};

	for (int i = 0; i < COUNT_OF(places); i++) {
		struct outcome outcome = daemon_try(&server, WORDS("--metrics", places[i]));

		ck_assert_int_eq(outcome.status, 2);
		expect_in(outcome.errors, "metrics takes a numeric address and a port");
	}
}
END_TEST

START_TEST(a_port_that_cannot_be_had_stops_the_start)
{
	struct daemon second;

	serve_the_page();
	daemon_prepare(&second, NULL);

	struct outcome taken = daemon_try(&second, WORDS("--metrics", PAGE_ADDRESS));

	ck_assert_int_eq(taken.status, 1);
	expect_in(taken.errors, "cannot serve metrics on " PAGE_ADDRESS ": Address already in use");
	ck_assert(!strstr(taken.errors, "Sanitizer"));
	http_get(PAGE_PORT, "/metrics");
	crash_and_restart();
	http_get(PAGE_PORT, "/metrics");
}
END_TEST

START_TEST(the_page_is_only_where_it_was_asked_for)
{
	static const char announcement[] = "metrics at http://[::1]:";

	daemon_start(&server, WORDS("--metrics", "[::1]:0"));
	expect_in(daemon_log(&server), announcement);

	uint16_t port = (uint16_t)strtoul(
		strstr(daemon_log(&server), announcement) + strlen(announcement), NULL, 10);
	int peer = dial((struct route){ "::1", .port = port }).socket;

	say(peer, GET_PAGE "\r\n");
	expect_in(read_to_end(peer), "shardnfs_threads ");
	ck_assert(!rpc_can_connect((struct route){ .port = port }));
}
END_TEST

void add_admin_client_tests(TCase *tests)
{
	tcase_add_test(tests, the_page_can_only_be_read);
	tcase_add_test(tests, no_bad_request_harms_the_next);
	tcase_add_test(tests, clients_that_leave_at_any_point_leave_nothing_behind);
	tcase_add_test(tests, many_slow_clients_are_bounded_and_keep_no_scrape_out);
	tcase_add_test(tests, clients_that_read_no_answer_are_not_read_from);
	tcase_add_test(tests, many_clients_of_the_control_socket_are_bounded_and_logged);
	tcase_add_test(tests, a_bad_request_at_the_control_socket_gets_an_error);
	tcase_add_test(tests, another_user_cannot_use_the_control_socket);
	tcase_add_test(tests, a_bad_place_for_the_page_is_refused);
	tcase_add_test(tests, a_port_that_cannot_be_had_stops_the_start);
	tcase_add_test(tests, the_page_is_only_where_it_was_asked_for);
}
