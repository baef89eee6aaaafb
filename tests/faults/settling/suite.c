#include "tests/faults/settling/suite.h"

/* The daemon starts thousands of times, so nothing may wait for a disk. */
static void use_faulty_daemon_in_memory(void)
{
	faulty_use(&server);
	sandbox_mount_tmpfs(server.directory, "mode=777");
	sandbox_mount_tmpfs(server.state, "mode=700");
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("settling", &tests);

	tcase_add_checked_fixture(tests, use_faulty_daemon_in_memory, NULL);
	add_doubt_tests(tests);
	add_gap_tests(tests);
	add_race_tests(tests);
	add_step_tests(tests);
	return suite;
}
