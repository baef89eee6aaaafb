/*
 * The layout of the live state: a header, and then cells whose sizes are powers of two. It is
 * trusted only on the boot that wrote it, so numbers are in the machine's own byte order.
 */
#pragma once

#include <assert.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "server/base/store.h"
#include "server/base/stripe.h"

#define STORE_MAGIC "shardlv"

enum {
	STORE_VERSION = 1,
	STORE_HEADER_ROOM = 4096,
	STORE_FILE_MAX = 256 * 1024 * 1024,
	STORE_BOOT_ID_SIZE = 40,
	SMALLEST_CELL = 128,
	CELL_ORDERS = 11,
};

/* A word has its value in the lower half, and a check of that in the upper. */
struct store_header {
	uint64_t checksum; /* XXH3 from the next field up to the words */
	char magic[sizeof(STORE_MAGIC)];
	uint32_t version;
	uint32_t unused;
	char boot_id[STORE_BOOT_ID_SIZE];
	uint64_t epoch;
	_Atomic uint64_t size; /* this and the marks are words */
	_Atomic uint64_t marks[2];
};

struct store_cell {
	_Atomic uint64_t checksum;
	uint32_t length;
	uint16_t word_count;
	uint8_t kind;
	uint8_t order; /* the cell has SMALLEST_CELL << order bytes */

	/* While these are set, the record that this one replaces may not have been freed yet. */
	uint64_t replaced_checksum;
	_Atomic uint32_t replaced;

	uint32_t stripe; /* to whose list it returns; of no meaning to another run */
	_Atomic uint64_t words[]; /* the record's bytes follow them */
};

static_assert(sizeof(struct store_header) == 96, "the format is fixed");
static_assert(sizeof(struct store_cell) == 32, "the format is fixed");

static inline uint32_t cell_size(unsigned order)
{
	return (uint32_t)SMALLEST_CELL << order;
}

/* It is even, and not 0. So damage shows even in a free cell's size, or if a page has been wiped.
 */
static inline uint64_t checksum_of_free(unsigned order)
{
	return UINT64_C(0x6c6c656365657200) + (uint64_t)2 * order;
}

static inline bool cell_is_free(const struct store_cell *cell)
{
	return cell->checksum == checksum_of_free(cell->order);
}

static inline uint8_t *cell_bytes(const struct store_cell *cell)
{
	return (uint8_t *)(cell->words + cell->word_count);
}

/* It is odd, and covers the three fields after it and the record's bytes. */
static inline uint64_t cell_checksum(const struct store_cell *cell)
{
	uint64_t shape = (uint64_t)cell->length << 32 | (uint32_t)cell->word_count << 16 |
			 (uint32_t)cell->kind << 8 | cell->order;

	return XXH3_64bits_withSeed(cell_bytes(cell), cell->length, shape) | 1;
}

static inline uint64_t word_with(uint32_t value)
{
	return (uint64_t)(~value * UINT32_C(0x9e3779b1)) << 32 | value;
}

static inline bool word_is_intact(uint64_t word)
{
	return word == word_with((uint32_t)word);
}

/*
 * What the store's two files share
 */

struct offsets {
	uint32_t *items;
	uint32_t count;
	uint32_t room;
};

struct store_stripe {
	alignas(STRIPE_ALIGNMENT) pthread_mutex_t lock;
	struct offsets free_cells[CELL_ORDERS];
};

struct store {
	const struct state_dir *directory;
	int fd;
	uint8_t *file; /* mapped up to STORE_FILE_MAX, or NULL */
	uint64_t epoch;
	_Atomic bool saving;
	pthread_mutex_t growth_lock; /* held while the file is written */
	_Atomic uint32_t size;
	struct offsets earlier[STORE_KINDS]; /* the records that have not been restored yet */
	struct store_stripe stripes[STRIPES];
};

static inline struct store_header *header_of(const struct store *store)
{
	return (struct store_header *)store->file;
}

static inline struct store_cell *cell_at(const struct store *store, uint32_t offset)
{
	return (struct store_cell *)(store->file + offset);
}

void offsets_add(struct offsets *offsets, uint32_t offset);

/* Marks the cell as free, and lets it be used again. */
void store_free_cell(struct store *store, uint32_t offset);

/* Removes the file. It can be called from a signal handler. */
void store_give_up(struct store *store);
