/* Who may lock what, and what the server's administrator can see and do. */
#include <string.h>
#include <unistd.h>

#include "tests/locks/suite.h"
#include "tests/support/box/privilege.h"

static void call_as(struct machine *machine, uint32_t user)
{
	machine->client.identity = (struct identity){ .uid = user, .gid = user };
}

/* Every call that names a file. */
static void expect_all_refused(struct machine *machine, uint32_t status)
{
	static const uint32_t procedures[] = { NLM4_TEST,  NLM4_LOCK,    NLM4_CANCEL, NLM4_UNLOCK,
					       NLM4_SHARE, NLM4_UNSHARE, NLM4_NM_LOCK };

	for (int i = 0; i < COUNT_OF(procedures); i++)
		expect_answer(status, machine, NLM(procedures[i], machine, 0, .shared = true),
			      __LINE__);
}

START_TEST(lock_calls_obey_the_exports)
{
	serve_locks(SRV " 127.0.0.1(rw) " ANN "(ro,insecure) " BEN "(rw)\n", NULL);
	expect_all_refused(cat, NLM4_FAILED);
	expect_all_refused(ben, NLM4_FAILED);
	answered(FAILED, ben, NLM(NLM4_LOCK_MSG, ben, 0, 0));
	rpc_send(&cat->client, NLM(NLM4_LOCK_MSG, cat, 0, 0));
	cat->version = 3;
	expect_all_refused(cat, NLM4_DENIED_NOLOCKS);
	expect_logged_once("refused " CAT);

	asks(ROFS, LOCK, ann, 0, 0);
	asks(GRANTED, TEST, ann, 0, 0);
	asks(GRANTED, SHARE, ann, 0, .access = READING);
	asks(GRANTED, LOCK, ann, 0, 2, .shared = true);
	ben->client = dial((struct route){ .from = BEN, .from_port = RESERVED_PORT });
	asks(GRANTED, LOCK, ben, 2, 2);
	ck_assert_str_eq(local_view(), "rrww........");
	daemon_stop(&server);
	ck_assert(!machine_is_called(cat));
}
END_TEST

START_TEST(a_reload_holds_for_the_next_call_and_for_replays)
{
	serve_locks(NULL, NULL);

	struct call lock = LOCK(ann, 0, 2);

	answered(GRANTED, ann, lock);
	asks(GRANTED, LOCK, ben, 2, 2);
	reload_with(SRV " " BEN "(ro,insecure)\n");
	answered(FAILED, ann, lock);
	asks(ROFS, LOCK, ben, 4, 2);
	asks(DENIED, TEST, ben, 0, 1);
	asks(GRANTED, UNLOCK, ben, 0, 0);
	ck_assert_str_eq(local_view(), "ww..........");
	reload_with(SRV TO_ALL);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	ck_assert_str_eq(local_view(), "............");
}
END_TEST

START_TEST(a_lock_takes_the_right_to_the_file)
{
	static const struct {
		uint32_t user;
		mode_t mode;
		bool may_read_lock;
		bool may_write_lock;
	} cases[] = {
		{ BOB, 0660, false, false }, { BOB, 0664, true, false }, { BOB, 0662, true, true },
		{ ALICE, 0, true, true },    { 0, 0660, false, false },
	};

	serve_locks(SRV " 127.0.0.0/8(rw,insecure)\n", NULL);
	for (int i = 0; i < COUNT_OF(cases); i++) {
		uint32_t reading = cases[i].may_read_lock ? NLM4_GRANTED : NLM4_FAILED;

		local_give("file", ALICE, ALICE, cases[i].mode);
		call_as(ann, cases[i].user);
		expect_answer(reading, ann, TEST(ann, 0, 0), i);
		expect_answer(reading, ann, NLM(NLM4_SHARE, ann, 0), i);
		expect_answer(reading, ann, LOCK(ann, 0, 0, .shared = true), i);
		expect_answer(cases[i].may_write_lock ? NLM4_GRANTED : NLM4_FAILED, ann,
			      LOCK(ann, 0, 0), i);
		local_give("file", 0, 0, 0);
		asks(GRANTED, UNLOCK, ann, 0, 0);
		ck_assert_str_eq(local_view(), "............");
	}
}
END_TEST

START_TEST(a_call_that_names_no_user_needs_an_option)
{
	serve_locks(SRV " 127.0.0.1(rw) " ANN "(rw,insecure) " BEN "(rw,insecure,sec=sys:none) " CAT
			"(rw,insecure,insecure_locks)\n",
		    NULL);
	ann->client.identity.anonymous = ben->client.identity.anonymous = true;
	cat->client.identity.anonymous = true;
	asks(FAILED, LOCK, ann, 0, 1, .shared = true);
	expect_logged_once("add `insecure_locks`");
	asks(GRANTED, LOCK, ben, 1, 1);
	local_give("file", ALICE, ALICE, 0600);
	asks(FAILED, LOCK, ben, 2, 1);
	asks(GRANTED, LOCK, cat, 3, 1);
	call_as(cat, BOB);
	asks(GRANTED, LOCK, cat, 4, 1);
	reload_with(SRV " " CAT "(ro,insecure,insecure_locks)\n");
	cat->client.identity.anonymous = true;
	asks(ROFS, LOCK, cat, 5, 1);
	ck_assert_str_eq(local_view(), ".w.ww.......");
}
END_TEST

