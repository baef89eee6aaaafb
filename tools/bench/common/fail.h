/* Ending the program early, with a message that names the cause, and cleaning up after it. */
#pragma once

#include <stdbool.h>

enum {
	EXIT_BAD_USAGE = 2
};

/* From now on SIGINT, SIGTERM and SIGHUP only set a flag, which the next two functions read. */
void fail_catch_signals(void);

/* Fails if a signal has come. During the cleanup, only a second signal counts. */
void fail_if_interrupted(void);
bool fail_is_interrupted(void);

/* Cleanups run at a failure, the latest first. One that fails itself is not run again. */
void fail_add_cleanup(void (*cleanup)(void *context), void *context);
void fail_remove_cleanup(const void *context);

/* These log, clean up, and exit with status 1 or 2. Only the main thread may call them. */
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void fail_usage(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
