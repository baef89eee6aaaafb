#include "tests/fuzz/live_state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drc/journal_format.h"
#include "server/base/store_format.h"
#include "tests/fuzz/tree.h"

#define LIVE_STATE TREE_STATE "/" STATE_LIVE_FILE

enum {
	ADDED_CELL_ORDER = 3
};

static struct {
	const char *path;
	size_t size_max;
	struct input contents;
} left[] = {
	{ .path = LIVE_STATE, SIZE_MAX },
	{ .path = TREE_STATE "/lock-hosts", SIZE_MAX },
	{ .path = TREE_STATE "/grace-files", SIZE_MAX },
	{ .path = TREE_STATE "/" STATE_REPLIES_FILE, sizeof(struct journal_header) },
};

void live_state_remember(void)
{
	for (size_t i = 0; i < COUNT_OF(left); i++) {
		left[i].contents = get_file(left[i].path);
		if (left[i].contents.size > left[i].size_max)
			left[i].contents.size = left[i].size_max;
	}
}

void live_state_put_back(void)
{
	if (access(LIVE_STATE, F_OK) == 0)
		return;
	for (size_t i = 0; i < COUNT_OF(left); i++)
		put_file(left[i].path, left[i].contents);
}

/* Returns a copy to free, with room for one more cell. */
static uint8_t *read_image(size_t *size)
{
	live_state_put_back();

	struct input file = get_file(LIVE_STATE);
	uint8_t *image = must_calloc(1, file.size + cell_size(ADDED_CELL_ORDER));

	memcpy(image, file.bytes, file.size);
	*size = file.size;
	free((void *)file.bytes);
	return image;
}

void live_state_add_record(struct input part)
{
	size_t size;
	uint8_t *image = read_image(&size);
	size_t at = size / SMALLEST_CELL * SMALLEST_CELL;
	struct store_cell *cell = (struct store_cell *)(image + at);

	size = at + cell_size(ADDED_CELL_ORDER);
	cell->order = ADDED_CELL_ORDER;
	cell->kind = take_byte(&part);
	cell->word_count = take_byte(&part) % 16;
	for (unsigned i = 0; i < cell->word_count; i++)
		cell->words[i] = word_with(take_byte(&part));

	size_t room = (size_t)(image + size - cell_bytes(cell));

	cell->length = (uint32_t)(part.size < room ? part.size : room);
	take_bytes(&part, cell_bytes(cell), cell->length);
	cell->checksum = cell_checksum(cell);
	((struct store_header *)image)->size = word_with((uint32_t)size);
	put_file(LIVE_STATE, (struct input){ image, size });
	free(image);
}

/* Another part may have damaged the cells. Returns NULL if there is no such record. */
static struct store_cell *first_of_kind(uint8_t *image, size_t size, uint8_t kind)
{
	for (size_t at = STORE_HEADER_ROOM; at + SMALLEST_CELL <= size; at += SMALLEST_CELL) {
		struct store_cell *cell = (struct store_cell *)(image + at);
		uint64_t length = (uint64_t)cell->length + cell->word_count * sizeof(uint64_t);

		if (cell->kind == kind && length <= size - at - sizeof(*cell) &&
		    cell->checksum == cell_checksum(cell))
			return cell;
	}
	return NULL;
}

void live_state_edit_record(struct input part)
{
	size_t size;
	uint8_t *image = read_image(&size);
	struct store_cell *cell = first_of_kind(image, size, take_byte(&part));
	size_t place = take_byte(&part);

	if (cell && place < cell->length) {
		size_t room = cell->length - place;

		take_bytes(&part, cell_bytes(cell) + place, part.size < room ? part.size : room);
		cell->checksum = cell_checksum(cell);
		put_file(LIVE_STATE, (struct input){ image, size });
	}
	free(image);
}