START_TEST(only_a_regular_file_with_a_true_handle_is_locked)
{
	serve_locks(NULL, NULL);
	must(mkfifo("fifo", 0666));
	must(symlink("file", "link"));
	for (const char *const *name = WORDS(".", "fifo", "link"); *name; name++) {
		file = handle_of(*name);
		asks(FAILED, LOCK, ann, 0, 0);
	}
	file = new_file("gone", "", 0666);
	succeeds(nfs3_remove(root, "gone"));
	asks(STALE_FH, LOCK, ann, 0, 0);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	file = handle_of("file");
	file.bytes[file.length - 1] ^= 1;
	expect_all_refused(ann, NLM4_STALE_FH);
	file.length = 0;
	expect_all_refused(ann, NLM4_STALE_FH);

	/* Use the handle in its NFSv2 form. */
	file = handle_of("file");
	asks(GRANTED, LOCK, ann, 0, 0);
	file.length = FHSIZE2;
	asks(GRANTED, UNLOCK, ann, 0, 0);
	ck_assert_str_eq(locks_listed(), "");
}
END_TEST

/* The kernel alone would deny Ben too, but could not say who holds the lock, or deny a share. */
START_TEST(a_file_is_the_same_through_any_export)
{
	make_directories(WORDS("inner"));
	serve_locks(SRV TO_ALL SRV "/inner" TO_ALL, NULL);
	must(link("file", "inner/link"));

	struct handle outer = file;

	asks(GRANTED, LOCK, ann, 0, 2, .process = 7);
	asks(GRANTED, SHARE, ann, 0, .access = READING, .deny = WRITING);
	enter(SRV "/inner");
	file = handle_of("link");
	ck_assert(!same_handle(file, outer));
	ck_assert_int_eq(asks(DENIED, TEST, ben, 0, 0).holder.process, 7);
	asks(DENIED, SHARE, ben, 0, .access = WRITING);
	asks(GRANTED, LOCK, ann, 1, 2, .process = 7);
	asks(GRANTED, UNLOCK, ann, 0, 0, .process = 7);
	ck_assert_str_eq(local_view(), "............");
}
END_TEST

START_TEST(a_daemon_without_privilege_locks_and_calls_back)
{
	run_daemon(AS_USER);
	serve_locks(NULL, NULL);
	local_give("file", ALICE, ALICE, 0);
	call_as(ann, ALICE);
	call_as(ben, ALICE);
	asks(GRANTED, LOCK, ann, 0, 2, .shared = true);
	asks(GRANTED, LOCK, ann, 2, 2);
	ck_assert_str_eq(local_view(), "rrww........");
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0);
	waits(ben, 0, 0);
	asks(GRANTED, UNLOCK, ann, 0, 0);
	machine_await(ben, NLM_PROGRAM, NLM4_GRANT);

	file = new_file("not its own", "", 0644);
	asks(FAILED, LOCK, ann, 0, 0);
	asks(GRANTED, LOCK, ann, 0, 0, .shared = true);
}
END_TEST

START_TEST(the_owner_lists_locks_and_clears_a_clients)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 0, 3);

	struct call lock = waits(ben, 100, 100, 12, .shared = true);

	ck_assert_str_eq(locks_listed(), "held " ANN " ann 3 write 0-end " SRV "/file\n"
					 "waiting " BEN " ben 12 read 100-199 " SRV "/file\n");
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "clear", CAT)).status, 1);
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "clear", "ann")).status, 2);
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "free", ANN)).status, 2);
	ann->name = "second";
	waits(ann, 0, 0);
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "clear", ANN)).status, 0);
	take_grant(ben, lock, NLM4_GRANTED);
	ck_assert_str_eq(locks_listed(), "held " BEN " ben 12 read 100-199 " SRV "/file\n");
}
END_TEST

START_TEST(a_clients_text_stays_text)
{
	serve_locks(NULL, NULL);
	file = new_file("a\nb \033[2J\xff", "", 0666);
	ann->name = "x\nheld y\033[2J\xff%s%n";
	asks(GRANTED, LOCK, ann, 0, 0);
	ck_assert_str_eq(locks_listed(), "held " ANN " \"x\\012held y\\033[2J\\377%s%n\" 0 write "
					 "0-end \"" SRV "/a\\012b \\033[2J\\377\"\n");
	announce(ann, NSM_PROGRAM, ann->name, 3);
	wait_until(times_logged("has restarted"));
	ck_assert(!strchr(daemon_log(&server), '\033') && !times_logged("\nheld"));
}
END_TEST

START_TEST(locks_can_be_turned_off)
{
	serve_locks(NULL, WORDS("--locks", "off"));
	ck_assert_uint_eq(rpc_ask(&client, LOCK(ann, 0, 0)).status, PROG_UNAVAIL);
	ck_assert_uint_eq(rpc_ask(&client, restart_notice(NSM_PROGRAM, "ann", 3)).status,
			  PROG_UNAVAIL);
	ck_assert_str_eq(locks_listed(), "");
	ck_assert_int_eq(daemon_control(&server, WORDS("locks", "clear", ANN)).status, 1);
	ck_assert_int_eq(lock_statistic("holders"), 0);
}
END_TEST

void add_access_tests(TCase *tests)
{
	tcase_add_test(tests, lock_calls_obey_the_exports);
	tcase_add_test(tests, a_reload_holds_for_the_next_call_and_for_replays);
	tcase_add_test(tests, a_lock_takes_the_right_to_the_file);
	tcase_add_test(tests, a_call_that_names_no_user_needs_an_option);
	tcase_add_test(tests, only_a_regular_file_with_a_true_handle_is_locked);
	tcase_add_test(tests, a_file_is_the_same_through_any_export);
	tcase_add_test(tests, a_daemon_without_privilege_locks_and_calls_back);
	tcase_add_test(tests, the_owner_lists_locks_and_clears_a_clients);
	tcase_add_test(tests, a_clients_text_stays_text);
	tcase_add_test(tests, locks_can_be_turned_off);
}
