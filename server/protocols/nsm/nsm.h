/* The status monitor: clients' restarts, and notices of ours. It works on a struct state. */
#pragma once

#include "server/rpc/call.h"
#include "server/rpc/outgoing.h"
#include "server/state/locks.h"

extern const struct rpc_program nsm_program;

/* For state_callbacks.notify. */
void nsm_send_notice(struct rpc_sender *sender, struct state *state,
		     const struct state_client_id *client, uint32_t nsm_number, uint64_t ticket);
