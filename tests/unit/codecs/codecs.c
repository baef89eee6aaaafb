/* Everything that turns values into bytes for a client, and back. */
#include "tests/unit/codecs/codecs.h"

Suite *test_suite(void)
{
	Suite *suite = suite_create("codecs");

	add_xdr_tests(suite);
	add_record_tests(suite);
	add_handle_tests(suite);
	add_cookie_tests(suite);
	return suite;
}
