#include "fsal/posix/descriptor_cache.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/monotonic.h"
#include "fsal/posix/periodic.h"

enum {
	IDLE_MS = 1000,
	SWEEP_MS = 250,
	SET_SIZE = 8,
	SETS_MAX = 512,
};

LIST_HEAD(descriptor_list, descriptor);

/* All descriptors of one file are in one set. Each set keeps to its own share of the limit. */
struct set {
	struct counted_mutex lock; /* a leaf, never held across a close */
	struct descriptor_list members;
	_Atomic unsigned count;
};

struct descriptor_cache {
	struct periodic closer;
	struct periodic syncer; /* separate, so that a slow sync does not delay closing */
	unsigned set_count;
	struct set sets[];
};

static struct set *set_of(struct descriptor_cache *cache, const struct fsal_id *id)
{
	return &cache->sets[XXH3_64bits(id->bytes, id->length) % cache->set_count];
}

static bool is_of_file(const struct descriptor *descriptor, const struct fsal_volume *volume,
		       const struct fsal_id *id)
{
	return descriptor->base.volume == volume && fsal_same_id(&descriptor->base.id, id);
}

static struct descriptor *use_member(struct set *set, struct descriptor_key key, uint64_t now)
{
	struct descriptor *member;

	LIST_FOREACH (member, &set->members, link) {
		if (member->purpose != key.purpose || member->invalid ||
		    !is_of_file(member, key.volume, key.id))
			continue;
		if (member->renewable)
			member->expiry = now + IDLE_MS;
		else if (member->expiry <= now)
			continue;
		member->users++;
		return member;
	}
	return NULL;
}

static void evict(struct set *set, struct descriptor *member, struct descriptor_list *out)
{
	LIST_REMOVE(member, link);
	LIST_INSERT_HEAD(out, member, link);
	set->count--;
}

static void evict_expired(struct set *set, uint64_t now, struct descriptor_list *out)
{
	struct descriptor *next;

	for (struct descriptor *member = LIST_FIRST(&set->members); member; member = next) {
		next = LIST_NEXT(member, link);
		if (!member->users &&
		    (member->invalid || (member->expiry <= now && !member->unsynced)))
			evict(set, member, out);
	}
}

static struct descriptor *oldest_idle(struct set *set, bool unsynced)
{
	struct descriptor *oldest = NULL;
	struct descriptor *member;

	LIST_FOREACH (member, &set->members, link)
		if (!member->users && member->unsynced == unsynced &&
		    (!oldest || member->expiry <= oldest->expiry))
			oldest = member;
	return oldest;
}

/*
 * Syncs the oldest idle descriptor that has unsynced writes, or returns false if none has expired
 * by `now`. The caller holds the set's lock, which is dropped during the sync.
 */
static bool sync_oldest(struct set *set, uint64_t now)
{
	struct descriptor *oldest = oldest_idle(set, true);

	if (!oldest || oldest->expiry > now)
		return false;
	oldest->users++;
	pthread_mutex_unlock(&set->lock.mutex);
	descriptor_sync(oldest, 0);
	pthread_mutex_lock(&set->lock.mutex);
	oldest->users--;
	return true;
}

static void evict_surplus(struct set *set, struct descriptor_list *out)
{
	while (set->count > SET_SIZE) {
		struct descriptor *oldest = oldest_idle(set, false);

		if (oldest)
			evict(set, oldest, out);
		else if (!sync_oldest(set, UINT64_MAX))
			return;
	}
}

static void close_all(struct descriptor_list *list)
{
	struct descriptor *next;

	for (struct descriptor *member = LIST_FIRST(list); member; member = next) {
		next = LIST_NEXT(member, link);
		descriptor_free(member);
	}
}

struct descriptor *descriptor_cache_find(struct descriptor_cache *cache, struct descriptor_key key)
{
	struct set *set = set_of(cache, key.id);
	uint64_t now = monotonic_ms();

