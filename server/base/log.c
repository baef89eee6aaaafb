#include "server/base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/text.h"

enum {
	MESSAGE_MAX = 4096,
	REMEMBERED = 256,
	BURST = 100,
};

#define REPEAT_AFTER (60 * NS_PER_SECOND)
#define BURST_PERIOD (10 * NS_PER_SECOND)

static _Atomic enum log_level threshold = LOG_LEVEL_INFO;

static struct {
	pthread_mutex_t lock;
	struct {
		uint64_t digest;
		uint64_t quiet_until;
	} recent[REMEMBERED];
	uint64_t period_end;
	unsigned in_period;
	unsigned long left_out;
} limiter = { .lock = PTHREAD_MUTEX_INITIALIZER };

void log_set_level(enum log_level level)
{
	threshold = level;
}

static void write_line(enum log_level level, const char *message)
{
	char escaped[MESSAGE_MAX];

	text_escape(escaped, sizeof(escaped), message);
	fprintf(stderr, "%s: %s%s\n", program_invocation_short_name,
		level == LOG_LEVEL_WARNING ? "warning: " : "", escaped);
}

void log_at(enum log_level level, const char *format, ...)
{
	char message[MESSAGE_MAX];
	va_list arguments;

	if (level > threshold)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	write_line(level, message);
}

static bool limiter_admits(const char *topic, unsigned long *left_out)
{
	uint64_t digest = XXH3_64bits(topic, strlen(topic));
	uint64_t now = clock_now();
	size_t slot = digest % REMEMBERED;

	if (limiter.recent[slot].digest == digest && now < limiter.recent[slot].quiet_until)
		return false;
	if (now >= limiter.period_end) {
		limiter.period_end = now + BURST_PERIOD;
		limiter.in_period = 0;
	}
	if (limiter.in_period == BURST) {
		limiter.left_out++;
		return false;
	}
	limiter.in_period++;
	limiter.recent[slot].digest = digest;
	limiter.recent[slot].quiet_until = now + REPEAT_AFTER;
	*left_out = limiter.left_out;
	limiter.left_out = 0;
	return true;
}

void log_limited_on(const char *topic, const char *format, ...)
{
	char message[MESSAGE_MAX];
	unsigned long left_out = 0;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&limiter.lock);
	bool admitted = limiter_admits(topic ? topic : message, &left_out);
	pthread_mutex_unlock(&limiter.lock);

	if (left_out)
		log_warning("%lu warnings were left out", left_out);
	if (admitted)
		log_warning("%s", message);
}
