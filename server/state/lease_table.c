/* Finding leases, and how long they last. */
#include <sodium.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/state/saved.h"

enum {
	ROUNDS = 4
};

/* A Feistel cipher. Nobody can guess another's number, and yet a number tells if it was given. */
static uint32_t encipher(const struct lease_table *table, uint32_t value, bool backwards)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		uint32_t round = backwards ? ROUNDS - 1 - i : i;
		uint32_t shift = round % 2 * 16;
		uint32_t input = round << 16 | (value >> shift & UINT16_MAX);
		uint8_t hash[crypto_shorthash_BYTES];

		crypto_shorthash(hash, (const uint8_t *)&input, sizeof(input), table->number_key);
		value ^= (uint32_t)(hash[0] << 8 | hash[1]) << (16 - shift);
	}
	return value;
}

/* Only the serial 0, which is never given, has the number 0. */
uint32_t lease_number_for(const struct lease_table *table, uint32_t serial)
{
	return encipher(table, serial, false) ^ encipher(table, 0, false);
}

static bool was_given(const struct lease_table *table, uint32_t number)
{
	return number &&
	       encipher(table, number ^ encipher(table, 0, false), true) <= table->last_serial;
}

uint32_t lease_number(const struct lease *lease)
{
	return (uint32_t)lease->entry.key;
}

const struct lease_identity *lease_identity(const struct lease *lease)
{
	return &lease->identity;
}

uint64_t lease_period(const struct state *state)
{
	return state->config.leases.seconds * NS_PER_SECOND;
}

/* Every call comes here, so the time is stored only when it has moved on noticeably. */
bool lease_renew(struct lease *lease)
{
	uint64_t now = clock_now();

	if (now > lease->renewed + NS_PER_MS)
		lease->renewed = now;
	if (lease->saved_as_lapsed && atomic_exchange(&lease->saved_as_lapsed, false))
		lease_set_word(lease, LEASE_LAPSED, false);
	return !lease->ended;
}

uint64_t lease_last_renewal(const struct lease *lease)
{
	return lease->renewed;
}

bool lease_has_lapsed(const struct lease *lease)
{
	return lease->ended || clock_now() > lease->renewed + lease->seconds * NS_PER_SECOND;
}

bool lease_has_ended(const struct lease *lease)
{
	return lease->ended || (!lease->confirmed && lease_has_lapsed(lease));
}

bool lease_has_revoked_delegations(const struct lease *lease)
{
	return lease->revoked > lease->revoked_locks;
}

void state_wake(struct state *state)
{
	pthread_mutex_lock(&state->lock);
	state->has_work = true;
	pthread_cond_signal(&state->wake_thread);
	pthread_mutex_unlock(&state->lock);
}

void lease_mark_ended(struct lease *lease)
{
	lease_set_word(lease, LEASE_ENDED, true);
	lease->ended = true;
}

/* This takes no lock, so that a protocol may call it under its own. The thread also polls. */
void lease_end(struct lease *lease)
{
	if (lease->ended)
		return;
	lease_mark_ended(lease);
	lease->state->has_work = true;
	pthread_cond_signal(&lease->state->wake_thread);
}

void lease_hold(struct lease *lease)
{
	lease->references++;
}

static void release_address(struct lease_table *table, struct lease_address *at)
{
	struct hash_shard *shard = hash_lock(&table->addresses, at->entry.key);
	bool last = --at->leases == 0;

	if (last)
		hash_remove_locked(shard, &at->entry);
	hash_unlock(shard);
	if (last)
		free(at);
}

void lease_release(struct lease *lease)
{
	if (--lease->references)
		return;
	store_drop(lease->state->config.store, &lease->record);
	release_address(&lease->state->leases, lease->at);
	pthread_mutex_destroy(&lease->record_lock);
	pthread_mutex_destroy(&lease->lock);
	free(lease);
}

struct lease *lease_find(struct state *state, uint32_t number)
{
	struct hash_shard *shard = hash_lock(&state->leases.by_number, number);
	struct lease *lease = (struct lease *)hash_first(shard, number);

	if (lease)
		lease_hold(lease);
	hash_unlock(shard);
	return lease;
}

bool lease_number_has_ended(struct state *state, uint32_t number)
{
	struct lease *lease = lease_find(state, number);

	if (!lease)
		return was_given(&state->leases, number);

	bool ended = lease->ended;

	lease_release(lease);
	return ended;
}

struct choice {
	bool (*wanted)(const struct lease *lease, const void *context);
	const void *context;
};

static bool take_if_wanted(void *context, struct hash_entry *entry)
{
	const struct choice *choice = context;
	bool wanted = choice->wanted((struct lease *)entry, choice->context);

	if (wanted)
		lease_hold((struct lease *)entry);
	return wanted;
}

struct lease **leases_gather(struct state *state,
			     bool (*wanted)(const struct lease *lease, const void *context),
			     const void *context)
{
	return (struct lease **)hash_gather(&state->leases.by_number, take_if_wanted,
					    &(struct choice){ wanted, context });
}

static bool has_just_lapsed(const struct lease *lease, const void *unused)
{
	(void)unused;
	return !lease->saved_as_lapsed && lease_has_lapsed(lease);
}

/* Otherwise each restart would give a dead client's locks another lease. It may renew meanwhile. */
void leases_save_lapses(struct state *state)
{
	struct lease **leases = leases_gather(state, has_just_lapsed, NULL);

	for (struct lease **each = leases; *each; each++) {
		lease_set_word(*each, LEASE_LAPSED, true);
		(*each)->saved_as_lapsed = true;
		if (!lease_has_lapsed(*each))
			lease_renew(*each);
		lease_release(*each);
	}
	free(leases);
}

bool leases_in_grace(const struct state *state)
{
	return state->leases.records.grace_end != 0;
}

bool state_in_grace(const struct state *state)
{
	return leases_in_grace(state) || state->clients.grace_end;
}
