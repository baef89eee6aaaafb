/* What is decided about a COMPOUND before it runs. */
#pragma once

#include "server/protocols/nfs4/operations.h"

/* It is kept where a call's decoded arguments would be. */
struct compound_plan {
	unsigned flags; /* of all its operations together */
	struct span first_handle;
};

static inline const struct compound_plan *plan_of(const struct rpc_call *rpc)
{
	return (const struct compound_plan *)rpc->args;
}

static inline bool serves_minor_version(const struct nfs4_server *server, uint32_t minor_version)
{
	return minor_version < NFS4_MINOR_VERSIONS &&
	       server->config.minor_versions >> minor_version & 1;
}

/* COMPOUND's plan. False if its header or an operation's number is cut off. */
bool nfs4_plan(struct rpc_call *rpc);
