/*
 * Blocked lock requests, and the calls that grant them. The caller holds the file's mutex.
 *
 * A waiter is given its lock first, and the client is called afterwards. The lock is taken back
 * only when it is certain that the client does not believe that it has it.
 */
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/saved.h"

enum {
	CALLS_MAX = 12,
	DEADLOCK_LENGTH_MAX = 16,
};

#define CALL_AGAIN_AFTER (5 * NS_PER_SECOND)

struct waiter *waiter_find(const struct held_file *file, const struct holder *holder,
			   const struct fsal_lock *lock)
{
	struct waiter *waiter = TAILQ_FIRST(&file->waiters);

	while (waiter && (waiter->holder != holder || waiter->lock.type != lock->type ||
			  waiter->lock.first != lock->first || waiter->lock.last != lock->last))
		waiter = TAILQ_NEXT(waiter, in_file);
	return waiter;
}

/* A lease's owner may have stopped waiting, so it is left out of the search for deadlocks. */
static struct owner owner_of(const struct holder *holder)
{
	return holder && !holder->leased ? holder->owner : (struct owner){ 0 };
}

/* Whether `blocker` waits for `asker`, directly or through others. Needs the state's mutex. */
static bool would_deadlock(const struct state *state, struct owner asker, struct owner blocker)
{
	for (int length = 0; length < DEADLOCK_LENGTH_MAX && blocker.client; length++) {
		const struct waiter *waiter = LIST_FIRST(&state->waiters);

		if (same_owner(blocker, asker))
			return true;
		while (waiter &&
		       !(waiter->blocker.client && same_owner(waiter->holder->owner, blocker)))
			waiter = LIST_NEXT(waiter, in_table);
		blocker = waiter ? waiter->blocker : owner_of(NULL);
	}
	return false;
}

/* If the waiter has been granted its lock, the holder keeps that lock. */
static void waiter_drop(struct state *state, struct waiter *waiter)
{
	struct hash_shard *shard = lock_shown(state, waiter->file);

	TAILQ_REMOVE(&waiter->file->waiters, waiter, in_file);
	hash_unlock(shard);
	pthread_mutex_lock(&state->lock);
	LIST_REMOVE(waiter, in_table);
	state->waiter_count--;
	waiter->holder->owner.client->usage->waiters--;
	pthread_mutex_unlock(&state->lock);
	waiter->holder->waiters--;
	store_drop(state->config.store, &waiter->record);
	free(waiter->former.items);
	free(waiter->notice);
	free(waiter);
}

void waiters_drop_with_holder(struct state *state, struct held_file *file, struct holder *holder)
{
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, in_file);
		if (waiter->holder == holder)
			waiter_drop(state, waiter);
	}
	holder_free(state, holder);
}

/* A lease's client asks again from time to time, and does not say when it has stopped waiting. */
static void remember(struct state *state, struct waiter *waiter, const struct lock_notice *notice)
{
	free(waiter->notice);
	waiter->notice = memcpy(must_malloc(notice->length), notice->data, notice->length);
	waiter->notice_length = notice->length;
	waiter_save(state, waiter, waiter->granted && !waiter->holder->leased);
	if (!waiter->holder->leased)
		return;
	waiter->granted = false;
	waiter->next_call = clock_now() + lease_period(state);
}

static enum lock_status enqueue(struct state *state, struct waiter *waiter)
{
	const struct client *client = waiter->holder->owner.client;
	unsigned most = for_one_address(LOCK_WAITERS_MAX);
	enum lock_status status = LOCK_BLOCKED;

	pthread_mutex_lock(&state->lock);

	bool all_are_taken = state->waiter_count == LOCK_WAITERS_MAX;

	if (all_are_taken || client->usage->waiters == most) {
		status = LOCK_NO_ROOM;
	} else if (would_deadlock(state, waiter->holder->owner, waiter->blocker)) {
		status = LOCK_DEADLOCK;
	} else {
		waiter->ticket = ++state->last_ticket;
		LIST_INSERT_HEAD(&state->waiters, waiter, in_table);
		client->usage->waiters++;
		if (state->waiter_count++ == 0)
			pthread_cond_signal(&state->wake_thread);
	}
	pthread_mutex_unlock(&state->lock);
	if (status != LOCK_NO_ROOM)
		return status;
	return all_are_taken
		       ? holder_refuse_at_limit(state, &client->id, "waiters", LOCK_WAITERS_MAX)
		       : holder_refuse_at_limit(state, &client->id, "waiters at one address", most);
}

/*
 * Handles a repeated request. Only one blocker of each waiter is tracked, so a deadlock may first
 * be detected now.
 */
static enum lock_status wait_on(struct state *state, struct waiter *waiter,
				const struct lock_notice *notice)
{
	pthread_mutex_lock(&state->lock);
	bool deadlocked = would_deadlock(state, waiter->holder->owner, waiter->blocker);
	pthread_mutex_unlock(&state->lock);

	if (deadlocked)
		waiter_drop(state, waiter);
	else
		remember(state, waiter, notice);
	return deadlocked ? LOCK_DEADLOCK : LOCK_BLOCKED;
}

