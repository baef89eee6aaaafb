/*
 * The duplicate-request cache: remembers replies, so that a retried call does not run again.
 * docs/drc.md gives the rules. Any thread may call anything here, unless a function says otherwise.
 *
 * The steps of a call:
 *
 *	drc_identify
 *	drc_begin	DRC_RUN:    run it, perhaps drc_save, then drc_finish
 *			DRC_REPLAY: the reply has been copied out
 *			DRC_JOINED: the original is still running, and its drc_finish returns this
 *			DRC_WAIT:   call drc_begin again in a moment
 *	drc_sending	before the reply is sent, if the call came over a link
 *
 * Every `now` is in nanoseconds, on a clock that keeps running when the process restarts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "drc/counted_mutex.h"

/* A reply expires when nobody has asked for it for this long. */
#define DRC_LIFETIME (UINT64_C(3600) * 1000000000)

/* The longest that TCP may delay an acknowledgement: RFC 1122, 4.2.3.2. */
#define DRC_ACK_TIMEOUT UINT64_C(500000000)

enum {
	DRC_HASH_SIZE_AUTO = 0,
	DRC_HASH_SIZE_MAX = 1 << 20,
	DRC_LONG_CHAIN = 64, /* entries; a search of so many takes far longer than timing it does */
	DRC_BYTES_MIN = 4096,
	DRC_RESERVED_REPLY_MAX = 512, /* the most room that drc_begin() reserves for a reply */
	DRC_SAVED_REPLY_MAX = 1236, /* the longest reply that the journal holds */
};

enum drc_mode {
	DRC_SHARDED, /* a lock for each bucket */
	DRC_SINGLE, /* one lock for all buckets */
	DRC_OFF,
};

struct drc_config {
	enum drc_mode mode;
	uint32_t hash_size;
	uint64_t max_bytes;
};

struct drc;

/* Returns NULL if memory is short. */
struct drc *drc_new(const struct drc_config *config);

/* No call may be running. */
void drc_free(struct drc *drc);

/* Calls pause while entries move. Returns false, having changed nothing, if memory is short. */
bool drc_configure(struct drc *drc, const struct drc_config *config);

/* Lets a caller skip drc_identify(), which reads every byte. */
bool drc_is_off(const struct drc *drc);

/*
 * Frees what has expired in the next 1/64 of the table, and unmaps the pages of an idle journal.
 * Call it about once a second.
 */
void drc_expire(struct drc *drc, uint64_t now);

/*
 * Links
 *
 * A link is a stream, such as a TCP connection, whose peer acknowledges what it receives. The
 * cache uses that to tell a retry from another program's call, and to choose what to evict.
 */

struct drc_link;

struct drc_link_report {
	uint64_t acknowledged; /* bytes since the stream began */
	bool broken; /* ended by a reset or an error */
	bool closed; /* the peer will send no more */
};

/*
 * Reports a link's present state. It must not block, call the cache, or take a lock under which the
 * cache is called.
 */
typedef struct drc_link_report drc_link_probe(void *context);

/* Returns NULL if memory is short. */
struct drc_link *drc_link_new(struct drc *drc, drc_link_probe *probe, void *context);

/* Probes the link now. Eviction does not probe, so it relies on this being called regularly. */
void drc_link_refresh(struct drc_link *link);

/* Probes once more, after the link's last call. Returns whether drc_link_free() may block. */
bool drc_link_end(struct drc_link *link);

/* Releases an ended link. If all its replies were acknowledged, the journal records that. */
void drc_link_free(struct drc *drc, struct drc_link *link, uint64_t now);

/*
 * Calls
 */

struct drc_key {
	uint8_t client[16]; /* the IP address */
	uint64_t digest[2];
	uint32_t xid;
	uint32_t client_hash;
};

struct drc_bytes {
	const void *data;
	size_t length;
};

/* The caller owns this, and keeps it in place from drc_begin() until the call is answered. */
struct drc_call {
	/* Set by the caller. */
	struct drc_key key;
	struct drc_link *link; /* NULL for a datagram */
	uint16_t port; /* the source port */
	/*
	 * A bound on the reply's length. It may be of any size, but must be the same for all calls
	 * with one key. If it is 0 when drc_finish() is called, the reply is not kept.
	 */
	uint32_t reply_max;
	bool is_plentiful; /* like a WRITE: its saved reply gives way to those of other calls */

	/* Set by the cache. */
	uint32_t reply_length; /* of a replay */
	bool restored; /* the replay comes from before a restart */
	struct drc_call *next_joined;
	struct drc_entry *entry; /* private to the cache */
};

