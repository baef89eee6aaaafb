/* Adding up the counters of the buckets and the CPUs. */
#include "drc/internal.h"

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

static void tally_cpu(const struct per_cpu *cpu, struct drc_stats *stats)
{
	stats->hits += cpu->hits;
	stats->misses += cpu->misses;
	stats->in_progress_hits += cpu->in_progress_hits;
	stats->early_evictions += cpu->early_evictions;
	stats->evictions += cpu->evictions;
	stats->expirations += cpu->expirations;
	stats->waits += cpu->waits;
	stats->long_search_ns += cpu->long_search_ns;
}

struct drc_stats drc_survey(struct drc *drc,
			    void (*visit)(void *context, const struct drc_bucket *bucket),
			    void *context)
{
	pthread_mutex_lock(&drc->admin_lock);
	struct drc_stats stats = {
		.mode = drc->mode,
		.hash_size = drc->table.size,
		.bytes = drc_budget_bytes_used(drc),
		.max_bytes = drc->max_bytes,
		.lock = drc->former_lock_stats,
	};

	counted_mutex_tally(&drc->single_lock, &stats.lock);
	for (uint32_t i = 0; i < drc->table.size; i++) {
		struct drc_bucket bucket = tally_bucket(&drc->table, i, &stats);

		if (visit)
			visit(context, &bucket);
	}
	for (unsigned i = 0; i < drc->cpu_count; i++)
		tally_cpu(&drc->cpus[i], &stats);
	pthread_mutex_unlock(&drc->admin_lock);
	return stats;
}

struct drc_stats drc_stats(struct drc *drc)
{
	return drc_survey(drc, NULL, NULL);
}
