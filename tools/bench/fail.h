/* Ending early: with a message that names the cause, and with nothing left behind. */
#pragma once

#include <stdbool.h>

enum {
	EXIT_WRONG_CALL = 2
};

/* From now on Ctrl-C and the like are only noted, for check_interrupt(). */
void catch_interrupts(void);

/* Fails if one has come. While tidying up, only a second one counts. */
void check_interrupt(void);
bool is_interrupted(void);

/* Runs at a failure, the latest first. One that fails itself is not run again. */
void on_failure(void (*tidy)(void *context), void *context);
void on_failure_cancel(const void *context);

/* Only the main thread may call these. */
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void wrong_call(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
