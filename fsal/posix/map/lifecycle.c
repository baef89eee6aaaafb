/* Creating and freeing a volume's map. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "fsal/posix/map/state.h"

enum {
	SEARCH_TIMEOUT_MS = 5000
};

bool map_new(struct posix_volume *volume)
{
	struct map *map = calloc(1, sizeof(*map));
	pthread_rwlockattr_t attributes;
	char name[64];

	if (!map)
		return false;
	snprintf(name, sizeof(name), "map-1-%" PRIu32 "-%08" PRIx32, volume->number,
		 (uint32_t)XXH3_64bits(volume->identity, strlen(volume->identity)));
	map->store = map_store_new(backend_of(volume)->state_fd, name);
	map->search_timeout_ms = SEARCH_TIMEOUT_MS;
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&map->change_lock, &attributes);
	pthread_rwlockattr_destroy(&attributes);
	pthread_mutex_init(&map->lock, NULL);
	pthread_cond_init(&map->search_ended, NULL);
	volume->map = map;
	return map->store != NULL;
}

void map_free(struct map *map)
{
	if (!map)
		return;
	map_store_free(map->store);
	free(map);
}

uint64_t map_count(const struct map *map)
{
	return map_store_count(map->store);
}
