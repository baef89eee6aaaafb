#include "tests/support/wire/program.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/suite.h"
#include "tests/support/wire/basics.h"

enum {
	CANNOT_RUN = 127
};

const char *program_built(const char *name)
{
	const char *build = getenv("SHARDNFS_BUILD");

	require(build, "set SHARDNFS_BUILD to the absolute path of the build directory");
	return keep_text("%s/%s", build, name);
}

pid_t program_start(const char *const *words, int output, int errors, int descriptor_limit)
{
	struct rlimit limit = { descriptor_limit, descriptor_limit };
	pid_t child = fork();

	must(child);
	if (child > 0)
		return child;

	/* The harshest mask, so that any file that it touches stands out. */
	umask(077);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir("/") == 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 &&
	    (!descriptor_limit || setrlimit(RLIMIT_NOFILE, &limit) == 0))
		execvp(words[0], (char *const *)words);
	warn("cannot run %s", words[0]);
	_exit(CANNOT_RUN);
}

int program_wait(pid_t program)
{
	int status;

	must(waitpid(program, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool program_has_ended(pid_t program)
{
	siginfo_t end = { 0 };

	must(waitid(P_PID, (id_t)program, &end, WEXITED | WNOHANG | WNOWAIT));
	return end.si_pid != 0;
}

struct outcome program_try(const char *const *words)
{
	int output = memfd_create("output", MFD_CLOEXEC);
	int errors = memfd_create("errors", MFD_CLOEXEC);
	struct outcome outcome = { .status =
					   program_wait(program_start(words, output, errors, 0)) };

	outcome.output = keep_contents(output, NULL);
	outcome.errors = keep_contents(errors, NULL);
	close(output);
	close(errors);
	return outcome;
}

char *program_run(const char *const *words)
{
	struct outcome outcome = program_try(words);

	require(outcome.status == 0, "%s ended with %d: %.1000s", words[0], outcome.status,
		outcome.errors);
	return outcome.output;
}

void test_needs_program(const char *name)
{
	test_needs(program_try(WORDS("sh", "-c", "command -v \"$0\"", name)).status == 0, name);
}
