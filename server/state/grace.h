/*
 * The grace period: after a restart that has lost their locks, clients are told of it and take them
 * back before anyone else can get them. Any thread may call anything here, without the table's
 * mutex.
 */
#pragma once

#include "server/state/client_table.h"

/* For a restart that restores the locks: nobody is told of it, and nobody may reclaim. */
void grace_skip(struct client_table *table);

/* Goes on with the notices that the last daemon had no answer to. */
void grace_restore_notices(struct client_table *table);

/* Does nothing if no client may reclaim. */
void grace_begin(struct client_table *table);

/* In nanoseconds. Never blocks. It stays above 0 until the end is on stable storage. */
uint64_t grace_left(const struct client_table *table);

/* With `prolong`, a yes keeps the grace period open until the client has had time to ask again. */
bool grace_may_reclaim(struct client_table *table, const struct state_client_id *id, bool prolong);

/*
 * Tells one client of a restart, which is the only way to say that a lock is gone. It then reclaims
 * them all, and is granted those that it still holds.
 */
void grace_notify(struct client_table *table, const struct state_client_id *id);

/* Notes that the client can reach this daemon, so that its reclaims would too. */
void grace_hear_from(struct client_table *table, const struct state_client_id *id);

/* Keeps the grace period from ending early for as long as the next reclaim may take to come. */
void grace_expect_reclaim(struct client_table *table, bool is_datagram);

void grace_prolong(struct client_table *table, uint64_t ns);

void grace_notice_answered(struct client_table *table, uint64_t ticket);

/* To be called about once a second. Sends the notices that are due, and ends the grace period. */
void grace_tick(struct client_table *table);
