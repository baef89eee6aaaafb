/*
 * Making room, with no list of all entries in order of age.
 *
 * Each stripe's hand goes round the table. The hash spreads clients and ages evenly, so a few
 * neighbouring chains are a fair sample of the whole cache: a trim ranks the entries in such a
 * sample and evicts the older half of the most expendable class.
 */
#include <string.h>

#include "drc/internal.h"

enum {
	VICTIMS_MAX = 16,
	SAMPLE_WANTED = 2 * VICTIMS_MAX, /* entries of the most expendable class */
	SAMPLE_MAX = 256, /* entries of any class */
	DELIVERED_SHARE = 8, /* see class_to_evict() */
	PREFETCH_AHEAD = 6,
	FAILED_TRIMS_MAX = 8,
};

/* From least to most expendable. */
enum entry_class {
	LIGHT_UNDELIVERED,
	LIGHT_DELIVERED,
	HEAVY_UNDELIVERED,
	HEAVY_DELIVERED,
	EXPIRED,
	CLASSES,
};

/* Once its bucket is unlocked, `entry` is only a number to compare. */
struct victim {
	struct bucket *bucket;
	const struct drc_entry *entry;
	uint64_t time;
};

struct sample {
	const struct visit *visit;
	uint32_t most_held;
	uint32_t last_account;
	uint32_t last_held;
	unsigned seen;
	bool heavy_running; /* such an entry will soon be one to evict */
	enum entry_class class; /* the most expendable so far */
	unsigned in_class[CLASSES];
	struct victim (*oldest)[VICTIMS_MAX]; /* of each class, oldest first */
};

/* A client is heavy if it holds more than half as much as the heaviest known. */
static bool is_heavy(struct sample *sample, uint32_t account)
{
	if (account != sample->last_account) {
		sample->last_account = account;
		sample->last_held = budget_holdings(sample->visit->drc, account);
	}
	if (sample->last_held > sample->most_held) {
		/* All that has counted as heavy so far may now be light. */
		if (sample->last_held / 2 >= sample->most_held && sample->class != EXPIRED) {
			sample->class = LIGHT_UNDELIVERED;
			memset(sample->in_class, 0, sizeof(sample->in_class));
		}
		sample->most_held = sample->last_held;
		sample->visit->stripe->heaviest = account;
	}
	return sample->last_held > sample->most_held / 2;
}

static enum entry_class classify(struct sample *sample, const struct drc_entry *entry)
{
	if (entry_expired(entry, sample->visit->now))
		return EXPIRED;
	if (is_heavy(sample, entry->account))
		return entry_delivered(entry) ? HEAVY_DELIVERED : HEAVY_UNDELIVERED;
	return entry_delivered(entry) ? LIGHT_DELIVERED : LIGHT_UNDELIVERED;
}

static void consider(struct sample *sample, struct bucket *bucket, const struct drc_entry *entry)
{
	enum entry_class class = classify(sample, entry);

	if (class + 1 < sample->class)
		return;
	if (class > sample->class)
		sample->class = class;

	struct victim *oldest = sample->oldest[class];
	unsigned earlier = sample->in_class[class]++;
	unsigned place = earlier < VICTIMS_MAX ? earlier : VICTIMS_MAX;

	for (; place > 0 && oldest[place - 1].time > entry->time; place--)
		if (place < VICTIMS_MAX)
			oldest[place] = oldest[place - 1];
	if (place < VICTIMS_MAX)
		oldest[place] = (struct victim){ bucket, entry, entry->time };
}

static void sample_chain(struct sample *sample, struct bucket *bucket)
{
	struct counted_mutex *lock = lock_of(sample->visit->drc, bucket);

	counted_mutex_lock(lock);
	for (const struct drc_entry *entry = bucket->newest; entry; entry = entry->older) {
		sample->seen++;
		if (!entry->running)
			consider(sample, bucket, entry);
		else if (is_heavy(sample, entry->account))
			sample->heavy_running = true;
	}
	counted_mutex_unlock(lock);
}

static bool sample_suffices(const struct sample *sample)
{
	return sample->seen >= SAMPLE_MAX || (sample->class >= HEAVY_UNDELIVERED &&
					      sample->in_class[sample->class] >= SAMPLE_WANTED);
}

static void take_sample(struct sample *sample)
{
	const struct table *table = &sample->visit->drc->table;
	struct stripe *stripe = sample->visit->stripe;
	uint32_t hand = stripe->hand % table->size;

	for (uint32_t step = 0; step < table->size && !sample_suffices(sample); step++) {
		if (table->occupied[hand]) {
			if (hand + 2 * PREFETCH_AHEAD < table->size) {
				prefetch_bucket(&table->buckets[hand + 2 * PREFETCH_AHEAD]);
				prefetch_chain(&table->buckets[hand + PREFETCH_AHEAD]);
			}
			sample_chain(sample, &table->buckets[hand]);
		}
		hand = hand + 1 < table->size ? hand + 1 : 0;
	}
	stripe->hand = hand;
}

