/* The records in which state/ mirrors what clients hold. docs/formats.md fixes their layout. */
#pragma once

#include <assert.h>

#include "server/state/internal.h"

/* STORE_RUN has the key from which the numbers of leases are made, and these words. */
enum run_word {
	RUN_LAST_SERIAL,
	RUN_LOCKS_ARE_WHOLE, /* no client of the lock manager has anything to reclaim */
	RUN_LEASES_ARE_WHOLE,
	RUN_WORDS,
};

/* The name follows. */
struct saved_lease {
	uint64_t digest[2];
	struct address address;
	uint32_t serial;
	uint32_t minor_version;
};

enum lease_word {
	LEASE_CONFIRMED,
	LEASE_ENDED,
	LEASE_LAPSED,
	LEASE_RECLAIMING,
	LEASE_SECONDS,
	LEASE_WORDS,
};

/* Only for version 4.0. The name and the last reply follow. */
struct saved_owner {
	uint64_t unconfirmed_open;
	uint64_t closing;
	uint32_t lease;
	uint32_t seqid;
	uint16_t name_length;
	uint8_t kind;
	uint8_t has_seqid;
	uint32_t confirmed;
};

struct saved_file {
	struct fsal_inode inode;
	uint64_t handle_length;
	uint8_t handle[STATE_HANDLE_MAX];
};

/* The owner's name follows, or a delegation's notice. */
struct saved_holding {
	struct saved_file file;
	uint64_t key;
	uint64_t granted_to;
	uint64_t detail; /* for locks the key of their open, and for a delegation the ctime */
	uint32_t seqid;
	uint16_t shares;
	uint8_t access_and_deny; /* the access in the lower half */
	uint8_t is_revoked;
};

/* A name follows: that of the lease's owner, or else of the client. Then come the ranges. */
struct saved_holder {
	struct saved_file file;
	struct address address;
	struct address asked;
	uint64_t digest[2];
	int32_t process;
	uint32_t lease;
	uint32_t boot;
	uint32_t range_count;
	uint32_t name_length;
	uint8_t monitored;
	uint8_t has_share;
	uint8_t access;
	uint8_t deny;
};

/* A holder with the waiter's former ranges follows, and then the notice. */
struct saved_waiter {
	struct fsal_lock lock;
	uint64_t ticket;
	uint32_t calls;
	uint32_t is_granted;
};

static_assert(sizeof(struct saved_lease) == 48 && sizeof(struct saved_owner) == 32 &&
		      sizeof(struct saved_holding) == 136 && sizeof(struct saved_holder) == 192 &&
		      sizeof(struct saved_waiter) == 40,
	      "the format is fixed");

/*
 * save.c. Those for a holding, a holder or a waiter need the file's mutex.
 */

void run_save(struct state *state);
void lease_save(struct lease *lease);
void holding_save(struct holding *holding);

/* A holder that has no range and no share has no record. */
void holder_save(struct state *state, struct holder *holder);

/* `is_granted` is set from before the holder's ranges change. */
void waiter_save(struct state *state, struct waiter *waiter, bool is_granted);

static inline void run_set_word(struct state *state, enum run_word word, uint32_t value)
{
	store_set_word(state->config.store, state->run_record, word, value);
}

static inline void lease_set_word(struct lease *lease, enum lease_word word, uint32_t value)
{
	store_set_word(lease->state->config.store, lease->record, word, value);
}
