/* Apart from entry.c, whose inlined xxHash uses only what every processor can do. */
#include <xxhash.h>

#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#include "drc/internal.h"

struct digest digest_long(const struct drc *drc, struct drc_bytes bytes)
{
	XXH128_hash_t hash =
		XXH3_128bits_withSecret(bytes.data, bytes.length, drc->secret, SECRET_SIZE);

	return (struct digest){ hash.low64, hash.high64 };
}
