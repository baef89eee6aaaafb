/* The life of a holding, from its stateid to its end, and taking holdings from a lapsed lease. */
#include <sodium.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/saved.h"

static enum resource resource_of(enum holding_kind kind)
{
	return kind == HOLDING_OPEN    ? RESOURCE_OPENS
	       : kind == HOLDING_LOCKS ? RESOURCE_LOCK_STATEIDS
				       : RESOURCE_DELEGATIONS;
}

struct holding *holding_find(struct state *state, uint64_t key)
{
	struct hash_shard *shard = hash_lock(&state->holdings, key);
	struct hash_entry *entry = hash_first(shard, key);
	struct holding *holding = entry ? CONTAINER_OF(entry, struct holding, by_key) : NULL;

	if (holding)
		holding->references++;
	hash_unlock(shard);
	return holding;
}

void holding_release(struct holding *holding)
{
	while (holding && --holding->references == 0) {
		struct holding *open = holding->open;

		file_table_drop(holding->lease->state, holding->file);
		owner_release(holding->owner);
		lease_release(holding->lease);
		free(holding->delegation);
		free(holding);
		holding = open;
	}
}

bool holding_is_on(const struct holding *holding, const struct fsal_inode *inode)
{
	return fsal_same_inode(&holding->file->inode, inode);
}

struct stateid holding_stateid(const struct holding *holding)
{
	return (struct stateid){ holding->by_key.key, holding->seqid };
}

static uint64_t key_for(const struct lease_owner *owner, const struct held_file *file)
{
	return owner->name.digest[0] ^ file->entry.key;
}

/* Returns the owner's open of the file or its locks in it, as the kind of owner is. */
struct holding *holding_of_owner(const struct lease_owner *owner, const struct held_file *file)
{
	uint64_t key = key_for(owner, file);
	struct hash_shard *shard = hash_lock(&owner->lease->state->holdings_by_owner, key);
	struct holding *found = NULL;

	for (struct hash_entry *entry = hash_first(shard, key); entry && !found;
	     entry = hash_next(entry)) {
		struct holding *holding = CONTAINER_OF(entry, struct holding, by_owner);

		if (holding->owner == owner && holding->file == file)
			found = holding;
	}
	hash_unlock(shard);
	return found;
}

/* Returns NULL at a limit. Then the holding must be published or discarded. */
struct holding *holding_new(struct lease *lease, struct held_file *file, enum holding_kind kind,
			    struct lease_owner *owner)
{
	/* A client can do without a delegation, so nobody has to make room for one. */
	if (kind == HOLDING_DELEGATION ? !lease_take_some(lease, RESOURCE_DELEGATIONS, 1)
				       : !lease_take(lease, resource_of(kind)))
		return NULL;

	struct holding *holding = must_malloc(sizeof(*holding));

	*holding = (struct holding){ kind, .lease = lease, .owner = owner, .file = file,
				     .references = 1 };
	lease_hold(lease);
	if (owner)
		owner_hold(owner);
	file_table_hold(lease->state, file);
	return holding;
}

void holding_discard(struct holding *holding)
{
	lease_give(holding->lease, resource_of(holding->kind), 1);
	holding_release(holding);
}

/* The key is random, because in version 4.0 nothing else shows whose a stateid is. */
static void give_key(struct holding *holding)
{
	for (bool taken = true; taken;) {
		uint64_t key = (uint64_t)lease_number(holding->lease) << 32 | randombytes_random();
		struct hash_shard *shard = hash_lock(&holding->lease->state->holdings, key);

		taken = hash_first(shard, key) != NULL;
		holding->by_key.key = key;
		if (!taken)
			hash_add_locked(shard, &holding->by_key);
		hash_unlock(shard);
	}
}

/* One that is being restored has its key already. */
void holding_publish(struct holding *holding)
{
	struct lease *lease = holding->lease;
	struct held_file *file = holding->file;

	if (holding->kind != HOLDING_LOCKS)
		records_add_holding(lease);
	if (holding->by_key.key)
		hash_add(&lease->state->holdings, &holding->by_key, holding->by_key.key);
	else
		give_key(holding);
	if (holding->owner)
		hash_add(&lease->state->holdings_by_owner, &holding->by_owner,
			 key_for(holding->owner, file));
	pthread_mutex_lock(&lease->lock);
	LIST_INSERT_HEAD(&lease->holdings, holding, in_lease);
	pthread_mutex_unlock(&lease->lock);

	struct hash_shard *shard = lock_shown(lease->state, file);

	if (holding->kind == HOLDING_OPEN)
		LIST_INSERT_HEAD(&file->opens, holding, in_file);
	else if (holding->kind == HOLDING_LOCKS)
		LIST_INSERT_HEAD(&holding->open->locks, holding, in_file);
	else
		LIST_INSERT_HEAD(&file->delegations, holding, in_file);
	hash_unlock(shard);
}

void holding_set_share(struct holding *open, struct lock_share share)
{
	struct state *state = open->lease->state;
	struct held_file *file = open->file;
	unsigned more_deniers = (unsigned)(share.deny != 0) - (open->deny != 0); /* it may wrap */
	struct hash_shard *shard = lock_shown(state, file);

	file->writers +=
		(unsigned)((share.access & SHARE_WRITE) != 0) - ((open->access & SHARE_WRITE) != 0);
	file->deniers += more_deniers;
	if (more_deniers)
		state->deniers += more_deniers;
	open->access = (uint8_t)share.access;
	open->deny = (uint8_t)share.deny;
	hash_unlock(shard);
}

