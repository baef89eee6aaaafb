#include "fsal/posix/descriptor_cache.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/monotonic.h"
#include "fsal/posix/periodic.h"
#include "fsal/posix/posix.h"

enum {
	IDLE_MS = 1000,
	SWEEP_MS = 250,
	OTHERS_WAIT_MS = 100,
	SET_SIZE = 8,
	SETS_MAX = FSAL_POSIX_IDLE_MAX / SET_SIZE,
};

LIST_HEAD(descriptor_list, descriptor);

/*
 * All descriptors of one file are in one set. Each set keeps to its own share of the limit, but for
 * those that a filesystem adds when it has no idle one there to close.
 */
struct set {
	struct counted_mutex lock; /* a leaf, never held across a close */
	struct descriptor_list members;
	_Atomic unsigned count;
};

/* A thread that goes through the sets once, for one filesystem. */
struct sweeper {
	LIST_ENTRY(sweeper) link;
	struct descriptor_cache *cache;
	uint64_t filesystem;
	bool syncs; /* a separate one only closes, so that a slow sync does not delay that */
	uint64_t expired_by;
	pthread_t thread;
	_Atomic bool ended;
};

struct descriptor_cache {
	struct periodic timer;
	pthread_mutex_t sweepers_lock; /* taken after a set's lock */
	LIST_HEAD(, sweeper) sweepers;
	unsigned set_count;
	struct set sets[];
};

static bool is_idle_on(const struct descriptor *descriptor, uint64_t filesystem)
{
	return !descriptor->users && descriptor->base.volume->filesystem == filesystem;
}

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

static void evict_expired(struct set *set, uint64_t filesystem, uint64_t now,
			  struct descriptor_list *out)
{
	struct descriptor *next;

	for (struct descriptor *member = LIST_FIRST(&set->members); member; member = next) {
		next = LIST_NEXT(member, link);
		if (is_idle_on(member, filesystem) &&
		    (member->invalid || (member->expiry <= now && !member->unsynced)))
			evict(set, member, out);
	}
}

static struct descriptor *oldest_idle(struct set *set, uint64_t filesystem, bool unsynced)
{
	struct descriptor *oldest = NULL;
	struct descriptor *member;

	LIST_FOREACH (member, &set->members, link)
		if (is_idle_on(member, filesystem) && member->unsynced == unsynced &&
		    (!oldest || member->expiry <= oldest->expiry))
			oldest = member;
	return oldest;
}

/*
 * Syncs the oldest idle descriptor that has unsynced writes, or returns false if none has expired
 * by `now`. The caller holds the set's lock, which is dropped during the sync.
 */
static bool sync_oldest(struct set *set, uint64_t filesystem, uint64_t now)
{
	struct descriptor *oldest = oldest_idle(set, filesystem, true);

	if (!oldest || oldest->expiry > now)
		return false;
	oldest->users++;
	pthread_mutex_unlock(&set->lock.mutex);
	descriptor_sync(oldest, NULL);
	pthread_mutex_lock(&set->lock.mutex);
	oldest->users--;
	return true;
}

