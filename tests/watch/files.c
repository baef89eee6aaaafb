/* `files`: the busiest files, clients and users. */
#include <string.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/suite.h"
#include "tests/watch/support/load.h"
#include "tests/watch/watcher.h"

static void begin_gathering(void)
{
	ask_socket("files", "test", "60", "0");
}

static json_t *end_gathering(void)
{
	return ask_socket("files", "test", "0", "2000");
}

static void expect_row(json_t *report, const char *table, size_t index, const char *expected)
{
	char *row = json_dumps(json_array_get(part(report, table), index), JSON_COMPACT);

	ck_assert_pstr_eq(row, expected);
	free(row);
}

START_TEST(calls_and_bytes_are_counted_for_each_file_client_and_user)
{
	serve_from_memory(WORDS("--allow", "*"));

	struct handle big = new_file("big", "0123456789", 0666);
	struct client4 *laptop =
		nfs4_start(dial((struct route){ .from = "127.0.0.2" }), 2, "laptop");
	struct open_file opened = nfs4_create(laptop, root, "small");

	begin_gathering();
	become(ALICE, ALICE);
	for (int i = 0; i < 3; i++)
		succeeds(nfs3_read(big, 4, 100));
	succeeds(nfs3_write_text(big, 0, "abc"));
	fails(nfs3_lookup(root, "missing"), NFS3ERR_NOENT);
	nfs4_write(&opened, 0, "12345");
	nfs4_write(&opened, 5, "67");

	json_t *report = end_gathering();

	expect_row(report, "files", 0,
		   keep_text("{\"path\":\"%s/"
			     "big\",\"client\":\"127.0.0.1\",\"uid\":1001,\"calls\":4,\"errors\":0,"
			     "\"read_bytes\":18,\"written_bytes\":3}",
			     server.directory));
	expect_row(report, "files", 1,
		   keep_text("{\"path\":\"%s/"
			     "small\",\"client\":\"127.0.0.2\",\"uid\":0,\"calls\":2,\"errors\":0,"
			     "\"read_bytes\":0,\"written_bytes\":7}",
			     server.directory));
	expect_row(report, "files", 3, NULL);
	expect_row(report, "clients", 0,
		   "{\"client\":\"127.0.0.1\",\"calls\":5,\"errors\":1,\"read_bytes\":18,\"written_"
		   "bytes\":3}");
	expect_row(report, "users", 1,
		   "{\"uid\":0,\"calls\":2,\"errors\":0,\"read_bytes\":0,\"written_bytes\":7}");
	ck_assert(json_is_true(part(report, "is_exact")));
	ck_assert_int_eq(daemon_statistic(&server, "rpc.watchers"), 0);
}
END_TEST

START_TEST(a_busy_file_is_found_among_more_than_the_table_holds)
{
	enum {
		OTHERS = 4000
	};

	serve_from_memory(NULL);

	struct handle busy = new_file("busy", "", 0666);

	begin_gathering();
	for (int i = 0; i < OTHERS; i++) {
		fails(nfs3_lookup(root, keep_text("%d", i)), NFS3ERR_NOENT);
		if (i > OTHERS / 2 && i % 20 == 0)
			succeeds(nfs3_getattr(busy));
	}

	json_t *report = end_gathering();
	json_t *first = json_array_get(part(report, "files"), 0);

	expect_in(json_string_value(part(first, "path")), "/busy");
	ck_assert_int_gt(figure(first, "calls"), 90);
	ck_assert_uint_le(json_array_size(part(report, "files")), 1024);
	ck_assert(json_is_false(part(report, "is_exact")));
}
END_TEST

START_TEST(the_command_shows_an_odd_name_as_text)
{
	serve_from_memory(NULL);
	expect_match(control("files", "0.1"), "\\`No calls in [0-9.]+ s\n\\'");

	struct handle file = new_file(ODD_NAME, "text", 0644);
	struct load *load = load_start(new_tcp_client(), nfs3_read(file, 0, 4), NFS3_OK, 1);
	const char *path = keep_text("%s/%s", server.directory, ODD_NAME_SHOWN);
	const char *text;
	json_t *first;

	wait_until(strstr(text = control("files", "0.2"),
			  keep_text("  127.0.0.1  root        %s\n", path)));
	expect_match(text, "WRITTEN  CLIENT\n.* 127.0.0.1\n\n.*WRITTEN  USER\n.* root\n");
	wait_until((first = json_array_get(
			    part(keep_json(control("files", "--json", "0.2")), "files"), 0)));
	ck_assert_str_eq(json_string_value(part(first, "path")), path);
	ck_assert_str_eq(json_string_value(part(first, "user")), "root");
	load_stop(load);
}
END_TEST

START_TEST(gathering_ends_when_its_program_has_gone)
{
	serve_from_memory(NULL);
	watcher_end(watcher_start("files", "600"));
	wait_until(daemon_statistic(&server, "rpc.watchers") == 0);
}
END_TEST

START_TEST(a_ninth_watcher_is_refused)
{
	serve_from_memory(NULL);
	for (int i = 0; i < 8; i++)
		ask_socket("files", keep_text("%d", i), "60", "0");

	struct outcome refusal = daemon_control(&server, WORDS("trace"));

	ck_assert_int_eq(refusal.status, 1);
	expect_in(refusal.errors, "too many programs are watching");
}
END_TEST

void add_files_tests(TCase *tests)
{
	tcase_add_test(tests, calls_and_bytes_are_counted_for_each_file_client_and_user);
	tcase_add_test(tests, a_busy_file_is_found_among_more_than_the_table_holds);
	tcase_add_test(tests, the_command_shows_an_odd_name_as_text);
	tcase_add_test(tests, gathering_ends_when_its_program_has_gone);
	tcase_add_test(tests, a_ninth_watcher_is_refused);
}
