/* Authentication flavors (RFC 5531, 8.2): one row for each. */
#pragma once

#include "server/xdr/rpc.h"

struct rpc_call;

/* The last three stand for RPCSEC_GSS with Kerberos and one of its services (RFC 2623, 2.2). */
enum {
	RPC_AUTH_TLS = 7,
	RPC_KRB5 = 390003,
	RPC_KRB5I,
	RPC_KRB5P,
};

struct rpc_flavor {
	uint32_t number;
	uint32_t overhead; /* the most that `wrap` adds */

	/*
	 * Reads call->header's credential and verifier into call->caller. Must not block. It may
	 * replace call->flavor, and set call->procedure if the call is for the flavor itself.
	 * AUTH_FAILED discards the call without a reply.
	 */
	enum auth_stat (*accept)(struct rpc_call *call);

	/*
	 * Optional. Narrows `args` to the bare arguments, which it may decrypt in place. The cache
	 * sees only those, so a retry is recognised even if it is wrapped differently. Returning
	 * false gives GARBAGE_ARGS.
	 */
	bool (*unwrap)(struct rpc_call *call, struct span *args);

	/*
	 * Optional. Encodes an accepted reply from its verifier on. `body` begins with the
	 * accept_stat. The cache keeps a copy of the bare reply, so this may overwrite `body`, and
	 * runs again for each retry. If it returns false, no reply is sent.
	 */
	bool (*wrap)(const struct rpc_call *call, struct span body, XDR *reply);

	/* Optional. Frees call->flavor_state, if that is set. */
	void (*release)(struct rpc_call *call);
};

/* The flavors that every service knows. NULL for any other number. */
const struct rpc_flavor *rpc_flavor_built_in(uint32_t number);

/*
 * Stands for the name of a principal or certificate. Nobody can find another name with it. Never 0.
 */
uint64_t rpc_digest_of_name(const char *name);
