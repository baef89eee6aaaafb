/* The lock protocol, in versions 1, 3 and 4. Their state is a struct lockd. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/outgoing.h"
#include "server/rpc/program.h"
#include "server/state/locks.h"

struct lockd {
	struct ops *ops;
	struct exports *exports;
	struct locks *locks;
	struct rpc_sender *sender;
};

extern const struct rpc_program nlm1_program;
extern const struct rpc_program nlm3_program;
extern const struct rpc_program nlm4_program;

/* For lock_callbacks.grant. */
void nlm_send_grant(struct lockd *lockd, const struct lock_client *client,
		    struct lock_reminder reminder, uint64_t ticket);
