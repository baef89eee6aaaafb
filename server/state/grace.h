/*
 * The grace period: after a restart, clients are told of it and take their locks back before anyone
 * gets a new one. Any thread may call anything here, without the table's mutex.
 */
#pragma once

#include "server/state/client_table.h"

/* Does nothing if no client is recorded. */
void grace_begin(struct client_table *table);

/* In nanoseconds. Never blocks. It stays above 0 until the end is on stable storage. */
uint64_t grace_left(const struct client_table *table);

/* With `prolong`, a yes keeps the grace period open until the client has had time to ask again. */
bool grace_may_reclaim(struct client_table *table, const struct state_client_id *id, bool prolong);

void grace_notice_answered(struct client_table *table, uint64_t ticket);

/* To be called about once a second. Sends the notices that are due, and ends the grace period. */
void grace_tick(struct client_table *table);
