/* Testing, taking and giving up locks and share reservations. */
#include <string.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/state/grace.h"
#include "server/state/internal.h"

struct lock_owner locks_owner_from(const void *bytes, size_t length, int32_t process)
{
	XXH128_hash_t digest = XXH3_128bits(bytes, length);

	return (struct lock_owner){ { digest.low64, digest.high64 }, process };
}

/* Only the kernel knows of local programs' locks, and it takes an open file to ask it. */
static enum lock_status test_locally(const struct holder *asker, const struct lock_request *request,
				     struct lock_conflict *conflict)
{
	struct fsal_open_file *temporary = NULL;
	enum fsal_error error =
		asker ? FSAL_OK : fsal_open_private(request->file, FSAL_READING, &temporary);

	conflict->lock = request->lock;
	if (!error)
		error = fsal_find_conflict(asker ? asker->opened : temporary, &conflict->lock,
					   &conflict->process);
	fsal_close(temporary);
	if (error)
		return holder_status_of(error);
	return conflict->lock.type == FSAL_UNLOCKED ? LOCK_GRANTED : LOCK_DENIED;
}

enum lock_status locks_find_conflict(const struct held_file *file,
				     const struct lock_request *request,
				     struct lock_conflict *conflict)
{
	const struct holder *asker = holder_find(file, request);
	const struct holder *blocker = holder_blocking(file, asker, &request->lock);

	conflict->lease = conflict->owner_length = 0;
	if (!blocker)
		return test_locally(asker, request, conflict);
	conflict->lock = *ranges_conflict(&blocker->ranges, &request->lock);
	conflict->process = blocker->owner.name.process;
	if (blocker->leased) {
		conflict->lease = lease_number(blocker->leased->lease);
		conflict->owner_length = blocker->leased->length;
		memcpy(conflict->owner, blocker->leased->bytes, blocker->leased->length);
	}
	return LOCK_DENIED;
}

/* The holder of a delegation grants itself locks, which are known here only once it is back. */
static unsigned access_for(const struct lock_request *request)
{
	return request->lock.type == FSAL_EXCLUSIVE ? SHARE_WRITE : SHARE_READ;
}

enum lock_status locks_test(struct state *state, const struct lock_request *request,
			    struct lock_conflict *conflict)
{
	if (state_lock_must_wait(state, &request->inode))
		return LOCK_IN_GRACE;
	if (delegations_break(state, &request->inode, request->lease, access_for(request), false))
		return LOCK_TRY_LATER;

	struct held_file *file = file_table_acquire(state, &request->inode);

	holdings_evict_blockers(file, holder_find(file, request), &request->lock);

	enum lock_status status =
		file->detached ? LOCK_TRY_LATER : locks_find_conflict(file, request, conflict);

	file_table_release(state, file);
	return status;
}

/* Giving up a range, or weakening one, may let a waiter in. */
enum lock_status locks_set(struct state *state, struct held_file *file, struct holder *holder,
			   const struct fsal_lock *lock)
{
	enum lock_status status = holder_apply(state, holder, lock);

	if (status == LOCK_GRANTED) {
		waiters_drop_superseded(state, file, holder, lock);
		waiters_serve(state, file, lock);
	}
	return status;
}

enum lock_status locks_take(struct state *state, struct held_file *file,
			    const struct lock_request *request, const struct lock_notice *notice)
{
	if (file->detached || !delegations_recall(state, file, request->lease, access_for(request)))
		return LOCK_TRY_LATER;
	if (!grace_files_note(state, file, GRACE_LOCKS))
		return LOCK_NO_ROOM;
	holdings_evict_blockers(file, holder_find(file, request), &request->lock);

	struct holder *holder = holder_find(file, request);

	/* The client has restarted, and a new process has reused an old one's owner id. */
	if (holder && holder->boot && request->boot > holder->boot) {
		waiters_drop_with_holder(state, file, holder);
		waiters_serve(state, file, NULL);
	}

	enum lock_status status = holder_get(state, file, request, &holder);

	if (status == LOCK_GRANTED)
		status = holder_open(holder, request);
	if (status == LOCK_GRANTED)
		status = locks_set(state, file, holder, &request->lock);
	if (status == LOCK_DENIED && notice) {
		enum lock_status waiting = waiter_add(state, file, holder, &request->lock, notice);

		/* A lease's client polls, so it can do without a place among the waiters. */
		status = request->leased ? LOCK_DENIED : waiting;
	}
	holder_free_if_idle(state, holder);
	return status;
}

