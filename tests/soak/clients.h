/* The clients: a process for each, with an address, a user and a directory of its own. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * They mount subdirectories of `directory`, which is the working directory. This returns once each
 * has its files. In a hurry they never pause, and mostly make, rename and remove directories.
 */
void clients_start(const char *directory, unsigned seed, bool in_a_hurry);

/* Fails the test if one has died. */
void clients_expect_alive(void);

/* Returns once each is connected and has no call under way. */
void clients_rest(void);
void clients_resume(void);

/* Each checks all of its files once more. */
void clients_finish(void);

pid_t clients_process(int number);
