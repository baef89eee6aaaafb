/* Opening the live state, deciding whether to trust it, and handing its records out. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/store_format.h"

#define DAMAGED "is damaged"

static uint64_t header_checksum(const struct store_header *header)
{
	return XXH3_64bits(header->magic,
			   offsetof(struct store_header, size) - sizeof(header->checksum));
}

static bool is_intact(const struct store_cell *cell)
{
	size_t room = cell_size(cell->order) - sizeof(*cell);

	if (!cell->kind || cell->kind >= STORE_KINDS || cell->length > room ||
	    cell->word_count * sizeof(uint64_t) > room - cell->length)
		return false;
	for (unsigned i = 0; i < cell->word_count; i++)
		if (!word_is_intact(cell->words[i]))
			return false;
	return cell->checksum == cell_checksum(cell);
}

/* One record that is lost may be a lock, so any damage rules out the whole file. */
static bool cells_are_intact(const struct store *store, uint32_t size)
{
	uint32_t at = STORE_HEADER_ROOM;

	while (at + SMALLEST_CELL <= size) {
		const struct store_cell *cell = cell_at(store, at);

		if (cell->order >= CELL_ORDERS || cell_size(cell->order) > size - at ||
		    (!cell_is_free(cell) && !is_intact(cell)))
			return false;
		at += cell_size(cell->order);
	}
	return at == size;
}

/* Returns NULL if the file can be used, "" if it has nothing to say, or else what is wrong. */
static const char *find_problem(const struct store *store, const char *boot_id, uint32_t mark)
{
	const struct store_header *header = header_of(store);
	struct stat status;

	if (fstat(store->fd, &status) != 0 || !status.st_size)
		return "";
	if (status.st_size < STORE_HEADER_ROOM || header->checksum != header_checksum(header) ||
	    memcmp(header->magic, STORE_MAGIC, sizeof(STORE_MAGIC)) != 0)
		return DAMAGED;
	if (strncmp(header->boot_id, boot_id, STORE_BOOT_ID_SIZE) != 0)
		return "";
	if (header->version != STORE_VERSION)
		return "is of a format that this release does not know";
	if (!mark || (header->marks[0] != word_with(mark) && header->marks[1] != word_with(mark)))
		return "is not from the last run";

	uint32_t size = (uint32_t)header->size;

	return word_is_intact(header->size) && size <= status.st_size && size <= STORE_FILE_MAX &&
			       cells_are_intact(store, size)
		       ? NULL
		       : DAMAGED;
}

/* The last daemon may have been killed between saving a record and freeing the one before it. */
static void finish_replacement(const struct store *store, struct store_cell *cell)
{
	uint32_t former = cell->replaced;

	if (former >= STORE_HEADER_ROOM && former < store->size && former % SMALLEST_CELL == 0 &&
	    cell_at(store, former) != cell &&
	    cell_at(store, former)->checksum == cell->replaced_checksum)
		cell_at(store, former)->checksum = checksum_of_free(cell_at(store, former)->order);
	cell->replaced = 0;
}

static void list_cells(struct store *store)
{
	struct store_cell *cell;

	for (uint32_t at = STORE_HEADER_ROOM; at < store->size; at += cell_size(cell->order)) {
		cell = cell_at(store, at);
		if (!cell_is_free(cell) && cell->replaced)
			finish_replacement(store, cell);
	}
	for (uint32_t at = STORE_HEADER_ROOM; at < store->size; at += cell_size(cell->order)) {
		cell = cell_at(store, at);
		offsets_add(cell_is_free(cell) ? &store->stripes[0].free_cells[cell->order]
					       : &store->earlier[cell->kind],
			    at);
	}
}

/* The mark that was found goes second, where it stays valid while store_mark() sets the next. */
static void resume(struct store *store, uint32_t mark)
{
	struct store_header *header = header_of(store);

	store->epoch = header->epoch;
	store->size = (uint32_t)header->size;
	header->marks[1] = word_with(mark);
	list_cells(store);
}

