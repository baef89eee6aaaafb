/* The clients: a process for each, with an address, a user and a directory of its own. */
#pragma once

#include <sys/types.h>

/* They mount subdirectories of `directory`, which is the working directory. */
void clients_start(const char *directory, unsigned seed);

/* Fails the test if one has died. */
void clients_expect_alive(void);

void clients_await_notice_of_kill(void);

/* Returns once each is connected and has no call under way. */
void clients_rest(void);
void clients_resume(void);

/* Each checks all of its files once more. */
void clients_finish(void);

pid_t clients_process(int number);
