/*
 * Making room. A list of all entries by age would need a lock that every call shares, so eviction
 * works on samples instead.
 *
 * Each CPU has a cursor that goes round the table. The hash spreads clients and ages evenly, so a
 * few neighbouring chains are a fair sample of the whole cache. One pass sorts the entries of a
 * sample into classes, and evicts the older half of the most expendable class.
 */
#include <string.h>

#include "drc/internal.h"

enum {
	VICTIMS_MAX = 16,
	SAMPLE_WANTED = 2 * VICTIMS_MAX, /* entries of the most expendable class */
	SAMPLE_MAX = 256, /* entries of any class */
	DELIVERED_SHARE = 8, /* see class_to_evict() */
	PREFETCH_AHEAD = 6, /* buckets */
	FAILED_PASSES_MAX = 8,
};

/* From least to most expendable. HEAVY and LIGHT describe the client: see is_heavy(). */
enum entry_class {
	LIGHT_UNDELIVERED,
	LIGHT_DELIVERED,
	HEAVY_UNDELIVERED,
	HEAVY_DELIVERED,
	EXPIRED,
	CLASSES,
};

/* Once the bucket is unlocked, `entry` may have been freed: compare it, but do not follow it. */
struct victim {
	struct bucket *bucket;
	const struct drc_entry *entry;
	uint64_t time;
};

struct sample {
	const struct access *access;
	uint32_t highest_usage;
	uint32_t last_client; /* with last_usage, saves asking again about the same client */
	uint32_t last_usage;
	unsigned seen;
	bool heavy_running; /* a heavy client has a running call, which can soon be evicted */
	enum entry_class class; /* the most expendable so far */
	unsigned in_class[CLASSES];
	struct victim (*oldest)[VICTIMS_MAX]; /* of each class, oldest first */
};

/* A client is heavy if it uses more than half as much as the heaviest client seen so far. */
static bool is_heavy(struct sample *sample, uint32_t client_hash)
{
	if (client_hash != sample->last_client) {
		sample->last_client = client_hash;
		sample->last_usage = drc_budget_client_usage(sample->access->drc, client_hash);
	}
	if (sample->last_usage > sample->highest_usage) {
		/* The clients that counted as heavy so far are now light, so start again. */
		if (sample->last_usage / 2 >= sample->highest_usage && sample->class != EXPIRED) {
			sample->class = LIGHT_UNDELIVERED;
			memset(sample->in_class, 0, sizeof(sample->in_class));
		}
		sample->highest_usage = sample->last_usage;
		sample->access->cpu->heaviest_client = client_hash;
	}
	return sample->last_usage > sample->highest_usage / 2;
}

static enum entry_class classify(struct sample *sample, const struct drc_entry *entry)
{
	if (drc_entry_is_expired(entry, sample->access->now))
		return EXPIRED;
	if (is_heavy(sample, entry->client_hash))
		return drc_entry_is_delivered(entry) ? HEAVY_DELIVERED : HEAVY_UNDELIVERED;
	return drc_entry_is_delivered(entry) ? LIGHT_DELIVERED : LIGHT_UNDELIVERED;
}

static void add_to_sample(struct sample *sample, struct bucket *bucket,
			  const struct drc_entry *entry)
{
	enum entry_class class = classify(sample, entry);

	/* class_to_evict() chooses only between the top class and the one below it. */
	if (class + 1 < sample->class)
		return;
	if (class > sample->class)
		sample->class = class;

	struct victim *oldest = sample->oldest[class];
	unsigned earlier = sample->in_class[class]++;
	unsigned rank = earlier < VICTIMS_MAX ? earlier : VICTIMS_MAX;

	for (; rank > 0 && oldest[rank - 1].time > entry->time; rank--)
		if (rank < VICTIMS_MAX)
			oldest[rank] = oldest[rank - 1];
	if (rank < VICTIMS_MAX)
		oldest[rank] = (struct victim){ bucket, entry, entry->time };
}

