/*
 * What all the XDR codecs share. Each codec both encodes and decodes, on a memory stream that is
 * aligned to 4 bytes. None allocates: decoded strings and opaque data point into the stream.
 */
#pragma once

#include <rpc/rpc.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	XDR_UNIT = 4
};

enum program_number {
	NFS_PROGRAM = 100003,
	MOUNT_PROGRAM = 100005,
	RQUOTA_PROGRAM = 100011,
	NLM_PROGRAM = 100021,
	NSM_PROGRAM = 100024,
	NFSACL_PROGRAM = 100227,
};

typedef bool xdr_codec(XDR *xdr, void *value);

/* A borrowed range of bytes. It is not NUL-terminated, and may contain NUL. */
struct span {
	const void *data;
	uint32_t length;
};

struct span span_of(const char *text);

/* Copies the span as a C string. Returns false if it contains a NUL or does not fit. */
bool span_to_text(struct span span, char *text, size_t size);

static inline uint32_t xdr_padded(uint32_t length)
{
	return (length + XDR_UNIT - 1) / XDR_UNIT * XDR_UNIT;
}

/* opaque<max> or string<max>. Data that is already at its place in the stream is not copied. */
bool xdr_span(XDR *xdr, struct span *span, uint32_t max);

/* An array of at most `max` items of `size` bytes each, which stay encoded. */
bool xdr_array_in_place(XDR *xdr, struct span *items, uint32_t size, uint32_t max);

bool xdr_flag(XDR *xdr, bool *flag);

/*
 * These only encode, for a result that is written piece by piece. NFSv4's attributes take dozens of
 * them, and xdr_inline() is much cheaper than xdr_uint32_t().
 */
static inline bool xdr_put32(XDR *xdr, uint32_t value)
{
	uint32_t *place = (uint32_t *)xdr_inline(xdr, XDR_UNIT);

	if (place)
		*place = htonl(value);
	return place != NULL;
}

static inline bool xdr_put64(XDR *xdr, uint64_t value)
{
	uint32_t *place = (uint32_t *)xdr_inline(xdr, 2 * XDR_UNIT);

	if (place) {
		place[0] = htonl((uint32_t)(value >> 32));
		place[1] = htonl((uint32_t)value);
	}
	return place != NULL;
}

static inline bool xdr_put_span(XDR *xdr, struct span span)
{
	return xdr_span(xdr, &span, UINT32_MAX);
}

/* Encodes a word at an earlier position, and leaves the stream where it is. */
void xdr_put32_at(XDR *xdr, uint32_t position, uint32_t value);

/* Encodes `words` zeros, or skips that many words when decoding. */
bool xdr_unused(XDR *xdr, unsigned words);

/* unsigned int<max> */
bool xdr_words(XDR *xdr, uint32_t *words, uint32_t *count, uint32_t max);

/* For a procedure's arguments or results that are one word, or void. */
struct word {
	uint32_t value;
};

struct nothing {
	char unused;
};

bool xdr_word(XDR *xdr, struct word *word);
bool xdr_nothing(XDR *xdr, struct nothing *nothing);

/*
 * An XDR linked list, built item by item in the caller's memory. To decode one, read a flag with
 * xdr_flag() and then an item, until the flag is false.
 */
struct list {
	struct span items;
};

struct list_writer {
	XDR xdr;
	void *memory;
};

void xdr_list_begin(struct list_writer *writer, void *memory, uint32_t size);

/* Returns false, and leaves the list unchanged, if the item does not fit. */
bool xdr_list_add(struct list_writer *writer, xdr_codec *codec, void *item);
struct list xdr_list_end(struct list_writer *writer);

/* Encodes the items and the terminator. Decodes nothing. */
bool xdr_list(XDR *xdr, struct list *list);
