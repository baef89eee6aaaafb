/* Record marking (RFC 5531, 11): from a stream's bytes, in pieces of any size, to whole records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* The top bit of a record mark. The other bits are the fragment's length. */
#define RECORD_LAST_FRAGMENT 0x80000000U

enum {
	RECORD_MARK_SIZE = 4
};

/* Set the first three, and leave the rest zero. */
struct record_reader {
	size_t prefix; /* bytes left free before each record, for the caller's own header */
	size_t limit;
	bool (*may_grow)(struct record_reader *reader, size_t more); /* NULL for always */

	uint8_t mark[RECORD_MARK_SIZE];
	size_t mark_length;
	bool in_fragment;
	size_t fragment_left;
	bool last_fragment;
	uint8_t *memory;
	size_t length;
	size_t capacity;
};

enum record_state {
	RECORD_PARTIAL,
	RECORD_WHOLE,
	RECORD_NO_ROOM, /* may_grow() said no: feed it again later */
	RECORD_TOO_LONG, /* the stream is of no more use */
};

/* Takes bytes off the front of `input`, up to the end of a record. */
enum record_state record_feed(struct record_reader *reader, struct iovec *input);

/* Where the stream's next bytes belong, so that a large record can be received in place. */
struct iovec record_gap(const struct record_reader *reader);
void record_gap_filled(struct record_reader *reader, size_t length);

/* After RECORD_WHOLE: the prefix and the record, for the caller to free. */
void *record_take(struct record_reader *reader, size_t *length);

bool record_is_begun(const struct record_reader *reader);
void record_discard(struct record_reader *reader);

void record_mark(uint8_t mark[RECORD_MARK_SIZE], uint32_t length);
