#include "server/base/hash_table.h"

#include <stdlib.h>

#include "server/base/memory.h"

enum {
	CHAINS_MIN = 4,
	SHARD_SHIFT = 58,
	CHAIN_SHIFT = 32,
};

/* Keys may be consecutive numbers, which multiplying spreads over the upper bits. */
static uint64_t spread(uint64_t key)
{
	return (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct hash_entry **chain_of(const struct hash_shard *shard, uint64_t key)
{
	return &shard->chains[spread(key) >> CHAIN_SHIFT & (shard->chain_count - 1)];
}

struct hash_shard *hash_lock(struct hash_table *table, uint64_t key)
{
	struct hash_shard *shard = &table->shards[spread(key) >> SHARD_SHIFT];

	counted_mutex_lock(&shard->lock);
	return shard;
}

static struct hash_entry *skip_others(struct hash_entry *entry, uint64_t key)
{
	while (entry && entry->key != key)
		entry = entry->next;
	return entry;
}

struct hash_entry *hash_first(const struct hash_shard *shard, uint64_t key)
{
	return shard->count ? skip_others(*chain_of(shard, key), key) : NULL;
}

struct hash_entry *hash_next(const struct hash_entry *entry)
{
	return skip_others(entry->next, entry->key);
}

static void link_entry(struct hash_shard *shard, struct hash_entry *entry)
{
	struct hash_entry **chain = chain_of(shard, entry->key);

	entry->next = *chain;
	*chain = entry;
}

static void grow(struct hash_shard *shard)
{
	struct hash_entry **former = shard->chains;
	uint32_t former_count = shard->chain_count;

	shard->chain_count = former_count ? 2 * former_count : CHAINS_MIN;
	shard->chains = must_calloc(shard->chain_count, sizeof(void *));
	for (uint32_t i = 0; i < former_count; i++) {
		for (struct hash_entry *entry = former[i], *next; entry; entry = next) {
			next = entry->next;
			link_entry(shard, entry);
		}
	}
	free(former);
}

void hash_add_locked(struct hash_shard *shard, struct hash_entry *entry)
{
	if (++shard->count > shard->chain_count)
		grow(shard);
	link_entry(shard, entry);
}

void hash_remove_locked(struct hash_shard *shard, struct hash_entry *entry)
{
	struct hash_entry **link = chain_of(shard, entry->key);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	shard->count--;
}

void hash_add(struct hash_table *table, struct hash_entry *entry, uint64_t key)
{
	struct hash_shard *shard = hash_lock(table, key);

	entry->key = key;
	hash_add_locked(shard, entry);
	hash_unlock(shard);
}

void hash_remove(struct hash_table *table, struct hash_entry *entry)
{
	struct hash_shard *shard = hash_lock(table, entry->key);

	hash_remove_locked(shard, entry);
	hash_unlock(shard);
}

/* This takes the bare mutexes, so that the counters show only what calls do. */
void hash_each(struct hash_table *table, void (*visit)(void *context, struct hash_entry *entry),
	       void *context)
{
	for (struct hash_shard *shard = table->shards; shard < table->shards + HASH_SHARDS;
	     shard++) {
		pthread_mutex_lock(&shard->lock.mutex);
		for (uint32_t i = 0; shard->count && i < shard->chain_count; i++)
			for (struct hash_entry *entry = shard->chains[i]; entry;
			     entry = entry->next)
				visit(context, entry);
		pthread_mutex_unlock(&shard->lock.mutex);
	}
}

struct gathering {
	bool (*take)(void *context, struct hash_entry *entry);
	void *context;
	struct hash_entry **entries;
	size_t count;
	size_t room;
};

static void gather_one(void *context, struct hash_entry *entry)
{
	struct gathering *gathering = context;

	if (!gathering->take(gathering->context, entry))
		return;
	gathering->entries[gathering->count++] = entry;
	if (gathering->count == gathering->room) {
		gathering->room *= 2;
		gathering->entries =
			must_resize(gathering->entries, gathering->room, sizeof(void *));
	}
}

struct hash_entry **hash_gather(struct hash_table *table,
				bool (*take)(void *context, struct hash_entry *entry),
				void *context)
{
	struct gathering gathering = { take, context, must_malloc(sizeof(void *)), 0, 1 };

	hash_each(table, gather_one, &gathering);
	gathering.entries[gathering.count] = NULL;
	return gathering.entries;
}

void hash_tally(const struct hash_table *table, struct lock_stats *total)
{
	for (size_t i = 0; i < HASH_SHARDS; i++)
		counted_mutex_tally(&table->shards[i].lock, total);
}

void hash_clear(struct hash_table *table)
{
	for (size_t i = 0; i < HASH_SHARDS; i++)
		free(table->shards[i].chains);
}
