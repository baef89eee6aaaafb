/* The owners of a lease's opens and locks. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

enum {
	OWNERS_KEPT = 4096
};

struct lock_owner owner_digest(const struct lease *lease, struct owner_name name)
{
	uint64_t seed = (uint64_t)lease_number(lease) << 8 | name.kind;
	XXH128_hash_t digest = XXH3_128bits_withSeed(name.bytes, name.length, seed);

	return (struct lock_owner){ { digest.low64, digest.high64 }, 0 };
}

/* This and the next three need the lease's mutex. The caller has a reference to the lease. */
static void free_owner(struct lease_owner *owner)
{
	struct lease *lease = owner->lease;
	struct lease_table *table = &lease->state->leases;

	hash_remove(&table->owners, &owner->by_name);
	if (owner->by_last_close.key)
		hash_remove(&table->owners_by_close, &owner->by_last_close);
	store_drop(lease->state->config.store, &owner->record);
	lease_give(lease, RESOURCE_OWNERS, 1);
	pthread_mutex_destroy(&owner->turn);
	free(owner->last_reply);
	free(owner);
}

static void forget_idle(struct lease *lease, uint64_t idle_before, unsigned most)
{
	for (struct lease_owner *owner = TAILQ_FIRST(&lease->idle_owners), *next;
	     owner && most-- && owner->idle_since < idle_before; owner = next) {
		next = TAILQ_NEXT(owner, in_idle);
		TAILQ_REMOVE(&lease->idle_owners, owner, in_idle);
		free_owner(owner);
	}
}

/* An owner that is in use keeps its lease. The lease keeps those that are idle. */
static struct lease_owner *use(struct lease_owner *owner)
{
	if (owner && owner->users++ == 0) {
		TAILQ_REMOVE(&owner->lease->idle_owners, owner, in_idle);
		lease_hold(owner->lease);
	}
	return owner;
}

static struct lease_owner *look_up(const struct lease *lease, const struct lock_owner *name)
{
	struct hash_shard *shard = hash_lock(&lease->state->leases.owners, name->digest[0]);
	struct lease_owner *found = NULL;

	for (struct hash_entry *entry = hash_first(shard, name->digest[0]); entry && !found;
	     entry = hash_next(entry)) {
		struct lease_owner *owner = CONTAINER_OF(entry, struct lease_owner, by_name);

		if (owner->lease == lease && same_name(&owner->name, name))
			found = owner;
	}
	hash_unlock(shard);
	return found;
}

static struct lease_owner *add(struct lease *lease, struct owner_name name,
			       const struct lock_owner *digest)
{
	/* Some clients make an owner for each open, and must not run into the limit with idle ones.
	 */
	if (lease_usage(lease, RESOURCE_OWNERS) >= OWNERS_KEPT)
		forget_idle(lease, UINT64_MAX, 1);
	if (!lease_take(lease, RESOURCE_OWNERS))
		return NULL;

	struct lease_owner *owner = must_malloc(sizeof(*owner) + name.length);

	*owner = (struct lease_owner){
		.turn = PTHREAD_MUTEX_INITIALIZER,
		.confirmed = lease->identity.minor_version || name.kind != HOLDING_OPEN,
		.lease = lease,
		.name = *digest,
		.kind = name.kind,
		.users = 1,
		.length = name.length,
	};
	memcpy(owner->bytes, name.bytes, name.length);
	lease_hold(lease);
	hash_add(&lease->state->leases.owners, &owner->by_name, digest->digest[0]);
	return owner;
}

static struct lease_owner *find_or_add(struct lease *lease, struct owner_name name, bool may_add)
{
	struct lock_owner digest = owner_digest(lease, name);

	pthread_mutex_lock(&lease->lock);

	struct lease_owner *owner = use(look_up(lease, &digest));

	if (!owner && may_add)
		owner = add(lease, name, &digest);
	pthread_mutex_unlock(&lease->lock);
	return owner;
}

struct lease_owner *owner_get(struct lease *lease, struct owner_name name)
{
	return find_or_add(lease, name, true);
}

struct lease_owner *owner_find(struct lease *lease, struct owner_name name)
{
	return find_or_add(lease, name, false);
}

struct lease_owner *owner_find_by_close(struct state *state, uint64_t key)
{
	struct lease *lease = lease_find(state, (uint32_t)(key >> 32));

	if (!lease)
		return NULL;
	pthread_mutex_lock(&lease->lock);

	struct hash_shard *shard = hash_lock(&state->leases.owners_by_close, key);
	struct hash_entry *entry = hash_first(shard, key);

	hash_unlock(shard);

	struct lease_owner *owner =
		entry ? use(CONTAINER_OF(entry, struct lease_owner, by_last_close)) : NULL;

	pthread_mutex_unlock(&lease->lock);
	lease_release(lease);
	return owner;
}

void owner_note_close(struct lease_owner *owner, uint64_t key)
{
	struct hash_table *table = &owner->lease->state->leases.owners_by_close;

	pthread_mutex_lock(&owner->lease->lock);
	if (owner->by_last_close.key)
		hash_remove(table, &owner->by_last_close);
	hash_add(table, &owner->by_last_close, key);
	pthread_mutex_unlock(&owner->lease->lock);
}

void owner_hold(struct lease_owner *owner)
{
	pthread_mutex_lock(&owner->lease->lock);
	owner->users++;
	pthread_mutex_unlock(&owner->lease->lock);
}

void owner_release(struct lease_owner *owner)
{
	if (!owner)
		return;

	struct lease *lease = owner->lease;

	pthread_mutex_lock(&lease->lock);

	bool last = --owner->users == 0;

	if (last && (!owner->has_seqid || lease->ended)) {
		free_owner(owner);
	} else if (last) {
		owner->idle_since = clock_now();
		TAILQ_INSERT_TAIL(&lease->idle_owners, owner, in_idle);
	}
	pthread_mutex_unlock(&lease->lock);
	if (last)
		lease_release(lease);
}

void owners_forget_idle(struct lease *lease, uint64_t idle_before)
{
	pthread_mutex_lock(&lease->lock);
	forget_idle(lease, idle_before, UINT32_MAX);
	pthread_mutex_unlock(&lease->lock);
}
