/* libFuzzer's way in, for tools/fuzz: fuzzer --NAME [FLAG...] [DIRECTORY...|FILE...] */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fuzz/server.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(const int *count, char **const *arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target;

/* libFuzzer passes over flags with two dashes. Its files must be in the working directory. */
int LLVMFuzzerInitialize(const int *count, char **const *arguments)
{
	const char *flag = *count > 1 ? (*arguments)[1] : "";

	for (size_t i = 0; i < FUZZ_TARGETS; i++)
		if (strncmp(flag, "--", 2) == 0 && strcmp(flag + 2, fuzz_targets[i]->name) == 0)
			target = fuzz_targets[i];
	if (!target)
		errx(EXIT_FAILURE, "name a target first, such as --calls");
	if (!target->run)
		errx(EXIT_FAILURE, "this build lacks what %s drives", flag);

	char *directory = must(getcwd(NULL, 0));

	target_begin(target, directory);
	ensure(chdir(directory) == 0);
	free(directory);
	atexit(server_stop); /* the leak checker cannot see into the cache's mapped table */
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target_run(target, (struct input){ bytes, size });
	return 0;
}
