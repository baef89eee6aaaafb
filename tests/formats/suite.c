#include "tests/formats/suite.h"

#include <string.h>

#include "tests/support/box/privilege.h"
#include "tests/support/wire/disk.h"

const char *state_file(const char *name)
{
	return keep_text("%s/%s", server.state, name);
}

void expect_refusal(const char *file, const char *reason)
{
	struct outcome start = daemon_try(&server, NULL);
	char *line = strstr(start.errors, state_file(file));

	ck_assert_msg(start.status == 1 && line, "the start gave %d: %s", start.status,
		      start.errors);
	expect_in(strsep(&line, "\n"), reason);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("formats", &tests);

	test_needs_disk();
	test_needs_privileges();
	test_needs_program("gzip");
	add_first_version_tests(tests);
	add_state_dir_tests(tests);
	return suite;
}