/* A waiter that asks again keeps its place in the queue. */
enum lock_status waiter_add(struct state *state, struct held_file *file, struct holder *holder,
			    const struct fsal_lock *lock, const struct lock_notice *notice)
{
	struct waiter *waiter = waiter_find(file, holder, lock);

	if (waiter)
		return wait_on(state, waiter, notice);
	waiter = must_malloc(sizeof(*waiter));
	*waiter = (struct waiter){ .file = file,
				   .holder = holder,
				   .lock = *lock,
				   .blocker = owner_of(holder_blocking(file, holder, lock)) };

	enum lock_status status = enqueue(state, waiter);

	if (status != LOCK_BLOCKED) {
		free(waiter);
		return status;
	}
	remember(state, waiter, notice);

	struct hash_shard *shard = lock_shown(state, file);

	TAILQ_INSERT_TAIL(&file->waiters, waiter, in_file);
	hash_unlock(shard);
	holder->waiters++;
	return LOCK_BLOCKED;
}

/* Splits the waiter's range by the holder's former locks, and sets each piece as `choose` says. */
static bool set_pieces(struct state *state, struct waiter *waiter,
		       enum fsal_lock_type (*choose)(enum fsal_lock_type had,
						     enum fsal_lock_type wanted))
{
	for (struct fsal_lock rest = waiter->lock; rest.first <= rest.last;) {
		struct fsal_lock piece = ranges_piece(&waiter->former, &rest);

		piece.type = choose(piece.type, waiter->lock.type);
		if (holder_apply(state, waiter->holder, &piece) != LOCK_GRANTED)
			return false;
		rest.first = piece.last + 1;
	}
	return true;
}

static enum fsal_lock_type as_before(enum fsal_lock_type had, enum fsal_lock_type wanted)
{
	(void)wanted;
	return had;
}

/* A downgrade could not be undone, so it is put off until the client has accepted the grant. */
static enum fsal_lock_type stronger(enum fsal_lock_type had, enum fsal_lock_type wanted)
{
	return had > wanted ? had : wanted;
}

/* Undoes the grant, if there was one, and ends the wait. */
void waiter_withdraw(struct state *state, struct waiter *waiter)
{
	if (waiter->granted)
		set_pieces(state, waiter, as_before);
	waiter_drop(state, waiter);
}

/* The holder has just set `lock` itself, so a grant in that range must no longer be undone. */
void waiters_drop_superseded(struct state *state, struct held_file *file,
			     const struct holder *holder, const struct fsal_lock *lock)
{
	const struct waiter *answered = waiter_find(file, holder, lock);

	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, in_file);
		if (waiter == answered || (waiter->holder == holder && waiter->granted &&
					   locks_overlap(&waiter->lock, lock)))
			waiter_drop(state, waiter);
	}
}

static void call(struct state *state, struct waiter *waiter)
{
	const struct state_callbacks *callbacks = &state->config.callbacks;

	/* An earlier call that has not been answered may have arrived. */
	waiter->may_have_been_told = waiter->calls++ > 0;
	waiter->next_call = clock_now() + CALL_AGAIN_AFTER;
	waiter_save(state, waiter, true);
	callbacks->grant(callbacks->context, &waiter->holder->owner.client->id,
			 (struct lock_notice){ waiter->notice, waiter->notice_length },
			 waiter->ticket);
}

static void note_blocker(struct state *state, struct waiter *waiter, const struct holder *blocker)
{
	pthread_mutex_lock(&state->lock);
	waiter->blocker = owner_of(blocker);
	pthread_mutex_unlock(&state->lock);
}

/* Undoing one grant must not undo another, so an owner's overlapping grants go one at a time. */
static bool awaits_own_answer(const struct waiter *waiter)
{
	const struct waiter *other =
		waiter->holder->waiters > 1 ? TAILQ_FIRST(&waiter->file->waiters) : NULL;

	while (other && !(other->granted && other->holder == waiter->holder &&
			  locks_overlap(&other->lock, &waiter->lock)))
		other = TAILQ_NEXT(other, in_file);
	return other != NULL;
}

static bool is_locally_free(const struct waiter *waiter)
{
	struct fsal_lock local = waiter->lock;
	int32_t process;

	return fsal_find_conflict(waiter->holder->opened, &local, &process) != FSAL_OK ||
	       local.type == FSAL_UNLOCKED;
}

static void undo_grant(struct state *state, struct waiter *waiter)
{
	set_pieces(state, waiter, as_before);
	free(waiter->former.items);
	waiter->former = (struct ranges){ 0 };
	waiter_save(state, waiter, false);
}

static void tell_if_free(struct state *state, struct waiter *waiter)
{
	const struct lease_callbacks *callbacks = &state->config.leases.callbacks;

	if (!is_locally_free(waiter))
		return;
	waiter->granted = true;
	callbacks->lock_is_free(callbacks->context, lease_number(waiter->holder->leased->lease),
				(struct lock_notice){ waiter->notice, waiter->notice_length });
}

