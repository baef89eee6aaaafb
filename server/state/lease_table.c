/* Finding leases, and how long they last. */
#include <sodium.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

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
	return !lease->ended;
}

bool lease_has_lapsed(const struct lease *lease)
{
	return lease->ended || clock_now() > lease->renewed + lease_period(lease->state);
}

bool lease_has_ended(const struct lease *lease)
{
	return lease->ended || (!lease->confirmed && lease_has_lapsed(lease));
}

bool lease_has_revoked(const struct lease *lease)
{
	return lease->revoked > 0;
}

void state_wake(struct state *state)
{
	pthread_mutex_lock(&state->lock);
	state->has_work = true;
	pthread_cond_signal(&state->wake_thread);
	pthread_mutex_unlock(&state->lock);
}

/* This takes no lock, so that a protocol may call it under its own. The thread also polls. */
void lease_end(struct lease *lease)
{
	if (atomic_exchange(&lease->ended, true))
		return;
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

bool leases_in_grace(const struct state *state)
{
	return state->leases.records.grace_end != 0;
}

bool state_in_grace(const struct state *state)
{
	return leases_in_grace(state) || state->clients.grace_end;
}
