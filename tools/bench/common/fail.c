#include "tools/bench/common/fail.h"

#include <assert.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"

static struct {
	void (*run)(void *context);
	void *context;
} cleanups[16];
static size_t cleanup_count;
static atomic_bool interrupted;

static void note_interrupt(int number)
{
	(void)number;
	interrupted = true;
}

void fail_catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	bool under_nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (numbers[i] != SIGHUP || !under_nohup)
			sigaction(numbers[i], &(struct sigaction){ .sa_handler = note_interrupt },
				  NULL);
	signal(SIGPIPE, SIG_IGN);
}

bool fail_is_interrupted(void)
{
	return interrupted;
}

void fail_if_interrupted(void)
{
	if (interrupted)
		fail("interrupted");
}

void fail_add_cleanup(void (*cleanup)(void *context), void *context)
{
	assert(cleanup_count < COUNT_OF(cleanups));
	cleanups[cleanup_count].run = cleanup;
	cleanups[cleanup_count++].context = context;
}

void fail_remove_cleanup(const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < cleanup_count; i++)
		if (cleanups[i].context != context)
			cleanups[kept++] = cleanups[i];
	cleanup_count = kept;
}

static void __attribute__((noreturn, format(printf, 2, 0)))
end(int status, const char *format, va_list arguments)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, arguments);
	fflush(stdout);
	/* Erase the progress line. */
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	log_error("%s", message);
	interrupted = false;
	while (cleanup_count) {
		cleanup_count--;
		cleanups[cleanup_count].run(cleanups[cleanup_count].context);
	}
	_exit(status);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	end(EXIT_FAILURE, format, arguments);
	va_end(arguments);
}

void fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	end(EXIT_BAD_USAGE, format, arguments);
	va_end(arguments);
}
