/*
 * Waiting for a lock, and being told of it. All with the waiter's file locked.
 *
 * A waiter is given its lock first and called afterwards. The lock is taken back only when it is
 * certain that the client does not believe that it has it.
 */
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/internal.h"

enum {
	CALLS_MAX = 12,
	DEADLOCK_LENGTH_MAX = 16,
};

#define CALL_AGAIN_AFTER (5 * NS_PER_SECOND)

struct waiter *waiter_find(const struct locked_file *file, const struct holder *holder,
			   const struct fsal_lock *lock)
{
	struct waiter *waiter = TAILQ_FIRST(&file->waiters);

	while (waiter && (waiter->holder != holder || waiter->lock.type != lock->type ||
			  waiter->lock.first != lock->first || waiter->lock.last != lock->last))
		waiter = TAILQ_NEXT(waiter, in_file);
	return waiter;
}

static struct owner owner_of(const struct holder *holder)
{
	return holder ? holder->owner : (struct owner){ 0 };
}

/* With the table's mutex. Whether `blocker` waits, through any others, for `asker`. */
static bool would_deadlock(const struct locks *locks, struct owner asker, struct owner blocker)
{
	for (int length = 0; length < DEADLOCK_LENGTH_MAX && blocker.host; length++) {
		const struct waiter *waiter = LIST_FIRST(&locks->waiters);

		if (same_owner(blocker, asker))
			return true;
		while (waiter &&
		       !(waiter->blocker.host && same_owner(waiter->holder->owner, blocker)))
			waiter = LIST_NEXT(waiter, in_table);
		blocker = waiter ? waiter->blocker : owner_of(NULL);
	}
	return false;
}

static void remember(struct waiter *waiter, const struct lock_reminder *reminder)
{
	free(waiter->reminder);
	waiter->reminder = memcpy(must_malloc(reminder->length), reminder->data, reminder->length);
	waiter->reminder_length = reminder->length;
}

static enum lock_status enlist(struct locks *locks, struct waiter *waiter)
{
	const struct host *host = waiter->holder->owner.host;
	unsigned most = for_one_address(LOCK_WAITERS_MAX);
	enum lock_status status = LOCK_BLOCKED;

	pthread_mutex_lock(&locks->lock);

	bool all_are_taken = locks->waiter_count == LOCK_WAITERS_MAX;

	if (all_are_taken || host_tally(host)->waiters == most) {
		status = LOCK_NO_ROOM;
	} else if (would_deadlock(locks, waiter->holder->owner, waiter->blocker)) {
		status = LOCK_DEADLOCK;
	} else {
		waiter->ticket = ++locks->last_ticket;
		LIST_INSERT_HEAD(&locks->waiters, waiter, in_table);
		host_tally(host)->waiters++;
		if (locks->waiter_count++ == 0)
			pthread_cond_signal(&locks->wake_keeper);
	}
	pthread_mutex_unlock(&locks->lock);
	if (status != LOCK_NO_ROOM)
		return status;
	return all_are_taken ? at_limit(locks, host_client(host), "waiters", LOCK_WAITERS_MAX)
			     : at_limit(locks, host_client(host), "waiters at one address", most);
}

/* Only one of several blockers is followed, so a circle may show only once the others have gone. */
static enum lock_status wait_on(struct locks *locks, struct waiter *waiter,
				const struct lock_reminder *reminder)
{
	pthread_mutex_lock(&locks->lock);
	bool in_circle = would_deadlock(locks, waiter->holder->owner, waiter->blocker);
	pthread_mutex_unlock(&locks->lock);

	if (in_circle)
		waiter_drop(locks, waiter);
	else
		remember(waiter, reminder);
	return in_circle ? LOCK_DEADLOCK : LOCK_BLOCKED;
}

