/* For --manage-gids: each user's groups as this machine knows them, remembered for a while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct group_cache;

struct group_cache *group_cache_new(void);
void group_cache_free(struct group_cache *cache);
void group_cache_expire(struct group_cache *cache);

/* A list for the caller to free, empty for an unknown user. NULL if it would have to wait. */
uint32_t *group_cache_get(struct group_cache *cache, uint32_t uid, bool nowait, uint32_t *count);
