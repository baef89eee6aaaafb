/*
 * Tells those who watch of each call that has finished. While nobody does, a call pays only for
 * tracing_is_on(). Any thread may call anything here.
 */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "server/base/address.h"

/* Its two paths are its own, and any other text is constant. */
struct traced_call {
	/* Set by the protocols and the file operations, as far as they know. */
	const char *protocol;
	const char *operation;
	char *path;
	char *new_path; /* of a rename or a link */
	bool has_name; /* the path ends in a name that the running operation was given */
	uint64_t read_bytes;
	uint64_t written_bytes;
	const char *error; /* NULL after a success */

	/* Set by the dispatcher. */
	struct address client;
	bool has_uid;
	uint32_t uid; /* as the client has sent it */
	bool is_retry;
	uint64_t duration_ns;
};

/* `see` runs on the call's thread before the reply is sent, so it must not wait. */
struct tracer {
	void (*see)(struct tracer *tracer, const struct traced_call *call);
	LIST_ENTRY(tracer) neighbours;
};

void tracing_add(struct tracer *tracer);

/* Once it has returned, the tracer sees no more calls. */
void tracing_remove(struct tracer *tracer);

extern _Atomic unsigned tracing_count;

static inline bool tracing_is_on(void)
{
	return atomic_load_explicit(&tracing_count, memory_order_relaxed) > 0;
}

void tracing_report(const struct traced_call *call);

/* Takes ownership of `path`. */
void traced_call_set_path(struct traced_call *call, char *path);

/* Accepts NULL. */
void traced_call_free(struct traced_call *call);
