/* The cache as a whole: making it, retuning it, and reading its figures. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "drc/internal.h"

enum {
	/* An entry takes 192 to 448 bytes, so chains average 2 to 5 when the cache is full. */
	AUTO_BYTES_PER_BUCKET = 1024,
	CROWDED_BYTES_PER_BUCKET = 32 * AUTO_BYTES_PER_BUCKET,
	EXPIRY_STEPS = 64,
};

static uint32_t hash_size_of(const struct drc_config *config)
{
	uint64_t size = config->hash_size;

	if (size == DRC_HASH_SIZE_AUTO)
		size = config->max_bytes / AUTO_BYTES_PER_BUCKET;
	return size < DRC_HASH_SIZE_MAX ? (uint32_t)size : DRC_HASH_SIZE_MAX;
}

static void init_stripes(struct drc *drc)
{
	long processors = sysconf(_SC_NPROCESSORS_CONF);
	pthread_rwlockattr_t attributes;

	drc->stripe_count =
		processors > 0 && processors < STRIPES_MAX ? (unsigned)processors : STRIPES_MAX;

	/* Or steady load would keep drc_configure() out for ever. */
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	for (unsigned i = 0; i < drc->stripe_count; i++) {
		pthread_rwlock_init(&drc->stripes[i].gate, &attributes);
		drc->stripes[i].hand = i * (drc->table.size / drc->stripe_count);
	}
	pthread_rwlockattr_destroy(&attributes);
}

struct drc *drc_new(const struct drc_config *config)
{
	struct drc *drc = aligned_alloc(alignof(struct drc), sizeof(*drc));
	uint64_t first_link_id;

	if (!drc)
		return NULL;
	memset(drc, 0, sizeof(*drc));
	if (getentropy(drc->secret, SECRET_SIZE) != 0 ||
	    getentropy(&first_link_id, sizeof(first_link_id)) != 0 ||
	    !table_init(&drc->table, hash_size_of(config))) {
		free(drc);
		return NULL;
	}
	drc->mode = config->mode;
	drc->max_bytes = config->max_bytes;
	drc->pool = (int64_t)config->max_bytes;
	/* Ids in the journal from earlier runs must not recur, and 0 means none. */
	drc->next_link_id = first_link_id / 2 + 1;
	pthread_mutex_init(&drc->tuning, NULL);
	init_stripes(drc);
	return drc;
}

/* The caller holds `tuning`. */
static void sweep(struct drc *drc, uint32_t buckets, uint64_t now)
{
	for (uint32_t i = 0; i < buckets; i++) {
		drc->expiry_hand = (drc->expiry_hand + 1) % drc->table.size;
		if (drc->table.occupied[drc->expiry_hand]) {
			struct visit visit = enter(drc, now);

			trim_expired(&visit, &drc->table.buckets[drc->expiry_hand]);
			leave(&visit);
		}
	}
}

void drc_free(struct drc *drc)
{
	if (!drc)
		return;
	sweep(drc, drc->table.size, UINT64_MAX);
	journal_close(drc->journal);
	table_destroy(&drc->table);
	free(drc);
}

void drc_expire(struct drc *drc, uint64_t now)
{
	pthread_mutex_lock(&drc->tuning);
	sweep(drc, (drc->table.size + EXPIRY_STEPS - 1) / EXPIRY_STEPS, now);
	pthread_mutex_unlock(&drc->tuning);
}

bool drc_is_off(const struct drc *drc)
{
	return drc->mode == DRC_OFF;
}

static void tally_locks(const struct table *table, struct lock_stats *total)
{
	for (uint32_t i = 0; i < table->size; i++)
		counted_mutex_tally(&table->buckets[i].lock, total);
}

/* Leaves the former table in `spare`, if that holds a new one. */
static void apply(struct drc *drc, const struct drc_config *config, struct table *spare)
{
	for (unsigned i = 0; i < drc->stripe_count; i++)
		pthread_rwlock_wrlock(&drc->stripes[i].gate);

	if (spare->buckets) {
		struct table former = drc->table;

		table_move(&former, spare);
		drc->table = *spare;
		*spare = former;
	}
	drc->mode = config->mode;
	drc->pool += (int64_t)config->max_bytes - (int64_t)drc->max_bytes;
	drc->max_bytes = config->max_bytes;
	budget_recall(drc);

	for (unsigned i = 0; i < drc->stripe_count; i++)
		pthread_rwlock_unlock(&drc->stripes[i].gate);
}

