/* The target `calls`, for another target that puts a flavor's wrapping around its calls. */
#pragma once

#include "server/rpc/call.h"
#include "tests/fuzz/target.h"

struct call_wrapping {
	/* Takes the record over, and returns the one to serve. */
	void *(*wrap)(void *record, size_t *length);

	/* Checks the reply to the latest record, and makes it as it would be under AUTH_SYS. */
	void (*unwrap)(struct rpc_call *call);
};

/* `wrapping` may be NULL. */
void calls_run(struct input input, const struct call_wrapping *wrapping);
