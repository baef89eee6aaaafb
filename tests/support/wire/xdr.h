/* Just enough XDR (RFC 4506). Reading is strict: a short or unclean message fails the test. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. A copy shares its bytes, and is read from its own position. */
struct xdr {
	uint8_t *bytes;
	size_t length;
	size_t capacity;
	size_t position;
};

void put_bytes(struct xdr *xdr, const void *bytes, size_t length); /* no length, no padding */
void put_u32(struct xdr *xdr, uint32_t value);
void put_u64(struct xdr *xdr, uint64_t value);
void put_opaque(struct xdr *xdr, const void *bytes, size_t length);
void put_text(struct xdr *xdr, const char *text);

uint32_t get_u32(struct xdr *xdr);
uint64_t get_u64(struct xdr *xdr);
bool get_bool(struct xdr *xdr);
struct xdr get_opaque(struct xdr *xdr);
char *get_text(struct xdr *xdr);

/* Asserts that nothing is left. */
void get_end(const struct xdr *xdr);

bool same_bytes(struct xdr one, struct xdr other);
