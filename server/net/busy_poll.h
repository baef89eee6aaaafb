/*
 * Whether a loop may sleep. Waking a processor can cost several times what a cached call does, so a
 * loop stays awake for a near client that sends each call as soon as it has the last one's reply.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "server/base/clock.h"

enum {
	BUSY_POLL_NS = 100 * NS_PER_US, /* the longest wait for one call */
	BUSY_POLL_REST_MAX_NS = NS_PER_SECOND,
};

/* Starts as zeros. The loop counts each turn's calls in the first two. */
struct busy_poll {
	unsigned answered;
	unsigned handed_over;
	bool awake; /* the next turn is to look for input without sleeping */
	uint64_t calls_awake; /* since the last rest */
	uint64_t last_call;
	uint64_t rest_ns;
	uint64_t rest_until;
};

void busy_poll_after_turn(struct busy_poll *busy_poll, uint64_t now);
