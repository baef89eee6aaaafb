/* Valid calls of every procedure of each program. They assert that the calls are answered. */
#pragma once

#include "tests/support/wire/machine.h"

/* These two call as `client`. Each call is made with good handles, and then with stale ones. */
void tour_nfs2(void);
void tour_nfs3(void);

void tour_mount(uint32_t version);
void tour_portmap(const struct client *portmapper, uint32_t version);

/* Brings about every callback too. Both machines listen. */
void tour_nlm(struct machine *holder, struct machine *waiter, uint32_t version);

/* Ends with a restart of the daemon, which `holder` is told of. */
void tour_nsm(struct machine *holder);
