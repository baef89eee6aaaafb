/* The lock protocol, in versions 1, 3 and 4. Their state is a struct lockd. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/call.h"
#include "server/rpc/outgoing.h"
#include "server/state/locks.h"

struct lockd {
	struct ops *ops;
	struct exports *exports;
	struct state *state;
	struct rpc_sender *sender;
};

extern const struct rpc_program nlm_program_v1;
extern const struct rpc_program nlm_program_v3;
extern const struct rpc_program nlm_program_v4;

/* For state_callbacks.grant. */
void nlm_send_grant(struct lockd *lockd, const struct state_client_id *client,
		    struct lock_notice notice, uint64_t ticket);
