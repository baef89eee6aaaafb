/*
 * A hash table in shards, each with a counted mutex. Entries are embedded in their owners'
 * structures, and several may have one key. All zeros is an empty table.
 */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

#include "drc/counted_mutex.h"

enum {
	HASH_SHARDS = 64
};

struct hash_entry {
	struct hash_entry *next;
	uint64_t key;
};

struct hash_shard {
	alignas(64) struct counted_mutex lock; /* guards all below */
	struct hash_entry **chains;
	uint32_t chain_count;
	uint32_t count;
};

struct hash_table {
	struct hash_shard shards[HASH_SHARDS];
};

/* Locks the shard that holds this key. Its lock may also guard parts of the entries. */
struct hash_shard *hash_lock(struct hash_table *table, uint64_t key);

static inline void hash_unlock(struct hash_shard *shard)
{
	counted_mutex_unlock(&shard->lock);
}

/* These four need the shard's lock. The first two return NULL after the last entry with the key. */
struct hash_entry *hash_first(const struct hash_shard *shard, uint64_t key);
struct hash_entry *hash_next(const struct hash_entry *entry);
void hash_add_locked(struct hash_shard *shard, struct hash_entry *entry);
void hash_remove_locked(struct hash_shard *shard, struct hash_entry *entry);

void hash_add(struct hash_table *table, struct hash_entry *entry, uint64_t key);
void hash_remove(struct hash_table *table, struct hash_entry *entry);

/* `visit` runs under the lock of the entry's shard, and must not change the table. */
void hash_each(struct hash_table *table, void (*visit)(void *context, struct hash_entry *entry),
	       void *context);

/*
 * Returns the entries for which `take` is true, in a NULL-terminated array that the caller frees.
 * `take` runs as `visit` does, and should take a reference.
 */
struct hash_entry **hash_gather(struct hash_table *table,
				bool (*take)(void *context, struct hash_entry *entry),
				void *context);

/* Adds the counters of the table's locks to `total`, without taking them. */
void hash_tally(const struct hash_table *table, struct lock_stats *total);

/* Frees the table's own memory, but no entry. */
void hash_clear(struct hash_table *table);
