/* Whether a call is new or a retry, and what becomes of its reply. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "drc/internal.h"

/* Bounds the work of one drc_begin(). Past it the caller waits, and tries again. */
enum {
	TRIMS_MAX = 8
};

/* One pass of drc_begin() over the chain. */
struct search {
	struct drc_call *call;
	uint64_t now;
	struct drc_link *probed; /* held: its news is as fresh as this call */
	struct drc_entry *first; /* the call of which this one is a retry */
	struct drc_link *to_probe; /* or else the link whose news will decide */
	bool ack_due;
};

static bool same_key(const struct drc_entry *entry, const struct drc_key *key, uint32_t signature)
{
	return entry->signature == signature && memcmp(&entry->key, key, sizeof(*key)) == 0;
}

static bool has_port(const struct drc_entry *entry, uint16_t port)
{
	for (int i = 0; i < ENTRY_PORTS; i++)
		if (entry->ports[i] == port)
			return true;
	return false;
}

/* A call that its sender has given up on may have lain unread while its retry ran. */
static bool may_be_overtaken(const struct drc_link *own, const struct drc_link *other)
{
	return own->broken || (own->closed && other && own->id < other->id);
}

/*
 * The same call has come from a new port. That is a retry if the first reply may have been lost,
 * and else another program that numbers its calls alike.
 */
static void judge_new_port(struct search *search, struct drc_entry *latest)
{
	struct drc_link *own = search->call->link;
	struct drc_link *link = latest->link;
	bool undecided = link && !link->ended && !link->broken && !latest->running;

	if (!search->probed)
		search->to_probe = own;
	else if (undecided && link != search->probed)
		search->to_probe = link;
	else if (entry_delivered(latest) && !may_be_overtaken(own, link))
		return;
	else if (undecided && !may_be_overtaken(own, link) &&
		 search->now < latest->time + DRC_ACK_PATIENCE)
		search->ack_due = true;
	else
		search->first = latest;
}

/* Of two programs' runs of one call. The earlier had been delivered, but may be in doubt again. */
static bool is_likelier_retried(const struct drc_entry *entry, const struct drc_entry *other)
{
	if (entry->running != other->running)
		return entry->running;
	if (entry_delivered(entry) != entry_delivered(other))
		return entry_delivered(other);
	/* The newest link is the one that may have overtaken a call. */
	if (entry_delivered(entry) && entry->link && other->link)
		return entry->link->id > other->link->id;
	return entry->time > other->time;
}

static void search_chain(struct search *search, const struct bucket *bucket)
{
	const struct drc_call *call = search->call;
	uint32_t signature = key_signature(&call->key);
	struct drc_entry *latest = NULL;

	if ((bucket->signatures & signature) != signature)
		return;
	prefetch_chain(bucket);
	for (struct drc_entry *entry = bucket->newest; entry; entry = entry->older) {
		if (!same_key(entry, &call->key, signature) || entry_expired(entry, search->now))
			continue;
		if (has_port(entry, call->port)) {
			search->first = entry;
			return;
		}
		if (entry->stream && (!latest || is_likelier_retried(entry, latest)))
			latest = entry;
	}
	if (latest && call->link)
		judge_new_port(search, latest);
}

/* From now on it is this asker's acknowledgement that tells whether the reply arrived. */
static void readdress(struct drc_entry *entry, const struct drc_call *call)
{
	if (!has_port(entry, call->port)) {
		memmove(&entry->ports[2], &entry->ports[1], (ENTRY_PORTS - 2) * sizeof(uint16_t));
		entry->ports[1] = call->port;
	}
	if (call->link) {
		link_hold(call->link);
		link_release(entry->link);
		entry->link = call->link;
		entry->stream = true;
		entry->position = POSITION_UNSENT;
	}
}

static enum drc_verdict answer_retry(const struct visit *visit, struct drc_entry *first,
				     struct drc_call *call, void *reply)
{
	readdress(first, call);
	if (first->running) {
		call->next_joined = first->joined;
		first->joined = call;
		count(&visit->stripe->in_progress_hits);
		return DRC_JOINED;
	}
	assert(first->reply_length <= call->reply_max);
	memcpy(reply, first->reply, first->reply_length);
	call->reply_length = first->reply_length;
	call->restored = first->restored;
	first->time = visit->now;
	count(&visit->stripe->hits);
	return DRC_REPLAY;
}

/* One pass. DRC_WAIT if the call needs room, or what `search` then says. */
static enum drc_verdict try_begin(const struct visit *visit, struct search *search, void *reply)
{
	struct drc_call *call = search->call;
	struct table *table = &visit->drc->table;
	struct bucket *bucket = bucket_of(table, &call->key);
	struct counted_mutex *lock = lock_of(visit->drc, bucket);
	enum drc_verdict verdict = DRC_WAIT;

	/* Most calls are new, so allocate first, outside the lock, while the bucket is fetched. */
	prefetch_bucket(bucket);
	struct drc_entry *fresh = entry_new(visit, call);

	counted_mutex_lock(lock);
	search_chain(search, bucket);
	if (search->first) {
		verdict = answer_retry(visit, search->first, call, reply);
	} else if (search->to_probe) {
		link_hold(search->to_probe);
	} else if (fresh && !search->ack_due) {
		chain_add(table, bucket, fresh);
		call->entry = fresh;
		verdict = DRC_RUN;
	}
	counted_mutex_unlock(lock);

