/* Creating and freeing a volume's map. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "fsal/posix/map/state.h"
#include "fsal/posix/map/watches.h"

enum {
	SEARCH_TIMEOUT_MS = 5000
};

static struct map_store *store_for(const struct posix_volume *volume, const char *kind)
{
	char name[64];

	snprintf(name, sizeof(name), "%s-1-%" PRIu32 "-%08" PRIx32, kind, volume->number,
		 (uint32_t)XXH3_64bits(volume->identity, strlen(volume->identity)));
	return map_store_new(backend_of(volume)->state_fd, name);
}

bool map_new(struct posix_volume *volume)
{
	struct map *map = calloc(1, sizeof(*map));
	bool needs_numbers = volume->filesystem->numbers != NUMBERS_LAST;
	pthread_rwlockattr_t attributes;

	if (!map)
		return false;
	map->store = store_for(volume, "map");
	map->numbers = needs_numbers ? store_for(volume, "numbers") : NULL;
	map->watches = watches_new();
	map->search_timeout_ms = SEARCH_TIMEOUT_MS;
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&map->change_lock, &attributes);
	pthread_rwlockattr_destroy(&attributes);
	for (size_t i = 0; needs_numbers && i < NAME_LOCKS; i++)
		pthread_mutex_init(&map->name_locks[i], NULL);
	pthread_mutex_init(&map->naming_lock, NULL);
	pthread_mutex_init(&map->lock, NULL);
	pthread_cond_init(&map->search_ended, NULL);
	volume->map = map;
	return map->store && map->watches && (map->numbers || !needs_numbers);
}

void map_commit(struct map *map)
{
	map_store_commit(map->store);
	if (map->numbers)
		map_store_commit(map->numbers);
}

void map_free(struct map *map)
{
	if (!map)
		return;
	map_store_free(map->store);
	map_store_free(map->numbers);
	watches_free(map->watches);
	free(map);
}

uint64_t map_count(const struct map *map)
{
	return map_store_count(map->store);
}