/* A late reclaim gets LOCK_DENIED, because some clients retry for ever on LOCK_IN_GRACE. */
static enum lock_status reclaim(struct state *state, struct held_file *file,
				const struct lock_request *request)
{
	const struct holder *holder = holder_find(file, request);
	const struct state_client_id *client = &request->client;

	if (holder && ranges_hold(&holder->ranges, &request->lock))
		return LOCK_GRANTED;

	bool may = grace_may_reclaim(&state->clients, client, false);
	enum lock_status status = may ? locks_take(state, file, request, NULL) : LOCK_DENIED;

	if (status != LOCK_GRANTED && status != LOCK_TRY_LATER)
		log_limited("%s (%s) has lost a lock in %s: %s", client->name,
			    address_show(&client->address).text, request->export_path,
			    may ? "it cannot be had again" : "it was not reclaimed in time");
	return status;
}

enum lock_status locks_lock(struct state *state, const struct lock_request *request,
			    const struct lock_notice *notice)
{
	if (!request->reclaim && state_lock_must_wait(state, &request->inode))
		return LOCK_IN_GRACE;
	if (delegations_break(state, &request->inode, NULL, access_for(request), false))
		return LOCK_TRY_LATER;

	struct held_file *file = file_table_acquire(state, &request->inode);
	enum lock_status status = request->reclaim ? reclaim(state, file, request)
						   : locks_take(state, file, request, notice);

	file_table_release(state, file);
	return status;
}

enum lock_status locks_unlock(struct state *state, const struct lock_request *request)
{
	struct fsal_lock unlock = { FSAL_UNLOCKED, request->lock.first, request->lock.last };
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder = holder_find(file, request);
	enum lock_status status = holder ? locks_set(state, file, holder, &unlock) : LOCK_GRANTED;

	holder_free_if_idle(state, holder);
	file_table_release(state, file);
	return status;
}

enum lock_status locks_cancel(struct state *state, const struct lock_request *request)
{
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder = holder_find(file, request);
	struct waiter *waiter = waiter_find(file, holder, &request->lock);
	bool too_late = holder && !waiter && ranges_hold(&holder->ranges, &request->lock);

	if (waiter) {
		waiter_withdraw(state, waiter);
		holder_free_if_idle(state, holder);
		waiters_serve(state, file, &request->lock);
	}
	file_table_release(state, file);
	return too_late ? LOCK_DENIED : LOCK_GRANTED;
}

/* Unlike an open, it also waits for the lock manager's grace period if it denies nothing. */
static bool must_share_wait(struct state *state, const struct lock_request *request,
			    const struct lock_share *share)
{
	return state_open_must_wait(state, &request->inode, share->deny || !leases_in_grace(state));
}

enum lock_status locks_share(struct state *state, const struct lock_request *request,
			     const struct lock_share *share)
{
	unsigned access = share->access | (share->deny & SHARE_READ ? SHARE_WRITE : 0);

	if (request->reclaim ? !state_in_grace(state) : must_share_wait(state, request, share))
		return request->reclaim ? LOCK_DENIED : LOCK_IN_GRACE;
	if (delegations_break(state, &request->inode, NULL, access, false))
		return LOCK_TRY_LATER;

	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder;
	enum lock_status status = holder_get(state, file, request, &holder);

	if (status == LOCK_GRANTED && shares_conflict(file, holder, share))
		status = LOCK_DENIED;
	if (status == LOCK_GRANTED && !delegations_recall(state, file, NULL, access))
		status = LOCK_TRY_LATER;
	if (status == LOCK_GRANTED && !grace_files_note(state, file, GRACE_SHARES))
		status = LOCK_NO_ROOM;
	if (status == LOCK_GRANTED)
		holder_set_share(state, holder, share);
	holder_free_if_idle(state, holder);
	file_table_release(state, file);
	return status;
}

enum lock_status locks_unshare(struct state *state, const struct lock_request *request)
{
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder = holder_find(file, request);

	if (holder)
		holder_set_share(state, holder, NULL);
	holder_free_if_idle(state, holder);
	file_table_release(state, file);
	return LOCK_GRANTED;
}
