/* A shardnfsctl that watches the calls while the test makes some. */
#pragma once

#include "tests/watch/support/watch.h"

struct watcher {
	pid_t pid;
	const char *output; /* the paths of two files */
	const char *errors;
};

/* Returns once the daemon gathers for it. */
#define watcher_start(...) watcher_start_with(WORDS(__VA_ARGS__))
struct watcher watcher_start_with(const char *const *words);

void watcher_end(struct watcher watcher);

/* A request to the control socket itself, which gives the answer's "json". */
#define ask_socket(...) ask_socket_with(WORDS(__VA_ARGS__))
json_t *ask_socket_with(const char *const *words);
