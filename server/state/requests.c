/* Testing, taking and giving up locks and share reservations. */
#include "server/base/log.h"
#include "server/state/grace.h"
#include "server/state/internal.h"
#include <xxhash.h>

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

enum lock_status locks_test(struct state *state, const struct lock_request *request,
			    struct lock_conflict *conflict)
{
	if (grace_left(&state->clients))
		return LOCK_IN_GRACE;

	struct held_file *file = file_table_acquire(state, &request->inode);
	const struct holder *asker = holder_find(file, request);
	const struct holder *blocker = holder_blocking(file, asker, &request->lock);
	enum lock_status status = blocker ? LOCK_DENIED : test_locally(asker, request, conflict);

	if (blocker)
		*conflict =
			(struct lock_conflict){ *ranges_conflict(&blocker->ranges, &request->lock),
						blocker->owner.name.process };
	file_table_release(state, file);
	return status;
}

/* Giving up a range, or weakening one, may let a waiter in. */
static enum lock_status set(struct state *state, struct held_file *file, struct holder *holder,
			    const struct fsal_lock *lock)
{
	enum lock_status status = holder_apply(state, holder, lock);

	if (status == LOCK_GRANTED) {
		waiters_drop_superseded(state, file, holder, lock);
		waiters_serve(state, file, lock);
	}
	return status;
}

static enum lock_status take(struct state *state, struct held_file *file,
			     const struct lock_request *request, const struct lock_notice *notice)
{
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
		status = set(state, file, holder, &request->lock);
	if (status == LOCK_DENIED && notice)
		status = waiter_add(state, file, holder, &request->lock, notice);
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
	enum lock_status status = may ? take(state, file, request, NULL) : LOCK_DENIED;

	if (status != LOCK_GRANTED && status != LOCK_TRY_LATER)
		log_limited("%s (%s) has lost a lock in %s: %s", client->name,
			    address_show(&client->address).text, request->export_path,
			    may ? "it cannot be had again" : "it was not reclaimed in time");
	return status;
}

enum lock_status locks_lock(struct state *state, const struct lock_request *request,
			    const struct lock_notice *notice)
{
	if (!request->reclaim && grace_left(&state->clients))
		return LOCK_IN_GRACE;

	struct held_file *file = file_table_acquire(state, &request->inode);
	enum lock_status status = request->reclaim ? reclaim(state, file, request)
						   : take(state, file, request, notice);

	file_table_release(state, file);
	return status;
}

enum lock_status locks_unlock(struct state *state, const struct lock_request *request)
{
	struct fsal_lock unlock = { FSAL_UNLOCKED, request->lock.first, request->lock.last };
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder = holder_find(file, request);
	enum lock_status status = holder ? set(state, file, holder, &unlock) : LOCK_GRANTED;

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

static bool share_conflicts(const struct held_file *file, const struct holder *asker,
			    const struct lock_share *share)
{
	const struct holder *other = LIST_FIRST(&file->holders);

	while (other && (other == asker || !((share->access & other->share.deny) |
					     (share->deny & other->share.access))))
		other = LIST_NEXT(other, neighbours);
	return other != NULL;
}

enum lock_status locks_share(struct state *state, const struct lock_request *request,
			     const struct lock_share *share)
{
	if (request->reclaim != (grace_left(&state->clients) > 0))
		return request->reclaim ? LOCK_DENIED : LOCK_IN_GRACE;

	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holder *holder;
	enum lock_status status = holder_get(state, file, request, &holder);

	if (status == LOCK_GRANTED && share_conflicts(file, holder, share))
		status = LOCK_DENIED;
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
