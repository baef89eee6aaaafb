/* The hash table: an array of buckets, each with a chain of entries. */
#include <sys/mman.h>

#include "drc/internal.h"

enum {
	/* A longer chain's filter has most bits set, so rebuilding it is not worth a walk. */
	FILTER_USEFUL_MAX = 16,
	HUGE_PAGE = 2 * 1024 * 1024,
	HUGE_TABLE_MAX = 10 * HUGE_PAGE,
};

void *drc_map_zeroes(void *address, size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
	/* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
	void *pages = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);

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
bool drc_table_init(struct table *table, uint32_t size)
{
	struct bucket *buckets = drc_map_zeroes(NULL, table_bytes(size));

	if (!buckets)
		return false;
	/* Huge pages save TLB misses, but would waste memory in a very large, sparse table. */
	if (table_bytes(size) <= HUGE_TABLE_MAX)
		madvise(buckets, size * sizeof(*buckets), MADV_HUGEPAGE);
	*table = (struct table){ buckets, (_Atomic bool *)(buckets + size), size };
	return true;
}

void drc_table_destroy(struct table *table)
{
	if (table->buckets)
		munmap(table->buckets, table_bytes(table->size));
}

void drc_table_move_entries(struct table *from, struct table *to)
{
	for (uint32_t i = 0; i < from->size; i++) {
		struct drc_entry *entry = from->occupied[i] ? from->buckets[i].head : NULL;

		while (entry) {
			struct drc_entry *next = entry->next;

			drc_chain_add(to, drc_bucket_of(to, &entry->key), entry);
			entry = next;
		}
	}
}

/* Relaxed stores are enough: whoever reads these without the lock needs only an estimate. */
static void set_chain(struct table *table, struct bucket *bucket, struct drc_entry *head,
		      uint32_t length)
{
	if (!length != !bucket->length)
		table->occupied[bucket - table->buckets] = length > 0;
	atomic_store_explicit(&bucket->head, head, memory_order_relaxed);
	atomic_store_explicit(&bucket->length, length, memory_order_relaxed);
}

void drc_chain_add(struct table *table, struct bucket *bucket, struct drc_entry *entry)
{
	entry->next = bucket->head;
	bucket->filter |= entry->filter_bits;
	set_chain(table, bucket, entry, bucket->length + 1);
}

void drc_chain_remove(struct table *table, struct bucket *bucket, struct drc_entry *entry)
{
	struct drc_entry *head = bucket->head;
	struct drc_entry **pointer = &head;

	while (*pointer != entry)
		pointer = &(*pointer)->next;
	*pointer = entry->next;
	set_chain(table, bucket, head, bucket->length - 1);

	if (bucket->length > FILTER_USEFUL_MAX)
		return;
	bucket->filter = 0;
	for (const struct drc_entry *left = head; left; left = left->next)
		bucket->filter |= left->filter_bits;
}
