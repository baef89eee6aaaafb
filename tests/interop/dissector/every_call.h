/* Valid calls of every procedure of each program. They assert that the calls are answered. */
#pragma once

#include "tests/support/wire/machine.h"

/* These two call as `client`. Each call is made with good handles, and then with stale ones. */
void call_every_nfs2(void);
void call_every_nfs3(void);

void call_every_nfsacl(uint32_t version); /* after those two */
void call_every_rquota(uint32_t version);
void call_every_mount(uint32_t version);
void call_every_portmap(const struct client *portmapper, uint32_t version);

/* Brings about every callback too. Both machines listen. */
void call_every_nlm(struct machine *holder, struct machine *waiter, uint32_t version);

/* Ends with a restart of the daemon, which `holder` is told of. */
void call_every_nsm(struct machine *holder);
