/*
 * The file `connections`, which lists the active daemon's TCP connections for its successor. A
 * client whose server has been silent for a minute waits about as long again before it next sends.
 * So the successor resets those connections, and the clients connect again at once.
 *
 * One thread uses all of this.
 */
#pragma once

#include "server/base/state_dir.h"
#include "server/net/net.h"

struct connections;

/* The last daemon's list is read only if that one has failed, and so has not closed them. */
struct connections *connections_load(const struct state_dir *state_dir, bool has_failed);
void connections_free(struct connections *connections);

/* Call it often. Returns false once nothing is left to do. */
bool connections_reset_former(struct connections *connections, struct net *net);

/* Stores the connections to this port, if they have changed. */
void connections_store(struct connections *connections, uint16_t port);