void trim_discard(const struct visit *visit, struct drc_entry *entry)
{
	if (entry_expired(entry, visit->now)) {
		count(&visit->stripe->expirations);
	} else {
		count(&visit->stripe->evictions);
		if (!entry_delivered(entry))
			count(&visit->stripe->early_evictions);
	}
	entry_free(visit, entry);
}

/* Returns the bytes freed: none if the victim has gone, or been asked for, since it was seen. */
static uint32_t evict(const struct visit *visit, const struct victim *victim)
{
	struct counted_mutex *lock = lock_of(visit->drc, victim->bucket);

	counted_mutex_lock(lock);
	struct drc_entry *entry = victim->bucket->newest;

	while (entry && (entry != victim->entry || entry->running || entry->time != victim->time))
		entry = entry->older;
	if (entry)
		chain_remove(&visit->drc->table, victim->bucket, entry);
	counted_mutex_unlock(lock);

	if (!entry)
		return 0;

	uint32_t size = entry->size;

	/* The allocator gives this memory to one of the next calls, which then finds it at hand. */
	for (uint32_t offset = CACHE_LINE; offset < size && offset < DRC_RESERVED_REPLY_MAX;
	     offset += CACHE_LINE)
		__builtin_prefetch((const char *)entry + offset, 1);
	trim_discard(visit, entry);
	return size;
}

/*
 * A delivered reply may still be asked for. Where such replies are rare, all of them are new, and
 * evicting them first would leave them no time at all. So they keep a share.
 */
static enum entry_class class_to_evict(const struct sample *sample)
{
	enum entry_class class = sample->class;

	if (class != HEAVY_DELIVERED && class != LIGHT_DELIVERED)
		return class;

	unsigned delivered = sample->in_class[class];
	unsigned all = delivered + sample->in_class[class - 1];

	return delivered * DELIVERED_SHARE < all ? class - 1 : class;
}

/* Frees up to a batch of bytes. False if it saw nothing that may be evicted. */
bool trim(const struct visit *visit, uint32_t for_account)
{
	uint32_t heaviest = visit->stripe->heaviest;
	uint32_t held = budget_holdings(visit->drc, heaviest);
	struct victim oldest[CLASSES][VICTIMS_MAX]; /* apart, so that it need not be cleared */
	struct sample sample = { .visit = visit,
				 .most_held = held,
				 .last_account = heaviest,
				 .last_held = held,
				 .oldest = oldest };

	/* A flooder is best known by its own calls. */
	is_heavy(&sample, for_account);
	take_sample(&sample);

	/* It waits for its own calls to finish, rather than take a quiet client's replies. */
	if (sample.class < HEAVY_UNDELIVERED && sample.heavy_running &&
	    is_heavy(&sample, for_account))
		return false;

	enum entry_class class = class_to_evict(&sample);
	unsigned victims = (sample.in_class[class] + 1) / 2;
	int64_t wanted = budget_batch(visit->drc);

	for (unsigned i = 0; i < victims && i < VICTIMS_MAX && wanted > 0; i++)
		wanted -= evict(visit, &oldest[class][i]);
	return victims > 0;
}

/*
 * Like budget_spend(), but evicts as much as it takes. The bytes are collected as they are freed,
 * or else other calls would use them up before there were enough.
 */
bool trim_and_spend(const struct visit *visit, uint32_t account, uint32_t bytes)
{
	uint32_t taken = budget_take_some(visit, bytes);

	for (int failures = 0; taken < bytes && failures < FAILED_TRIMS_MAX;) {
		budget_recall(visit->drc);
		taken += budget_take_some(visit, bytes - taken);
		if (taken < bytes)
			failures = trim(visit, account) ? 0 : failures + 1;
	}
	if (taken < bytes)
		budget_give_back(visit, taken);
	else
		budget_assign(visit, account, bytes);
	return taken == bytes;
}

/* Housekeeping is not a call, so it stays out of the lock's counters. */
void trim_expired(const struct visit *visit, struct bucket *bucket)
{
	pthread_mutex_t *mutex = &lock_of(visit->drc, bucket)->mutex;
	struct drc_entry *older;

	pthread_mutex_lock(mutex);
	for (struct drc_entry *entry = bucket->newest; entry; entry = older) {
		older = entry->older;
		if (entry_expired(entry, visit->now) ||
		    (visit->drc->mode == DRC_OFF && !entry->running)) {
			chain_remove(&visit->drc->table, bucket, entry);
			trim_discard(visit, entry);
		}
	}
	pthread_mutex_unlock(mutex);
}
