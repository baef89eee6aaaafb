/*
 * One call, from its record to its reply. It belongs to one thread at a time.
 *
 *	rpc_accept	reads the record
 *	rpc_enter	asks the cache
 *	rpc_run		on a loop if the call allows, else or after that on a worker
 */
#pragma once

#include <stdalign.h>

#include "drc/drc.h"
#include "server/base/address.h"
#include "server/base/traffic.h"
#include "server/rpc/splice.h"
#include "server/xdr/rpc.h"

enum {
	RPC_ARGS_MAX = 256,
	RPC_RESULT_MAX = 512,
	RPC_DATAGRAM_TRANSFER = 32 * 1024,
};

struct rpc_call {
	/* Set by the transport, with the rest zero. */
	const struct rpc_service *service;
	struct address peer;
	struct address local;
	struct drc_link *link; /* NULL for a datagram */
	struct traffic_row *client_traffic;

	/* For handlers. */
	struct call_header header;
	struct authsys caller; /* zeros unless the flavor is AUTH_SYS */
	const struct rpc_offer *offer;
	const struct rpc_procedure *procedure;
	uint32_t payload_size;
	bool nowait;
	bool replaying; /* `reply` holds the first call's reply */
	void *result;
	bool failed; /* for a handler to set, if its result is an error */
	struct traffic_row *export_traffic; /* and this, if the call is for an export */
	alignas(uint64_t) uint8_t args[RPC_ARGS_MAX]; /* decoded, and pointing into the record */

	/* A record mark's room lies before the reply. A length of 0 means that none is to be sent.
	 */
	uint8_t *reply;
	uint32_t reply_length;
	uint32_t reply_capacity;
	struct bypass bypass; /* only on a stream */

	struct drc_bytes encoded_args;
	struct drc_call cached;
	bool identified;
	bool saved;
	uint32_t length;
	uint64_t arrived;
	uint64_t started;
};

enum rpc_step {
	RPC_STEP_SEND,
	RPC_STEP_ENTER,
	RPC_STEP_ENTER_LATER, /* the cache cannot take it for a moment */
	RPC_STEP_RUN,
	RPC_STEP_JOINED, /* the first call's rpc_run() will hand it over: do not touch it */
	RPC_STEP_UNREADABLE, /* not a call at all */
};

/* The record is aligned, and outlasts the call. Gives SEND, ENTER or UNREADABLE. */
enum rpc_step rpc_accept(struct rpc_call *call, void *record, size_t length);

/* A step of its own, so that the transport can first see whether it has room for reply_capacity. */
void rpc_allocate_reply(struct rpc_call *call);

/* Never blocks. Gives RUN, ENTER_LATER or JOINED. */
enum rpc_step rpc_enter(struct rpc_call *call);

/*
 * True if the reply is ready, which it always is without `nowait`. Then each call that had joined
 * this one is passed to `resume`, to be run in its turn.
 */
bool rpc_run(struct rpc_call *call, bool nowait, void (*resume)(struct rpc_call *joined));

/* For a call that is to go to a worker: 0, or the key of those that it must not overtake. */
uint64_t rpc_order(const struct rpc_call *call);

/* For a stream: the reply will end at byte `position`. */
void rpc_sending(const struct rpc_call *call, uint64_t position);

void rpc_release(struct rpc_call *call);
