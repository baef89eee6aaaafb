#include "server/exports/clients/groups.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"

enum {
	SLOTS = 251,
	PASSWD_TEXT_MAX = 16 * 1024,
	FIRST_GUESS = 64,
};

#define LIFETIME (60 * NS_PER_SECOND)
#define LIFETIME_IN_OUTAGE NS_PER_SECOND

struct slot {
	pthread_mutex_t lock; /* never held across a look-up */
	uint32_t uid;
	uint64_t expiry;
	uint32_t count;
	uint32_t *groups;
};

struct group_cache {
	struct slot slots[SLOTS];
};

struct group_cache *group_cache_new(void)
{
	struct group_cache *cache = must_calloc(1, sizeof(*cache));

	for (int i = 0; i < SLOTS; i++)
		pthread_mutex_init(&cache->slots[i].lock, NULL);
	return cache;
}

void group_cache_free(struct group_cache *cache)
{
	for (int i = 0; cache && i < SLOTS; i++)
		free(cache->slots[i].groups);
	free(cache);
}

void group_cache_expire(struct group_cache *cache)
{
	for (int i = 0; cache && i < SLOTS; i++) {
		pthread_mutex_lock(&cache->slots[i].lock);
		cache->slots[i].expiry = 0;
		pthread_mutex_unlock(&cache->slots[i].lock);
	}
}

/* Returns NULL if the name service fails. */
static uint32_t *look_up(uint32_t uid, uint32_t *count)
{
	char text[PASSWD_TEXT_MAX];
	struct passwd entry;
	struct passwd *user = NULL;
	int error = getpwuid_r(uid, &entry, text, sizeof(text), &user);

	/* Some name services report an unknown user as ENOENT or ESRCH. */
	if (error && error != ENOENT && error != ESRCH)
		return NULL;

	int found = FIRST_GUESS;
	gid_t *groups = must_resize(NULL, FIRST_GUESS, sizeof(*groups));

	while (user && getgrouplist(user->pw_name, user->pw_gid, groups, &found) < 0)
		groups = must_resize(groups, (size_t)found, sizeof(*groups));
	*count = !user ? 0 : found < NGROUPS_MAX ? (uint32_t)found : NGROUPS_MAX;
	return groups;
}

static uint32_t *copy(const uint32_t *groups, uint32_t count)
{
	return memcpy(must_calloc(count, sizeof(*groups)), groups, count * sizeof(*groups));
}

uint32_t *group_cache_get(struct group_cache *cache, uint32_t uid, bool nowait, uint32_t *count)
{
	struct slot *slot = &cache->slots[uid % SLOTS];
	uint32_t *groups = NULL;

	pthread_mutex_lock(&slot->lock);
	if (slot->uid == uid && clock_now() < slot->expiry) {
		*count = slot->count;
		groups = copy(slot->groups, slot->count);
	}
	pthread_mutex_unlock(&slot->lock);
	if (groups || nowait)
		return groups;

	groups = look_up(uid, count);
	pthread_mutex_lock(&slot->lock);
	slot->expiry = clock_now() + (groups ? LIFETIME : LIFETIME_IN_OUTAGE);
	if (!groups) {
		/* While the name service is down, keep using its last answer. */
		*count = slot->uid == uid ? slot->count : 0;
		groups = *count ? copy(slot->groups, *count) : must_calloc(1, sizeof(*groups));
	}
	free(slot->groups);
	slot->uid = uid;
	slot->count = *count;
	slot->groups = copy(groups, *count);
	pthread_mutex_unlock(&slot->lock);
	return groups;
}
