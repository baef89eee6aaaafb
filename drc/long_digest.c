/*
 * Hashing long inputs with the fastest instructions that this CPU has. It needs its own file
 * because key.c inlines xxHash, which limits it to the instructions that every CPU has.
 */
#include <xxhash.h>

#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#include "drc/internal.h"

struct digest drc_digest_long(const struct drc *drc, struct drc_bytes bytes)
{
	XXH128_hash_t hash =
		XXH3_128bits_withSecret(bytes.data, bytes.length, drc->secret, SECRET_SIZE);

	return (struct digest){ hash.low64, hash.high64 };
}
