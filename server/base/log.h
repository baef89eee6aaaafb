/*
 * Logs each message as one line on standard error. Any thread may call it. The whole message passes
 * through text_escape(), so callers need not escape names and paths from clients.
 */
#pragma once

#include <stddef.h>

enum log_level {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_INFO,
	LOG_LEVEL_DEBUG,
};

void log_set_level(enum log_level level);
void log_at(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns a copy of the last error that was logged, or of "". The caller frees it. */
char *log_last_error(void);

#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)

/*
 * Logs a warning that a client can cause at will, with a rate limit: the same text once a minute,
 * and 100 such warnings in 10 seconds. The number that the second limit dropped is logged later.
 * Never waits for the reader of the log.
 */
#define log_limited(...) log_limited_on(NULL, __VA_ARGS__)

/* Like log_limited(), but warnings with the same `topic` count as repeats, whatever their text. */
#define log_limited_on(topic, ...) log_limited_at(LOG_LEVEL_WARNING, topic, __VA_ARGS__)

void log_limited_at(enum log_level level, const char *topic, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