static bool start_afresh(struct store *store, const char *boot_id)
{
	union {
		struct store_header header;
		uint8_t room[STORE_HEADER_ROOM];
	} first = { .room = { 0 } };

	memcpy(first.header.magic, STORE_MAGIC, sizeof(STORE_MAGIC));
	memcpy(first.header.boot_id, boot_id, strnlen(boot_id, STORE_BOOT_ID_SIZE));
	first.header.version = STORE_VERSION;
	first.header.epoch = store->epoch;
	first.header.checksum = header_checksum(&first.header);
	first.header.size = word_with(STORE_HEADER_ROOM);
	store->size = STORE_HEADER_ROOM;
	errno = ENOSPC;
	return ftruncate(store->fd, 0) == 0 &&
	       pwrite(store->fd, &first, sizeof(first), 0) == sizeof(first);
}

static bool map_file(struct store *store)
{
	store->fd = state_dir_open_to_write(store->directory, STATE_LIVE_FILE, O_RDWR);

	void *file = store->fd < 0 ? MAP_FAILED
				   : mmap(NULL, STORE_FILE_MAX, PROT_READ | PROT_WRITE, MAP_SHARED,
					  store->fd, 0);

	store->file = file == MAP_FAILED ? NULL : file;
	return store->file != NULL;
}

/* A sector that cannot be read gives an error here, where the mapping would raise SIGBUS. */
static bool is_readable(const struct store *store)
{
	const size_t step = (size_t)64 * 1024;
	void *buffer = must_malloc(step);
	ssize_t got = 1;

	for (off_t at = 0; got > 0 && at < STORE_FILE_MAX; at += got)
		got = pread(store->fd, buffer, step, at);
	free(buffer);
	return got >= 0;
}

static bool open_file(struct store *store, const char *boot_id, uint32_t mark)
{
	if (!map_file(store))
		return false;

	const char *problem = is_readable(store) ? find_problem(store, boot_id, mark) : DAMAGED;

	if (!problem) {
		resume(store, mark);
		return true;
	}
	if (problem[0])
		log_warning("%s/" STATE_LIVE_FILE " %s, so clients have to reclaim what they held",
			    store->directory->path, problem);
	return start_afresh(store, boot_id);
}

struct store *store_open(const struct state_dir *directory, const char *boot_id, uint32_t mark)
{
	struct store *store = MUST_NEW_ALIGNED(struct store);

	store->directory = directory;
	store->fd = -1;
	arc4random_buf(&store->epoch, sizeof(store->epoch));
	store->epoch |= 1;
	store->saving = boot_id[0] && open_file(store, boot_id, mark);
	if (store->saving)
		return store;
	if (boot_id[0])
		log_warning("cannot keep clients' state in %s/" STATE_LIVE_FILE
			    ": %s: after a restart they have to reclaim it",
			    directory->path, strerror(errno));
	store_give_up(store);
	return store;
}

void store_free(struct store *store)
{
	if (!store)
		return;
	if (store->file)
		munmap(store->file, STORE_FILE_MAX);
	if (store->fd >= 0)
		close(store->fd);
	for (unsigned kind = 0; kind < STORE_KINDS; kind++)
		free(store->earlier[kind].items);
	for (unsigned i = 0; i < STRIPES; i++)
		for (unsigned order = 0; order < CELL_ORDERS; order++)
			free(store->stripes[i].free_cells[order].items);
	free(store);
}

void store_restore(struct store *store, enum store_kind kind,
		   bool (*visit)(void *context, struct store_record *record), void *context)
{
	if (!store)
		return;

	struct offsets earlier = store->earlier[kind];

	store->earlier[kind] = (struct offsets){ 0 };
	for (uint32_t i = 0; i < earlier.count; i++) {
		const struct store_cell *cell = cell_at(store, earlier.items[i]);
		struct store_record record = { { earlier.items[i] },
					       cell_bytes(cell),
					       cell->length,
					       (const uint64_t *)cell->words,
					       cell->word_count };

		if (!visit(context, &record))
			store_drop(store, &record.ref);
	}
	free(earlier.items);
}

void store_end_restoring(struct store *store)
{
	if (store_is_saving(store))
		madvise(store->file, store->size, MADV_DONTNEED);
}

bool store_take(struct store_record *record, void *into, size_t size)
{
	if (record->length < size)
		return false;
	memcpy(into, record->bytes, size);
	record->bytes += size;
	record->length -= size;
	return true;
}

uint32_t store_word(const struct store_record *record, unsigned index)
{
	return index < record->word_count ? (uint32_t)record->words[index] : 0;
}
