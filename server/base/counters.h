/* The front end's event counters: exact, declared once here, and summed on demand. */
#pragma once

#include <stdint.h>

/* X(constant, group, name): the last two are its place in the statistics. */
#define COUNTERS(X) \
	X(COUNT_CALLS, "rpc", "calls") \
	X(COUNT_CALLS_ON_LOOP, "rpc", "calls_on_loop") \
	X(COUNT_BAD_CALLS, "rpc", "bad_calls") \
	X(COUNT_BAD_RECORDS, "rpc", "bad_records") \
	X(COUNT_REFUSALS, "rpc", "refusals") \
	X(COUNT_CALLBACKS, "rpc", "callbacks") \
	X(COUNT_CALLBACKS_FAILED, "rpc", "callbacks_failed") \
	X(COUNT_CONNECTIONS_ACCEPTED, "tcp", "accepted") \
	X(COUNT_CONNECTIONS_CLOSED, "tcp", "closed") \
	X(COUNT_CONNECTIONS_PAUSED, "tcp", "paused") \
	X(COUNT_ACCEPT_FAILURES, "tcp", "accept_failures") \
	X(COUNT_DATAGRAMS_DROPPED, "udp", "dropped")

#define COUNTER_CONSTANT(constant, group, name) constant,

enum counter {
	COUNTERS(COUNTER_CONSTANT) COUNTER_COUNT
};

void counter_add(enum counter counter);
uint64_t counter_read(enum counter counter);
