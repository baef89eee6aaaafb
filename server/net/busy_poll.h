/*
 * Decides whether an event loop polls or sleeps between calls. Waking a processor can cost several
 * times what a cached call does, so a loop polls for a nearby client that sends each call as soon
 * as it has the last reply.
 */
#pragma once

#include <stdbool.h>

#include "server/base/clock.h"

enum {
	BUSY_POLL_BACKOFF_MAX_NS = NS_PER_SECOND
};

/* Initialize it to zeros. The loop counts each iteration's calls in the first two members. */
struct busy_poll {
	unsigned answered;
	unsigned handed_over;

	bool awake; /* the next iteration polls instead of sleeping */
	uint64_t calls_awake; /* since it last backed off */
	uint64_t last_call;
	uint64_t backoff_ns; /* the time without polling after polling has failed */
	uint64_t backoff_until;
};

/* `limit_ns` is the longest that it may poll for one call. */
void busy_poll_after_turn(struct busy_poll *poll, uint64_t limit_ns, uint64_t now);
