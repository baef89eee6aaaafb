/* The status monitor: hearing of clients' restarts, and telling of ours. Its state is the locks. */
#pragma once

#include "server/rpc/outgoing.h"
#include "server/rpc/program.h"
#include "server/state/locks.h"

extern const struct rpc_program nsm_program;

/* For lock_callbacks.notify. */
void nsm_send_notice(struct rpc_sender *sender, struct locks *locks,
		     const struct lock_client *client, uint32_t state, uint64_t ticket);