static void sample_chain(struct sample *sample, struct bucket *bucket)
{
	struct counted_mutex *lock = drc_lock_of(sample->access->drc, bucket);

	counted_mutex_lock(lock);
	for (const struct drc_entry *entry = bucket->head; entry; entry = entry->next) {
		sample->seen++;
		if (!entry->running)
			add_to_sample(sample, bucket, entry);
		else if (is_heavy(sample, entry->client_hash))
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
	const struct table *table = &sample->access->drc->table;
	struct per_cpu *cpu = sample->access->cpu;
	uint32_t cursor = cpu->eviction_cursor % table->size;

	for (uint32_t step = 0; step < table->size && !sample_suffices(sample); step++) {
		if (table->occupied[cursor]) {
			if (cursor + 2 * PREFETCH_AHEAD < table->size) {
				drc_bucket_prefetch(&table->buckets[cursor + 2 * PREFETCH_AHEAD]);
				__builtin_prefetch(table->buckets[cursor + PREFETCH_AHEAD].head, 1);
			}
			sample_chain(sample, &table->buckets[cursor]);
		}
		cursor = cursor + 1 < table->size ? cursor + 1 : 0;
	}
	cpu->eviction_cursor = cursor;
}

/* Returns the bytes freed: none if the victim has gone, or been asked for, since it was seen. */
static uint32_t evict_victim(const struct access *access, const struct victim *victim)
{
	struct counted_mutex *lock = drc_lock_of(access->drc, victim->bucket);

	counted_mutex_lock(lock);
	struct drc_entry *entry = victim->bucket->head;

	while (entry && (entry != victim->entry || entry->running || entry->time != victim->time))
		entry = entry->next;
	if (entry)
		drc_chain_remove(&access->drc->table, victim->bucket, entry);
	counted_mutex_unlock(lock);

	if (!entry)
		return 0;

	uint32_t size = entry->size;

	/* The allocator will give this memory to one of the next calls, which will write it. */
	for (uint32_t offset = CACHE_LINE; offset < size && offset < DRC_RESERVED_REPLY_MAX;
	     offset += CACHE_LINE)
		__builtin_prefetch((const char *)entry + offset, 1);
	drc_entry_discard(access, entry);
	return size;
}

/*
 * A delivered reply may still be retried. If such replies always went first, then in a cache full
 * of undelivered ones each would be evicted almost at once. So they go first only while they are
 * at least one in DELIVERED_SHARE.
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

bool drc_evict_batch(const struct access *access, uint32_t client_hash)
{
	uint32_t heaviest_client = access->cpu->heaviest_client;
	uint32_t usage = drc_budget_client_usage(access->drc, heaviest_client);
	struct victim oldest[CLASSES][VICTIMS_MAX]; /* outside `sample`, to save zeroing it */
	struct sample sample = { .access = access,
				 .highest_usage = usage,
				 .last_client = heaviest_client,
				 .last_usage = usage,
				 .oldest = oldest };

	/* The client that needs the room is the most likely to be the heaviest. */
	is_heavy(&sample, client_hash);
	take_sample(&sample);

	/* A heavy client waits for running calls to finish, and spares light clients' replies. */
	if (sample.class < HEAVY_UNDELIVERED && sample.heavy_running &&
	    is_heavy(&sample, client_hash))
		return false;

	enum entry_class class = class_to_evict(&sample);
	unsigned victims = (sample.in_class[class] + 1) / 2;
	int64_t wanted = drc_budget_batch_size(access->drc);

	for (unsigned i = 0; i < victims && i < VICTIMS_MAX && wanted > 0; i++)
		wanted -= evict_victim(access, &oldest[class][i]);
	return victims > 0;
}

/* Takes the bytes as they are freed, or other calls would use them up before there were enough. */
bool drc_evict_and_charge(const struct access *access, uint32_t client_hash, uint32_t bytes)
{
	uint32_t taken = drc_budget_take_some(access, bytes);

	for (int failures = 0; taken < bytes && failures < FAILED_PASSES_MAX;) {
		drc_budget_reclaim_credit(access->drc);
		taken += drc_budget_take_some(access, bytes - taken);
		if (taken < bytes)
			failures = drc_evict_batch(access, client_hash) ? 0 : failures + 1;
	}
	if (taken < bytes)
		drc_budget_give_back(access, taken);
	else
		drc_budget_assign(access, client_hash, bytes);
	return taken == bytes;
}

/* Expiry is not a client's call, so it takes the mutex without adding to the lock's counters. */
static void expire_chain(const struct access *access, struct bucket *bucket)
{
	pthread_mutex_t *mutex = &drc_lock_of(access->drc, bucket)->mutex;
	struct drc_entry *next;

	pthread_mutex_lock(mutex);
	for (struct drc_entry *entry = bucket->head; entry; entry = next) {
		next = entry->next;
		if (drc_entry_is_expired(entry, access->now) ||
		    (access->drc->mode == DRC_OFF && !entry->running)) {
			drc_chain_remove(&access->drc->table, bucket, entry);
			drc_entry_discard(access, entry);
		}
	}
	pthread_mutex_unlock(mutex);
}

void drc_evict_expired(struct drc *drc, uint32_t bucket_count, uint64_t now)
{
	for (uint32_t i = 0; i < bucket_count; i++) {
		drc->expiry_cursor = (drc->expiry_cursor + 1) % drc->table.size;
		if (drc->table.occupied[drc->expiry_cursor]) {
			struct access access = drc_access_begin(drc, now);

			expire_chain(&access, &drc->table.buckets[drc->expiry_cursor]);
			drc_access_end(&access);
		}
	}
}
