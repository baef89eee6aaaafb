/* The structures behind leases.h. internal.h has the order of their mutexes. */
#pragma once

#include "server/base/clock.h"
#include "server/state/holdings.h"
#include "server/state/records_file.h"

/* What the leases at one address use together. */
struct lease_address {
	struct hash_entry entry;
	struct address address;
	unsigned leases; /* guarded by the mutex of its shard */
	_Atomic unsigned used[RESOURCES];
};

struct lease {
	struct hash_entry entry; /* its key is the lease's number */
	struct state *state;
	struct lease_address *at;
	struct lease_identity identity;
	uint32_t serial; /* counts from 1 */
	uint32_t seconds; /* a restored client has not been told of a shorter lease */
	struct store_ref record;
	_Atomic unsigned references;
	_Atomic uint64_t renewed;
	_Atomic bool confirmed;
	_Atomic bool ended;
	_Atomic bool being_freed;
	_Atomic bool may_reclaim;
	_Atomic bool saved_as_lapsed;
	_Atomic unsigned revoked; /* stateids, of delegations and of locks */
	_Atomic unsigned revoked_locks;
	_Atomic unsigned used[RESOURCES];

	/* Written under `record_lock`. */
	pthread_mutex_t record_lock;
	_Atomic unsigned held; /* opens, and delegations in force */
	_Atomic uint64_t idle_since;
	_Atomic bool recorded;
	bool marked_idle;

	/* Guarded by the records' mutex. */
	LIST_ENTRY(lease) in_records;
	uint64_t stored_until; /* it may be in the file until so many writes have succeeded */

	pthread_mutex_t lock; /* guards all below, and the private part of its owners */
	LIST_HEAD(, holding) holdings;
	TAILQ_HEAD(, lease_owner) idle_owners; /* the longest idle first */

	char name[STATE_NAME_MAX + 1];
};

/* Which leases are stored, so that they may reclaim after a restart. */
struct lease_records {
	_Atomic uint64_t grace_end; /* 0 outside a grace period */
	struct idle_marks marks;
	_Atomic bool closed;

	pthread_mutex_t
		lock; /* guards all below, and is held while the state directory is written */
	LIST_HEAD(, lease) recorded;
	unsigned count;
	uint64_t writes;
	bool is_outdated; /* the file has leases that are no longer recorded */
	uint64_t next_attempt; /* after a write has failed */

	/* Those from before the restart. This mutex is a leaf, and emptying the list needs both. */
	pthread_mutex_t earlier_lock;
	struct records_file earlier;
};

struct lease_table {
	struct hash_table by_number;
	struct hash_table addresses;
	struct hash_table owners;
	struct hash_table owners_by_close;
	_Atomic uint32_t last_serial;
	uint8_t number_key[16];
	_Atomic unsigned used[RESOURCES];
	_Atomic uint64_t refused[RESOURCES];
	_Atomic uint64_t taken_away;
	struct lease_records records;
};

/* lease_table.c */
uint32_t lease_number_for(const struct lease_table *table, uint32_t serial);
void lease_hold(struct lease *lease);
void lease_mark_ended(struct lease *lease);
void leases_save_lapses(struct state *state);
uint64_t lease_period(const struct state *state);

/* Returns the leases that `wanted` chooses, in a NULL-terminated array. Release each, and free it.
 */
struct lease **leases_gather(struct state *state,
			     bool (*wanted)(const struct lease *lease, const void *context),
			     const void *context);

/* limits.c */
void limits_describe(const struct state *state, struct resource_stats stats[RESOURCES]);

/* As lease_new(). `serial` is that of a lease which is being restored, or 0 for a new one. */
struct lease *lease_add(struct state *state, const struct lease_identity *identity,
			uint32_t serial);

/* owners.c */
void owner_note_close(struct lease_owner *owner, uint64_t key);
void owners_forget_idle(struct lease *lease, uint64_t idle_before);

/*
 * records.c. All of it may block.
 */

/* These two count an open or a delegation. One is granted even if the lease cannot be stored. */
void records_add_holding(struct lease *lease);
void records_remove_holding(struct lease *lease);

/* Stores the lease, if it holds anything and is entitled to reclaim that. Returns whether it is. */
bool records_store(struct lease *lease);

/* Counts a restored lease as stored, as the last daemon has left it in the list. */
void records_inherit(struct lease *lease);

/* Makes sure that the lease cannot reclaim after a restart. False if that cannot be stored. */
bool records_revoke(struct lease *lease);

/* Brings the file up to date. After `closing`, a lease stays recorded when its holdings end. */
void records_update(struct state *state, bool closing);

/* Drops the records from before the restart. False if that cannot be stored. */
bool records_drop_earlier(struct state *state);

/* lease_grace.c */
bool lease_grace_load(struct state *state);
void lease_grace_inherit(struct lease *lease);
void lease_grace_skip(struct state *state);
void lease_grace_begin(struct state *state);
void lease_grace_tick(struct state *state);
void lease_grace_prolong(struct state *state, uint64_t ns);
