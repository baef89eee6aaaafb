/* Authentication flavors (RFC 5531, 8.2): one row for each. */
#pragma once

#include "server/xdr/rpc.h"

struct rpc_call;

struct rpc_flavor {
	uint32_t number;

	/* Reads call->header's credential and verifier into call->caller. Must not block. */
	enum auth_stat (*accept)(struct rpc_call *call);

	/*
	 * Optional. Narrows `args` to the bare arguments, which it may decrypt in place. The cache
	 * sees only those, so a retry is recognised even if it is wrapped differently. Returning
	 * false gives GARBAGE_ARGS.
	 */
	bool (*unwrap)(struct rpc_call *call, struct span *args);

	/*
	 * Optional. Encodes an accepted reply from its verifier on. `body` begins with the
	 * accept_stat. The cache keeps the bare reply, so this runs again for each retry. If it
	 * returns false, no reply is sent.
	 */
	bool (*wrap)(const struct rpc_call *call, struct span body, XDR *reply);
	uint32_t overhead; /* the most that `wrap` adds */
};

/* AUTH_NONE and AUTH_SYS, which every service accepts. NULL for any other number. */
const struct rpc_flavor *rpc_flavor_built_in(uint32_t number);
