/* The POSIX back end as root, with each kind of id. */
#include "tests/support/fsal/fixture.h"

Suite *test_suite(void)
{
	need_kernel_handles();

	Suite *suite = suite_create("fsal");

	add_operation_tests(suite);
	add_name_tests(suite);
	add_rights_tests(suite);
	add_listing_tests(suite);
	add_id_tests(suite);
	add_map_tests(suite);
	add_confinement_tests(suite);
	add_descriptor_tests(suite);
	add_sync_tests(suite);
	add_locker_tests(suite);
	add_open_file_tests(suite);
	add_random_tests(suite);
	return suite;
}
