/* The steps of a call: beginning it, keeping its reply, and noting where the reply is sent. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "drc/internal.h"

/* Bounds the work of one drc_begin(). After that, the caller is told to wait and try again. */
enum {
	EXTRA_PASSES_MAX = 8
};

/* Clients repeat a call for as long as its disk hangs, and each retry that joins holds memory. */
#define JOIN_TIMEOUT (UINT64_C(5) * 1000 * 1000 * 1000)

static enum drc_verdict answer_retry(const struct access *access, struct drc_entry *original,
				     struct drc_call *call, void *reply)
{
	bool surplus = original->running && access->now > original->time + JOIN_TIMEOUT &&
		       drc_lookup_has_sender(original, call);

	drc_lookup_note_retry(original, call);
	if (original->running) {
		drc_counter_increment(&access->cpu->in_progress_hits);
		if (surplus)
			return DRC_SURPLUS;
		call->next_joined = original->joined;
		original->joined = call;
		return DRC_JOINED;
	}
	assert(original->reply_length <= call->reply_max);
	memcpy(reply, original->reply, original->reply_length);
	call->reply_length = original->reply_length;
	call->restored = original->restored;
	original->time = access->now;
	drc_counter_increment(&access->cpu->hits);
	return DRC_REPLAY;
}

static void search(const struct access *access, struct lookup *lookup, const struct bucket *bucket)
{
	uint64_t start = bucket->length >= DRC_LONG_CHAIN ? monotonic_ns() : 0;

	drc_lookup_call(lookup, bucket);
	if (start)
		atomic_fetch_add_explicit(&access->cpu->long_search_ns, monotonic_ns() - start,
					  memory_order_relaxed);
}

/* Looks once. DRC_WAIT means that there is no room, unless `lookup` gives another reason. */
static enum drc_verdict try_begin(const struct access *access, struct lookup *lookup,
				  struct drc_call *call, void *reply)
{
	struct table *table = &access->drc->table;
	struct bucket *bucket = drc_bucket_of(table, &call->key);
	struct counted_mutex *lock = drc_lock_of(access->drc, bucket);
	enum drc_verdict verdict = DRC_WAIT;

	/* Room for a short reply is taken now, so that keeping it cannot fail. */
	uint32_t reply_room =
		call->reply_max < DRC_RESERVED_REPLY_MAX ? call->reply_max : DRC_RESERVED_REPLY_MAX;

	/* Most calls are new, so allocate first, outside the lock, while the bucket is fetched. */
	drc_bucket_prefetch(bucket);
	struct drc_entry *fresh = drc_entry_new(access, call, reply_room);

	counted_mutex_lock(lock);
	search(access, lookup, bucket);
	if (lookup->original) {
		verdict = answer_retry(access, lookup->original, call, reply);
	} else if (lookup->to_probe) {
		drc_link_hold(lookup->to_probe);
	} else if (fresh && !lookup->ack_due) {
		drc_chain_add(table, bucket, fresh);
		call->entry = fresh;
		verdict = DRC_RUN;
	}
	counted_mutex_unlock(lock);

	if (verdict == DRC_RUN)
		drc_counter_increment(&access->cpu->misses);
	else if (fresh)
		drc_entry_free(access, fresh);
	return verdict;
}

/* Room is made only for a call known to be new: a retry must not evict its own reply. */
static enum drc_verdict begin(const struct access *access, struct drc_call *call, void *reply)
{
	struct drc_link *probed = NULL;
	enum drc_verdict verdict = DRC_WAIT;

	for (int pass = 0; pass <= EXTRA_PASSES_MAX; pass++) {
		struct lookup lookup = { .call = call, .now = access->now, .probed = probed };

		verdict = try_begin(access, &lookup, call, reply);
		if (verdict != DRC_WAIT || lookup.ack_due)
			break;
		if (lookup.to_probe) {
			drc_link_release(probed);
			probed = lookup.to_probe;
			drc_link_refresh(probed);
		} else if (!drc_evict_batch(access, call->key.client_hash)) {
			drc_budget_reclaim_credit(access->drc);
		}
	}
	drc_link_release(probed);
	return verdict;
}

