/*
 * A client's connection to the daemon. It retries like a hard mount, and injects the network faults
 * itself. It therefore sees even the replies that it drops, and checks that every reply to a change
 * equals the first.
 */
#pragma once

#include "tests/soak/scoreboard.h"
#include "tests/support/wire/rpc.h"

enum effect {
	LOOKS,
	CHANGES_FILE, /* or names */
	WRITES, /* the reply does not outlive the daemon */
	UNSAVED, /* the same for a change to a client's state in version 4 */
};

struct answer {
	struct reply reply;
	uint32_t status; /* of NFS */
	bool may_be_second_run; /* a kill came before any reply that outlives it */
};

/* With no source port in `route`, each connection has a new one, as with libnfs. */
void connection_open(struct route route, struct identity identity, struct client_slot *slot);

struct answer connection_ask(struct call call, enum effect effect);
