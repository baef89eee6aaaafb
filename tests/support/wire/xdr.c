#include "tests/support/wire/xdr.h"

#include <arpa/inet.h>
#include <string.h>

#include "tests/support/wire/basics.h"

static const uint8_t zeros[4];

static size_t padding_after(size_t length)
{
	return (4 - length % 4) % 4;
}

void put_bytes(struct xdr *xdr, const void *bytes, size_t length)
{
	if (!length)
		return;
	if (xdr->length + length > xdr->capacity) {
		const uint8_t *old = xdr->bytes;

		xdr->capacity = 2 * xdr->length + length + 128;
		xdr->bytes = keep(xdr->capacity);
		if (old)
			memcpy(xdr->bytes, old, xdr->length);
	}
	memcpy(xdr->bytes + xdr->length, bytes, length);
	xdr->length += length;
}

void put_u32(struct xdr *xdr, uint32_t value)
{
	uint32_t word = htonl(value);

	put_bytes(xdr, &word, sizeof(word));
}

void put_u64(struct xdr *xdr, uint64_t value)
{
	put_u32(xdr, (uint32_t)(value >> 32));
	put_u32(xdr, (uint32_t)value);
}

void put_opaque(struct xdr *xdr, const void *bytes, size_t length)
{
	put_u32(xdr, (uint32_t)length);
	put_bytes(xdr, bytes, length);
	put_bytes(xdr, zeros, padding_after(length));
}

void put_text(struct xdr *xdr, const char *text)
{
	put_opaque(xdr, text, strlen(text));
}

static uint8_t *get_bytes(struct xdr *xdr, size_t length)
{
	uint8_t *bytes = xdr->bytes + xdr->position;

	require(length <= xdr->length - xdr->position, "the message ends early, after %zu bytes",
		xdr->length);
	xdr->position += length;
	return bytes;
}

uint32_t get_u32(struct xdr *xdr)
{
	uint32_t word;

	memcpy(&word, get_bytes(xdr, sizeof(word)), sizeof(word));
	return ntohl(word);
}

uint64_t get_u64(struct xdr *xdr)
{
	uint64_t high = get_u32(xdr);

	return high << 32 | get_u32(xdr);
}

bool get_bool(struct xdr *xdr)
{
	uint32_t value = get_u32(xdr);

	require(value <= 1, "%u is no boolean, before byte %zu", value, xdr->position);
	return value;
}

struct xdr get_opaque(struct xdr *xdr)
{
	struct xdr opaque = { .length = get_u32(xdr) };
	size_t padding = padding_after(opaque.length);

	opaque.bytes = get_bytes(xdr, opaque.length);
	require(memcmp(get_bytes(xdr, padding), zeros, padding) == 0, "the padding is not zero");
	return opaque;
}

char *get_text(struct xdr *xdr)
{
	struct xdr text = get_opaque(xdr);

	require(!memchr(text.bytes, '\0', text.length), "a string holds a NUL");
	return memcpy(keep(text.length + 1), text.bytes, text.length);
}

void get_end(const struct xdr *xdr)
{
	require(xdr->position == xdr->length, "%zu bytes are left over",
		xdr->length - xdr->position);
}

bool same_bytes(struct xdr one, struct xdr other)
{
	return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}
