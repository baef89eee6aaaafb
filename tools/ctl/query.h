/* Sending commands to the daemon's control socket. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum {
	EXIT_USAGE = 2
};

/* Returns the daemon's answer, which the caller releases, or NULL with errno set. */
json_t *query_quietly(const char *state_dir, const char *const *words, size_t count);

/* The same, with a time limit of the caller's. errno is ENODATA if no answer has come. */
json_t *query_within(const char *state_dir, const char *const *words, size_t count,
		     unsigned seconds);

/* Like query_quietly(), but it logs why there is no answer. */
json_t *query_daemon(const char *state_dir, const char *const *words, size_t count);

/* The exit status for an answer, which may be NULL. Prints any error that the answer holds. */
int query_exit_status(json_t *answer);

/* The same, and prints the answer's text or its JSON. */
int query_print(json_t *answer, bool as_json);

/* Returns a snapshot of the statistics, or logs the reason and returns NULL. */
json_t *query_stats(const char *state_dir);

/* The same, but a standby is refused. */
json_t *query_stats_of_serving(const char *state_dir);