/* One that asks again keeps its turn. */
enum lock_status waiter_add(struct locks *locks, struct locked_file *file, struct holder *holder,
			    const struct fsal_lock *lock, const struct lock_reminder *reminder)
{
	struct waiter *waiter = waiter_find(file, holder, lock);

	if (waiter)
		return wait_on(locks, waiter, reminder);
	waiter = must_malloc(sizeof(*waiter));
	*waiter = (struct waiter){ .file = file,
				   .holder = holder,
				   .lock = *lock,
				   .blocker = owner_of(find_blocker(file, holder, lock)) };

	enum lock_status status = enlist(locks, waiter);

	if (status != LOCK_BLOCKED) {
		free(waiter);
		return status;
	}
	remember(waiter, reminder);
	TAILQ_INSERT_TAIL(&file->waiters, waiter, in_file);
	holder->waiters++;
	return LOCK_BLOCKED;
}

/* If it has been given its lock, its holder keeps that. */
void waiter_drop(struct locks *locks, struct waiter *waiter)
{
	pthread_mutex_lock(&locks->lock);
	LIST_REMOVE(waiter, in_table);
	locks->waiter_count--;
	host_tally(waiter->holder->owner.host)->waiters--;
	pthread_mutex_unlock(&locks->lock);
	TAILQ_REMOVE(&waiter->file->waiters, waiter, in_file);
	waiter->holder->waiters--;
	free(waiter->former.items);
	free(waiter->reminder);
	free(waiter);
}

/* Cuts the waiter's range by what its holder had there, and sets each piece as `choose` says. */
static bool set_pieces(struct locks *locks, struct waiter *waiter,
		       enum fsal_lock_type (*choose)(enum fsal_lock_type had,
						     enum fsal_lock_type wanted))
{
	for (struct fsal_lock rest = waiter->lock; rest.first <= rest.last;) {
		struct fsal_lock piece = ranges_piece(&waiter->former, &rest);

		piece.type = choose(piece.type, waiter->lock.type);
		if (holder_apply(locks, waiter->holder, &piece) != LOCK_GRANTED)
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

/* What is weakened could not be had back, so that waits until the client has accepted. */
static enum fsal_lock_type stronger(enum fsal_lock_type had, enum fsal_lock_type wanted)
{
	return had > wanted ? had : wanted;
}

/* As if it had never waited. */
void waiter_withdraw(struct locks *locks, struct waiter *waiter)
{
	if (waiter->granted)
		set_pieces(locks, waiter, as_before);
	waiter_drop(locks, waiter);
}

/* The holder has just set `lock` itself, so what it was given there is no longer ours to undo. */
void waiters_settle(struct locks *locks, struct locked_file *file, const struct holder *holder,
		    const struct fsal_lock *lock)
{
	const struct waiter *answered = waiter_find(file, holder, lock);

	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, in_file);
		if (waiter == answered || (waiter->holder == holder && waiter->granted &&
					   locks_overlap(&waiter->lock, lock)))
			waiter_drop(locks, waiter);
	}
}

static void call(struct locks *locks, struct waiter *waiter)
{
	const struct lock_callbacks *callbacks = &locks->config.callbacks;

	/* An earlier call that has not been answered may have arrived. */
	waiter->may_know = waiter->calls++ > 0;
	waiter->next_call = clock_now() + CALL_AGAIN_AFTER;
	callbacks->grant(callbacks->context, host_client(waiter->holder->owner.host),
			 (struct lock_reminder){ waiter->reminder, waiter->reminder_length },
			 waiter->ticket);
}

static void note_blocker(struct locks *locks, struct waiter *waiter, const struct holder *blocker)
{
	pthread_mutex_lock(&locks->lock);
	waiter->blocker = owner_of(blocker);
	pthread_mutex_unlock(&locks->lock);
}

/* Undoing one grant must not undo another, so an owner gets overlapping ones in turn. */
static bool awaits_own_answer(const struct waiter *waiter)
{
	const struct waiter *other =
		waiter->holder->waiters > 1 ? TAILQ_FIRST(&waiter->file->waiters) : NULL;

	while (other && !(other->granted && other->holder == waiter->holder &&
			  locks_overlap(&other->lock, &waiter->lock)))
		other = TAILQ_NEXT(other, in_file);
	return other != NULL;
}

