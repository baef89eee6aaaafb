/*
 * Leases: NFSv4's clients, as far as they hold state. Nothing here blocks, unless it says so.
 *
 * A lease that is not renewed in time has lapsed. It keeps what it holds until someone else needs
 * that, and only then does it end. What an ended lease held is freed in the background.
 */
#pragma once

#include "server/state/locks.h"

struct lease;

struct lease_identity {
	uint64_t digest[2]; /* of the name by which the client calls itself in every run */
	struct address address;
	unsigned minor_version;
	const char *name; /* only for showing */
};

/* Returns NULL at a limit. A lease that is never confirmed ends when it lapses. */
struct lease *lease_new(struct state *state, const struct lease_identity *identity);
void lease_confirm(struct lease *lease);
void lease_release(struct lease *lease);

/* Gives NULL or a lease to release. */
struct lease *lease_find(struct state *state, uint32_t number);

/* A number is never 0, cannot be guessed, and is not used again until a restart. */
uint32_t lease_number(const struct lease *lease);
const struct lease_identity *lease_identity(const struct lease *lease);

/* False if the lease has ended. */
bool lease_renew(struct lease *lease);
void lease_end(struct lease *lease);

uint64_t lease_last_renewal(const struct lease *lease);
bool lease_has_lapsed(const struct lease *lease);
bool lease_has_ended(const struct lease *lease);

/* Whether a lease with this number has existed and has ended. */
bool lease_number_has_ended(struct state *state, uint32_t number);

/* Whether a delegation was taken from it, and it has not freed that stateid yet. */
bool lease_has_revoked_delegations(const struct lease *lease);

/*
 * Reclaiming (lease_grace.c)
 */

enum lease_phase {
	LEASE_MAY_RECLAIM,
	LEASE_MUST_WAIT, /* for the grace period to end */
	LEASE_MAY_OPEN,
};

enum lease_phase lease_phase(const struct lease *lease);

/* The client will reclaim no more. This may end the grace period, and may block. */
void lease_complete_reclaim(struct lease *lease);

/* Whether opens may still be reclaimed, by any lease. */
bool leases_in_grace(const struct state *state);

/*
 * Limits (limits.c)
 */

enum resource {
	RESOURCE_CLIENTS,
	RESOURCE_SESSIONS,
	RESOURCE_SLOTS, /* beyond each session's first */
	RESOURCE_OWNERS,
	RESOURCE_OPENS,
	RESOURCE_LOCK_STATEIDS,
	RESOURCE_DELEGATIONS,
	RESOURCES,
};

/* At the limit, this counts and logs that, and ends a lapsed lease so that a retry may succeed. */
bool lease_take(struct lease *lease, enum resource resource);

/* The same, but it only asks. */
bool lease_has_room(struct lease *lease, enum resource resource);

/* Takes as many as leave plenty for others, up to `wanted`. Returns how many, perhaps none. */
unsigned lease_take_some(struct lease *lease, enum resource resource, unsigned wanted);
void lease_give(struct lease *lease, enum resource resource, unsigned count);
unsigned lease_usage(const struct lease *lease, enum resource resource);

/*
 * Statistics (listing.c)
 */

struct leases_stats {
	struct resource_stats {
		const char *name;
		unsigned used;
		unsigned limit;
		uint64_t refused;
	} resources[RESOURCES];
	unsigned lapsed;
	unsigned descriptors;
	uint64_t opens_without_descriptor;
	uint64_t taken_away; /* leases that ended as someone needed what they held */
	uint64_t recalls;
	uint64_t revocations;
	struct lock_stats lock;
};

struct leases_stats leases_stats(struct state *state);
