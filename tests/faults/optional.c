/* A back end that lacks the optional operations. */
#include "tests/faults/suite.h"
#include "tests/support/wire/nlm.h"

static void expect_long_read(void)
{
	local_data("file", keep_pattern(MIB), MIB, 0644);

	struct result read = succeeds(nfs3_read(handle_of("file"), 0, MIB));

	ck_assert(read.count == MIB && read.eof);
	ck_assert_mem_eq(read.data.bytes, keep_pattern(MIB), MIB);
}

START_TEST(a_long_read_needs_no_read_to_pipe)
{
	faulty_omit(FAULTY_OP(read_to_pipe));
	serve(NULL);
	expect_long_read();
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(read_to_pipe)), 0);
}
END_TEST

START_TEST(a_long_read_is_copied_if_read_to_pipe_fails)
{
	serve(NULL);

	const struct fault *fault = FAULTY_ARM(read_to_pipe, FAULTY_FAIL, .after = _i);

	expect_long_read();
	ck_assert_uint_gt(fault->hits, 0);
}
END_TEST

static uint32_t lock_status(struct machine *machine, uint32_t procedure, struct handle file)
{
	return nlm_ask(machine, nlm_call(machine, procedure, file, (struct lock){ .wait = true }))
		.status;
}

START_TEST(locks_fail_cleanly_without_lock_operations)
{
	bool omitted = _i;

	if (omitted) {
		faulty_omit(FAULTY_OP(lock));
		faulty_omit(FAULTY_OP(find_conflict));
	}
	serve(NULL);

	struct handle file = new_file("file", "text", 0666);
	struct machine *machine =
		machine_new("ann", (struct route){ .from = "127.0.0.2", .port = server.port });
	uint32_t expected = omitted ? NLM4_FAILED : NLM4_GRANTED;

	machine_listen(machine);
	ck_assert_uint_eq(lock_status(machine, NLM4_TEST, file), expected);
	ck_assert_uint_eq(lock_status(machine, NLM4_LOCK, file), expected);
	ck_assert_uint_eq(lock_status(machine, NLM4_UNLOCK, file), NLM4_GRANTED);
	ck_assert_str_eq(text_of(file), "text");
	wait_until(daemon_open_files(&server, keep_text("%s/file", server.directory)) == 0);
}
END_TEST

START_TEST(statistics_need_none_from_the_back_end)
{
	faulty_omit(FAULTY_OP(stats));
	serve(NULL);
	succeeds(nfs3_getattr(root));
	ck_assert_int_eq(daemon_statistic(&server, "procedures.nfs3.getattr.calls"), 1);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(stats)), 0);
}
END_TEST

void add_optional_tests(TCase *tests)
{
	tcase_add_test(tests, a_long_read_needs_no_read_to_pipe);
	tcase_add_loop_test(tests, a_long_read_is_copied_if_read_to_pipe_fails, 0, 2);
	tcase_add_loop_test(tests, locks_fail_cleanly_without_lock_operations, 0, 2);
	tcase_add_test(tests, statistics_need_none_from_the_back_end);
}
