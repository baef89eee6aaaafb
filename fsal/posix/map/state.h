/* The state of one volume's map, which the files of this directory share. */
#pragma once

#include "fsal/posix/map/map.h"
#include "fsal/posix/map/store.h"

enum {
	REMOVED_SLOTS = 4096
};

struct map {
	struct map_store *store;
	unsigned search_timeout_ms; /* how long a call waits for a search */

	/*
	 * A removal or rename holds this for reading until it is recorded. Code that is about to
	 * conclude that an entry is wrong holds it for writing, so that no change is half done.
	 */
	pthread_rwlock_t change_lock;

	/* Hashes of the ids of files that clients have removed, which saves searching for them. */
	_Atomic uint64_t removed[REMOVED_SLOTS];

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
	bool last_search_complete;
	uint64_t losses_before_search; /* map_store_losses() as the last finished search began */
	uint64_t complete_until; /* until this time, a file that is not in the map counts as gone */
	uint64_t prune_at; /* the number of entries at which the map is next pruned */
};