static void try_to_grant(struct locks *locks, struct waiter *waiter)
{
	struct holder *holder = waiter->holder;
	const struct holder *blocker = find_blocker(waiter->file, holder, &waiter->lock);

	note_blocker(locks, waiter, blocker);
	if (blocker || awaits_own_answer(waiter))
		return;

	waiter->former = ranges_within(&holder->ranges, &waiter->lock);
	waiter->granted = set_pieces(locks, waiter, stronger);
	if (waiter->granted) {
		call(locks, waiter);
		return;
	}
	set_pieces(locks, waiter, as_before);
	free(waiter->former.items);
	waiter->former = (struct ranges){ 0 };
}

static void remind(struct locks *locks, struct waiter *waiter)
{
	const struct lock_client *client = host_client(waiter->holder->owner.host);

	if (clock_now() < waiter->next_call)
		return;
	if (waiter->calls < CALLS_MAX) {
		call(locks, waiter);
		return;
	}
	log_limited("%s has not said whether it took its lock on %s, and keeps it: if it is dead, "
		    "run `shardnfsctl locks clear %s`",
		    client->name, waiter->file->path, address_show(&client->address).text);
	waiter_drop(locks, waiter);
}

/* After any change to the file's locks. */
void waiters_serve(struct locks *locks, struct locked_file *file)
{
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters); waiter;
	     waiter = TAILQ_NEXT(waiter, in_file))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track in TAILQ_REMOVE */
		if (!waiter->granted)
			try_to_grant(locks, waiter);
}

/* Now and then, for those that wait for a local program or owe an answer. */
void waiters_poll(struct locks *locks, struct locked_file *file, void *unused)
{
	(void)unused;
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, in_file);
		if (waiter->granted)
			remind(locks, waiter);
		else if (!waiter->blocker.host)
			try_to_grant(locks, waiter);
	}
}

/* Each would hold the lock up for as long again. */
static void drop_unreachable(struct locks *locks, const struct waiter *first)
{
	const struct holder *own = first->holder;
	const struct lock_client *client = host_client(own->owner.host);

	log_limited("cannot tell %s (%s) that its lock is free, so it has to ask again: let this "
		    "server reach its rpcbind and its lock manager",
		    client->name, address_show(&client->address).text);
	for (struct waiter *waiter = TAILQ_FIRST(&first->file->waiters), *next; waiter;
	     waiter = next) {
		struct holder *holder = waiter->holder;

		next = TAILQ_NEXT(waiter, in_file);
		if (!waiter->granted && holder->owner.host == own->owner.host) {
			waiter_drop(locks, waiter);
			holder_drop_if_idle(locks, holder);
		}
	}
}

static void take_answer(struct locks *locks, struct waiter *waiter, enum lock_answer answer)
{
	struct holder *holder = waiter->holder;
	struct locked_file *file = waiter->file;

	if (answer == LOCK_ACCEPTED)
		holder_apply(locks, holder, &waiter->lock);
	/* A client that took the first call refuses a second, as it no longer waits. */
	if (answer == LOCK_ACCEPTED || (answer == LOCK_REFUSED && waiter->may_know)) {
		waiter_drop(locks, waiter);
	} else if (answer != LOCK_UNANSWERED && !waiter->may_know) {
		if (answer == LOCK_UNDELIVERED)
			drop_unreachable(locks, waiter);
		waiter_withdraw(locks, waiter);
	}
	holder_drop_if_idle(locks, holder);
	waiters_serve(locks, file);
}

void locks_grant_answered(struct locks *locks, uint64_t ticket, const struct address *from,
			  enum lock_answer answer)
{
	struct locked_file *file = file_visit_by_ticket(locks, ticket);

	if (!file)
		return;

	struct waiter *waiter = TAILQ_FIRST(&file->waiters);

	while (waiter && waiter->ticket != ticket)
		waiter = TAILQ_NEXT(waiter, in_file);
	if (waiter && waiter->granted &&
	    (!from || address_same_host(from, &host_client(waiter->holder->owner.host)->address)))
		take_answer(locks, waiter, answer);
	file_leave(locks, file);
}
