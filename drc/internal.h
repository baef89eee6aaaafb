/*
 * What the cache's files share.
 *
 * Locks, outermost first: drc.tuning, a stripe's gate, one bucket's lock. A link's lock is never
 * held together with a bucket's.
 */
#pragma once

#include <sched.h>
#include <stdalign.h>

#include "drc/drc.h"

enum {
	CACHE_LINE = 64,
	SECRET_SIZE = 192,
	STRIPES_MAX = 16,
	CENSUS_WIDTH = 512,
	ENTRY_PORTS = 4,
	BUCKET_HINTS = 4,
};

#define POSITION_UNSENT UINT64_MAX
#define NOT_SAVED UINT32_MAX

struct drc_link {
	_Atomic uint64_t acknowledged;
	_Atomic bool broken;
	_Atomic bool closed;
	_Atomic bool ended;
	_Atomic bool saved; /* the journal has named it */
	_Atomic uint32_t account; /* of its client, once it is saved */
	_Atomic uint64_t last_position;
	_Atomic uint64_t references;
	uint64_t id;
	pthread_mutex_t lock; /* keeps `context` alive through a probe */
	drc_link_probe *probe;
	void *context;
};

/* Guarded by its bucket's lock. What a walk along the chain reads is in the first cache line. */
struct drc_entry {
	struct drc_entry *older;
	uint64_t time; /* when it finished, or was last replayed */
	struct drc_link *link; /* where the reply went last, if anywhere */
	uint64_t position;
	uint32_t account;
	uint32_t signature;
	uint32_t size;
	uint32_t reply_length;
	bool running;
	bool stream; /* it has come over a link */
	bool restored;
	bool delivered; /* stands in for the link, which a restored entry has lost */
	uint16_t ports[ENTRY_PORTS]; /* that have asked: the first, then the latest ones */
	uint32_t saved_record; /* in the journal, or NOT_SAVED; only its running call uses this */
	struct drc_key key;
	struct drc_call *joined;
	uint8_t reply[];
};

struct bucket {
	alignas(CACHE_LINE) struct drc_entry *_Atomic newest;
	uint32_t signatures; /* of all its entries together: lets most new calls skip the chain */
	_Atomic uint32_t length;
	struct counted_mutex lock; /* guards all above, and is never held across I/O */

	/* The latest entries added. Never followed: they let a chain be prefetched at once. */
	_Atomic uint32_t additions;
	const void *_Atomic hints[BUCKET_HINTS];
};

struct table {
	struct bucket *buckets;
	_Atomic bool *occupied; /* dense, so that a hand crosses a sparse table quickly */
	uint32_t size;
};

/* One for each processor: the share of everything that would otherwise be written by all calls. */
struct stripe {
	alignas(CACHE_LINE)
		pthread_rwlock_t gate; /* read-held by a call; all are taken to retune */
	_Atomic int64_t credit; /* bytes drawn from the pool and not yet spent */
	_Atomic uint32_t hand; /* the next bucket to trim */
	_Atomic uint32_t heaviest; /* the account that trimming last found to hold most */
	_Atomic uint32_t journal_next;
	_Atomic uint64_t hits;
	_Atomic uint64_t misses;
	_Atomic uint64_t in_progress_hits;
	_Atomic uint64_t evictions;
	_Atomic uint64_t early_evictions;
	_Atomic uint64_t expirations;
	_Atomic uint64_t waits;
	_Atomic int32_t census[2][CENSUS_WIDTH]; /* entries by account, as a count-min sketch */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): keeps written lines from read ones */
struct drc {
	/* These change only while every gate is held. */
	_Atomic enum drc_mode mode;
	struct table table;
	uint64_t max_bytes;

	unsigned stripe_count;
	struct journal *journal;
	uint8_t secret[SECRET_SIZE];

	alignas(CACHE_LINE) struct counted_mutex single_lock;
	alignas(CACHE_LINE) _Atomic int64_t pool; /* below zero after the cap was lowered */
	_Atomic uint64_t next_link_id;

	pthread_mutex_t tuning; /* guards the two below, and keeps the table in place */
	struct lock_stats retired_locks;
	uint32_t expiry_hand;

	struct stripe stripes[STRIPES_MAX];
};

