/* Runs each target on its corpus, which holds every input that has ever shown a fault. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/fuzz/server.h"
#include "tests/fuzz/tree.h"
#include "tests/support/suite.h"

START_TEST(the_corpus_breaks_nothing_and_reaches_all)
{
	const struct fuzz_target *target = fuzz_targets[_i];
	char *pattern =
		must_format("%s/tests/fuzz/corpus/%s/*", getenv("SHARDNFS_SOURCE"), target->name);
	glob_t files;

	ck_assert_msg(glob(pattern, 0, NULL, &files) == 0, "there is no %s", pattern);

	struct input *inputs = must_calloc(files.gl_pathc, sizeof(*inputs));

	for (size_t i = 0; i < files.gl_pathc; i++)
		inputs[i] = get_file(files.gl_pathv[i]);
	target_begin(target, NULL);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		fprintf(stderr, "# %s\n", files.gl_pathv[i]);
		target_run(target, inputs[i]);
		free((void *)inputs[i].bytes);
	}

	const char *unreached = target->unreached();

	server_stop();
	ck_assert_msg(!unreached, "no input in %s reaches: %s", pattern, unreached);
	free(inputs);
	globfree(&files);
	free(pattern);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("fuzz");

	test_needs(geteuid() == 0, "root");
	for (int i = 0; i < FUZZ_TARGETS; i++)
		if (fuzz_targets[i]->run)
			tcase_add_loop_test(test_case(suite, fuzz_targets[i]->name),
					    the_corpus_breaks_nothing_and_reaches_all, i, i + 1);
	return suite;
}
