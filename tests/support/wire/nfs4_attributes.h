/* NFSv4's attributes: their bitmaps, and their values in both directions. */
#pragma once

#include "tests/support/wire/basics.h"
#include "tests/support/wire/nfs3_results.h"
#include "tests/support/wire/nfs4_numbers.h"

struct bitmap {
	uint32_t words[FATTR4_NUMBERS / 32];
};

/* Such as BITS(FATTR4_TYPE, FATTR4_SIZE). */
#define BITS(...) bitmap_of((const int[]){ __VA_ARGS__, -1 })

struct bitmap bitmap_of(const int *numbers);
bool bitmap_has(struct bitmap bitmap, int number);
void put_bitmap(struct xdr *xdr, struct bitmap bitmap);
struct bitmap get_bitmap(struct xdr *xdr);

struct ace {
	uint32_t type;
	uint32_t flags;
	uint32_t mask;
	const char *who;
};

/*
 * The XDR type of an attribute decides which members hold it:
 * - an integer or a boolean is `number`;
 * - fsid, rawdev and mode_umask are `number` and `second`;
 * - a time is `time`, and a time to set is the server's own unless `number` is SET_TO_CLIENT_TIME4;
 * - an ACL is `number` entries at `aces`, and of the layout types only their `number` is kept.
 */
struct value4 {
	uint64_t number;
	uint64_t second;
	struct timespec time;
	const char *text;
	struct bitmap bitmap;
	struct handle handle;
	const struct ace *aces;
};

/* fattr4. All zero holds no attribute. A copy shares its values. */
struct attributes4 {
	struct bitmap present;
	struct value4 *values; /* by attribute number */
};

/* Returns `attributes` with one more. */
struct attributes4 and_value(struct attributes4 attributes, int number, struct value4 value);

struct attributes4 no_attributes(void);
struct attributes4 with_value(int number, struct value4 value);
struct attributes4 with_number(int number, uint64_t value);

/* These assert that the attribute is present. */
struct value4 value_of(struct attributes4 attributes, int number);
uint64_t number_of(struct attributes4 attributes, int number);

void put_attributes4(struct xdr *xdr, struct attributes4 attributes);
struct attributes4 get_attributes4(struct xdr *xdr);
