/*
 * All threads share one LMDB transaction under one lock, and it is committed now and then. So a
 * change costs no disk access, and is seen at once.
 */
#include "fsal/posix/map/map.h"

#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "fsal/posix/map/map_file.h"

enum {
	/* Each may leave a page or two in memory until the commit. */
	CHANGES_PER_COMMIT = 2000,
	RECENT_SLOTS = 32768,
	NAME_OFFSET = offsetof(struct sighting, name),
};

struct map {
	pthread_mutex_t lock; /* guards all below; the atomics may be read without it */
	int state_fd;
	char file_name[64];
	MDB_env *env;
	MDB_txn *txn;
	MDB_dbi table;
	bool in_memory; /* since its file failed: clients must be able to clear a full disk */
	unsigned changes;
	_Atomic uint64_t count;
	_Atomic uint64_t count_when_opened;
	_Atomic uint64_t losses;
	_Atomic uint64_t recent[RECENT_SLOTS]; /* digests of what is stored, by node */
};

struct map *map_new(int state_fd, const char *file_name)
{
	struct map *map = calloc(1, sizeof(*map));

	if (map) {
		pthread_mutex_init(&map->lock, NULL);
		map->state_fd = state_fd;
		snprintf(map->file_name, sizeof(map->file_name), "%s", file_name);
	}
	return map;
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

bool map_knows(const struct map *map, struct node node, struct node parent, const char *name)
{
	return map->recent[slot_of(node)] == digest_of(node, parent, name);
}

static void close_env(struct map *map)
{
	if (map->txn)
		mdb_txn_abort(map->txn);
	if (map->env)
		mdb_env_close(map->env);
	map->txn = NULL;
	map->env = NULL;
	map->changes = 0;
	map->losses++;
	for (size_t i = 0; i < RECENT_SLOTS; i++)
		map->recent[i] = 0;
}

/* Gives up all that it holds. Searches fill it again. */
static void fail(struct map *map)
{
	close_env(map);
	map->in_memory = true;
}

static bool succeeded(struct map *map, int result)
{
	if (result != MDB_SUCCESS && result != MDB_NOTFOUND)
		fail(map);
	return result == MDB_SUCCESS;
}

static bool recount(struct map *map)
{
	MDB_stat figures;

	if (!succeeded(map, mdb_stat(map->txn, map->table, &figures)))
		return false;
	if (!map->count)
		map->count_when_opened = figures.ms_entries;
	map->count = figures.ms_entries;
	return true;
}

static bool begin(struct map *map)
{
	if (map->txn)
		return true;
	if (!map->env && !map->in_memory)
		map->env = map_file_open(map->state_fd, map->file_name);
	if (!map->env) {
		map->in_memory = true;
		map->env = map_file_open_in_memory();
	}
	if (!map->env) {
		map->losses++;
		return false;
	}
	return succeeded(map, mdb_txn_begin(map->env, NULL, 0, &map->txn)) &&
	       succeeded(map, mdb_dbi_open(map->txn, NULL, 0, &map->table)) && recount(map);
}

static void commit(struct map *map)
{
	MDB_txn *txn = map->txn;

	if (!map->changes)
		return;
	map->txn = NULL;
	map->changes = 0;
	succeeded(map, mdb_txn_commit(txn));
}

static void note_change(struct map *map, int result)
{
	if (succeeded(map, result) && recount(map) && ++map->changes == CHANGES_PER_COMMIT)
		commit(map);
}

static bool get(struct map *map, struct node node, struct sighting *sighting)
{
	MDB_val key = { sizeof(node), &node };
	MDB_val value;

	return begin(map) && succeeded(map, mdb_get(map->txn, map->table, &key, &value)) &&
	       map_file_read_value(&value, sighting);
}

static bool is_at(const struct sighting *sighting, struct node parent, const char *name)
{
	return memcmp(&sighting->parent, &parent, sizeof(parent)) == 0 &&
	       strcmp(sighting->name, name) == 0;
}

static void put(struct map *map, struct node node, struct sighting *sighting)
{
	MDB_val key = { sizeof(node), &node };
	MDB_val value = { NAME_OFFSET + strlen(sighting->name), sighting };

	if (map->txn)
		note_change(map, mdb_put(map->txn, map->table, &key, &value, 0));
}

bool map_get(struct map *map, struct node node, struct sighting *sighting)
{
	pthread_mutex_lock(&map->lock);
	bool found = get(map, node, sighting);
	pthread_mutex_unlock(&map->lock);
	return found;
}

static bool enter(struct map *map, struct node node, struct node parent, const char *name,
		  bool may_move)
{
	struct sighting sighting;

	if (map_knows(map, node, parent, name))
		return true;
	pthread_mutex_lock(&map->lock);

	bool known = get(map, node, &sighting);
	bool moves = known && !is_at(&sighting, parent, name);
	bool entered = may_move || !moves;

	if (entered && (!known || moves || sighting.doubted)) {
		sighting.parent = parent;
		sighting.doubted = false;
		snprintf(sighting.name, sizeof(sighting.name), "%s", name);
		put(map, node, &sighting);
	}
	if (entered && map->env)
		map->recent[slot_of(node)] = digest_of(node, parent, name);
	pthread_mutex_unlock(&map->lock);
	return entered;
}

void map_put(struct map *map, struct node node, struct node parent, const char *name)
{
	enter(map, node, parent, name, true);
}

bool map_offer(struct map *map, struct node node, struct node parent, const char *name)
{
	return enter(map, node, parent, name, false);
}

static void retract(struct map *map, struct node node, const struct sighting *sighting, bool wholly)
{
	MDB_val key = { sizeof(node), &node };
	struct sighting stored;

	pthread_mutex_lock(&map->lock);
	if (get(map, node, &stored) && is_at(&stored, sighting->parent, sighting->name)) {
		map->recent[slot_of(node)] = 0;
		stored.doubted = true;
		if (wholly)
			note_change(map, mdb_del(map->txn, map->table, &key, NULL));
		else
			put(map, node, &stored);
	}
	pthread_mutex_unlock(&map->lock);
}

void map_doubt(struct map *map, struct node node, const struct sighting *sighting)
{
	retract(map, node, sighting, false);
}

void map_delete(struct map *map, struct node node, const struct sighting *sighting)
{
	retract(map, node, sighting, true);
}

static bool next(struct map *map, struct node *node, bool from_start)
{
	/* One more byte sorts just after the node itself. */
	uint8_t after[sizeof(*node) + 1] = { 0 };
	MDB_val key = { sizeof(after), after };
	MDB_cursor *cursor;
	MDB_val value;

	if (!begin(map) || !succeeded(map, mdb_cursor_open(map->txn, map->table, &cursor)))
		return false;
	if (!from_start)
		memcpy(after, node, sizeof(*node));

	int result = mdb_cursor_get(cursor, &key, &value, from_start ? MDB_FIRST : MDB_SET_RANGE);

	if (result == MDB_SUCCESS)
		memcpy(node, key.mv_data, sizeof(*node));
	mdb_cursor_close(cursor);
	return succeeded(map, result);
}

bool map_next(struct map *map, struct node *node, bool from_start)
{
	pthread_mutex_lock(&map->lock);
	bool found = next(map, node, from_start);
	pthread_mutex_unlock(&map->lock);
	return found;
}

static void return_to_disk(struct map *map)
{
	if (map->txn)
		mdb_txn_abort(map->txn);
	map->txn = NULL;
	if (map_file_store(map->env, map->state_fd, map->file_name)) {
		close_env(map);
		map->in_memory = false;
	}
}

void map_commit(struct map *map)
{
	pthread_mutex_lock(&map->lock);
	commit(map);
	if (map->in_memory && map->env)
		return_to_disk(map);
	pthread_mutex_unlock(&map->lock);
}

uint64_t map_count(const struct map *map)
{
	return map->count;
}

uint64_t map_count_when_opened(const struct map *map)
{
	return map->count_when_opened;
}

uint64_t map_losses(const struct map *map)
{
	return map->losses;
}

void map_free(struct map *map)
{
	if (!map)
		return;
	commit(map);
	if (map->txn)
		mdb_txn_abort(map->txn);
	if (map->env)
		mdb_env_close(map->env);
	free(map);
}