	counted_mutex_lock(&set->lock);
	struct descriptor *found = use_member(set, key, now);
	counted_mutex_unlock(&set->lock);
	return found;
}

struct descriptor *descriptor_cache_add(struct descriptor_cache *cache, struct descriptor_key key,
					int fd, bool renewable)
{
	struct descriptor *added = descriptor_new(key, fd);
	struct descriptor_list unwanted = { 0 };
	struct set *set = set_of(cache, key.id);
	uint64_t now = monotonic_ms();

	if (!added)
		return NULL;
	added->renewable = renewable;
	added->expiry = now + IDLE_MS;
	counted_mutex_lock(&set->lock);
	struct descriptor *earlier = use_member(set, key, now);

	LIST_INSERT_HEAD(earlier ? &unwanted : &set->members, added, link);
	set->count += !earlier;
	evict_expired(set, now, &unwanted);
	evict_surplus(set, &unwanted);
	counted_mutex_unlock(&set->lock);

	close_all(&unwanted);
	return earlier ? earlier : added;
}

void descriptor_cache_forget(struct descriptor_cache *cache, const struct fsal_volume *volume,
			     const struct fsal_id *id, bool with_writes)
{
	struct descriptor_list unwanted = { 0 };
	struct set *set = set_of(cache, id);
	struct descriptor *member;

	counted_mutex_lock(&set->lock);
	LIST_FOREACH (member, &set->members, link)
		if (is_of_file(member, volume, id) && (with_writes || member->purpose != FOR_WRITE))
			member->invalid = true;
	evict_expired(set, 0, &unwanted);
	counted_mutex_unlock(&set->lock);
	close_all(&unwanted);
}

static void sweep(struct descriptor_cache *cache, uint64_t now, bool may_sync)
{
	for (unsigned i = 0; i < cache->set_count; i++) {
		struct descriptor_list unwanted = { 0 };
		struct set *set = &cache->sets[i];

		if (!set->count)
			continue;
		pthread_mutex_lock(&set->lock.mutex);
		while (may_sync && sync_oldest(set, now))
			continue;
		evict_expired(set, now, &unwanted);
		pthread_mutex_unlock(&set->lock.mutex);
		close_all(&unwanted);
	}
}

void descriptor_cache_close_idle(struct descriptor_cache *cache)
{
	sweep(cache, UINT64_MAX, true);
}

static void close_expired(void *cache)
{
	sweep(cache, monotonic_ms(), false);
}

static void sync_expired(void *cache)
{
	sweep(cache, monotonic_ms(), true);
}

struct descriptor_cache *descriptor_cache_new(unsigned limit)
{
	unsigned set_count = limit / SET_SIZE < SETS_MAX ? limit / SET_SIZE : SETS_MAX;

	if (set_count == 0)
		set_count = 1;

	struct descriptor_cache *cache = calloc(1, sizeof(*cache) + set_count * sizeof(struct set));

	if (!cache)
		return NULL;
	cache->set_count = set_count;
	cache->closer = (struct periodic){ .interval_ms = SWEEP_MS,
					   .task = close_expired,
					   .context = cache };
	cache->syncer = (struct periodic){ .interval_ms = SWEEP_MS,
					   .task = sync_expired,
					   .context = cache };
	if (!periodic_start(&cache->closer, "closer") ||
	    !periodic_start(&cache->syncer, "syncer")) {
		descriptor_cache_free(cache);
		return NULL;
	}
	return cache;
}

void descriptor_cache_free(struct descriptor_cache *cache)
{
	if (!cache)
		return;
	periodic_stop(&cache->closer);
	periodic_stop(&cache->syncer);
	descriptor_cache_close_idle(cache);
	free(cache);
}

struct fsal_stats descriptor_cache_stats(const struct descriptor_cache *cache)
{
	struct fsal_stats stats = { 0 };

	for (unsigned i = 0; i < cache->set_count; i++) {
		stats.descriptors += cache->sets[i].count;
		counted_mutex_tally(&cache->sets[i].lock, &stats.lock);
	}
	return stats;
}