enum drc_verdict drc_begin(struct drc *drc, struct drc_call *call, void *reply, uint64_t now)
{
	struct access access = drc_access_begin(drc, now);

	call->entry = NULL;
	call->restored = false;

	enum drc_verdict verdict = drc->mode == DRC_OFF ? DRC_RUN : begin(&access, call, reply);

	if (verdict == DRC_WAIT)
		drc_counter_increment(&access.cpu->waits);
	drc_access_end(&access);
	return verdict;
}

/* Allocates an entry for a reply that `entry` has no room for, and sets only its `size`. */
static struct drc_entry *allocate_larger(const struct access *access, const struct drc_entry *entry,
					 size_t reply_length)
{
	uint64_t size = drc_entry_size(reply_length);

	if (size > UINT32_MAX || size + entry->size > access->drc->max_bytes ||
	    !drc_evict_and_charge(access, entry->client_hash, (uint32_t)size))
		return NULL;

	struct drc_entry *larger = malloc(size);

	if (larger)
		larger->size = (uint32_t)size;
	else
		drc_budget_refund(access, entry->client_hash, (uint32_t)size);
	return larger;
}

/* Returns the entry that now holds the reply: `entry`, a larger one, or NULL if none can. */
static struct drc_entry *store_reply(const struct access *access, struct drc_entry *entry,
				     struct drc_bytes reply)
{
	if (reply.length > entry->size - sizeof(*entry))
		entry = allocate_larger(access, entry, reply.length);
	/* No lock is needed, because nobody reads a running entry's reply. */
	if (entry)
		memcpy(entry->reply, reply.data, reply.length);
	return entry;
}

/* Adds `larger` to the chain as a copy of `entry`, apart from its size and its reply. */
static void add_copy(struct table *table, struct bucket *bucket, struct drc_entry *larger,
		     const struct drc_entry *entry)
{
	uint32_t size = larger->size;

	memcpy(larger, entry, offsetof(struct drc_entry, reply));
	larger->size = size;
	drc_link_hold(larger->link);
	drc_chain_add(table, bucket, larger);
}

struct drc_call *drc_finish(struct drc *drc, struct drc_call *call, struct drc_bytes reply,
			    uint64_t now)
{
	struct drc_entry *entry = call->entry;

	if (!entry)
		return NULL;
	call->entry = NULL;
	assert(!call->reply_max || reply.length <= call->reply_max);

	struct access access = drc_access_begin(drc, now);
	struct bucket *bucket = drc_bucket_of(&drc->table, &call->key);
	struct counted_mutex *lock = drc_lock_of(drc, bucket);
	bool wanted = call->reply_max > 0 && drc->mode != DRC_OFF;
	struct drc_entry *kept = wanted ? store_reply(&access, entry, reply) : NULL;

	counted_mutex_lock(lock);
	struct drc_call *joined = entry->joined;

	entry->joined = NULL;
	entry->running = false;
	entry->time = now;
	entry->reply_length = (uint32_t)reply.length;
	if (kept != entry)
		drc_chain_remove(&drc->table, bucket, entry);
	if (kept != entry && kept)
		add_copy(&drc->table, bucket, kept, entry);
	counted_mutex_unlock(lock);

	if (wanted && !kept)
		drc_entry_discard(&access, entry);
	else if (kept != entry)
		drc_entry_free(&access, entry);
	else if (drc->free_bytes < 0) /* the cap was lowered while calls were running */
		drc_evict_batch(&access, call->key.client_hash);
	drc_access_end(&access);
	return joined;
}

void drc_sending(struct drc *drc, const struct drc_call *call, uint64_t position)
{
	if (!call->reply_max)
		return;

	struct access access = drc_access_begin(drc, 0);
	struct bucket *bucket = drc_bucket_of(&drc->table, &call->key);
	struct counted_mutex *lock = drc_lock_of(drc, bucket);

	atomic_store_explicit(&call->link->last_position, position, memory_order_relaxed);
	counted_mutex_lock(lock);
	struct drc_entry *entry = drc_lookup_reply(call, bucket);

	if (entry)
		entry->position = position;
	counted_mutex_unlock(lock);
	drc_access_end(&access);
}
