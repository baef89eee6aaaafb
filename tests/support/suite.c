#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/scratch.h"

enum {
	HANG_SECONDS = 120
};

void test_needs(bool present, const char *what)
{
	const char *ci = getenv("CI");

	if (present)
		return;
	if (ci && strcmp(ci, "true") == 0)
		printf("1..1\nnot ok 1 - needs %s\n", what);
	else
		printf("1..0 # SKIP needs %s\n", what);
	exit(EXIT_SUCCESS);
}

TCase *test_case(Suite *suite, const char *name)
{
	TCase *added = tcase_create(name);

	tcase_set_timeout(added, HANG_SECONDS);
	suite_add_tcase(suite, added);
	return added;
}

int main(void)
{
	SRunner *runner = srunner_create(test_suite());

	scratch_begin();
	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);
	scratch_end();

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
