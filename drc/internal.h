/*
 * What the cache's files share.
 *
 * Locks are taken in this order: drc.admin_lock, per_cpu.config_lock, one bucket's lock. A link's
 * lock is never held together with a bucket's.
 */
#pragma once

#include <sched.h>
#include <stdalign.h>

#include "drc/drc.h"

enum {
	CACHE_LINE = 64,
	SECRET_SIZE = 192,
	CPUS_MAX = 16, /* any further CPUs share the state of these */
	USAGE_ROWS = 2,
	USAGE_COLUMNS = 512,
	ENTRY_PORTS = 4,
};

#define POSITION_UNSENT UINT64_MAX
#define NOT_SAVED UINT32_MAX

struct drc_link {
	/* What the latest probe reported: see struct drc_link_report. */
	_Atomic uint64_t acknowledged;
	_Atomic bool broken;
	_Atomic bool closed;

	_Atomic bool ended; /* it can no longer be probed */
	_Atomic bool saved; /* the journal has a reply that was sent on it */
	_Atomic uint32_t client_hash; /* valid once `saved` is set */
	_Atomic uint64_t last_position; /* where the last cached reply ends in the stream */
	_Atomic uint64_t references;
	uint64_t id; /* higher for a newer link */
	pthread_mutex_t lock; /* keeps `context` alive during a probe */
	drc_link_probe *probe;
	void *context;
};

/*
 * One run of a call, and its reply. The bucket's lock guards it. The fields that a walk along the
 * chain reads come first, so that they share a cache line.
 */
struct drc_entry {
	struct drc_entry *next;
	uint64_t time; /* when it began, finished, or was last replayed */
	struct drc_link *link; /* the last link to ask for the reply, if any */
	uint64_t position; /* where the reply ends in that link's stream */
	uint32_t client_hash;
	uint32_t filter_bits;
	uint32_t size; /* of this allocation, as counted against the cap */
	uint32_t reply_length;
	bool running;
	bool stream; /* the call has come over a link, perhaps before a restart */
	bool restored; /* it was read from the journal, and so lost its link */
	bool delivered; /* for a restored entry: the lost link had delivered the reply */
	uint16_t ports[ENTRY_PORTS]; /* the first source port, then the most recent others */
	uint32_t saved_record; /* in the journal, or NOT_SAVED; only the running call uses this */
	struct drc_key key;
	struct drc_call *joined; /* retries that wait for the running call */
	uint8_t reply[];
};

struct bucket {
	alignas(CACHE_LINE) struct drc_entry *_Atomic head;
	uint32_t filter; /* a Bloom filter of the keys, which lets most new calls skip the chain */
	_Atomic uint32_t length;
	struct counted_mutex lock; /* guards the chain, and is never held across I/O */
};

struct table {
	struct bucket *buckets;
	_Atomic bool
		*occupied; /* a byte for each bucket, so that a scan skips empty ones quickly */
	uint32_t size;
};

/* What every call writes is kept for each CPU, so that calls do not contend for cache lines. */
struct per_cpu {
	/* A call read-locks its own CPU's, and drc_configure() write-locks them all. */
	alignas(CACHE_LINE) pthread_rwlock_t config_lock;
	_Atomic int64_t credit; /* bytes taken from drc.free_bytes and not yet used */
	_Atomic uint32_t eviction_cursor; /* the next bucket to sample */
	_Atomic uint32_t heaviest_client; /* the hash of the client last seen to use the most */
	_Atomic uint32_t journal_next;
	_Atomic uint64_t hits;
	_Atomic uint64_t misses;
	_Atomic uint64_t in_progress_hits;
	_Atomic uint64_t evictions;
	_Atomic uint64_t early_evictions;
	_Atomic uint64_t expirations;
	_Atomic uint64_t waits;
	_Atomic uint64_t long_search_ns;
	_Atomic int32_t usage[USAGE_ROWS][USAGE_COLUMNS]; /* by client, as a count-min sketch */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): written fields get their own lines */
struct drc {
	/* These change only while every config_lock is write-locked. */
	_Atomic enum drc_mode mode;
	struct table table;
	uint64_t max_bytes;

	unsigned cpu_count;
	struct journal *journal;
	uint8_t secret[SECRET_SIZE];

	alignas(CACHE_LINE) struct counted_mutex single_lock;
	alignas(CACHE_LINE) _Atomic int64_t free_bytes; /* negative after the cap was lowered */
	_Atomic uint64_t next_link_id;

	pthread_mutex_t
		admin_lock; /* guards the next two, and keeps the table from being replaced */
	struct lock_stats former_lock_stats; /* of tables that have been replaced */
	uint32_t expiry_cursor;

	struct per_cpu cpus[CPUS_MAX];
};

/* One thread's use of the cache. While it lasts, the mode, the table and the cap do not change. */
struct access {
	struct drc *drc;
	struct per_cpu *cpu;
	uint64_t now;
};

static inline struct per_cpu *drc_this_cpu(struct drc *drc)
{
	return &drc->cpus[(unsigned)sched_getcpu() % drc->cpu_count];
}

static inline struct access drc_access_begin(struct drc *drc, uint64_t time)
{
	struct access access = { drc, drc_this_cpu(drc), time };

	pthread_rwlock_rdlock(&access.cpu->config_lock);
	return access;
}

static inline void drc_access_end(const struct access *access)
{
	pthread_rwlock_unlock(&access->cpu->config_lock);
}

