/* Registering with a portmapper that runs on this machine already. All of it may block a while. */
#pragma once

#include "server/protocols/portmap/registry.h"

bool rpcbind_is_running(void);

/*
 * Enters all of `ours` or none, in place of any whose server is gone, or of any at all if
 * `take_over`. Call it before our own port answers. Returns NULL, or else the cause, which the
 * caller frees.
 */
char *rpcbind_register(const struct registrations *ours, bool take_over);

/* Takes out those that are still ours. */
void rpcbind_unregister(const struct registrations *ours);
