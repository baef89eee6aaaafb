/* The interface through which a protocol has the network send a call to a client. */
#pragma once

#include "server/base/address.h"
#include "server/xdr/rpc.h"

enum {
	RPC_OUTGOING_MAX = 8192 /* bytes of a call or of its reply */
};

enum rpc_delivery {
	RPC_ANSWERED,
	RPC_UNANSWERED, /* it may have run */
	RPC_UNDELIVERED, /* it has certainly not run */
};

struct rpc_outgoing {
	struct address peer;
	uint16_t port; /* 0 if the peer's portmapper tells it */
	struct address source; /* a client knows its server by the address that it asked */
	bool stream;
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	const struct rpc_auth *credential; /* NULL for root's */
	xdr_codec *encode;
	const void *args;
	bool one_way; /* no reply will come, so it ends as RPC_UNANSWERED once it has been sent */

	/*
	 * Optional. Runs on a worker when the call ends, unless the daemon stops first. `result` is
	 * set only for RPC_ANSWERED.
	 */
	void (*ended)(void *context, uint64_t ticket, enum rpc_delivery delivery,
		      struct span result);
	void *context;
	uint64_t ticket;
};

struct rpc_sender {
	/* Any thread may call it. It copies what it needs, and never blocks. */
	void (*send)(struct rpc_sender *sender, const struct rpc_outgoing *call);
};
