/* `trace`: a line for each call, and its filters. */
#include <string.h>

#include "tests/support/wire/nfs4.h"
#include "tests/support/wire/nlm.h"
#include "tests/watch/suite.h"
#include "tests/watch/watcher.h"

static const char *await_output(struct watcher watcher, const char *part)
{
	const char *output;

	wait_until(strstr(output = local_contents(watcher.output, NULL), part));
	return output;
}

/* `rest` is what follows the time and the client, with @ for the export's path. */
static void expect_line(const char *output, const char *rest)
{
	const char *directory = strchr(rest, '@');
	const char *pattern = directory ? keep_text("%.*s%s%s", (int)(directory - rest), rest,
						    server.directory, directory + 1)
					: rest;

	expect_match(output,
		     keep_text("^[0-9]{2}:[0-9]{2}:[0-9]{2}\\.[0-9]{6} 127.0.0.1 +%s$", pattern));
}

#define TOOK " +[0-9.]+[num]?s +"

START_TEST(each_call_of_version_3_has_its_line)
{
	serve_from_memory(NULL);

	struct handle file = new_file("file", "text", 0666);
	struct machine *machine = machine_new("laptop", (struct route){ .from = "127.0.0.1" });
	struct watcher trace = watcher_start("trace");
	struct call rename = nfs3_rename(root, "link", root, ODD_NAME);

	mount3_try(&client, "/nowhere");
	succeeds(nfs3_read(file, 0, 100));
	succeeds(nfs3_link(file, root, "link"));
	succeeds(rename);
	succeeds(rename);
	nlm_ask(machine, nlm_call(machine, NLM4_LOCK, file, (struct lock){ 0 }));
	become(123456, 123456);
	fails(nfs3_setattr(file, with_mode(0)), NFS3ERR_PERM);
	fails(nfs3_remove(root, "last"), NFS3ERR_NOENT);

	const char *output = await_output(trace, "/last\n");

	expect_match(output, "\\`TIME +CLIENT +USER +VERSION OPERATION +TOOK +BYTES RESULT PATH\n");
	expect_line(output, "root +mount3 +mnt" TOOK "- (NOENT|ACCES) +/nowhere");
	expect_line(output, "root +nfs3 +read" TOOK "4 ok +@/file");
	expect_line(output, "root +nfs3 +link" TOOK "- ok +@/file -> .*/link");
	expect_line(output, "root +nfs3 +rename" TOOK "- ok .* \\(a retry\\)");
	expect_line(output, "root +nlm4 +lock" TOOK "- ok +@/file");
	expect_line(output, "123456 +nfs3 +setattr" TOOK "- PERM +@/file");
	expect_in(output, keep_text("/link -> %s/%s\n", server.directory, ODD_NAME_SHOWN));
	watcher_end(trace);
}
END_TEST

START_TEST(a_compound_is_shown_as_the_operation_that_matters)
{
	serve_from_memory(NULL);

	struct client4 *laptop = nfs4_start(new_tcp_client(), (uint32_t)_i, "laptop");
	struct watcher trace = watcher_start("trace");
	struct open_file file = nfs4_create(laptop, root, "file");

	nfs4_write(&file, 0, "text");
	succeeds4(laptop, op_putfh(root), op_lookup("file"), op_getfh());
	nfs4_close(&file);
	fails4(laptop, NFS4ERR_NOENT, op_plain(OP_PUTROOTFH), op_lookup("last"), op_getfh());

	const char *output = await_output(trace, " /last\n");
	const char *start = keep_text("root +nfs4.%d +", _i);

	expect_line(output, keep_text("%sopen" TOOK "- ok +@/file", start));
	expect_line(output, keep_text("%swrite" TOOK "4 ok +@/file", start));
	expect_line(output, keep_text("%slookup" TOOK "- ok +@/file", start));
	expect_line(output, keep_text("%sclose" TOOK "- ok +@/file", start));
	expect_line(output, keep_text("%slookup" TOOK "- NOENT +/last", start));
	ck_assert(!matches(output, "getfh|sequence"));
	watcher_end(trace);
}
END_TEST

/* Each names the operations, of those in the test below, that pass it. */
static const char *const filters[][3] = {
	{ "op=READ,mkdir", NULL, "read mkdir " },
	{ "client=127.0.0.2", NULL, "getattr " },
	{ "client=127.0.0.2/31,::1", NULL, "getattr " },
	{ "client=localhost", "op=getattr,read", "read " },
	{ "path=*.db", NULL, "read rename " },
	{ "path=/*/sub", NULL, "mkdir " },
	{ "user=1001", NULL, "lookup remove " },
	{ "user=root", "error", "" },
	{ "error", NULL, "lookup remove " },
	{ "error=NFS3ERR_NOENT", NULL, "lookup " },
	{ "error=ENOENT", NULL, "lookup " },
	{ "error=acces", "error=STALE", "remove " },
	{ "slow=0", "op=read", "read " },
	{ "slow=1000s", NULL, "" },
};

