#include "server/rpc/record.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

static size_t move_bytes(void *to, size_t wanted, struct iovec *input)
{
	size_t length = wanted < input->iov_len ? wanted : input->iov_len;

	if (length) {
		memcpy(to, input->iov_base, length);
		input->iov_base = (uint8_t *)input->iov_base + length;
		input->iov_len -= length;
	}
	return length;
}

/* Doubling keeps a record of many small fragments from being copied each time. */
static bool grow(struct record_reader *reader, size_t needed)
{
	size_t had = reader->memory ? reader->prefix + reader->capacity : 0;
	size_t capacity = reader->last_fragment        ? needed
			  : needed < reader->limit / 2 ? 2 * needed
						       : reader->limit;

	if (reader->may_grow && !reader->may_grow(reader, reader->prefix + capacity - had))
		return false;
	reader->capacity = capacity;
	reader->memory = must_resize(reader->memory, reader->prefix + capacity, 1);
	return true;
}

/* Reads a record mark and makes room for its fragment. Sets `in_fragment` if both are done. */
static enum record_state begin_fragment(struct record_reader *reader, struct iovec *input)
{
	uint32_t mark;

	reader->mark_length += move_bytes(reader->mark + reader->mark_length,
					  RECORD_MARK_SIZE - reader->mark_length, input);
	if (reader->mark_length < RECORD_MARK_SIZE)
		return RECORD_PARTIAL;
	memcpy(&mark, reader->mark, sizeof(mark));
	reader->last_fragment = be32toh(mark) & RECORD_LAST_FRAGMENT;

	size_t length = be32toh(mark) & ~RECORD_LAST_FRAGMENT;

	if (length > reader->limit - reader->length)
		return RECORD_TOO_LONG;
	if ((!reader->memory || reader->length + length > reader->capacity) &&
	    !grow(reader, reader->length + length))
		return RECORD_NO_ROOM;
	reader->fragment_left = length;
	reader->in_fragment = true;
	return RECORD_PARTIAL;
}

enum record_state record_feed(struct record_reader *reader, struct iovec *input)
{
	for (;;) {
		if (!reader->in_fragment) {
			enum record_state state = begin_fragment(reader, input);

			if (!reader->in_fragment)
				return state;
		}

		struct iovec gap = record_gap(reader);

		record_gap_filled(reader, move_bytes(gap.iov_base, gap.iov_len, input));
		if (reader->fragment_left)
			return RECORD_PARTIAL;
		if (reader->last_fragment)
			return RECORD_WHOLE;
		reader->mark_length = 0;
		reader->in_fragment = false;
	}
}

struct iovec record_gap(const struct record_reader *reader)
{
	if (!reader->fragment_left)
		return (struct iovec){ 0 };
	return (struct iovec){ reader->memory + reader->prefix + reader->length,
			       reader->fragment_left };
}

void record_gap_filled(struct record_reader *reader, size_t length)
{
	reader->length += length;
	reader->fragment_left -= length;
}

void *record_take(struct record_reader *reader, size_t *length)
{
	void *memory = reader->memory;

	*length = reader->length;
	*reader = (struct record_reader){ reader->prefix, reader->limit,
					  .may_grow = reader->may_grow };
	return memory;
}

bool record_is_begun(const struct record_reader *reader)
{
	return reader->mark_length || reader->memory;
}

void record_discard(struct record_reader *reader)
{
	size_t length;

	free(record_take(reader, &length));
}

void record_mark(uint8_t mark[RECORD_MARK_SIZE], uint32_t length)
{
	uint32_t word = htobe32(RECORD_LAST_FRAGMENT | length);

	memcpy(mark, &word, sizeof(word));
}
