/*
 * Whether a loop may sleep. Waking a processor can cost several times what a cached call does, so a
 * loop stays awake for a near client that sends each call as soon as it has the last one's reply.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	VIGIL_NS = 100 * 1000, /* the longest wait for one call */
	VIGIL_REST_MAX_NS = 1000 * 1000 * 1000,
};

/* Starts as zeros. The loop counts each turn's calls in the first two. */
struct vigil {
	unsigned answered;
	unsigned handed_over;
	bool awake;
	uint64_t calls_awake; /* since the last rest */
	uint64_t last_call;
	uint64_t rest_ns;
	uint64_t rest_until;
};

/* After each turn of the loop. True if the next one is to look for input without sleeping. */
bool vigil_after_turn(struct vigil *vigil, uint64_t now);
