/*
 * Keeping the stored list of monitored hosts in step with the clients. After a restart, those on
 * the list are told of it and may reclaim their locks. All of this needs the table's mutex.
 *
 * A client is stored before it gets its first lock. It stays a while after its last one, so that a
 * client that locks and unlocks all day costs no sync.
 */
#pragma once

#include "server/state/client_table.h"

/* Fills an empty table from the stored list. On failure, logs why and returns false. */
bool monitored_hosts_load(struct client_table *table);

/*
 * Both write the list without the clients that have held nothing since before `idle_before`. The
 * second writes only if that changes the list. On failure, they log why and return false.
 */
bool monitored_hosts_store(struct client_table *table, uint64_t idle_before);
bool monitored_hosts_prune(struct client_table *table, uint64_t idle_before);

/*
 * Counts a holder that the client could reclaim, and stores the client if need be. On failure, logs
 * why and returns false.
 */
bool monitored_hosts_add(struct client_table *table, struct client *client);
void monitored_hosts_remove(struct client_table *table, struct client *client);

/* If nobody holds a lock, notes that the next start needs no grace period. */
void monitored_hosts_mark_if_idle(struct client_table *table);
