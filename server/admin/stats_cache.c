/* The figures of the duplicate-request cache, as a whole and by bucket. */
#include <stdio.h>
#include <stdlib.h>

#include "server/admin/stats.h"
#include "server/base/memory.h"

/* Chain lengths are grouped as 0, 1, 2, 3-4, 5-8 and so on. The last class has no upper limit. */
enum {
	LENGTH_CLASSES = 13
};

struct survey {
	uint64_t by_length[LENGTH_CLASSES];
	struct drc_bucket *hottest; /* has room for twice as many as are wanted */
	size_t count;
	size_t wanted;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int hottest_first(const void *first, const void *second)
{
	const struct drc_bucket *a = first;
	const struct drc_bucket *b = second;
	int order = compare_numbers(b->lock.wait_ns, a->lock.wait_ns);

	if (!order)
		order = compare_numbers(b->lock.acquisitions, a->lock.acquisitions);
	if (!order)
		order = compare_numbers(b->length, a->length);
	return order ? order : compare_numbers(a->index, b->index);
}

static void keep_hottest(struct survey *survey)
{
	qsort(survey->hottest, survey->count, sizeof(*survey->hottest), hottest_first);
	if (survey->count > survey->wanted)
		survey->count = survey->wanted;
}

static unsigned class_of(uint32_t length)
{
	unsigned class = length < 2 ? length : 33 - (unsigned)__builtin_clz(length - 1);

	return class < LENGTH_CLASSES ? class : LENGTH_CLASSES - 1;
}

static void survey_bucket(void *context, const struct drc_bucket *bucket)
{
	struct survey *survey = context;

	survey->by_length[class_of(bucket->length)]++;
	if (!bucket->length && !bucket->lock.acquisitions)
		return;
	survey->hottest[survey->count++] = *bucket;
	if (survey->count > 2 * survey->wanted)
		keep_hottest(survey);
}

static void put_chains(const struct section *cache, const struct survey *survey)
{
	struct section chains = report_group(cache, "chains");

	for (unsigned class = 0; class < LENGTH_CLASSES; class ++) {
		unsigned most = class ? 1U << (class - 1) : 0;
		char lengths[24];

		if (class == LENGTH_CLASSES - 1)
			snprintf(lengths, sizeof(lengths), "%u+", most / 2 + 1);
		else if (most > 2)
			snprintf(lengths, sizeof(lengths), "%u-%u", most / 2 + 1, most);
		else
			snprintf(lengths, sizeof(lengths), "%u", most);

		struct section item = report_item(&chains, "length", lengths);

		report_gauge(&item, "buckets", survey->by_length[class],
			     "Buckets with so many entries.");
	}
}

static void put_hottest(const struct section *cache, const struct survey *survey)
{
	struct section hottest = report_group(cache, "hottest");

	for (size_t i = 0; i < survey->count; i++) {
		char index[12];

		snprintf(index, sizeof(index), "%u", survey->hottest[i].index);

		struct section item = report_item(&hottest, "bucket", index);

		report_gauge(&item, "entries", survey->hottest[i].length,
			     "The length of the bucket's chain.");
		report_lock(&item, &survey->hottest[i].lock);
	}
}

static void put_totals(const struct section *cache, struct drc_stats stats)
{
	static const char *const modes[] = {
		[DRC_SHARDED] = "sharded", [DRC_SINGLE] = "single", [DRC_OFF] = "off"
	};

	report_word(cache, "mode", modes[stats.mode], "How the cache is locked.");
	report_gauge(cache, "hash_size", stats.hash_size, "Buckets.");
	report_gauge(cache, "entries", stats.entries, "Calls that are remembered.");
	report_gauge(cache, "bytes", stats.bytes, "The memory that they take.");
	report_gauge(cache, "max_bytes", stats.max_bytes, "The cap on that.");
	report_counter(cache, "hits", stats.hits, "Retries of finished calls.");
	report_counter(cache, "misses", stats.misses, "New calls.");
	report_counter(cache, "in_progress_hits", stats.in_progress_hits,
		       "Retries of running calls.");
	report_counter(cache, "evictions", stats.evictions, "Replies given up for room.");
	report_counter(cache, "early_evictions", stats.early_evictions,
		       "Those not yet acknowledged.");
	report_counter(cache, "expirations", stats.expirations, "Replies given up for their age.");
	report_counter(cache, "waits", stats.waits,
		       "Tries that waited for room or an acknowledgement.");
	report_gauge(cache, "longest_chain", stats.longest_chain,
		     "The most entries in one bucket.");
	report_counter(cache, "long_search_ns", stats.long_search_ns,
		       "Time spent searching long hash chains.");
	report_lock(cache, &stats.lock);
}

void stats_cache_put(const struct section *section, struct drc *drc, uint32_t hottest)
{
	struct survey survey = { .hottest = must_calloc(2 * (size_t)hottest + 1,
							sizeof(struct drc_bucket)),
				 .wanted = hottest };
	struct section cache = report_group(section, "drc");

	put_totals(&cache, drc_survey(drc, survey_bucket, &survey));
	keep_hottest(&survey);
	put_chains(&cache, &survey);
	put_hottest(&cache, &survey);
	free(survey.hottest);
}

struct heat {
	struct lock_stats *cells;
	uint32_t count;
};

static void add_to_cell(void *context, const struct drc_bucket *bucket)
{
	struct heat *heat = context;

	if (heat->count > bucket->hash_size)
		heat->count = bucket->hash_size;

	struct lock_stats *cell =
		&heat->cells[(uint64_t)bucket->index * heat->count / bucket->hash_size];

	lock_stats_add(cell, &bucket->lock);
}

json_t *stats_cache_heat(struct drc *drc, uint32_t cells)
{
	struct heat heat = { must_calloc(cells, sizeof(*heat.cells)), cells };
	json_t *list = must(json_array());

	drc_survey(drc, add_to_cell, &heat);
	for (const struct lock_stats *cell = heat.cells; cell < heat.cells + heat.count; cell++)
		json_array_append_new(list, json_pack("[III]", (json_int_t)cell->acquisitions,
						      (json_int_t)cell->contended,
						      (json_int_t)cell->wait_ns));
	free(heat.cells);
	return list;
}