struct holder *holding_holder(const struct holding *locks)
{
	struct holder *holder = LIST_FIRST(&locks->file->holders);

	while (holder && holder->leased != locks->owner)
		holder = LIST_NEXT(holder, neighbours);
	return holder;
}

static void leave_file(struct holding *holding)
{
	struct hash_shard *shard = lock_shown(holding->lease->state, holding->file);

	LIST_REMOVE(holding, in_file);
	hash_unlock(shard);
}

static void unpublish(struct holding *holding)
{
	struct lease *lease = holding->lease;

	holding->status = HOLDING_ENDED;
	store_drop(lease->state->config.store, &holding->record);
	hash_remove(&lease->state->holdings, &holding->by_key);
	if (holding->owner)
		hash_remove(&lease->state->holdings_by_owner, &holding->by_owner);
	pthread_mutex_lock(&lease->lock);
	LIST_REMOVE(holding, in_lease);
	pthread_mutex_unlock(&lease->lock);
	holding_discard(holding);
}

static void free_locks(struct holding *locks)
{
	struct state *state = locks->lease->state;
	struct holder *holder = holding_holder(locks);

	leave_file(locks);
	if (!holder)
		return;
	waiters_drop_with_holder(state, locks->file, holder);
	waiters_serve(state, locks->file, NULL);
}

static void close_open(struct holding *open)
{
	struct held_file *file = open->file;

	for (struct holding *locks = LIST_FIRST(&open->locks), *next; locks; locks = next) {
		next = LIST_NEXT(locks, in_file);
		free_locks(locks);
		unpublish(locks);
	}
	holding_set_share(open, (struct lock_share){ 0 });
	leave_file(open);
	pin_adjust(open->lease->state, file, NULL, !LIST_EMPTY(&file->opens), file->writers > 0);
	if (!open->lease->identity.minor_version)
		owner_note_close(open->owner, open->by_key.key);
	records_remove_holding(open->lease);
}

static void take_back(struct holding *holding)
{
	struct state *state = holding->lease->state;
	struct delegation *delegation = holding->delegation;

	leave_file(holding);
	pthread_mutex_lock(&state->lock);
	LIST_REMOVE(delegation, neighbours);
	pthread_mutex_unlock(&state->lock);
	fsal_close(delegation->in_kernel);
	state->descriptors -= delegation->in_kernel != NULL;
	pthread_mutex_lock(&state->lock);
	state->delegation_count--;
	state->delegations_ended++;
	pthread_cond_broadcast(&state->delegation_ended);
	pthread_mutex_unlock(&state->lock);
	records_remove_holding(holding->lease);
}

static void free_held(struct holding *holding)
{
	if (holding->kind == HOLDING_OPEN)
		close_open(holding);
	else if (holding->kind == HOLDING_LOCKS)
		free_locks(holding);
	else
		take_back(holding);
}

/* Takes a delegation or locks away. Their stateid stays, so that the client learns of that. */
void holding_revoke(struct holding *holding)
{
	holding->lease->revoked++;
	holding->lease->revoked_locks += holding->kind == HOLDING_LOCKS;
	holding->revoked_at = clock_now();
	holding->status = HOLDING_REVOKED;
	holding_save(holding);
	free_held(holding);
}

void holding_dispose(struct holding *holding)
{
	if (holding->status == HOLDING_REVOKED) {
		holding->lease->revoked_locks -= holding->kind == HOLDING_LOCKS;
		holding->lease->revoked--;
	} else {
		free_held(holding);
	}
	unpublish(holding);
}

bool holding_end(struct holding *holding)
{
	struct state *state = holding->lease->state;
	struct held_file *file = holding->file;

	file_table_acquire_held(state, file);

	bool existed = holding->status != HOLDING_ENDED;

	if (existed)
		holding_dispose(holding);
	file_table_release(state, file);
	return existed;
}

static void dispose_all_of(struct holding *first, const struct lease *lease)
{
	for (struct holding *holding = first, *next; holding; holding = next) {
		next = LIST_NEXT(holding, in_file);
		if (holding->lease == lease)
			holding_dispose(holding);
	}
}

/* Only this file is cleared now. The reaper does the rest, so one eviction never starts another. */
bool holdings_evict(struct held_file *file, struct lease *lease)
{
	if (!lease_has_lapsed(lease) || !records_revoke(lease))
		return false;
	if (!lease->ended) {
		lease->state->leases.taken_away++;
		log_limited("%s (%s) has been silent for longer than its lease, and loses its open "
			    "files and locks, as someone else needs one",
			    lease->name, address_show(&lease->identity.address).text);
	}
	lease_hold(lease);
	lease_end(lease);
	dispose_all_of(LIST_FIRST(&file->opens), lease);
	dispose_all_of(LIST_FIRST(&file->delegations), lease);
	lease_release(lease);
	return true;
}

/* Returns whether it has evicted any. A blocker that is alive spares those that come after it. */
bool holdings_evict_blockers(struct held_file *file, const struct holder *asker,
			     const struct fsal_lock *lock)
{
	const struct holder *blocker;
	bool evicted = false;

	while ((blocker = holder_blocking(file, asker, lock)) && blocker->leased &&
	       holdings_evict(file, blocker->leased->lease))
		evicted = true;
	return evicted;
}
