/* The daemon with an exports file. */
#include "tests/box/exports/suite.h"

#include "tests/support/box/privilege.h"

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("exports", &tests);

	test_needs_privileges();
	add_file_tests(tests);
	add_caller_tests(tests);
	add_reload_tests(tests);
	add_link_tests(tests);
	add_refusal_tests(tests);
	return suite;
}