/*
 * Computes a call's key. `header` holds whatever else distinguishes calls, such as the procedure
 * and the credential, in at most 128 bytes.
 */
struct drc_key drc_identify(const struct drc *drc, const uint8_t client[16], uint32_t xid,
			    struct drc_bytes header, struct drc_bytes arguments);

enum drc_verdict {
	DRC_RUN,
	DRC_REPLAY,
	DRC_JOINED, /* from now on, another thread may use the call */
	DRC_SURPLUS, /* drop it: the call has run for long, and its reply will go to this sender */
	DRC_WAIT, /* for room, or for an acknowledgement that shows whether it is a retry */
};

/* Never blocks on I/O. For a replay it fills `reply`, which has room for call->reply_max bytes. */
enum drc_verdict drc_begin(struct drc *drc, struct drc_call *call, void *reply, uint64_t now);

/*
 * Keeps the reply for retries. Returns the calls that joined this one, chained by next_joined, and
 * the caller must give each of them the reply.
 *
 * A reply of up to DRC_RESERVED_REPLY_MAX bytes already has its room. A longer one is kept whole
 * and counts against max_bytes, so other replies may be evicted for it. It is not kept if it is too
 * large for the whole cache (which then evicts nothing), if running calls hold the room that it
 * needs, or if malloc() fails. That counts as an early eviction, and has the same effect: the calls
 * that joined are still returned, but a later retry runs again. No reply is ever kept in part.
 */
struct drc_call *drc_finish(struct drc *drc, struct drc_call *call, struct drc_bytes reply,
			    uint64_t now);

/* The reply will end at byte `position` of the call's link. Call this before sending it. */
void drc_sending(struct drc *drc, const struct drc_call *call, uint64_t position);

/*
 * The journal: a file that keeps replies across a restart of the process
 */

enum {
	DRC_BOOT_ID_SIZE = 40
};

struct drc_restored {
	unsigned replies;
	unsigned damaged; /* records that were skipped */
	uint32_t version; /* of the file as it was found */
	uint32_t mark; /* the last that drc_journal_mark() set, on any boot, or 0 */
};

/*
 * Restores the replies that `fd` holds from this boot, and saves to it from now on. Call it before
 * any drc_identify(). The caller may close `fd` afterwards. Returns 0 or an errno value:
 * EPROTONOSUPPORT if the file is of a newer version.
 */
int drc_journal_open(struct drc *drc, int fd, const char boot_id[DRC_BOOT_ID_SIZE], uint64_t now,
		     struct drc_restored *restored);

/*
 * Stores a number for the next run. The first release stores 0 there, so the number tells whether
 * that has run since. Call it before any call is served.
 */
void drc_journal_mark(struct drc *drc, uint32_t mark);

/*
 * Saves a running call's reply, in place of any that it saved before. A reply longer than
 * DRC_SAVED_REPLY_MAX is not saved, but still withdraws the earlier one, so a retry after a restart
 * runs again. May block on a page fault.
 */
void drc_save(struct drc *drc, const struct drc_call *call, struct drc_bytes reply, uint64_t now);

/*
 * For a SIGBUS handler: a full or failing disk raises that signal in drc_save(). If `address` is in
 * the journal, replaces the file's mapping with plain memory and returns true.
 */
bool drc_journal_rescue(struct drc *drc, const void *address);

/* Whether the journal is open, and has not had to be rescued. */
bool drc_is_saving(const struct drc *drc);

/*
 * Statistics
 */

struct drc_stats {
	enum drc_mode mode;
	uint32_t hash_size;
	uint32_t longest_chain;
	uint64_t entries;
	uint64_t bytes;
	uint64_t max_bytes;

	/* These only grow. */
	uint64_t hits;
	uint64_t misses;
	uint64_t in_progress_hits;
	uint64_t evictions;
	uint64_t early_evictions; /* evictions of replies that were not acknowledged */
	uint64_t expirations;
	uint64_t waits;
	uint64_t long_search_ns; /* spent looking for calls in chains of DRC_LONG_CHAIN or more */
	struct lock_stats lock;
};

/* Takes no lock that a call takes. */
struct drc_stats drc_stats(struct drc *drc);

struct drc_bucket {
	uint32_t index;
	uint32_t hash_size;
	uint32_t length;
	struct lock_stats lock; /* since the table was made; unused in DRC_SINGLE */
};

/* Like drc_stats(), but also calls `visit` for each bucket. `visit` must not use the cache. */
struct drc_stats drc_survey(struct drc *drc,
			    void (*visit)(void *context, const struct drc_bucket *bucket),
			    void *context);
