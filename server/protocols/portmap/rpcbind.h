/* Registers with an rpcbind that already runs on this machine. Every function may block. */
#pragma once

#include "server/protocols/portmap/registry.h"

bool rpcbind_is_running(void);

/* After a restart: removes the entries for the last daemon's ports that are not among `ours`. */
void rpcbind_remove_outdated(const struct registrations *ours);

/*
 * Registers all of `ours`, or none. It replaces entries whose server is gone, and with `take_over`
 * also those of a running server. Call it before our own port answers calls. Returns NULL on
 * success, or the cause of failure, which the caller frees.
 */
char *rpcbind_register(const struct registrations *ours, bool take_over);

/* Removes the entries that still point to our port. */
void rpcbind_unregister(const struct registrations *ours);
