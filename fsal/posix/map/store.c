/*
 * All threads share one LMDB transaction under one lock, and it is committed now and then. So a
 * change costs no disk access, and is seen at once.
 */
#include "fsal/posix/map/store.h"

#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "fsal/posix/fence.h"
#include "fsal/posix/map/lmdb_file.h"

enum {
	/* Each change may keep a page or two in memory until the commit. */
	CHANGES_PER_COMMIT = 2000,
	RECENT_SLOTS = 32768,
	NAME_OFFSET = offsetof(struct map_entry, name),
};

struct map_store {
	pthread_mutex_t lock; /* guards all below; the atomics may be read without it */
	int state_fd;
	char file_name[64];
	MDB_env *env;
	MDB_txn *txn;
	MDB_dbi table;
	bool in_memory; /* the file has failed, but clients must be able to clear a full disk */
	unsigned changes;
	_Atomic uint64_t count;
	_Atomic uint64_t count_when_opened;
	_Atomic uint64_t losses;
	_Atomic uint64_t recent[RECENT_SLOTS]; /* digests of what is stored, by node */
};

struct map_store *map_store_new(int state_fd, const char *file_name)
{
	struct map_store *store = calloc(1, sizeof(*store));

	if (store) {
		pthread_mutex_init(&store->lock, NULL);
		store->state_fd = state_fd;
		snprintf(store->file_name, sizeof(store->file_name), "%s", file_name);
	}
	return store;
}

static size_t slot_of(struct node node)
{
	return XXH3_64bits(&node, sizeof(node)) % RECENT_SLOTS;
}

static uint64_t digest_of(struct node node, struct node parent, const char *name)
{
	const struct node both[] = { node, parent };

	return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(both, sizeof(both)));
}

bool map_store_has_recent(const struct map_store *store, struct node node, struct node parent,
			  const char *name)
{
	return store->recent[slot_of(node)] == digest_of(node, parent, name);
}

static void close_env(struct map_store *store)
{
	if (store->txn)
		mdb_txn_abort(store->txn);
	if (store->env)
		mdb_env_close(store->env);
	store->txn = NULL;
	store->env = NULL;
	store->changes = 0;
	store->losses++;
	for (size_t i = 0; i < RECENT_SLOTS; i++)
		store->recent[i] = 0;
}

/* Keeps what has been committed, if that can still be read. Searches will find the rest again. */
static void fall_back_to_memory(struct map_store *store)
{
	if (store->txn)
		mdb_txn_abort(store->txn);
	store->txn = NULL;

	MDB_env *copy = store->in_memory ? NULL : lmdb_file_copy_into_memory(store->env);

	close_env(store);
	store->env = copy;
	store->in_memory = true;
}

static bool succeeded(struct map_store *store, int result)
{
	if (result != MDB_SUCCESS && result != MDB_NOTFOUND)
		fall_back_to_memory(store);
	return result == MDB_SUCCESS;
}

static bool recount(struct map_store *store)
{
	MDB_stat figures;

	if (!succeeded(store, mdb_stat(store->txn, store->table, &figures)))
		return false;
	if (!store->count)
		store->count_when_opened = figures.ms_entries;
	store->count = figures.ms_entries;
	return true;
}

static bool begin(struct map_store *store)
{
	if (store->txn)
		return true;
	if (!store->env && !store->in_memory)
		store->env = lmdb_file_open(store->state_fd, store->file_name);
	if (!store->env) {
		store->in_memory = true;
		store->env = lmdb_file_load_into_memory(store->state_fd, store->file_name);
	}
	if (!store->env) {
		store->losses++;
		return false;
	}
	return succeeded(store, mdb_txn_begin(store->env, NULL, 0, &store->txn)) &&
	       succeeded(store, mdb_dbi_open(store->txn, NULL, 0, &store->table)) && recount(store);
}

static void commit(struct map_store *store)
{
	MDB_txn *txn = store->txn;

	if (!store->changes)
		return;
	store->txn = NULL;
	store->changes = 0;
	posix_fence_await();
	succeeded(store, mdb_txn_commit(txn));
}

static void note_change(struct map_store *store, int result)
{
	if (succeeded(store, result) && recount(store) && ++store->changes == CHANGES_PER_COMMIT)
		commit(store);
}

static bool get(struct map_store *store, struct node node, struct map_entry *entry)
{
	MDB_val key = { sizeof(node), &node };
	MDB_val value;

	return begin(store) && succeeded(store, mdb_get(store->txn, store->table, &key, &value)) &&
	       lmdb_file_read_value(&value, entry);
}

static bool is_at(const struct map_entry *entry, struct node parent, const char *name)
{
	return memcmp(&entry->parent, &parent, sizeof(parent)) == 0 &&
	       strcmp(entry->name, name) == 0;
}

