/*
 * The programs that watch the calls. Each names itself with a word of its own, and asks again and
 * again for what has been gathered. One that stops asking is forgotten, and calls cost no more.
 */
#pragma once

#include <pthread.h>

#include "server/admin/answer.h"
#include "server/base/tracing.h"

struct daemon;

struct watcher {
	struct tracer tracer;
	pthread_mutex_t lock; /* for what it gathers. Calls take it, so hold it only briefly. */
	void (*free)(struct watcher *watcher);

	/* These are private. */
	char *name;
	uint64_t deadline;
};

struct watcher_request {
	const char *name;
	const char *seconds; /* within which it will ask again, or 0 to end it after this answer */

	/* Called for a name that is new. Returns NULL after it has set *refusal to an answer. */
	struct watcher *(*make)(const struct watcher_request *request, json_t **refusal);

	/* Returns what has been gathered. */
	json_t *(*take)(struct watcher *watcher, const char *const *arguments);
	const char *const *arguments;
	const struct daemon *daemon;
};

/* The answer has "json", and "is_new" if this request has begun the watching. */
json_t *watchers_answer(const struct watcher_request *request);

/* Call the first about once a second. */
void watchers_end_abandoned(void);
void watchers_end_all(void);
