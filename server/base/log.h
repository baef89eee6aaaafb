/*
 * One line on standard error for each message, from any thread. The whole message passes through
 * text_escape(), so callers may format clients' names and paths into it as they are.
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

#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)

/*
 * A warning that a client can provoke at will. The same text appears once a minute, and all such
 * warnings together 100 times in 10 seconds; the next one says how many were left out. It never
 * waits for the log's reader.
 */
#define log_limited(...) log_limited_on(NULL, __VA_ARGS__)

/* The same, but warnings with the same `topic` count as the same, whatever their text. */
void log_limited_on(const char *topic, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
