/* The built-in client's event loop, which runs a workload on its connections. */
#pragma once

#include "tools/bench/client/builtin.h"

/* Fails if the write verifier has changed, which means that unstable data may be lost. */
void engine_check_verifier(const struct connection *connection, uint64_t verifier);

/* engine.c */
void engine_run(struct client *client, struct generator *generators, struct iostats *stats);
