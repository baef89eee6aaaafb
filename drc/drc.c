/* Creating the cache, changing its settings while it serves, and freeing it. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "drc/internal.h"

enum {
	/* Most entries take 192 to 448 bytes, so a full cache has chains of 2 to 5. */
	AUTO_BYTES_PER_BUCKET = 1024,
	CROWDED_BYTES_PER_BUCKET = 32 * AUTO_BYTES_PER_BUCKET,
	EXPIRY_STEPS = 64,
	SHRINK_FAILURES_MAX = 64,
};

static uint32_t hash_size_of(const struct drc_config *config)
{
	uint64_t size = config->hash_size;

	if (size == DRC_HASH_SIZE_AUTO)
		size = config->max_bytes / AUTO_BYTES_PER_BUCKET;
	return size < DRC_HASH_SIZE_MAX ? (uint32_t)size : DRC_HASH_SIZE_MAX;
}

static void init_cpus(struct drc *drc)
{
	long processors = sysconf(_SC_NPROCESSORS_CONF);
	pthread_rwlockattr_t attributes;

	drc->cpu_count = processors > 0 && processors < CPUS_MAX ? (unsigned)processors : CPUS_MAX;

	/* Prefer writers, or a steady load would keep drc_configure() waiting for ever. */
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	for (unsigned i = 0; i < drc->cpu_count; i++) {
		pthread_rwlock_init(&drc->cpus[i].config_lock, &attributes);
		drc->cpus[i].eviction_cursor = i * (drc->table.size / drc->cpu_count);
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
	    !drc_table_init(&drc->table, hash_size_of(config))) {
		free(drc);
		return NULL;
	}
	drc->mode = config->mode;
	drc->max_bytes = config->max_bytes;
	drc->free_bytes = (int64_t)config->max_bytes;
	/* Start at random, so as not to reuse an id that is in the journal. 0 means no link. */
	drc->next_link_id = first_link_id / 2 + 1;
	pthread_mutex_init(&drc->admin_lock, NULL);
	init_cpus(drc);
	return drc;
}

void drc_free(struct drc *drc)
{
	if (!drc)
		return;
	drc_evict_expired(drc, drc->table.size, UINT64_MAX);
	drc_journal_close(drc->journal);
	drc_table_destroy(&drc->table);
	free(drc);
}

void drc_expire(struct drc *drc, uint64_t now)
{
	pthread_mutex_lock(&drc->admin_lock);
	drc_evict_expired(drc, (drc->table.size + EXPIRY_STEPS - 1) / EXPIRY_STEPS, now);
	drc_journal_tick(drc->journal);
	pthread_mutex_unlock(&drc->admin_lock);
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

/* If `spare` has buckets, moves the entries there and leaves the former table in its place. */
static void apply(struct drc *drc, const struct drc_config *config, struct table *spare)
{
	for (unsigned i = 0; i < drc->cpu_count; i++)
		pthread_rwlock_wrlock(&drc->cpus[i].config_lock);

	if (spare->buckets) {
		struct table former = drc->table;

		drc_table_move_entries(&former, spare);
		drc->table = *spare;
		*spare = former;
	}
	drc->mode = config->mode;
	drc->free_bytes += (int64_t)config->max_bytes - (int64_t)drc->max_bytes;
	drc->max_bytes = config->max_bytes;
	drc_budget_reclaim_credit(drc);

	for (unsigned i = 0; i < drc->cpu_count; i++)
		pthread_rwlock_unlock(&drc->cpus[i].config_lock);
}

/* What running calls still hold above the cap is evicted as they finish. */
static void shrink_to_cap(struct drc *drc)
{
	for (uint32_t failures = 0; drc->free_bytes < 0 && failures < SHRINK_FAILURES_MAX;) {
		struct access access = drc_access_begin(drc, 0);

		failures = drc_evict_batch(&access, access.cpu->heaviest_client) ? 0 : failures + 1;
		drc_access_end(&access);
	}
}

/* The former table is freed after apply(), so that calls do not have to wait for that. */
static void apply_and_free_former(struct drc *drc, const struct drc_config *config,
				  struct table *spare)
{
	apply(drc, config, spare);
	if (spare->buckets)
		tally_locks(spare, &drc->former_lock_stats);
	drc_table_destroy(spare);
}

/*
 * Each eviction pass walks a whole chain for a few victims, and new calls wait until the cache fits
 * its cap. With long chains, lowering the cap would stall them for seconds or minutes. So this
 * returns a larger table to shrink in, or one without buckets if none is needed or can be had.
 */
static struct table interim_table(const struct drc *drc, const struct drc_config *config)
{
	struct drc_config fitting = { .hash_size = DRC_HASH_SIZE_AUTO,
				      .max_bytes = drc_budget_bytes_used(drc) };
	struct table interim = { 0 };

	if (fitting.max_bytes > config->max_bytes &&
	    fitting.max_bytes / drc->table.size > CROWDED_BYTES_PER_BUCKET)
		drc_table_init(&interim, hash_size_of(&fitting));
	return interim;
}

bool drc_configure(struct drc *drc, const struct drc_config *config)
{
	struct table spare = { 0 };
	uint32_t size = hash_size_of(config);

	pthread_mutex_lock(&drc->admin_lock);
	struct table interim = interim_table(drc, config);
	bool possible =
		(size == drc->table.size && !interim.buckets) || drc_table_init(&spare, size);

	if (possible) {
		/* Shrink first: a table made for the lower cap would have very long chains. */
		apply_and_free_former(drc, config, &interim);
		if (config->mode == DRC_OFF) {
			drc_evict_expired(drc, drc->table.size, 0);
			drc_journal_clear(drc->journal);
		}
		shrink_to_cap(drc);
		if (spare.buckets)
			apply_and_free_former(drc, config, &spare);
	} else {
		drc_table_destroy(&interim);
	}
	pthread_mutex_unlock(&drc->admin_lock);
	return possible;
}