	if (verdict == DRC_RUN)
		count(&visit->stripe->misses);
	else if (fresh)
		entry_free(visit, fresh);
	return verdict;
}

/* Room is made only for a call known to be new: a retry must not evict its own reply. */
static enum drc_verdict begin(const struct visit *visit, struct drc_call *call, void *reply)
{
	struct drc_link *probed = NULL;
	enum drc_verdict verdict = DRC_WAIT;

	for (int pass = 0; pass <= TRIMS_MAX; pass++) {
		struct search search = { .call = call, .now = visit->now, .probed = probed };

		verdict = try_begin(visit, &search, reply);
		if (verdict != DRC_WAIT || search.ack_due)
			break;
		if (search.to_probe) {
			link_release(probed);
			probed = search.to_probe;
			drc_link_refresh(probed);
		} else if (!trim(visit, call->key.account)) {
			budget_recall(visit->drc);
		}
	}
	link_release(probed);
	return verdict;
}

enum drc_verdict drc_begin(struct drc *drc, struct drc_call *call, void *reply, uint64_t now)
{
	struct visit visit = enter(drc, now);

	call->entry = NULL;
	call->restored = false;

	enum drc_verdict verdict = drc->mode == DRC_OFF ? DRC_RUN : begin(&visit, call, reply);

	if (verdict == DRC_WAIT)
		count(&visit.stripe->waits);
	leave(&visit);
	return verdict;
}

/* Memory for a reply that `entry` has no room for, with only `size` set. NULL if there is none. */
static struct drc_entry *allocate_larger(const struct visit *visit, const struct drc_entry *entry,
					 size_t reply_length)
{
	uint64_t size = entry_size(reply_length);

	if (size > UINT32_MAX || size + entry->size > visit->drc->max_bytes ||
	    !trim_and_spend(visit, entry->account, (uint32_t)size))
		return NULL;

	struct drc_entry *larger = malloc(size);

	if (larger)
		larger->size = (uint32_t)size;
	else
		budget_refund(visit, entry->account, (uint32_t)size);
	return larger;
}

/* Returns the entry that now holds the reply: `entry`, a larger one, or NULL if none can. */
static struct drc_entry *store_reply(const struct visit *visit, struct drc_entry *entry,
				     struct drc_bytes reply)
{
	if (reply.length > entry->size - sizeof(*entry))
		entry = allocate_larger(visit, entry, reply.length);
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
	link_hold(larger->link);
	chain_add(table, bucket, larger);
}

struct drc_call *drc_finish(struct drc *drc, struct drc_call *call, struct drc_bytes reply,
			    uint64_t now)
{
	struct drc_entry *entry = call->entry;

	if (!entry)
		return NULL;
	call->entry = NULL;
	assert(!call->reply_max || reply.length <= call->reply_max);

	struct visit visit = enter(drc, now);
	struct bucket *bucket = bucket_of(&drc->table, &call->key);
	struct counted_mutex *lock = lock_of(drc, bucket);
	bool wanted = call->reply_max > 0 && drc->mode != DRC_OFF;
	struct drc_entry *kept = wanted ? store_reply(&visit, entry, reply) : NULL;

	counted_mutex_lock(lock);
	struct drc_call *joined = entry->joined;

	entry->joined = NULL;
	entry->running = false;
	entry->time = now;
	entry->reply_length = (uint32_t)reply.length;
	if (kept != entry)
		chain_remove(&drc->table, bucket, entry);
	if (kept != entry && kept)
		add_copy(&drc->table, bucket, kept, entry);
	counted_mutex_unlock(lock);

	if (wanted && !kept)
		trim_discard(&visit, entry);
	else if (kept != entry)
		entry_free(&visit, entry);
	else if (drc->pool < 0)
		trim(&visit, call->key.account);
	leave(&visit);
	return joined;
}

void drc_sending(struct drc *drc, const struct drc_call *call, uint64_t position)
{
	if (!call->reply_max)
		return;

	struct visit visit = enter(drc, 0);
	struct bucket *bucket = bucket_of(&drc->table, &call->key);
	struct counted_mutex *lock = lock_of(drc, bucket);
	uint32_t signature = key_signature(&call->key);

	atomic_store_explicit(&call->link->last_position, position, memory_order_relaxed);
	counted_mutex_lock(lock);
	for (struct drc_entry *entry = bucket->newest; entry; entry = entry->older) {
		if (entry->link == call->link && !entry->running &&
		    same_key(entry, &call->key, signature)) {
			entry->position = position;
			break;
		}
	}
	counted_mutex_unlock(lock);
	leave(&visit);
}

/* Enters a saved reply, unless the same call is there already. No call is running yet. */
bool restore(struct drc *drc, const struct drc_entry *model, const void *reply, uint64_t now)
{
	struct drc_call call = { .key = model->key,
				 .port = model->ports[0],
				 .reply_max = model->reply_length };
	struct search search = { .call = &call, .now = now };
	struct visit visit = enter(drc, now);
	struct bucket *bucket = bucket_of(&drc->table, &call.key);

	search_chain(&search, bucket);

	struct drc_entry *entry = search.first ? NULL : entry_new(&visit, &call);

	if (entry) {
		memcpy(entry->reply, reply, model->reply_length);
		entry->reply_length = model->reply_length;
		entry->time = model->time;
		entry->stream = model->stream;
		entry->delivered = model->delivered;
		entry->running = false;
		entry->restored = true;
		chain_add(&drc->table, bucket, entry);
	}
	leave(&visit);
	return entry != NULL;
}
