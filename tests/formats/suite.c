#include "tests/formats/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/box/privilege.h"
#include "tests/support/wire/disk.h"

const char *state_file(const char *name)
{
	return keep_text("%s/%s", server.state, name);
}

void fill_state_disk(void)
{
	int ballast = open(state_file("ballast"), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);

	while (write(ballast, keep(4096), 4096) > 0)
		continue;
	ck_assert_int_eq(errno, ENOSPC);
	close(ballast);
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
	add_live_state_tests(tests);
	add_state_dir_tests(tests);
	return suite;
}