static void evict_surplus(struct set *set, uint64_t filesystem, struct descriptor_list *out)
{
	while (set->count > SET_SIZE) {
		struct descriptor *oldest = oldest_idle(set, filesystem, false);

		if (oldest)
			evict(set, oldest, out);
		else if (!sync_oldest(set, filesystem, UINT64_MAX))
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
	evict_expired(set, key.volume->filesystem, now, &unwanted);
	evict_surplus(set, key.volume->filesystem, &unwanted);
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
	evict_expired(set, volume->filesystem, 0, &unwanted);
	counted_mutex_unlock(&set->lock);
	close_all(&unwanted);
}

static void sweep(struct descriptor_cache *cache, uint64_t filesystem, uint64_t now, bool may_sync)
{
	for (unsigned i = 0; i < cache->set_count; i++) {
		struct descriptor_list unwanted = { 0 };
		struct set *set = &cache->sets[i];

		if (!set->count)
			continue;
		pthread_mutex_lock(&set->lock.mutex);
		while (may_sync && sync_oldest(set, filesystem, now))
			continue;
		evict_expired(set, filesystem, now, &unwanted);
		pthread_mutex_unlock(&set->lock.mutex);
		close_all(&unwanted);
	}
}

static void *run_sweeper(void *argument)
{
	struct sweeper *sweeper = argument;

	pthread_setname_np(pthread_self(), sweeper->syncs ? "syncer" : "closer");
	sweep(sweeper->cache, sweeper->filesystem, sweeper->expired_by, sweeper->syncs);
	sweeper->ended = true;
	return NULL;
}

/* Does nothing if such a one is running. If none can be started, the next tick tries again. */
static void start_sweeper(struct descriptor_cache *cache, struct sweeper wanted)
{
	struct sweeper *sweeper;

	pthread_mutex_lock(&cache->sweepers_lock);
	LIST_FOREACH (sweeper, &cache->sweepers, link)
		if (sweeper->filesystem == wanted.filesystem && sweeper->syncs == wanted.syncs)
			break;
	if (!sweeper && (sweeper = malloc(sizeof(*sweeper)))) {
		*sweeper = wanted;
		if (pthread_create(&sweeper->thread, NULL, run_sweeper, sweeper) == 0)
			LIST_INSERT_HEAD(&cache->sweepers, sweeper, link);
		else
			free(sweeper);
	}
	pthread_mutex_unlock(&cache->sweepers_lock);
}

/* Returns true if any is still running. */
static bool join_ended_sweepers(struct descriptor_cache *cache)
{
	struct sweeper *next;

	pthread_mutex_lock(&cache->sweepers_lock);
	for (struct sweeper *sweeper = LIST_FIRST(&cache->sweepers); sweeper; sweeper = next) {
		next = LIST_NEXT(sweeper, link);
		if (sweeper->ended) {
			pthread_join(sweeper->thread, NULL);
			LIST_REMOVE(sweeper, link);
			free(sweeper);
		}
	}

	bool running = !LIST_EMPTY(&cache->sweepers);

	pthread_mutex_unlock(&cache->sweepers_lock);
	return running;
}

/* Starts a sweeper for each filesystem that has an expired descriptor. It waits for no disk. */
static void start_sweepers(struct descriptor_cache *cache, uint64_t now)
{
	const struct descriptor *member;

	join_ended_sweepers(cache);
	for (struct set *set = cache->sets; set < cache->sets + cache->set_count; set++) {
		if (!set->count)
			continue;
		pthread_mutex_lock(&set->lock.mutex);
		LIST_FOREACH (member, &set->members, link)
			if (!member->users && (member->invalid || member->expiry <= now))
				start_sweeper(cache,
					      (struct sweeper){
						      .cache = cache,
						      .filesystem = member->base.volume->filesystem,
						      .syncs = member->unsynced && !member->invalid,
						      .expired_by = now });
		pthread_mutex_unlock(&set->lock.mutex);
	}
}

static void on_timer(void *cache)
{
	start_sweepers(cache, monotonic_ms());
}

static void await_sweepers(struct descriptor_cache *cache, uint64_t until)
{
	while (join_ended_sweepers(cache) && monotonic_ms() < until)
		usleep(1000);
}

void descriptor_cache_close_idle(struct descriptor_cache *cache, const struct fsal_volume *volume)
{
	sweep(cache, volume->filesystem, UINT64_MAX, true);
	start_sweepers(cache, UINT64_MAX);
	await_sweepers(cache, monotonic_ms() + OTHERS_WAIT_MS);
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
	pthread_mutex_init(&cache->sweepers_lock, NULL);
	cache->timer =
		(struct periodic){ .interval_ms = SWEEP_MS, .task = on_timer, .context = cache };
	if (!periodic_start(&cache->timer, "descriptors")) {
		descriptor_cache_free(cache);
		return NULL;
	}
	return cache;
}

void descriptor_cache_free(struct descriptor_cache *cache)
{
	if (!cache)
		return;
	periodic_stop(&cache->timer);
	/* A sweeper that is running already leaves what had not expired when it began. */
	for (int round = 0; round < 2; round++) {
		start_sweepers(cache, UINT64_MAX);
		await_sweepers(cache, UINT64_MAX);
	}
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
