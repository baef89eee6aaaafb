/* Other programs. Each dies with the test that started it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct outcome {
	int status; /* the exit status, or 128 plus the signal */
	char *output;
	char *errors;
};

/* The path of one of the project's programs, in $SHARDNFS_BUILD. */
const char *program_built(const char *name);

/* `descriptor_limit` may be 0, for no change. */
pid_t program_start(const char *const *words, int output, int errors, int descriptor_limit);

/* Returns what outcome.status holds. */
int program_wait(pid_t program);

/* Leaves it to be waited for. */
bool program_has_ended(pid_t program);

struct outcome program_try(const char *const *words);

/* Asserts success, and returns the output. */
char *program_run(const char *const *words);

/* test_needs() for a program in $PATH. */
void test_needs_program(const char *name);
