/* How holders come by their client's record. Any thread may call anything here. */
#pragma once

#include "server/state/client_table.h"

enum {
	CLIENTS_MAX = 1024,
	CLIENTS_PER_ADDRESS = 64,
};

/* For each new holder. NULL, with the reason logged, at a limit. */
struct client *clients_hold(struct client_table *table, const struct state_client_id *id);

/* For a holder that may be reclaimed. False, with the reason logged, if that cannot be stored. */
bool clients_monitor(struct client_table *table, struct client *client);
void clients_release(struct client_table *table, struct client *client, bool monitored);

bool clients_are_known_at(struct client_table *table, const struct address *address);

/* Takes the right to reclaim from those at the address. False if that cannot be stored. */
bool clients_revoke(struct client_table *table, const struct address *address);

/* To be called about once a second. Forgets the clients that have held nothing for a while. */
void clients_tend(struct client_table *table);

/* Stores who holds anything now. Holders that are released after this stay on the stored list. */
void clients_close(struct client_table *table);
