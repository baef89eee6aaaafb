/* The daemon's figures, its control socket and its page. */
#include "tests/watch/suite.h"

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("watch", &tests);

	add_counter_tests(tests);
	add_form_tests(tests);
	add_nfs4_tests(tests);
	add_command_tests(tests);
	add_setting_tests(tests);
	add_settings_file_tests(tests);
	add_admin_client_tests(tests);
	add_client_list_tests(tests);
	add_files_tests(tests);
	add_trace_tests(tests);
	return suite;
}
