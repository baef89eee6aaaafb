/* Counting and timing calls. All of a call's statistics are updated before its reply is sent. */
#pragma once

#include "server/base/latency.h"
#include "server/rpc/call.h"

/* The steps of one call. A call that would block is started again, and the last start counts. */
void meter_arrival(struct rpc_call *call, size_t length);
void meter_start(struct rpc_call *call);
void meter_finish(const struct rpc_call *call);

struct procedure_stats {
	uint64_t calls;
	uint64_t errors;
	struct latency queued; /* from its arrival until the run that answered it began */
	struct latency running;
};

/* Allocates meters for so many procedures, or operations within one. The caller frees them. */
struct meter *meter_new(uint32_t count);

/* Counts an operation within a call, which has no time in a queue of its own. */
void meter_add(struct meter *meters, uint32_t number, uint64_t running_ns, bool failed);

struct procedure_stats meter_read(const struct meter *meters, uint32_t number);
