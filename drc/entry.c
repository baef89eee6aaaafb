/* Allocating and freeing entries, which are charged to the cap. */
#include <stdlib.h>

#include "drc/internal.h"

enum {
	PAGE = 4096
};

/* Rounds up as jemalloc does, to four sizes for each doubling, so the cap counts real memory. */
uint64_t drc_entry_size(uint64_t reply_length)
{
	uint64_t size = sizeof(struct drc_entry) + reply_length;
	uint64_t step = CACHE_LINE;

	while (step < PAGE && size > 8 * step)
		step *= 2;
	return (size + step - 1) & ~(step - 1);
}

struct drc_entry *drc_entry_new(const struct access *access, const struct drc_call *call,
				uint32_t reply_room)
{
	uint32_t size = (uint32_t)drc_entry_size(reply_room);

	if (!drc_budget_charge(access, call->key.client_hash, size))
		return NULL;

	struct drc_entry *entry = malloc(size);

	if (!entry) {
		drc_budget_refund(access, call->key.client_hash, size);
		return NULL;
	}
	*entry = (struct drc_entry){
		.link = call->link,
		.position = POSITION_UNSENT,
		.time = access->now,
		.client_hash = call->key.client_hash,
		.filter_bits = drc_key_filter_bits(&call->key),
		.size = size,
		.running = true,
		.stream = call->link != NULL,
		.saved_record = NOT_SAVED,
		.key = call->key,
	};
	for (int i = 0; i < ENTRY_PORTS; i++)
		entry->ports[i] = call->port;
	drc_link_hold(entry->link);
	return entry;
}

void drc_entry_free(const struct access *access, struct drc_entry *entry)
{
	uint32_t client_hash = entry->client_hash;
	uint32_t size = entry->size;

	drc_link_release(entry->link);
	free(entry);
	drc_budget_refund(access, client_hash, size);
}

void drc_entry_discard(const struct access *access, struct drc_entry *entry)
{
	if (drc_entry_is_expired(entry, access->now)) {
		drc_counter_increment(&access->cpu->expirations);
	} else {
		drc_counter_increment(&access->cpu->evictions);
		if (!drc_entry_is_delivered(entry))
			drc_counter_increment(&access->cpu->early_evictions);
	}
	drc_entry_free(access, entry);
}
