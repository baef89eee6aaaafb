/* A lease's byte-range locks. They have the same holders as those of the lock manager. */
#include "server/state/saved.h"

/* All leases at an address share one nameless client, which is never monitored. */
static void identify(struct lock_request *request, const struct lease *lease,
		     struct lock_owner owner)
{
	request->client = (struct state_client_id){ .address = lease->identity.address };
	request->lease = lease;
	request->owner = owner;
}

enum lock_status lease_test_lock(struct lease *lease, struct owner_name name,
				 struct lock_request *request, struct lock_conflict *conflict)
{
	identify(request, lease, owner_digest(lease, name));
	return locks_test(lease->state, request, conflict);
}

static enum lock_status take(struct holding *locks, const struct lock_request *request,
			     const struct lock_notice *notice, struct lock_conflict *conflict)
{
	struct state *state = locks->lease->state;
	enum lock_status status = locks_take(state, locks->file, request, notice);

	if (status != LOCK_DENIED)
		return status;

	/* A local program may have unlocked meanwhile, and then the range stands for its lock. */
	if (locks_find_conflict(locks->file, request, conflict) != LOCK_DENIED)
		*conflict = (struct lock_conflict){ .lock = request->lock };
	return LOCK_DENIED;
}

/* An owner that asks for a new stateid has learned that it has lost its former locks. */
static struct holding *locks_in_force(const struct lease_owner *owner, const struct held_file *file)
{
	struct holding *locks = holding_of_owner(owner, file);

	if (!locks || locks->status == HOLDING_IN_FORCE)
		return locks;
	holding_dispose(locks);
	return NULL;
}

static enum lock_status lock_in_file(struct holding *open, const struct lock_request *request,
				     const struct lock_notice *notice,
				     struct lock_conflict *conflict, struct stateid *stateid)
{
	struct holding *existing = locks_in_force(request->leased, open->file);
	struct holding *locks =
		existing ? existing
			 : holding_new(open->lease, open->file, HOLDING_LOCKS, request->leased);

	if (!locks)
		return LOCK_NO_ROOM;

	enum lock_status status = take(locks, request, notice, conflict);

	if (status != LOCK_GRANTED) {
		if (!existing)
			holding_discard(locks);
		return status;
	}
	holding_advance(locks);
	if (!existing) {
		open->references++;
		locks->open = open;
		holding_publish(locks);
	}
	holding_save(locks);
	*stateid = holding_stateid(locks);
	return LOCK_GRANTED;
}

enum lock_status lease_lock(struct holding *open, struct lease_owner *owner,
			    struct lock_request *request, const struct lock_notice *notice,
			    struct lock_conflict *conflict, struct stateid *stateid)
{
	struct lease *lease = open->lease;
	struct state *state = lease->state;

	if (!request->reclaim && state_lock_must_wait(state, &request->inode))
		return LOCK_IN_GRACE;

	/* A lock that could not be reclaimed after a restart would be lost without notice. */
	if (!records_store(lease) && !lease->may_reclaim && !lease->revoked)
		return LOCK_NO_ROOM;
	identify(request, lease, owner->name);
	request->leased = owner;
	file_table_acquire_held(state, open->file);

	enum lock_status status = open->status == HOLDING_IN_FORCE
					  ? lock_in_file(open, request, notice, conflict, stateid)
					  : LOCK_GONE;

	file_table_release(state, open->file);
	return status;
}

enum lock_status lease_unlock(struct holding *locks, const struct fsal_lock *range)
{
	struct fsal_lock unlock = { FSAL_UNLOCKED, range->first, range->last };
	struct state *state = locks->lease->state;
	enum lock_status status = LOCK_GONE;

	file_table_acquire_held(state, locks->file);
	if (locks->status == HOLDING_IN_FORCE) {
		struct holder *holder = holding_holder(locks);

		status = holder ? locks_set(state, locks->file, holder, &unlock) : LOCK_GRANTED;
		holder_free_if_idle(state, holder);
	}
	if (status == LOCK_GRANTED) {
		holding_advance(locks);
		holding_save(locks);
	}
	file_table_release(state, locks->file);
	return status;
}

bool lease_free_locks(struct holding *locks)
{
	struct state *state = locks->lease->state;

	file_table_acquire_held(state, locks->file);

	const struct holder *holder = holding_holder(locks);
	bool locked = holder && holder->ranges.count;

	if (!locked && locks->status != HOLDING_ENDED)
		holding_dispose(locks);
	file_table_release(state, locks->file);
	return !locked;
}

static struct holding *first_holding_of(const struct lease_owner *owner)
{
	pthread_mutex_lock(&owner->lease->lock);

	struct holding *holding = LIST_FIRST(&owner->lease->holdings);

	while (holding && holding->owner != owner)
		holding = LIST_NEXT(holding, in_lease);
	if (holding)
		holding->references++;
	pthread_mutex_unlock(&owner->lease->lock);
	return holding;
}

bool lease_free_lock_owner(struct lease_owner *owner)
{
	bool freed = true;

	for (struct holding *locks; freed && (locks = first_holding_of(owner));) {
		freed = lease_free_locks(locks);
		holding_release(locks);
	}
	return freed;
}
