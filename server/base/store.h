/*
 * The live state: records in a memory-mapped file, which outlast the daemon but not the boot. A
 * record is saved or replaced in one step as far as kill -9 is concerned. That takes no system
 * call and no lock that all calls share, but it may block on a page fault.
 *
 * Any thread may call anything here, but only one at a time for one record. A NULL store saves
 * nothing. docs/formats.md describes the file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#include "server/base/state_dir.h"

/* These numbers are stored. */
enum store_kind {
	STORE_RUN = 1,
	STORE_LEASE,
	STORE_OWNER,
	STORE_OPEN,
	STORE_LOCK_STATEID,
	STORE_DELEGATION,
	STORE_HOLDER,
	STORE_WAITER,
	STORE_CLIENT,
	STORE_SESSION,
	STORE_SLOT_NUMBERS,
	STORE_SLOT_REPLY,
	STORE_CALL,
	STORE_NOTICE,
	STORE_CLIENT_EXPORT,
	STORE_GSS_CONTEXT,
	STORE_KINDS,
};

enum {
	STORE_RECORD_MAX = 128 * 1024 - 64, /* bytes, with 8 for each word */
};

struct store;

/* Where a record is. All zeros is none. */
struct store_ref {
	uint32_t offset;
};

/*
 * Keeps the records in the file if it is whole, is of this boot, and has the same mark as
 * `replies`: see store_mark(). Otherwise this logs why, and starts an empty one. If `boot_id` is
 * empty or the file cannot be made, the store saves nothing.
 */
struct store *store_open(const struct state_dir *directory, const char *boot_id, uint32_t mark);

/* From now on the file stays as it is, so that the daemon can free what it holds. */
void store_freeze(struct store *store);
void store_free(struct store *store);

/* A random number that stays the same for as long as the records are kept. It is never 0. */
uint64_t store_epoch(const struct store *store);

bool store_is_saving(const struct store *store);
uint64_t store_size(const struct store *store);

/*
 * Each run puts a new mark here and in `replies`. A release that does not know this file clears
 * the other, and an old copy of this file has an old one. The mark before `mark` stays valid until
 * this is called with it a second time.
 */
void store_mark(struct store *store, uint32_t mark);

/* For a SIGBUS handler. If `address` is in the file, this gives the file up and returns true. */
bool store_rescue(struct store *store, const void *address);

struct store_content {
	enum store_kind kind;
	const struct iovec *parts;
	size_t part_count;
	const uint32_t *words; /* numbers that can be changed in place; NULL for zeros */
	unsigned word_count;
};

/* Such as STORE_PARTS(STORE_LEASE, { &fixed, sizeof(fixed) }, { name, length }). */
#define STORE_PARTS(of_kind, ...) \
	.kind = (of_kind), .parts = (const struct iovec[]){ __VA_ARGS__ }, \
	.part_count = sizeof((const struct iovec[]){ __VA_ARGS__ }) / sizeof(struct iovec)

/* Saves a record in place of the one at *ref. False, with nothing changed, if there is no room. */
bool store_try_put(struct store *store, struct store_ref *ref, const struct store_content *content);

/* The same, but a file without this record would be wrong, so a failure gives the file up. */
void store_put(struct store *store, struct store_ref *ref, const struct store_content *content);

void store_drop(struct store *store, struct store_ref *ref);

/* One write to memory. Several threads may set the words of a record that is not being replaced. */
void store_set_word(struct store *store, struct store_ref ref, unsigned index, uint32_t value);

/*
 * Reading, at the start
 */

struct store_record {
	struct store_ref ref;
	const uint8_t *bytes; /* what has not been taken yet */
	size_t length;
	const uint64_t *words;
	unsigned word_count;
};

/*
 * Visits the records of this kind that the last run left, once. `visit` returns true if it has
 * taken the reference over. Any other record is dropped.
 */
void store_restore(struct store *store, enum store_kind kind,
		   bool (*visit)(void *context, struct store_record *record), void *context);

/* Call it after the last store_restore(). It gives back the memory that reading has taken. */
void store_end_restoring(struct store *store);

/* Copies the record's next bytes. False if it is too short. */
bool store_take(struct store_record *record, void *into, size_t size);

/* 0 if the record has no such word. */
uint32_t store_word(const struct store_record *record, unsigned index);
