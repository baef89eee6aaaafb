/* Computing the key that says whether two calls are the same. */
#include <assert.h>
#include <string.h>

/* Most inputs are so short that a call into the library costs as much as the hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "drc/internal.h"

enum {
	HEADER_MAX = 128,
	SHORT_MAX = 512,
};

static struct digest digest_of(const struct drc *drc, const void *data, size_t length)
{
	if (length > SHORT_MAX)
		return drc_digest_long(drc, (struct drc_bytes){ data, length });

	XXH128_hash_t hash = XXH3_128bits_withSecret(data, length, drc->secret, SECRET_SIZE);

	return (struct digest){ hash.low64, hash.high64 };
}

struct drc_key drc_identify(const struct drc *drc, const uint8_t client[16], uint32_t xid,
			    struct drc_bytes header, struct drc_bytes arguments)
{
	struct drc_key key = { .xid = xid };
	struct {
		struct digest arguments;
		uint8_t client[sizeof(key.client)];
		uint32_t xid;
		uint8_t header[HEADER_MAX];
	} whole;

	assert(header.length <= HEADER_MAX);
	whole.arguments = digest_of(drc, arguments.data, arguments.length);
	memcpy(whole.client, client, sizeof(whole.client));
	whole.xid = xid;
	memcpy(whole.header, header.data, header.length);

	size_t length = (size_t)(whole.header - (uint8_t *)&whole) + header.length;
	struct digest digest = digest_of(drc, &whole, length);

	memcpy(key.client, client, sizeof(key.client));
	key.digest[0] = digest.low;
	key.digest[1] = digest.high;
	key.client_hash = (uint32_t)XXH3_64bits_withSecret(client, sizeof(key.client), drc->secret,
							   SECRET_SIZE);
	return key;
}
