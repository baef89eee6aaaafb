/* The page, as Prometheus's own programs judge it. */
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/support/prometheus.h"

START_TEST(promtool_has_no_complaint)
{
	serve_every_kind_of_series();
	nfs4_start(new_tcp_client(), 2, "laptop");
	for (int i = 0; i < 256; i++) {
		struct client asker = dial((struct route){ .from = keep_text("127.1.%d.1", i) });

		rpc_ping(&asker);
		rpc_close(&asker);
	}

	const char *page = http_get(PAGE_PORT, "/metrics");

	expect_in(page, "{client=\"other\"}");
	expect_in(page, "shardnfs_drc_hottest_lock_wait_seconds_total{bucket=");
	expect_in(page, "shardnfs_nfs4_operations_calls_total{operation=\"exchange_id\"} 1\n");
	/* A sanitizer brings its own allocator in place of jemalloc. */
	if (!SANITIZED)
		expect_in(page, "shardnfs_jemalloc_allocated_bytes ");
	local_file("/run/page", page, 0644);

	struct outcome verdict =
		program_try(WORDS("sh", "-c", "promtool check metrics </run/page"));

	ck_assert_str_eq(verdict.errors, "");
	ck_assert_int_eq(verdict.status, 0);
}
END_TEST

/* The first series that it gives, or NULL. */
static json_t *query(const char *expression)
{
	return json_array_get(prometheus_query(expression), 0);
}

static const char *answer_to(const char *expression)
{
	return prometheus_value(query(expression));
}

/* Prometheus takes 5 seconds to find its target, and the slow client has 10. */
START_TEST(prometheus_scrapes_it_while_a_slow_client_runs_out_of_time)
{
	serve_every_kind_of_series();

	struct client slow = dial((struct route){ .port = PAGE_PORT });
	pid_t prometheus = prometheus_start(NULL);
	time_t began = time(NULL);

	for (; !rpc_has_input(&slow); usleep(200000)) {
		keep_waiting(began, "the end of a slow visit");
		send(slow.socket, "G", 1, MSG_NOSIGNAL);
	}
	ck_assert_str_eq(read_to_end(slow.socket), "");
	wait_until(query("shardnfs_threads"));

	ck_assert_str_eq(answer_to("max_over_time(scrape_samples_scraped[1m])"),
			 keep_text("%zu", json_object_size(read_page())));
	ck_assert_str_eq(answer_to("sum(shardnfs_procedures_queued_seconds_count)"), "7");
	ck_assert_str_eq(answer_to("sum(shardnfs_clients_retransmissions_total)"), "1");
	ck_assert_str_eq(json_string_value(part(query("shardnfs_exports_calls_total==2"), "metric",
						"export")),
			 "/run/" ODD_NAME_SHOWN);
	prometheus_stop(prometheus);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("prometheus", &tests);

	test_needs_program("prometheus");
	test_needs_program("promtool");
	tcase_add_test(tests, promtool_has_no_complaint);
	tcase_add_test(tests, prometheus_scrapes_it_while_a_slow_client_runs_out_of_time);
	return suite;
}
