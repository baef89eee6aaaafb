#include "tools/bench/fail.h"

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
} tidiers[16];
static size_t tidier_count;
static atomic_bool interrupted;

static void note_interrupt(int number)
{
	(void)number;
	interrupted = true;
}

void catch_interrupts(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	bool under_nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (numbers[i] != SIGHUP || !under_nohup)
			sigaction(numbers[i], &(struct sigaction){ .sa_handler = note_interrupt },
				  NULL);
	signal(SIGPIPE, SIG_IGN);
}

bool is_interrupted(void)
{
	return interrupted;
}

void check_interrupt(void)
{
	if (interrupted)
		fail("interrupted");
}

void on_failure(void (*tidy)(void *context), void *context)
{
	assert(tidier_count < COUNT_OF(tidiers));
	tidiers[tidier_count].run = tidy;
	tidiers[tidier_count++].context = context;
}

void on_failure_cancel(const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < tidier_count; i++)
		if (tidiers[i].context != context)
			tidiers[kept++] = tidiers[i];
	tidier_count = kept;
}

static void __attribute__((noreturn, format(printf, 2, 0)))
end(int status, const char *format, va_list arguments)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, arguments);
	fflush(stdout);
	/* Over the line of progress. */
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	log_error("%s", message);
	interrupted = false;
	while (tidier_count) {
		tidier_count--;
		tidiers[tidier_count].run(tidiers[tidier_count].context);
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

void wrong_call(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	end(EXIT_WRONG_CALL, format, arguments);
	va_end(arguments);
}
