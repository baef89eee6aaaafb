/* Counted references from lock holders to their clients. Any thread may call anything here. */
#pragma once

#include "server/state/client_table.h"

enum {
	CLIENTS_MAX = 1024,
	CLIENTS_PER_ADDRESS = 64,
};

/* Finds or adds the client, and counts a new holder. At a limit, logs it and returns NULL. */
struct client *clients_hold(struct client_table *table, const struct state_client_id *id);

/* Stores the client, so that it may reclaim after a restart. Logs why if it returns false. */
bool clients_monitor(struct client_table *table, struct client *client);
void clients_release(struct client_table *table, struct client *client, bool monitored);

bool clients_are_known_at(struct client_table *table, const struct address *address);

/* Revokes the right to reclaim of all clients at the address. False if that cannot be stored. */
bool clients_revoke(struct client_table *table, const struct address *address);

/* To be called about once a second. Forgets the clients that have held nothing for a while. */
void clients_expire(struct client_table *table);

/* Stores who holds anything now. Holders that are released after this stay on the stored list. */
void clients_close(struct client_table *table);
