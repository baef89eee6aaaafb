#include "tests/support/scratch.h"

#include <check.h>
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char top[PATH_MAX];

void scratch_begin(void)
{
	const char *parent = getenv("TMPDIR");
	char pattern[PATH_MAX];

	snprintf(pattern, sizeof(pattern), "%s/shardnfs-XXXXXX", parent ? parent : "/var/tmp");
	if (!mkdtemp(pattern) || !realpath(pattern, top) || chmod(top, 0755) != 0)
		err(EXIT_FAILURE, "cannot make %s", pattern);
}

void scratch_directory(char path[PATH_MAX])
{
	ck_assert_int_lt(snprintf(path, PATH_MAX, "%s/XXXXXX", top), PATH_MAX);
	ck_assert_ptr_nonnull(mkdtemp(path));
	ck_assert_int_eq(chmod(path, 0755), 0);
}

static void run(char *const argv[])
{
	pid_t child;

	if (posix_spawnp(&child, argv[0], NULL, NULL, argv, environ) == 0)
		waitpid(child, NULL, 0);
}

/* Unlike nftw(), these programs cope with trees deeper than PATH_MAX. */
void scratch_end(void)
{
	if (geteuid() != 0)
		run((char *[]){ "chmod", "-R", "u+rwX", top, NULL });
	run((char *[]){ "rm", "-rf", "--one-file-system", top, NULL });
}
