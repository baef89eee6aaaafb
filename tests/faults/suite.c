#include "tests/faults/suite.h"

struct result await_result(struct call call)
{
	struct reply reply = rpc_receive(&client);

	ck_assert_uint_eq(reply.xid, call.xid);
	return nfs3_decode(call.procedure, reply);
}

static void use_faulty_daemon(void)
{
	faulty_use(&server);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("faults", &tests);

	tcase_add_checked_fixture(tests, use_faulty_daemon, NULL);
	add_error_tests(tests);
	add_kill_tests(tests);
	add_lease_tests(tests);
	add_optional_tests(tests);
	add_rule_tests(tests);
	add_shared_sync_tests(tests);
	add_stall_tests(tests);
	add_truncation_tests(tests);
	add_version4_tests(tests);
	add_version4_stall_tests(tests);
	return suite;
}
