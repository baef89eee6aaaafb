/* The files in the state directory that say who holds locks. One thread at a time. */
#pragma once

#include "server/state/locks.h"

struct roster {
	uint32_t state; /* of the server, as clients were last told */
	struct lock_client *clients;
	size_t count;
};

/*
 * Those who may have held a lock when the last daemon ended. The caller frees the clients. False,
 * with the reason logged, if it is damaged or a newer release wrote it.
 */
bool roster_read(const struct locks_config *config, struct roster *roster);

/* Odd, and one that no client has heard, even if `last` is not the last that was told. */
uint32_t roster_next_state(uint32_t last);

/* On stable storage. Logs why not. */
bool roster_write(const struct locks_config *config, const struct roster *roster);

/*
 * Says that nobody on the roster holds anything, or takes that back. It costs no sync, so it counts
 * only until the machine restarts. Logs why it cannot be taken back.
 */
bool roster_mark_idle(const struct locks_config *config, bool idle);