/* The right to use the table, as a thread holds it between enter() and leave(). */
struct visit {
	struct drc *drc;
	struct stripe *stripe;
	uint64_t now;
};

static inline struct stripe *stripe_here(struct drc *drc)
{
	return &drc->stripes[(unsigned)sched_getcpu() % drc->stripe_count];
}

static inline struct visit enter(struct drc *drc, uint64_t time)
{
	struct visit visit = { drc, stripe_here(drc), time };

	pthread_rwlock_rdlock(&visit.stripe->gate);
	return visit;
}

static inline void leave(const struct visit *visit)
{
	pthread_rwlock_unlock(&visit->stripe->gate);
}

static inline void count(_Atomic uint64_t *counter)
{
	atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static inline struct bucket *bucket_of(const struct table *table, const struct drc_key *key)
{
	return &table->buckets[((key->digest[0] >> 32) * table->size) >> 32];
}

static inline void prefetch_bucket(const struct bucket *bucket)
{
	__builtin_prefetch(bucket, 1);
	__builtin_prefetch(bucket->hints, 1);
}

static inline void prefetch_chain(const struct bucket *bucket)
{
	uint32_t latest = bucket->additions - 1;

	for (uint32_t i = 0; i < bucket->length && i < BUCKET_HINTS; i++)
		__builtin_prefetch(bucket->hints[(latest - i) % BUCKET_HINTS], 1);
}

/* The whole difference between the two modes. */
static inline struct counted_mutex *lock_of(struct drc *drc, struct bucket *bucket)
{
	return drc->mode == DRC_SINGLE ? &drc->single_lock : &bucket->lock;
}

static inline bool entry_expired(const struct drc_entry *entry, uint64_t time)
{
	return !entry->running && time >= entry->time + DRC_LIFETIME;
}

/* As far as the link was last probed. A reset casts doubt on everything that the link carried. */
static inline bool entry_delivered(const struct drc_entry *entry)
{
	const struct drc_link *link = entry->link;

	return link ? !link->broken && link->acknowledged >= entry->position : entry->delivered;
}

/* long_digest.c */
struct digest {
	uint64_t low;
	uint64_t high;
};

struct digest digest_long(const struct drc *drc, struct drc_bytes bytes);

/* entry.c */
struct drc_entry *entry_new(const struct visit *visit, const struct drc_call *call);
uint64_t entry_size(uint64_t reply_length);
void entry_free(const struct visit *visit, struct drc_entry *entry);
uint32_t key_signature(const struct drc_key *key);

/* table.c. The chain_ functions need the bucket's lock. */
void *map_zeroes(void *place, size_t size); /* anywhere, if `place` is NULL; NULL on failure */
bool table_init(struct table *table, uint32_t size);
void table_destroy(struct table *table);
void table_move(struct table *from, struct table *to);
void chain_add(struct table *table, struct bucket *bucket, struct drc_entry *entry);
void chain_remove(struct table *table, struct bucket *bucket, struct drc_entry *entry);

/* budget.c */
int64_t budget_batch(const struct drc *drc);
bool budget_spend(const struct visit *visit, uint32_t account, uint32_t bytes);
uint32_t budget_take_some(const struct visit *visit, uint32_t most);
void budget_give_back(const struct visit *visit, uint32_t bytes);
void budget_assign(const struct visit *visit, uint32_t account, uint32_t bytes);
void budget_refund(const struct visit *visit, uint32_t account, uint32_t bytes);
void budget_recall(struct drc *drc);
uint64_t budget_spent(const struct drc *drc);
uint32_t budget_holdings(const struct drc *drc, uint32_t account);

/* trim.c */
bool trim(const struct visit *visit, uint32_t for_account);
bool trim_and_spend(const struct visit *visit, uint32_t account, uint32_t bytes);
void trim_discard(const struct visit *visit, struct drc_entry *entry);
void trim_expired(const struct visit *visit, struct bucket *bucket);

/* link.c */
void link_hold(struct drc_link *link);
void link_release(struct drc_link *link);

/* calls.c */
bool restore(struct drc *drc, const struct drc_entry *model, const void *reply, uint64_t now);

/* journal.c */
void journal_note_delivered(struct drc *drc, const struct drc_link *link, uint64_t now);
void journal_clear(struct journal *journal);
void journal_close(struct journal *journal);
