/* The state of one volume's map, which the files of this directory share. */
#pragma once

#include <stdatomic.h>
#include <xxhash.h>

#include "fsal/posix/map/map.h"
#include "fsal/posix/map/store.h"

enum {
	REMOVED_SLOTS = 4096,
	NAMED_SLOTS = 1024,
	LINKED_SLOTS = 32768,
	NAME_LOCKS = 512,
};

struct map {
	struct map_store *store;
	struct map_store *numbers; /* NULL where all inode numbers last: see numbers.h */
	pthread_mutex_t name_locks[NAME_LOCKS]; /* set up only with `numbers` */
	struct watches *watches;
	unsigned search_timeout_ms; /* how long a call waits for a search */

	/*
	 * A link, removal or rename holds this for reading until it is recorded. Code that is about
	 * to conclude that an entry is wrong holds it for writing, so that no change is half done.
	 */
	pthread_rwlock_t change_lock;

	pthread_mutex_t naming_lock; /* held to record that a file has gained or lost a name */
	_Atomic uint64_t clock;
	uint64_t named_at[NAMED_SLOTS]; /* by node: the clock when it last got a name */

	/* Hashes of the ids of files that clients have removed, which saves searching for them. */
	_Atomic uint64_t removed[REMOVED_SLOTS];

	/* By node: it has been seen with several names, of which the map holds only one. */
	_Atomic bool linked[LINKED_SLOTS];

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t search_ended;
	pthread_t searcher;
	enum {
		NO_SEARCHER,
		SEARCHER_RUNNING,
		SEARCHER_ENDED
	} searcher_state;
	_Atomic bool stopping;
	uint64_t searches_wanted; /* searches are numbered from 1 */
	uint64_t searches_begun;
	uint64_t searches_ended;
	bool whole_search_wanted; /* the next one must not skip unchanged directories */
	bool last_search_complete;
	uint64_t losses_before_search; /* map_store_losses() as the last finished search began */
	uint64_t complete_until; /* until this time, a file that is not in the map counts as gone */
	uint64_t prune_at; /* the number of entries at which the map is next pruned */
};

static inline size_t map_slot_of(struct node node, size_t slots)
{
	return XXH3_64bits(&node, sizeof(node)) % slots;
}

static inline _Atomic bool *map_linked_mark(struct map *map, struct node node)
{
	return &map->linked[map_slot_of(node, LINKED_SLOTS)];
}

/* `key` is a file's id, or on a volume that cannot tell a reused number, also its node. */
static inline void map_mark_removed(struct map *map, const void *key, size_t length, bool removed)
{
	uint64_t digest = XXH3_64bits(key, length);

	if (removed)
		map->removed[digest % REMOVED_SLOTS] = digest;
	else
		atomic_compare_exchange_strong(&map->removed[digest % REMOVED_SLOTS], &digest, 0);
}

static inline bool map_was_removed(const struct map *map, const void *key, size_t length)
{
	uint64_t digest = XXH3_64bits(key, length);

	return map->removed[digest % REMOVED_SLOTS] == digest;
}