static void try_to_grant(struct state *state, struct waiter *waiter)
{
	struct holder *holder = waiter->holder;
	const struct holder *blocker = holder_blocking(waiter->file, holder, &waiter->lock);

	note_blocker(state, waiter, blocker);
	if (waiter->file->detached)
		return;
	if (!blocker && holder->leased)
		tell_if_free(state, waiter);
	if (blocker || holder->leased || awaits_own_answer(waiter))
		return;

	if (!is_locally_free(waiter))
		return;
	waiter->former = ranges_within(&holder->ranges, &waiter->lock);
	waiter_save(state, waiter, true);
	waiter->granted = set_pieces(state, waiter, stronger);
	if (waiter->granted) {
		call(state, waiter);
		return;
	}
	undo_grant(state, waiter);
}

/* For a restored waiter whose grant had begun. If its client may have been called, that goes on. */
void waiter_resume_grant(struct state *state, struct waiter *waiter, unsigned calls)
{
	waiter->calls = calls;
	waiter->granted = waiter->may_have_been_told = calls > 0;
	if (calls)
		waiter_save(state, waiter, true);
	else
		undo_grant(state, waiter);
}

static void resend_grant(struct state *state, struct waiter *waiter)
{
	const struct state_client_id *client = &waiter->holder->owner.client->id;

	if (clock_now() < waiter->next_call)
		return;
	if (waiter->calls < CALLS_MAX) {
		call(state, waiter);
		return;
	}
	log_limited("%s has not said whether it took its lock on %s, and keeps it: if it is dead, "
		    "run `shardnfsctl locks clear %s`",
		    client->name, waiter->file->path, address_show(&client->address).text);
	waiter_drop(state, waiter);
}

/* Call it after any change to the file's locks. `changed` is its range, or NULL for any. */
void waiters_serve(struct state *state, struct held_file *file, const struct fsal_lock *changed)
{
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters); waiter;
	     waiter = TAILQ_NEXT(waiter, in_file))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track in TAILQ_REMOVE */
		if (!waiter->granted && (!changed || locks_overlap(&waiter->lock, changed)))
			try_to_grant(state, waiter);
}

/* Called periodically, for waiters that a local program blocks or whose client has not answered. */
void waiters_poll(struct state *state, struct held_file *file, void *unused)
{
	(void)unused;
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		struct holder *holder = waiter->holder;

		next = TAILQ_NEXT(waiter, in_file);
		if (holder->leased && (waiter->granted || clock_now() >= waiter->next_call)) {
			waiter_drop(state, waiter);
			holder_free_if_idle(state, holder);
		} else if (waiter->granted) {
			resend_grant(state, waiter);
		} else if (!waiter->blocker.client) {
			try_to_grant(state, waiter);
		}
	}
}

/* Drops the client's other waiters too, as each would block the file until its call timed out. */
static void drop_unreachable(struct state *state, const struct waiter *first)
{
	const struct holder *own = first->holder;
	const struct state_client_id *client = &own->owner.client->id;

	log_limited("cannot tell %s (%s) that its lock is free, so it has to ask again: let this "
		    "server reach its rpcbind and its lock manager",
		    client->name, address_show(&client->address).text);
	for (struct waiter *waiter = TAILQ_FIRST(&first->file->waiters), *next; waiter;
	     waiter = next) {
		struct holder *holder = waiter->holder;

		next = TAILQ_NEXT(waiter, in_file);
		if (!waiter->granted && holder->owner.client == own->owner.client) {
			waiter_drop(state, waiter);
			holder_free_if_idle(state, holder);
		}
	}
}

static void take_answer(struct state *state, struct waiter *waiter, enum lock_answer answer)
{
	struct holder *holder = waiter->holder;
	struct held_file *file = waiter->file;
	struct fsal_lock lock = waiter->lock;

	if (answer == LOCK_ACCEPTED)
		holder_apply(state, holder, &waiter->lock);
	/* A client that accepted the first grant call refuses a second, as it no longer waits. */
	if (answer == LOCK_ACCEPTED || (answer == LOCK_REFUSED && waiter->may_have_been_told)) {
		waiter_drop(state, waiter);
	} else if (answer != LOCK_UNANSWERED && !waiter->may_have_been_told) {
		if (answer == LOCK_UNDELIVERED)
			drop_unreachable(state, waiter);
		waiter_withdraw(state, waiter);
	}
	holder_free_if_idle(state, holder);
	waiters_serve(state, file, &lock);
}

void locks_grant_answered(struct state *state, uint64_t ticket, const struct address *from,
			  enum lock_answer answer)
{
	struct held_file *file = file_table_acquire_by_ticket(state, ticket);

	if (!file)
		return;

	struct waiter *waiter = TAILQ_FIRST(&file->waiters);

	while (waiter && waiter->ticket != ticket)
		waiter = TAILQ_NEXT(waiter, in_file);
	if (waiter && waiter->granted && !waiter->holder->leased &&
	    (!from || address_same_host(from, &waiter->holder->owner.client->id.address)))
		take_answer(state, waiter, answer);
	file_table_release(state, file);
}
