/* The in-memory table of clients, for all protocols. The functions here need the table's mutex. */
#pragma once

#include <pthread.h>

#include "server/state/state.h"

/* What the clients at one address hold together, for the limits. */
struct address_usage {
	_Atomic unsigned holders;
	_Atomic unsigned ranges;
	_Atomic unsigned waiters;
	unsigned clients;
};

struct client {
	/* These two never change, so whoever holds the client may read them without the mutex. */
	struct state_client_id id;
	struct address_usage *usage;

	struct client *next;
	unsigned holders;
	unsigned monitored; /* how many of those holders it could reclaim */
	uint64_t idle_since;
	bool stored; /* it is in the file of monitored hosts */
	bool revoked; /* it must stay out of that file until it asks for another lock */
	bool may_reclaim;
	bool is_heard; /* it has made a lock call in this grace period */
	uint64_t ticket; /* of its restart notice, or 0 once that is answered or given up */
	uint64_t next_notice;
	struct store_ref notice_record;
};

struct client_table {
	const struct state_config *config;
	uint32_t nsm_number;
	_Atomic uint64_t grace_end; /* 0 outside a grace period */
	_Atomic unsigned count;
	_Atomic unsigned running_reclaims;
	_Atomic uint64_t reclaims_expected_until;

	/* Guards all below. It is held while the state directory is written. */
	pthread_mutex_t lock;
	struct client *first;
	unsigned monitored;
	uint64_t notices_end;
	uint64_t awaits_address_until;
	bool awaits_retry; /* a reclaim has had to wait, so the grace period runs its length */
	uint64_t next_pruning;
	bool marked_idle; /* the state directory may say that no client holds a lock */
	bool closed;
};

/* The part of a limit that one address may use, so that it cannot leave the others nothing. */
static inline unsigned for_one_address(unsigned limit)
{
	return limit - limit / 4;
}

bool client_table_same_id(const struct state_client_id *a, const struct state_client_id *b);

/* NULL if there is none. */
struct client *client_table_find(const struct client_table *table,
				 const struct state_client_id *id);
struct client *client_table_add(struct client_table *table, const struct state_client_id *id);
unsigned client_table_count_at(const struct client_table *table, const struct address *address);

/*
 * Frees the clients that hold nothing, are not stored and await no notice, or with `all` every
 * client.
 */
void client_table_forget(struct client_table *table, bool all);