static const char *operations_in(json_t *gathered)
{
	const char *names = "";

	for (size_t i = 0; i < json_array_size(part(gathered, "calls")); i++)
		names = keep_text("%s%s ", names,
				  json_string_value(part(json_array_get(part(gathered, "calls"), i),
							 "operation")));
	return names;
}

START_TEST(a_filter_passes_only_what_it_names)
{
	serve_from_memory(WORDS("--allow", "*"));

	struct handle file = new_file("a.db", "text", 0666);
	struct client other = dial((struct route){ .from = "127.0.0.2" });

	ask_socket("trace", "test", "60", filters[_i][0], filters[_i][1]);
	succeeds(nfs3_read(file, 0, 1));

	struct handle sub = succeeds(nfs3_mkdir(root, "sub", with_mode(0755))).handle;

	nfs3_ask(&other, nfs3_getattr(root));
	succeeds(nfs3_rename(root, "a.db", sub, "name"));
	become(ALICE, ALICE);
	fails(nfs3_lookup(root, "missing"), NFS3ERR_NOENT);
	fails(nfs3_remove(sub, "name"), NFS3ERR_ACCES);
	ck_assert_str_eq(operations_in(ask_socket("trace", "test", "0")), filters[_i][2]);
}
END_TEST

START_TEST(a_path_passes_all_that_is_below_it)
{
	serve_from_memory(NULL);

	struct handle sub = new_directory("sub[1]", 0777);

	ask_socket("trace", "test", "60", keep_text("path=%s/sub[1]/", server.directory));
	succeeds(nfs3_getattr(sub));
	succeeds(nfs3_mkdir(sub, "inner", with_mode(0755)));
	fails(nfs3_lookup(root, "sub[1]x"), NFS3ERR_NOENT);
	ck_assert_str_eq(operations_in(ask_socket("trace", "test", "0")), "getattr mkdir ");
}
END_TEST

static const char *const mistakes[][2] = {
	{ "colour=red", "is no filter" },       { "op", "is no filter" },
	{ "client=no..such", "is no address" }, { "user=nobody-at-all", "no user" },
	{ "slow=soon", "is no time" },          { "path=file", "no absolute path" },
	{ "op=read,wirte", "is no operation" }, { "error=EWHAT", "is no error" },
};

START_TEST(a_wrong_filter_is_explained)
{
	serve_from_memory(NULL);

	struct outcome refusal = daemon_control(&server, WORDS("trace", mistakes[_i][0]));

	ck_assert_int_eq(refusal.status, 2);
	expect_in(refusal.errors, mistakes[_i][1]);
	ck_assert_str_eq(refusal.output, "");
}
END_TEST

/* Every call is answered while nobody reads, and each is either kept or counted. */
START_TEST(a_reader_that_has_stopped_delays_no_call)
{
	enum {
		CALLS = 4000
	};
	const char *name = keep_repeated('x', 250);

	serve_from_memory(NULL);
	ask_socket("trace", "test", "600");
	for (int i = 0; i < CALLS; i++)
		fails(nfs3_lookup(root, keep_text("%.250s", name)), NFS3ERR_NOENT);

	json_t *gathered = ask_socket("trace", "test", "0");

	ck_assert_int_gt(figure(gathered, "missed"), 0);
	ck_assert_int_eq(figure(gathered, "missed") +
				 (int64_t)json_array_size(part(gathered, "calls")),
			 CALLS);
}
END_TEST

START_TEST(a_trace_goes_on_through_a_restart_and_says_so)
{
	serve_from_memory(NULL);

	struct watcher trace = watcher_start("trace", "--json", "op=lookup");

	daemon_restart(&server);
	wait_until(strstr(local_contents(trace.errors, NULL), "may have been left out"));
	client = new_tcp_client();
	fails(nfs3_lookup(root, "missing"), NFS3ERR_NOENT);

	json_t *call = keep_json(await_output(trace, "\n"));

	ck_assert_str_eq(json_string_value(part(call, "error")), "NOENT");
	ck_assert_str_eq(json_string_value(part(call, "user")), "root");
	daemon_stop(&server);
	ck_assert_int_eq(program_wait(trace.pid), 1);
}
END_TEST

void add_trace_tests(TCase *tests)
{
	tcase_add_test(tests, each_call_of_version_3_has_its_line);
	tcase_add_loop_test(tests, a_compound_is_shown_as_the_operation_that_matters, 0, 3);
	tcase_add_loop_test(tests, a_filter_passes_only_what_it_names, 0, COUNT_OF(filters));
	tcase_add_test(tests, a_path_passes_all_that_is_below_it);
	tcase_add_loop_test(tests, a_wrong_filter_is_explained, 0, COUNT_OF(mistakes));
	tcase_add_test(tests, a_reader_that_has_stopped_delays_no_call);
	tcase_add_test(tests, a_trace_goes_on_through_a_restart_and_says_so);
}
