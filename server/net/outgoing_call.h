/* One call to a client, from its encoding to the report of how it ended. */
#pragma once

#include <stdalign.h>

#include "server/net/pool.h"
#include "server/rpc/outgoing.h"
#include "server/xdr/rpc.h"

struct outgoing_call {
	struct job job; /* also its place in a list */
	struct pool *pool;
	struct rpc_outgoing request; /* without its arguments */
	uint32_t xid;
	bool sent;
	uint64_t deadline;
	enum rpc_delivery delivery;
	void *result;
	uint32_t result_length;
	uint32_t length;
	alignas(uint32_t) uint8_t record[]; /* a record mark, and then `length` bytes */
};

static inline struct outgoing_call *call_of(struct job *job)
{
	return (struct outgoing_call *)job;
}

/* If its arguments do not fit, its length is 0 and it must be ended as RPC_UNDELIVERED. */
struct outgoing_call *outgoing_call_new(struct pool *pool, const struct rpc_outgoing *request);

/* Has a worker run the call's `ended` callback, if it has one, and frees the call. */
void outgoing_call_end(struct outgoing_call *call, enum rpc_delivery delivery);

/* A reply from a client. It points into the message. */
struct outgoing_reply {
	uint32_t xid;
	bool has_run;
	struct span result;
};

/* False if the message is not a reply. */
bool outgoing_call_read_reply(void *message, size_t length, struct outgoing_reply *reply);

/* Ends the list's call that the reply answers. False if there is none. */
bool outgoing_call_answer(struct job_list *list, const struct outgoing_reply *reply);

/* Frees the calls without running their `ended` callbacks. */
void outgoing_call_free_all(struct job_list *list);
