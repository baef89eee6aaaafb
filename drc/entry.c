/* What makes two calls the same, and the memory that remembers one. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Most inputs are so short that a call into the library costs as much as the hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "drc/internal.h"

enum {
	HEADER_MAX = 128,
	SHORT_MAX = 512,
	PAGE = 4096,
};

static struct digest digest_of(const struct drc *drc, const void *data, size_t length)
{
	if (length > SHORT_MAX)
		return digest_long(drc, (struct drc_bytes){ data, length });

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
	key.account = (uint32_t)XXH3_64bits_withSecret(client, sizeof(key.client), drc->secret,
						       SECRET_SIZE);
	return key;
}

/* Two bits out of 32. */
uint32_t key_signature(const struct drc_key *key)
{
	return 1U << (key->digest[1] % 32) | 1U << (key->digest[1] / 32 % 32);
}

/* Rounded as the allocator would round it, so that the cap counts real memory. */
uint64_t entry_size(uint64_t reply_length)
{
	uint64_t size = sizeof(struct drc_entry) + reply_length;
	uint64_t step = CACHE_LINE;

	while (step < PAGE && size > 8 * step)
		step *= 2;
	return (size + step - 1) & ~(step - 1);
}

static_assert(DRC_SAVED_REPLY_MAX <= DRC_RESERVED_REPLY_MAX, "a restored reply fits a new entry");

/* Room for a short reply is taken now, so that keeping it cannot fail. NULL if there is none. */
struct drc_entry *entry_new(const struct visit *visit, const struct drc_call *call)
{
	uint32_t reserved =
		call->reply_max < DRC_RESERVED_REPLY_MAX ? call->reply_max : DRC_RESERVED_REPLY_MAX;
	uint32_t size = (uint32_t)entry_size(reserved);

	if (!budget_spend(visit, call->key.account, size))
		return NULL;

	struct drc_entry *entry = malloc(size);

	if (!entry) {
		budget_refund(visit, call->key.account, size);
		return NULL;
	}
	*entry = (struct drc_entry){
		.link = call->link,
		.position = POSITION_UNSENT,
		.account = call->key.account,
		.signature = key_signature(&call->key),
		.size = size,
		.running = true,
		.stream = call->link != NULL,
		.saved_record = NOT_SAVED,
		.key = call->key,
	};
	for (int i = 0; i < ENTRY_PORTS; i++)
		entry->ports[i] = call->port;
	link_hold(entry->link);
	return entry;
}

void entry_free(const struct visit *visit, struct drc_entry *entry)
{
	uint32_t account = entry->account;
	uint32_t size = entry->size;

	link_release(entry->link);
	free(entry);
	budget_refund(visit, account, size);
}