static void put(struct map_store *store, struct node node, struct map_entry *entry)
{
	MDB_val key = { sizeof(node), &node };
	MDB_val value = { NAME_OFFSET + strlen(entry->name), entry };

	if (store->txn)
		note_change(store, mdb_put(store->txn, store->table, &key, &value, 0));
}

bool map_store_get(struct map_store *store, struct node node, struct map_entry *entry)
{
	pthread_mutex_lock(&store->lock);
	bool found = get(store, node, entry);
	pthread_mutex_unlock(&store->lock);
	return found;
}

static bool record(struct map_store *store, struct node node, struct node parent, const char *name,
		   bool may_move)
{
	struct map_entry entry;

	if (map_store_has_recent(store, node, parent, name))
		return true;
	pthread_mutex_lock(&store->lock);

	bool known = get(store, node, &entry);
	bool moves = known && !is_at(&entry, parent, name);
	bool recorded = may_move || !moves;

	if (recorded && (!known || moves || entry.missed_once)) {
		entry.parent = parent;
		entry.missed_once = false;
		snprintf(entry.name, sizeof(entry.name), "%s", name);
		put(store, node, &entry);
	}
	if (recorded && store->env)
		store->recent[slot_of(node)] = digest_of(node, parent, name);
	pthread_mutex_unlock(&store->lock);
	return recorded;
}

void map_store_put(struct map_store *store, struct node node, struct node parent, const char *name)
{
	record(store, node, parent, name, true);
}

bool map_store_put_unless_elsewhere(struct map_store *store, struct node node, struct node parent,
				    const char *name)
{
	return record(store, node, parent, name, false);
}

static void mark_or_delete(struct map_store *store, struct node node, const struct map_entry *entry,
			   bool deletes)
{
	MDB_val key = { sizeof(node), &node };
	struct map_entry stored;

	pthread_mutex_lock(&store->lock);
	if (get(store, node, &stored) && is_at(&stored, entry->parent, entry->name)) {
		store->recent[slot_of(node)] = 0;
		stored.missed_once = true;
		if (deletes)
			note_change(store, mdb_del(store->txn, store->table, &key, NULL));
		else
			put(store, node, &stored);
	}
	pthread_mutex_unlock(&store->lock);
}

void map_store_mark_missed(struct map_store *store, struct node node, const struct map_entry *entry)
{
	mark_or_delete(store, node, entry, false);
}

void map_store_delete(struct map_store *store, struct node node, const struct map_entry *entry)
{
	mark_or_delete(store, node, entry, true);
}

static bool next(struct map_store *store, struct node *node, bool from_start)
{
	/* The node's key with one more byte sorts just after the node, so the cursor skips it. */
	uint8_t after[sizeof(*node) + 1] = { 0 };
	MDB_val key = { sizeof(after), after };
	MDB_cursor *cursor;
	MDB_val value;

	if (!begin(store) || !succeeded(store, mdb_cursor_open(store->txn, store->table, &cursor)))
		return false;
	if (!from_start)
		memcpy(after, node, sizeof(*node));

	int result = mdb_cursor_get(cursor, &key, &value, from_start ? MDB_FIRST : MDB_SET_RANGE);

	if (result == MDB_SUCCESS)
		memcpy(node, key.mv_data, sizeof(*node));
	mdb_cursor_close(cursor);
	return succeeded(store, result);
}

bool map_store_next(struct map_store *store, struct node *node, bool from_start)
{
	pthread_mutex_lock(&store->lock);
	bool found = next(store, node, from_start);
	pthread_mutex_unlock(&store->lock);
	return found;
}

static void return_to_disk(struct map_store *store)
{
	if (store->txn)
		mdb_txn_abort(store->txn);
	store->txn = NULL;
	if (lmdb_file_save(store->env, store->state_fd, store->file_name)) {
		close_env(store);
		store->in_memory = false;
	}
}

void map_store_commit(struct map_store *store)
{
	pthread_mutex_lock(&store->lock);
	commit(store);
	if (store->in_memory && store->env)
		return_to_disk(store);
	pthread_mutex_unlock(&store->lock);
}

uint64_t map_store_count(const struct map_store *store)
{
	return store->count;
}

uint64_t map_store_count_when_opened(const struct map_store *store)
{
	return store->count_when_opened;
}

uint64_t map_store_losses(const struct map_store *store)
{
	return store->losses;
}

void map_store_free(struct map_store *store)
{
	if (!store)
		return;
	commit(store);
	if (store->txn)
		mdb_txn_abort(store->txn);
	if (store->env)
		mdb_env_close(store->env);
	free(store);
}
