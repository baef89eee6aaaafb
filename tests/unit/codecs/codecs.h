#pragma once

#include "server/xdr/common.h"
#include "tests/support/unit/common.h"

/* A value, and its bytes as worked out from the RFC's definition of its type. */
struct vector {
	const char *name;
	xdr_codec *codec;
	size_t size;
	void *value;
	const char *hex;
};

/* clang-format off */
#define VECTOR_OF(name, type, hex, ...) \
	{ #name, (xdr_codec *)xdr_##name, sizeof(struct type), &(struct type){ __VA_ARGS__ }, hex }
#define VECTOR(type, hex, ...) VECTOR_OF(type, type, hex, __VA_ARGS__)
#define SPAN(text) { text, sizeof(text) - 1 }
/* clang-format on */

/* Each is closed by a row of zeros. */
extern const struct vector nfs3_vectors[];
extern const struct vector rpc_vectors[];

/* Each file's tests. */
void add_xdr_tests(Suite *suite);
void add_record_tests(Suite *suite);
void add_handle_tests(Suite *suite);
void add_cookie_tests(Suite *suite);
