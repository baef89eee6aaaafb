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

/* Allocates a program's meters, for rpc_offer(). The caller frees them. */
struct meter *meter_new_for(const struct rpc_program *program);

struct procedure_stats meter_read(const struct rpc_offer *offer, uint32_t procedure);
