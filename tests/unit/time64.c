/* 64-bit times and offsets, and timeouts for libraries that lack them. This matters on armhf. */
#include <event2/event.h>
#include <fcntl.h>
#include <rpc/rpc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "server/base/timeval.h"
#include "tests/support/unit/common.h"

/* Only a lower bound is asserted, which no load on the machine can break. */
static const uint32_t timeouts_ms[] = { 100, 1100 };

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* libevent reads a coarse clock, which may be one tick of 10 ms behind. */
static void expect_waited(int64_t began_ms, uint32_t timeout_ms)
{
	ck_assert_int_ge(now_ms() - began_ms, timeout_ms - 20);
}

START_TEST(a_file_can_be_larger_than_4_gib_and_dated_after_2038)
{
	const int64_t size = INT64_C(5) << 30;
	const int64_t year_2100 = INT64_C(4102444800);
	const struct timespec times[] = { { .tv_sec = year_2100 }, { .tv_sec = year_2100 } };
	int file = memfd_create("large", 0);
	struct stat status;

	ck_assert_int_eq(pwrite(file, "x", 1, size - 1), 1);
	ck_assert_int_eq(futimens(file, times), 0);
	ck_assert_int_eq(fstat(file, &status), 0);
	ck_assert(status.st_size == size);
	ck_assert(status.st_mtime == year_2100);
	close(file);
}
END_TEST

static void on_timeout(evutil_socket_t unused, short events, void *fired)
{
	(void)unused;
	*(bool *)fired = events & EV_TIMEOUT;
}

START_TEST(libevent_waits_as_long_as_it_is_told)
{
	struct timeval timeout = timeval_for_library(timeouts_ms[_i]);
	struct event_base *base = event_base_new();
	int64_t began_ms = now_ms();
	bool fired = false;

	ck_assert_int_eq(event_base_once(base, -1, EV_TIMEOUT, on_timeout, &fired, &timeout), 0);
	event_base_dispatch(base);
	ck_assert(fired);
	expect_waited(began_ms, timeouts_ms[_i]);
	event_base_free(base);
}
END_TEST

/* clnt_call() takes its timeout by value. The other end of the socket never answers. */
START_TEST(libtirpc_waits_as_long_as_it_is_told)
{
	xdrproc_t nothing = (xdrproc_t)(void (*)(void))xdr_void;
	struct sockaddr address = { .sa_family = AF_UNIX };
	struct netbuf server = { sizeof(address), sizeof(address), &address };
	int ends[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);

	CLIENT *client = clnt_vc_create(ends[0], &server, PMAPPROG, PMAPVERS, 0, 0);
	struct timeval timeout = timeval_for_library(timeouts_ms[_i]);
	int64_t began_ms = now_ms();

	ck_assert_ptr_nonnull(client);
	ck_assert_int_eq(clnt_call(client, NULLPROC, nothing, NULL, nothing, NULL, timeout),
			 RPC_TIMEDOUT);
	expect_waited(began_ms, timeouts_ms[_i]);
	clnt_destroy(client);
	close(ends[0]);
	close(ends[1]);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("time64");
	TCase *tests = test_case(suite, "time64");

	tcase_add_test(tests, a_file_can_be_larger_than_4_gib_and_dated_after_2038);
	add_for_each(tests, libevent_waits_as_long_as_it_is_told, timeouts_ms);
	add_for_each(tests, libtirpc_waits_as_long_as_it_is_told, timeouts_ms);
	return suite;
}