static inline void drc_counter_increment(_Atomic uint64_t *counter)
{
	atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static inline struct bucket *drc_bucket_of(const struct table *table, const struct drc_key *key)
{
	return &table->buckets[((key->digest[0] >> 32) * table->size) >> 32];
}

static inline void drc_bucket_prefetch(const struct bucket *bucket)
{
	__builtin_prefetch(bucket, 1);
	__builtin_prefetch((const char *)bucket + CACHE_LINE, 1);
}

/* This is the only difference between DRC_SINGLE and DRC_SHARDED. */
static inline struct counted_mutex *drc_lock_of(struct drc *drc, struct bucket *bucket)
{
	return drc->mode == DRC_SINGLE ? &drc->single_lock : &bucket->lock;
}

/* The two bits, out of 32, that a key sets in its bucket's filter. */
static inline uint32_t drc_key_filter_bits(const struct drc_key *key)
{
	return 1U << (key->digest[1] % 32) | 1U << (key->digest[1] / 32 % 32);
}

static inline bool drc_entry_is_expired(const struct drc_entry *entry, uint64_t time)
{
	return !entry->running && time >= entry->time + DRC_LIFETIME;
}

/* As of the link's last probe. After a reset, the client may not have read what it acknowledged. */
static inline bool drc_entry_is_delivered(const struct drc_entry *entry)
{
	const struct drc_link *link = entry->link;

	return link ? !link->broken && link->acknowledged >= entry->position : entry->delivered;
}

/* Each file below calls only those above it. */

/* long_digest.c */

struct digest {
	uint64_t low;
	uint64_t high;
};

struct digest drc_digest_long(const struct drc *drc, struct drc_bytes bytes);

/* table.c */

/* Maps anonymous memory at `address`, or anywhere if that is NULL. Returns NULL on failure. */
void *drc_map_zeroes(void *address, size_t size);

bool drc_table_init(struct table *table, uint32_t size);
void drc_table_destroy(struct table *table);

/* No other thread may be using either table. */
void drc_table_move_entries(struct table *from, struct table *to);

/* These need the bucket's lock. */
void drc_chain_add(struct table *table, struct bucket *bucket, struct drc_entry *entry);
void drc_chain_remove(struct table *table, struct bucket *bucket, struct drc_entry *entry);

/* budget.c */

/* How many bytes a CPU takes from free_bytes at a time, and one eviction pass tries to free. */
int64_t drc_budget_batch_size(const struct drc *drc);

/* Charges an entry to the cap and to its client. Returns false if it does not fit. */
bool drc_budget_charge(const struct access *access, uint32_t client_hash, uint32_t bytes);
void drc_budget_refund(const struct access *access, uint32_t client_hash, uint32_t bytes);

/* A charge in steps: take what is free, up to `most`, and then assign it all or give it back. */
uint32_t drc_budget_take_some(const struct access *access, uint32_t most);
void drc_budget_assign(const struct access *access, uint32_t client_hash, uint32_t bytes);
void drc_budget_give_back(const struct access *access, uint32_t bytes);

/* Returns every CPU's credit to free_bytes, as that may be all the room that is left. */
void drc_budget_reclaim_credit(struct drc *drc);

uint64_t drc_budget_bytes_used(const struct drc *drc);

/* An estimate of how much of the cache a client uses, in units of one ordinary entry. */
uint32_t drc_budget_client_usage(const struct drc *drc, uint32_t client_hash);

/* journal.c */

void drc_journal_note_delivered(struct drc *drc, const struct drc_link *link, uint64_t now);

/* These accept NULL. */
void drc_journal_clear(struct journal *journal);
void drc_journal_tick(struct journal *journal);
void drc_journal_close(struct journal *journal);

/* link.c. These accept NULL. */

void drc_link_hold(struct drc_link *link);
void drc_link_release(struct drc_link *link);

/* entry.c */

/* The bytes that an entry with such a reply counts against the cap. */
uint64_t drc_entry_size(uint64_t reply_length);

/* Makes a running entry that is in no chain yet. Returns NULL if there is no room or no memory. */
struct drc_entry *drc_entry_new(const struct access *access, const struct drc_call *call,
				uint32_t reply_room);
void drc_entry_free(const struct access *access, struct drc_entry *entry);

/* Frees an entry, and counts it as expired or evicted. */
void drc_entry_discard(const struct access *access, struct drc_entry *entry);

/* evict.c */

/* Frees up to a batch of bytes for a client. Returns false if it found nothing to evict. */
bool drc_evict_batch(const struct access *access, uint32_t client_hash);

/* Like drc_budget_charge(), but evicts as many entries as it takes. */
bool drc_evict_and_charge(const struct access *access, uint32_t client_hash, uint32_t bytes);

/*
 * Frees the expired entries of the next `bucket_count` buckets, or in DRC_OFF all their finished
 * entries. The caller holds admin_lock.
 */
void drc_evict_expired(struct drc *drc, uint32_t bucket_count, uint64_t now);

/* lookup.c */

struct lookup {
	const struct drc_call *call;
	uint64_t now;
	const struct drc_link *probed; /* the link that was last probed for this call, if any */

	/* The result. If none of these is set, the call is new. */
	struct drc_entry *original; /* the call is a retry of this one */
	struct drc_link *to_probe; /* probe this link, and look again */
	bool ack_due; /* an acknowledgement may be on its way, so look again later */
};

/* These need the bucket's lock. */
void drc_lookup_call(struct lookup *lookup, const struct bucket *bucket);

/* The finished entry whose reply is about to be sent on the call's link, or NULL. */
struct drc_entry *drc_lookup_reply(const struct drc_call *call, const struct bucket *bucket);

/* Records that `call` has asked for the entry's reply, which later look-ups take into account. */
void drc_lookup_note_retry(struct drc_entry *entry, const struct drc_call *call);

/* Whether the entry's call, or a retry of it, has come the same way as `call`. */
bool drc_lookup_has_sender(const struct drc_entry *entry, const struct drc_call *call);
