/* What clients ask for. */
#include "server/base/log.h"
#include "server/state/internal.h"

static uint64_t number_of(const struct lock_request *request)
{
	return (uint64_t)request->realm << 32 | (uint32_t)request->process;
}

static struct holder *holder_of(const struct locked_file *file, const struct lock_request *request)
{
	return holder_find(file, &request->client, number_of(request), false);
}

static enum lock_status test_locally(const struct holder *asker, const struct lock_request *request,
				     struct lock_conflict *conflict)
{
	struct fsal_open_file *passing = NULL;
	enum fsal_error error =
		asker ? FSAL_OK : fsal_open_private(request->file, FSAL_READING, &passing);

	conflict->lock = request->lock;
	if (!error)
		error = fsal_find_conflict(asker ? asker->locker : passing, &conflict->lock,
					   &conflict->process);
	fsal_close(passing);
	if (error)
		return error == FSAL_TRY_LATER ? LOCK_NO_ROOM : LOCK_FAILED;
	return conflict->lock.type == FSAL_UNLOCKED ? LOCK_GRANTED : LOCK_DENIED;
}

enum lock_status locks_test(struct locks *locks, const struct lock_request *request,
			    struct lock_conflict *conflict)
{
	if (hosts_grace_left(locks->hosts))
		return LOCK_IN_GRACE;

	struct locked_file *file = file_visit(locks, request->place);
	const struct holder *asker = holder_of(file, request);
	const struct holder *blocker = find_blocker(file, asker, &request->lock);
	enum lock_status status = blocker ? LOCK_DENIED : test_locally(asker, request, conflict);

	if (blocker)
		*conflict =
			(struct lock_conflict){ *ranges_conflict(&blocker->ranges, &request->lock),
						(int32_t)blocker->owner.number };
	file_leave(locks, file);
	return status;
}

/* Giving up a range, or weakening one, may let a waiter in. */
static enum lock_status set(struct locks *locks, struct locked_file *file, struct holder *holder,
			    const struct fsal_lock *lock)
{
	enum lock_status status = holder_apply(locks, holder, lock);

	if (status == LOCK_GRANTED) {
		waiters_settle(locks, file, holder, lock);
		waiters_serve(locks, file);
	}
	return status;
}

static enum lock_status take(struct locks *locks, struct locked_file *file,
			     const struct lock_request *request,
			     const struct lock_reminder *reminder)
{
	struct holder *holder = holder_of(file, request);

	/* The client has restarted, and a new process has an old one's number. */
	if (holder && holder->state && request->state > holder->state) {
		holder_drop(locks, file, holder);
		waiters_serve(locks, file);
	}

	enum lock_status status = holder_get(
		locks, file, request, (struct owner){ .number = number_of(request) }, &holder);

	if (status == LOCK_GRANTED)
		status = holder_equip(holder, request);
	if (status == LOCK_GRANTED)
		status = set(locks, file, holder, &request->lock);
	if (status == LOCK_DENIED && reminder)
		status = waiter_add(locks, file, holder, &request->lock, reminder);
	holder_drop_if_idle(locks, holder);
	return status;
}

/* Too late is LOCK_DENIED: told of a grace period, some clients would ask for ever. */
static enum lock_status reclaim(struct locks *locks, struct locked_file *file,
				const struct lock_request *request)
{
	const struct holder *holder = holder_of(file, request);
	const struct lock_client *client = &request->client;

	if (holder && ranges_hold(&holder->ranges, &request->lock))
		return LOCK_GRANTED;

	bool may = hosts_may_reclaim(locks->hosts, client, false);
	enum lock_status status = may ? take(locks, file, request, NULL) : LOCK_DENIED;

	if (status != LOCK_GRANTED)
		log_limited("%s (%s) has lost a lock in %s: %s", client->name,
			    address_show(&client->address).text, place_path(request->place),
			    may ? "it cannot be had again" : "it was not reclaimed in time");
	return status;
}

enum lock_status locks_lock(struct locks *locks, const struct lock_request *request,
			    const struct lock_reminder *reminder)
{
	if (!request->reclaim && hosts_grace_left(locks->hosts))
		return LOCK_IN_GRACE;

	struct locked_file *file = file_visit(locks, request->place);
	enum lock_status status = request->reclaim ? reclaim(locks, file, request)
						   : take(locks, file, request, reminder);

	file_leave(locks, file);
	return status;
}

enum lock_status locks_unlock(struct locks *locks, const struct lock_request *request)
{
	struct fsal_lock unlock = { FSAL_UNLOCKED, request->lock.first, request->lock.last };
	struct locked_file *file = file_visit(locks, request->place);
	struct holder *holder = holder_of(file, request);
	enum lock_status status = holder ? set(locks, file, holder, &unlock) : LOCK_GRANTED;

	holder_drop_if_idle(locks, holder);
	file_leave(locks, file);
	return status;
}

enum lock_status locks_cancel(struct locks *locks, const struct lock_request *request)
{
	struct locked_file *file = file_visit(locks, request->place);
	struct holder *holder = holder_of(file, request);
	struct waiter *waiter = waiter_find(file, holder, &request->lock);
	bool too_late = holder && !waiter && ranges_hold(&holder->ranges, &request->lock);

	if (waiter) {
		waiter_withdraw(locks, waiter);
		holder_drop_if_idle(locks, holder);
		waiters_serve(locks, file);
	}
	file_leave(locks, file);
	return too_late ? LOCK_DENIED : LOCK_GRANTED;
}

static bool share_conflicts(const struct locked_file *file, const struct holder *asker,
			    const struct lock_share *share)
{
	const struct holder *other = LIST_FIRST(&file->holders);

	while (other && (other == asker || !((share->access & other->share.deny) |
					     (share->deny & other->share.access))))
		other = LIST_NEXT(other, neighbours);
	return other != NULL;
}

enum lock_status locks_share(struct locks *locks, const struct lock_request *request,
			     const struct lock_share *share)
{
	if (request->reclaim != (hosts_grace_left(locks->hosts) > 0))
		return request->reclaim ? LOCK_DENIED : LOCK_IN_GRACE;

	struct locked_file *file = file_visit(locks, request->place);
	struct owner owner = { .number = share->owner, .shares = true };
	struct holder *holder;
	enum lock_status status = holder_get(locks, file, request, owner, &holder);

	if (status == LOCK_GRANTED && share_conflicts(file, holder, share))
		status = LOCK_DENIED;
	if (status == LOCK_GRANTED) {
		holder->has_share = true;
		holder->share = *share;
	}
	holder_drop_if_idle(locks, holder);
	file_leave(locks, file);
	return status;
}

enum lock_status locks_unshare(struct locks *locks, const struct lock_request *request,
			       uint64_t owner)
{
	struct locked_file *file = file_visit(locks, request->place);
	struct holder *holder = holder_find(file, &request->client, owner, true);

	if (holder)
		holder_drop(locks, file, holder);
	file_leave(locks, file);
	return LOCK_GRANTED;
}
