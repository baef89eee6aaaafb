/* For --manage-gids: a cache of each user's groups, from this machine's name service. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct group_cache;

struct group_cache *group_cache_new(void);
void group_cache_free(struct group_cache *cache);
void group_cache_expire(struct group_cache *cache);

/*
 * Returns the user's groups for the caller to free. An unknown user has none. Returns NULL if
 * `nowait` is set and a look-up is needed.
 */
uint32_t *group_cache_get(struct group_cache *cache, uint32_t uid, bool nowait, uint32_t *count);
