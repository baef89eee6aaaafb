/* The status monitor, and the restart of a client. */
#include "tests/locks/suite.h"

START_TEST(a_notice_counts_only_from_the_holders_address)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	asks(GRANTED, LOCK, ben, 4, 2);
	waits(ann, 4, 1, 1);

	struct call lock = waits(cat, 1, 1);

	for (const char *const *name = WORDS("ann", ANN); *name; name++) {
		announce(ben, NSM_PROGRAM, *name, 3);
		announce(machine_new("local", (struct route){ .udp = true }), NSM_PROGRAM, *name,
			 3);
	}
	ck_assert_str_eq(local_view(), "ww..ww......");
	announce(machine_new("ann", (struct route){ .from = ANN, .udp = true }), NSM_PROGRAM, "ann",
		 3);
	take_grant(cat, lock, NLM4_GRANTED);
	ck_assert_str_eq(local_view(), ".w..ww......");
	wait_until(lock_statistic("waiters") == 0);
	expect_logged_once("ann (" ANN ") has restarted");
}
END_TEST

START_TEST(a_notice_counts_only_for_the_name_that_took_the_locks)
{
	static const struct {
		const char *holder;
		const char *notice;
		bool frees;
	} cases[] = {
		{ "ann", "anna", false },       { "anna", "ann", false },
		{ "ann", "", false },           { "ann.one", "ann.two", false },
		{ "ann", "ANN", true },         { "ann", "ann.example", true },
		{ "ann.example", "ann", true }, { "ann", ANN, true },
	};

	serve_locks(NULL, NULL);
	for (int i = 0; i < COUNT_OF(cases); i++) {
		ann->name = cases[i].holder;
		asks(GRANTED, LOCK, ann, 0, 0);
		announce(ann, NSM_PROGRAM, cases[i].notice, 3);
		expect_answer(cases[i].frees ? NLM4_GRANTED : NLM4_DENIED, ben, TEST(ben, 0), i);
		asks(GRANTED, UNLOCK, ann, 0, 0);
	}
	expect_in(daemon_log(&server), "shardnfsctl locks clear " ANN);
}
END_TEST

START_TEST(a_late_notice_spares_the_locks_of_the_new_boot)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2, 1);
	asks(GRANTED, LOCK, ann, 8, 2, 2);
	ann->state = 3;
	asks(GRANTED, LOCK, ann, 4, 2, 2);
	announce(ann, NSM_PROGRAM, "ann", 3);
	ck_assert_str_eq(local_view(), "....ww......");
	announce(ann, NSM_PROGRAM, "ann", 5);
	ck_assert_str_eq(local_view(), "............");
}
END_TEST

static struct xdr ask_monitor(uint32_t procedure)
{
	struct call call = rpc_call(NSM_PROGRAM, NSM_V1, procedure);
	struct xdr *arguments = &call.arguments;

	if (procedure >= NSM1_STAT && procedure <= NSM1_UNMON)
		put_text(arguments, "ann");
	if (procedure >= NSM1_MON && procedure <= NSM1_UNMON_ALL) {
		put_text(arguments, "localhost");
		put_u32(arguments, NLM_PROGRAM);
		put_u32(arguments, NLM_V4);
		put_u32(arguments, NLM4_NULL);
	}
	if (procedure == NSM1_MON)
		put_bytes(arguments, keep(16), 16);
	return rpc_results(rpc_ask(&client, call));
}

START_TEST(the_monitor_tells_its_state_and_takes_no_orders)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);

	struct xdr results = ask_monitor(NSM1_STAT);

	ck_assert_uint_eq(get_u32(&results), NSM_STAT_SUCC);

	uint32_t state = get_u32(&results);

	ck_assert_uint_eq(state % 2, 1);
	for (uint32_t procedure = NSM1_SIMU_CRASH; procedure >= NSM1_MON; procedure--) {
		results = ask_monitor(procedure);
		if (procedure == NSM1_MON)
			ck_assert_uint_eq(get_u32(&results), NSM_STAT_FAIL);
		if (procedure != NSM1_SIMU_CRASH)
			ck_assert_uint_eq(get_u32(&results), state);
		get_end(&results);
	}
	asks(DENIED, LOCK, ben, 0, 0);
	ck_assert(!machine_is_called(ann));
}
END_TEST

void add_notice_tests(TCase *tests)
{
	tcase_add_test(tests, a_notice_counts_only_from_the_holders_address);
	tcase_add_test(tests, a_notice_counts_only_for_the_name_that_took_the_locks);
	tcase_add_test(tests, a_late_notice_spares_the_locks_of_the_new_boot);
	tcase_add_test(tests, the_monitor_tells_its_state_and_takes_no_orders);
}
