/* The hash lists. */
#include <sys/mman.h>

#include "drc/internal.h"

enum {
	/* Past this length a chain's signatures say little, and are not worth a walk to refresh. */
	SIGNATURES_USEFUL = 16,
	HUGE_PAGE = 2 * 1024 * 1024,
	HUGE_TABLE_MAX = 10 * HUGE_PAGE,
};

void *map_zeroes(void *place, size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0);
	/* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
	void *pages = mmap(place, size, PROT_READ | PROT_WRITE, flags, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	return pages;
}

static size_t table_bytes(uint32_t size)
{
	size_t bytes = (size_t)size * (sizeof(struct bucket) + sizeof(bool));

	/* The kernel aligns a mapping for huge pages only if it is made of whole ones. */
	return bytes < HUGE_PAGE ? bytes : (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* Fresh pages are zero, which is an empty bucket, and take no memory until they are used. */
bool table_init(struct table *table, uint32_t size)
{
	struct bucket *buckets = map_zeroes(NULL, table_bytes(size));

	if (!buckets)
		return false;
	/* Every call goes to a random bucket. A larger table is likely to stay mostly empty. */
	if (table_bytes(size) <= HUGE_TABLE_MAX)
		madvise(buckets, size * sizeof(*buckets), MADV_HUGEPAGE);
	*table = (struct table){ buckets, (_Atomic bool *)(buckets + size), size };
	return true;
}

void table_destroy(struct table *table)
{
	if (table->buckets)
		munmap(table->buckets, table_bytes(table->size));
}

/* Nobody else may be using either table. */
void table_move(struct table *from, struct table *to)
{
	for (uint32_t i = 0; i < from->size; i++) {
		struct drc_entry *entry = from->occupied[i] ? from->buckets[i].newest : NULL;

		while (entry) {
			struct drc_entry *older = entry->older;

			chain_add(to, bucket_of(to, &entry->key), entry);
			entry = older;
		}
	}
}

/* The atomics are for readers that only want a hint, so the lock alone gives the order. */
static void set_chain(struct table *table, struct bucket *bucket, struct drc_entry *newest,
		      uint32_t length)
{
	if (!length != !bucket->length)
		table->occupied[bucket - table->buckets] = length > 0;
	atomic_store_explicit(&bucket->newest, newest, memory_order_relaxed);
	atomic_store_explicit(&bucket->length, length, memory_order_relaxed);
}

void chain_add(struct table *table, struct bucket *bucket, struct drc_entry *entry)
{
	uint32_t additions = atomic_load_explicit(&bucket->additions, memory_order_relaxed);

	atomic_store_explicit(&bucket->hints[additions % BUCKET_HINTS], entry,
			      memory_order_relaxed);
	atomic_store_explicit(&bucket->additions, additions + 1, memory_order_relaxed);
	entry->older = bucket->newest;
	bucket->signatures |= entry->signature;
	set_chain(table, bucket, entry, bucket->length + 1);
}

void chain_remove(struct table *table, struct bucket *bucket, struct drc_entry *entry)
{
	struct drc_entry *newest = bucket->newest;
	struct drc_entry **place = &newest;

	while (*place != entry)
		place = &(*place)->older;
	*place = entry->older;
	set_chain(table, bucket, newest, bucket->length - 1);

	if (bucket->length > SIGNATURES_USEFUL)
		return;
	bucket->signatures = 0;
	for (const struct drc_entry *left = newest; left; left = left->older)
		bucket->signatures |= left->signature;
}