/* What running calls still hold above the cap is trimmed as they finish. */
static void shrink_to_cap(struct drc *drc)
{
	for (uint32_t fruitless = 0; drc->pool < 0 && fruitless < EXPIRY_STEPS;) {
		struct visit visit = enter(drc, 0);

		fruitless = trim(&visit, visit.stripe->heaviest) ? 0 : fruitless + 1;
		leave(&visit);
	}
}

/* Moves the entries to `spare` too, unless that is empty. */
static void apply_and_retire(struct drc *drc, const struct drc_config *config, struct table *spare)
{
	apply(drc, config, spare);
	if (spare->buckets)
		tally_locks(spare, &drc->retired_locks);
	table_destroy(spare);
}

/*
 * Each trim walks a whole chain for a few victims, so shrinking in long chains would take minutes.
 * Gives a table to shrink in, or an empty one.
 */
static struct table interim_table(const struct drc *drc, const struct drc_config *config)
{
	struct drc_config fitting = { .hash_size = DRC_HASH_SIZE_AUTO,
				      .max_bytes = budget_spent(drc) };
	struct table interim = { 0 };

	if (fitting.max_bytes > config->max_bytes &&
	    fitting.max_bytes / drc->table.size > CROWDED_BYTES_PER_BUCKET)
		table_init(&interim, hash_size_of(&fitting));
	return interim;
}

bool drc_configure(struct drc *drc, const struct drc_config *config)
{
	struct table spare = { 0 };
	uint32_t size = hash_size_of(config);

	pthread_mutex_lock(&drc->tuning);
	struct table interim = interim_table(drc, config);
	bool possible = (size == drc->table.size && !interim.buckets) || table_init(&spare, size);

	if (possible) {
		/* Shrink first: a table made for the lower cap would have very long chains. */
		apply_and_retire(drc, config, &interim);
		if (config->mode == DRC_OFF) {
			sweep(drc, drc->table.size, 0);
			journal_clear(drc->journal);
		}
		shrink_to_cap(drc);
		if (spare.buckets)
			apply_and_retire(drc, config, &spare);
	} else {
		table_destroy(&interim);
	}
	pthread_mutex_unlock(&drc->tuning);
	return possible;
}

static struct drc_bucket tally_bucket(const struct table *table, uint32_t index,
				      struct drc_stats *stats)
{
	struct drc_bucket bucket = { index, table->size, table->buckets[index].length, { 0 } };

	counted_mutex_tally(&table->buckets[index].lock, &bucket.lock);
	lock_stats_add(&stats->lock, &bucket.lock);
	stats->entries += bucket.length;
	if (bucket.length > stats->longest_chain)
		stats->longest_chain = bucket.length;
	return bucket;
}

static void tally_stripe(const struct stripe *stripe, struct drc_stats *stats)
{
	stats->hits += stripe->hits;
	stats->misses += stripe->misses;
	stats->in_progress_hits += stripe->in_progress_hits;
	stats->early_evictions += stripe->early_evictions;
	stats->evictions += stripe->evictions;
	stats->expirations += stripe->expirations;
	stats->waits += stripe->waits;
}

struct drc_stats drc_survey(struct drc *drc,
			    void (*visit)(void *context, const struct drc_bucket *bucket),
			    void *context)
{
	pthread_mutex_lock(&drc->tuning);
	struct drc_stats stats = {
		.mode = drc->mode,
		.hash_size = drc->table.size,
		.bytes = budget_spent(drc),
		.max_bytes = drc->max_bytes,
		.lock = drc->retired_locks,
	};

	counted_mutex_tally(&drc->single_lock, &stats.lock);
	for (uint32_t i = 0; i < drc->table.size; i++) {
		struct drc_bucket bucket = tally_bucket(&drc->table, i, &stats);

		if (visit)
			visit(context, &bucket);
	}
	for (unsigned i = 0; i < drc->stripe_count; i++)
		tally_stripe(&drc->stripes[i], &stats);
	pthread_mutex_unlock(&drc->tuning);
	return stats;
}

struct drc_stats drc_stats(struct drc *drc)
{
	return drc_survey(drc, NULL, NULL);
}
