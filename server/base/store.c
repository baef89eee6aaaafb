/* Saving and dropping records. The order of the writes is what makes each step atomic. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/base/store_format.h"

enum {
	GROWTH = 16 * 1024, /* cells of this size or more are rare, and all in the first stripe */
};

static_assert(STORE_RECORD_MAX + sizeof(struct store_cell) <= SMALLEST_CELL << (CELL_ORDERS - 1),
	      "");

bool store_is_saving(const struct store *store)
{
	return store && atomic_load_explicit(&store->saving, memory_order_relaxed);
}

uint64_t store_size(const struct store *store)
{
	return store_is_saving(store) ? store->size : 0;
}

uint64_t store_epoch(const struct store *store)
{
	return store->epoch;
}

void store_freeze(struct store *store)
{
	if (store)
		store->saving = false;
}

/* The next start then finds no file, and offers a grace period. */
void store_give_up(struct store *store)
{
	store->saving = false;
	fence_confirm();
	unlinkat(store->directory->fd, STATE_LIVE_FILE, 0);
}

/*
 * The thread may be acting as a client's user, who cannot remove the file. A descriptor needs no
 * rights, so the file is also emptied.
 */
bool store_rescue(struct store *store, const void *address)
{
	if (!store || !store->file || (uintptr_t)address - (uintptr_t)store->file >= STORE_FILE_MAX)
		return false;
	store_give_up(store);

	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
	/* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
	void *zeros = mmap(store->file, STORE_FILE_MAX, PROT_READ | PROT_WRITE, flags, -1, 0);

	(void)!ftruncate(store->fd, 0);
	return zeros != MAP_FAILED; /* cppcheck-suppress memleak ; it is the store's mapping */
}

void store_mark(struct store *store, uint32_t mark)
{
	if (!store_is_saving(store))
		return;

	struct store_header *header = header_of(store);

	header->marks[header->marks[0] == word_with(mark) ? 1 : 0] = word_with(mark);
}

void offsets_add(struct offsets *offsets, uint32_t offset)
{
	if (offsets->count == offsets->room) {
		offsets->room = 2 * offsets->room + 16;
		offsets->items = must_resize(offsets->items, offsets->room, sizeof(offset));
	}
	offsets->items[offsets->count++] = offset;
}

static void list_as_free(struct store *store, unsigned stripe, unsigned order, uint32_t offset)
{
	struct store_stripe *own = &store->stripes[stripe % STRIPES];

	pthread_mutex_lock(&own->lock);
	offsets_add(&own->free_cells[order % CELL_ORDERS], offset);
	pthread_mutex_unlock(&own->lock);
}

void store_free_cell(struct store *store, uint32_t offset)
{
	struct store_cell *cell = cell_at(store, offset);

	atomic_store_explicit(&cell->checksum, checksum_of_free(cell->order), memory_order_release);
	list_as_free(store, cell->stripe, cell->order, offset);
}

/* The cells are written rather than mapped, so that a full disk gives an error and no SIGBUS. */
static uint32_t append_cells(struct store *store, unsigned order, uint32_t length)
{
	uint8_t *cells = must_calloc(1, length);

	for (uint32_t at = 0; at < length; at += cell_size(order))
		*(struct store_cell *)(cells + at) =
			(struct store_cell){ checksum_of_free(order), .order = (uint8_t)order };
	fence_await();
	pthread_mutex_lock(&store->growth_lock);

	uint32_t start = store->size;

	if (start + length <= STORE_FILE_MAX &&
	    pwrite(store->fd, cells, length, start) == (ssize_t)length) {
		store->size = start + length;
		header_of(store)->size = word_with(start + length);
	} else {
		start = 0;
	}
	pthread_mutex_unlock(&store->growth_lock);
	free(cells);
	return start;
}

static uint32_t take_from(struct store_stripe *stripe, unsigned order)
{
	struct offsets *free_cells = &stripe->free_cells[order];

	pthread_mutex_lock(&stripe->lock);

	uint32_t offset = free_cells->count ? free_cells->items[--free_cells->count] : 0;

	pthread_mutex_unlock(&stripe->lock);
	return offset;
}

/* Returns 0 if there is no room. A cell that comes from another stripe stays with this one. */
static uint32_t take_cell(struct store *store, unsigned stripe, unsigned order)
{
	uint32_t length = cell_size(order) > GROWTH ? cell_size(order) : GROWTH;
	uint32_t offset = 0;

	for (unsigned i = 0; !offset && i < STRIPES; i++)
		offset = take_from(&store->stripes[(stripe + i) % STRIPES], order);
	if (offset)
		return offset;
	offset = append_cells(store, order, length);
	for (uint32_t at = length - cell_size(order); offset && at; at -= cell_size(order))
		list_as_free(store, stripe, order, offset + at);
	return offset;
}

static void fill(struct store_cell *cell, const struct store_content *content, size_t length)
{
	cell->length = (uint32_t)length;
	cell->word_count = (uint16_t)content->word_count;
	cell->kind = (uint8_t)content->kind;
	for (unsigned i = 0; i < content->word_count; i++)
		atomic_store_explicit(&cell->words[i],
				      word_with(content->words ? content->words[i] : 0),
				      memory_order_relaxed);

	uint8_t *next = cell_bytes(cell);

	for (size_t i = 0; i < content->part_count; i++)
		if (content->parts[i].iov_len)
			next = mempcpy(next, content->parts[i].iov_base, content->parts[i].iov_len);
}

bool store_try_put(struct store *store, struct store_ref *ref, const struct store_content *content)
{
	size_t words_size = content->word_count * sizeof(uint64_t);
	unsigned order = 0;
	size_t length = 0;

	for (size_t i = 0; i < content->part_count; i++)
		length += content->parts[i].iov_len;
	if (!store_is_saving(store) || words_size + length > STORE_RECORD_MAX)
		return false;
	while (cell_size(order) < sizeof(struct store_cell) + words_size + length)
		order++;

	unsigned stripe = cell_size(order) < GROWTH ? stripe_index() : 0;
	uint32_t offset = take_cell(store, stripe, order);
	struct store_cell *cell = cell_at(store, offset);

	if (!offset)
		return false;
	fill(cell, content, length);
	cell->stripe = stripe;
	cell->replaced_checksum = ref->offset ? cell_at(store, ref->offset)->checksum : 0;
	atomic_store_explicit(&cell->replaced, ref->offset, memory_order_relaxed);
	atomic_store_explicit(&cell->checksum, cell_checksum(cell), memory_order_release);
	if (ref->offset)
		store_free_cell(store, ref->offset);
	atomic_store_explicit(&cell->replaced, 0, memory_order_release);
	ref->offset = offset;
	return true;
}

void store_put(struct store *store, struct store_ref *ref, const struct store_content *content)
{
	if (store_try_put(store, ref, content) || !store_is_saving(store))
		return;
	/* This takes no rights, unlike the removal. */
	header_of(store)->size = word_with(0);
	store_give_up(store);
}

void store_drop(struct store *store, struct store_ref *ref)
{
	if (ref->offset && store_is_saving(store))
		store_free_cell(store, ref->offset);
	ref->offset = 0;
}

void store_set_word(struct store *store, struct store_ref ref, unsigned index, uint32_t value)
{
	if (ref.offset && store_is_saving(store))
		atomic_store_explicit(&cell_at(store, ref.offset)->words[index], word_with(value),
				      memory_order_release);
}
