/* The thread that searches a volume or prunes its map. Each volume has at most one. */
#include "fsal/posix/map/search_thread.h"

#include <pthread.h>

#include "fsal/posix/map/search.h"
#include "fsal/posix/map/state.h"
#include "fsal/posix/map/watches.h"
#include "fsal/posix/monotonic.h"

enum {
	/*
	 * After a search, an id that is not in the map starts no new search for this many times the
	 * duration of the last one.
	 */
	PAUSE_FACTOR = 20,
	CHEAP_MS = 100, /* a search that is quicker than this is repeated whenever it is needed */
	PRUNE_AT_LEAST = 4096, /* entries */
};

/* Returns a power of two, so that restarts cannot keep raising the threshold for pruning. */
static uint64_t next_pruning(uint64_t entries)
{
	uint64_t at = PRUNE_AT_LEAST;

	while (at <= entries)
		at *= 2;
	return at;
}

static void *run_searcher(void *argument)
{
	struct posix_volume *volume = argument;
	struct map *map = volume->map;

	pthread_setname_np(pthread_self(), "searcher");
	pthread_mutex_lock(&map->lock);
	do {
		uint64_t number =
			map->searches_begun < map->searches_wanted ? ++map->searches_begun : 0;
		uint64_t start = monotonic_ms();
		uint64_t losses = map_store_losses(map->store);
		bool may_skip =
			number && !map->whole_search_wanted && losses == map->losses_before_search;

		/* Unlike a search, pruning alone drops files that have only moved. */
		if (!number)
			map->complete_until = 0;
		else
			map->whole_search_wanted = false;
		pthread_mutex_unlock(&map->lock);

		bool skipped = may_skip && search_changed_directories(volume);
		bool complete = skipped || search_volume(volume, number);
		uint64_t end = monotonic_ms();
		uint64_t entries = map_store_count(map->store);

		pthread_mutex_lock(&map->lock);
		if (!skipped)
			map->prune_at = next_pruning(entries + entries / 2);
		if (number) {
			map->searches_ended = number;
			map->last_search_complete = complete;
			map->losses_before_search = losses;
			map->complete_until = complete && !skipped && end - start >= CHEAP_MS
						      ? end + PAUSE_FACTOR * (end - start)
						      : 0;
			pthread_cond_broadcast(&map->search_ended);
		}
	} while (map->searches_begun < map->searches_wanted && !map->stopping);
	map->searcher_state = SEARCHER_ENDED;
	pthread_mutex_unlock(&map->lock);
	return NULL;
}

static bool start_searcher(struct posix_volume *volume)
{
	struct map *map = volume->map;

	if (map->searcher_state == SEARCHER_RUNNING)
		return true;
	if (map->searcher_state == SEARCHER_ENDED)
		pthread_join(map->searcher, NULL);

	bool started = pthread_create(&map->searcher, NULL, run_searcher, volume) == 0;

	map->searcher_state = started ? SEARCHER_RUNNING : NO_SEARCHER;
	return started;
}

bool search_thread_request(struct posix_volume *volume, uint64_t number)
{
	struct map *map = volume->map;

	if (map->searches_wanted < number)
		map->searches_wanted = number;
	return map->searches_ended >= number || start_searcher(volume);
}

/* Files that local programs remove would pile up, so the map is pruned whenever it has doubled. */
void map_maintain(struct posix_volume *volume)
{
	struct map *map = volume->map;
	uint64_t entries = map_store_count(map->store);

	map_commit(map);
	watches_poll(map->watches);
	pthread_mutex_lock(&map->lock);
	if (entries && !map->prune_at)
		map->prune_at = next_pruning(map_store_count_when_opened(map->store));
	if (entries && entries >= map->prune_at)
		start_searcher(volume);
	pthread_mutex_unlock(&map->lock);
}

void map_stop_searching(struct map *map)
{
	map->stopping = true;
	pthread_mutex_lock(&map->lock);
	bool started = map->searcher_state != NO_SEARCHER;
	pthread_mutex_unlock(&map->lock);
	if (started)
		pthread_join(map->searcher, NULL);
}
