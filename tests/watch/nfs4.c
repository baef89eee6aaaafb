/* NFSv4 in the statistics, as text, as JSON and on the page. */
#include <string.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/suite.h"

/* Six COMPOUNDs in all, of which the last fails. They leave one file open. */
static void work_in_version_4(void)
{
	struct client4 *laptop = nfs4_start(new_tcp_client(), 2, "laptop");
	struct open_file file = nfs4_create(laptop, root, "file");

	nfs4_write(&file, 0, "text");
	fails4(laptop, NFS4ERR_NOENT, op_putfh(root), op_lookup("missing"), op_getfh());
}

START_TEST(the_text_shows_version_4_by_operation_and_each_call_once)
{
	serve_from_memory(NULL);
	work_in_version_4();

	const char *text = control("stats");
	int64_t calls = figure(read_stats(), "rpc", "calls");

	expect_match(text, keep_text("^  nfs4 +compound +6 +%.0f%% +1 ", 600.0 / (double)calls));
	expect_match(text, "^nfs4 operations +calls +share +errors +in fs +p50 +p99$");
	expect_match(text, "^  sequence +4 +[0-9]+% +0 ");
	expect_match(text, "^  write +1 +[0-9]+% +0 +[0-9.]+[num]?s ");
	expect_match(text, "^  lookup +1 +[0-9]+% +1 ");
	ck_assert(!matches(text, "^  (nfs4 +)?read "));
}
END_TEST

START_TEST(the_text_shows_what_clients_hold_once_there_is_one)
{
	serve_from_memory(NULL);
	ck_assert(!matches(control("stats"), "^nfs4 (operations|resources)|_tables"));
	work_in_version_4();

	const char *text = control("stats");
	int64_t limit = figure(read_stats(), "nfs4", "resources", "opens", "limit");

	expect_match(text, "^nfs4 resources +used +limit +refused$");
	expect_match(text, "^  clients +1 +[0-9]+ +0$");
	expect_match(text, "^  sessions +1 +[0-9]+ +0$");
	expect_match(text, keep_text("^  opens +1 +%jd +0$", limit));
	expect_match(text, "^  delegations +0 +[0-9]+ +0$");
	expect_match(text, "^  session_tables lock acquisitions +[1-9][0-9]*$");
	expect_match(text, "^  state_tables lock contended +[0-9]+$");
}
END_TEST

static double on_page(json_t *page, const char *series)
{
	return json_real_value(part(page, keep_text("shardnfs_%s", series)));
}

START_TEST(the_page_has_each_operation_and_what_clients_hold)
{
	serve_from_memory(WORDS("--metrics", PAGE_ADDRESS));
	work_in_version_4();

	json_t *page = read_page();

	ck_assert(on_page(page,
			  "procedures_calls_total{program=\"nfs4\",procedure=\"compound\"}") == 6);
	ck_assert(on_page(page, "nfs4_operations_calls_total{operation=\"sequence\"}") == 4);
	ck_assert(on_page(page, "nfs4_operations_calls_total{operation=\"write\"}") == 1);
	ck_assert(on_page(page, "nfs4_operations_errors_total{operation=\"write\"}") == 0);
	ck_assert(on_page(page, "nfs4_operations_errors_total{operation=\"lookup\"}") == 1);
	ck_assert(on_page(page, "nfs4_operations_filesystem_seconds_count{operation=\"open\"}") ==
		  1);
	ck_assert(on_page(page, "nfs4_resources_used{resource=\"opens\"}") == 1);
	ck_assert(on_page(page, "nfs4_session_tables_lock_acquisitions_total") > 0);
	ck_assert(on_page(page, "nfs4_state_tables_lock_acquisitions_total") > 0);
}
END_TEST

void add_nfs4_tests(TCase *tests)
{
	tcase_add_test(tests, the_text_shows_version_4_by_operation_and_each_call_once);
	tcase_add_test(tests, the_text_shows_what_clients_hold_once_there_is_one);
	tcase_add_test(tests, the_page_has_each_operation_and_what_clients_hold);
}
