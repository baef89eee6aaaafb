#include "server/base/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	MESSAGE_MAX = 4096,
	RECENT_TOPICS = 256,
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
	} recent[RECENT_TOPICS];
	uint64_t period_end;
	unsigned in_period;
	unsigned long left_out;
} limiter = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct {
	pthread_mutex_t lock;
	char text[MESSAGE_MAX];
} last_error = { .lock = PTHREAD_MUTEX_INITIALIZER };

char *log_last_error(void)
{
	pthread_mutex_lock(&last_error.lock);

	char *copy = must_strdup(last_error.text);

	pthread_mutex_unlock(&last_error.lock);
	return copy;
}

static void remember_error(const char *message)
{
	pthread_mutex_lock(&last_error.lock);
	snprintf(last_error.text, sizeof(last_error.text), "%s", message);
	pthread_mutex_unlock(&last_error.lock);
}

void log_set_level(enum log_level level)
{
	threshold = level;
}

/*
 * A single write of at most PIPE_BUF bytes is atomic, so lines from different threads never mix,
 * and it does not block on a pipe that poll() calls writable.
 */
static void write_line(enum log_level level, const char *message)
{
	char line[PIPE_BUF];
	int start = snprintf(line, NAME_MAX, "%.64s: %s", program_invocation_short_name,
			     level == LOG_LEVEL_WARNING ? "warning: " : "");

	if (level == LOG_LEVEL_ERROR)
		remember_error(message);
	text_escape(line + start, sizeof(line) - (size_t)start, message);

	size_t length = strlen(line);

	line[length++] = '\n';
	while (write(fileno(stderr), line, length) < 0 && errno == EINTR)
		continue;
}

static bool log_has_room(void)
{
	return poll(&(struct pollfd){ .fd = fileno(stderr), .events = POLLOUT }, 1, 0) > 0;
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

/*
 * Also drops the warning if the log's reader has stalled, as that must not block network threads.
 */
static bool limiter_admits(const char *topic)
{
	uint64_t digest = XXH3_64bits(topic, strlen(topic));
	uint64_t now = clock_now();
	size_t slot = digest % RECENT_TOPICS;

	if (limiter.recent[slot].digest == digest && now < limiter.recent[slot].quiet_until)
		return false;
	if (now >= limiter.period_end) {
		limiter.period_end = now + BURST_PERIOD;
		limiter.in_period = 0;
	}
	if (limiter.left_out && limiter.in_period < BURST && log_has_room()) {
		log_warning("%lu warnings were left out", limiter.left_out);
		limiter.left_out = 0;
	}
	if (limiter.in_period == BURST || !log_has_room()) {
		limiter.left_out++;
		return false;
	}
	limiter.in_period++;
	limiter.recent[slot].digest = digest;
	limiter.recent[slot].quiet_until = now + REPEAT_AFTER;
	return true;
}

void log_limited_at(enum log_level level, const char *topic, const char *format, ...)
{
	char message[MESSAGE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&limiter.lock);
	if (limiter_admits(topic ? topic : message))
		log_at(level, "%s", message);
	pthread_mutex_unlock(&limiter.lock);
}
