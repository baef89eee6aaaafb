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
	CHANGES_IN_SLOT, /* data or state: from 4.1 on, only the session's slot keeps the reply */
};

struct answer {
	struct reply reply;
	uint32_t status; /* of NFS */
};

/* With no source port in `route`, each connection has a new one, as with libnfs. */
void connection_open(struct route route, struct identity identity);

struct answer connection_ask(struct call call, enum effect effect);
