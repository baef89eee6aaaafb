#include "server/rpc/record.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

#define LAST_FRAGMENT 0x80000000U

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

static bool begin_fragment(struct record_reader *reader)
{
	uint32_t mark;

	memcpy(&mark, reader->mark, sizeof(mark));
	reader->last_fragment = be32toh(mark) & LAST_FRAGMENT;
	reader->fragment_left = be32toh(mark) & ~LAST_FRAGMENT;
	if (reader->fragment_left > reader->limit - reader->length)
		return false;

	size_t needed = reader->length + reader->fragment_left;

	if (!reader->memory || needed > reader->capacity) {
		/* Doubling keeps a record of many small fragments from being copied each time. */
		bool doubles = !reader->last_fragment && needed < reader->limit / 2;

		reader->capacity = doubles                 ? 2 * needed
				   : reader->last_fragment ? needed
							   : reader->limit;
		reader->memory = must_resize(reader->memory, reader->prefix + reader->capacity, 1);
	}
	return true;
}

enum record_state record_feed(struct record_reader *reader, struct iovec *input)
{
	for (;;) {
		if (reader->mark_length < RECORD_MARK_SIZE) {
			reader->mark_length +=
				move_bytes(reader->mark + reader->mark_length,
					   RECORD_MARK_SIZE - reader->mark_length, input);
			if (reader->mark_length < RECORD_MARK_SIZE)
				return RECORD_PARTIAL;
			if (!begin_fragment(reader))
				return RECORD_TOO_LONG;
		}

		struct iovec gap = record_gap(reader);

		record_gap_filled(reader, move_bytes(gap.iov_base, gap.iov_len, input));
		if (reader->fragment_left)
			return RECORD_PARTIAL;
		if (reader->last_fragment)
			return RECORD_WHOLE;
		reader->mark_length = 0;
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
	*reader = (struct record_reader){ .prefix = reader->prefix, .limit = reader->limit };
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
	uint32_t word = htobe32(LAST_FRAGMENT | length);

	memcpy(mark, &word, sizeof(word));
}
