/* Exchanges with the daemon's control socket. */
#pragma once

#include <jansson.h>

enum {
	EXIT_MISUSED = 2
};

/* The daemon's answer, or NULL with errno set. */
json_t *ask_quietly(const char *state_dir, const char *const *words, size_t count);

/* The same, with the reason for a NULL logged. */
json_t *ask_daemon(const char *state_dir, const char *const *words, size_t count);

/* The exit status that an answer or a NULL calls for. Prints the error that it holds. */
int status_of_answer(json_t *answer);

/* The statistics alone, or NULL with the reason logged. */
json_t *ask_for_stats(const char *state_dir);

void print_json(const json_t *value);
