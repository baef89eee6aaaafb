/* Showing the locks. It takes only the state's own mutex, so a hung disk cannot delay it. */
#include "server/base/clock.h"
#include "server/state/grace.h"
#include "server/state/internal.h"

struct listing {
	void (*visit)(void *context, const struct lock_listed *listed);
	void *context;
};

static struct lock_listed listed_for(const struct held_file *file, const struct holder *holder)
{
	return (struct lock_listed){
		.kind = holder->has_share ? LISTED_SHARE : LISTED_HELD,
		.client = &holder->owner.client->id,
		.process = holder->owner.name.process,
		.path = file->path,
		.share = holder->share,
	};
}

static void list_file(const struct held_file *file, const struct listing *listing)
{
	for (const struct holder *holder = LIST_FIRST(&file->holders); holder;
	     holder = LIST_NEXT(holder, neighbours)) {
		struct lock_listed listed = listed_for(file, holder);

		if (holder->has_share)
			listing->visit(listing->context, &listed);
		for (size_t i = 0; i < holder->ranges.count; i++) {
			listed.lock = holder->ranges.items[i];
			listing->visit(listing->context, &listed);
		}
	}
	for (const struct waiter *waiter = TAILQ_FIRST(&file->waiters); waiter;
	     waiter = TAILQ_NEXT(waiter, in_file)) {
		struct lock_listed listed = listed_for(file, waiter->holder);

		listed.kind = LISTED_WAITING;
		listed.lock = waiter->lock;
		if (!waiter->granted)
			listing->visit(listing->context, &listed);
	}
}

void locks_each(struct state *state, void (*visit)(void *context, const struct lock_listed *listed),
		void *context)
{
	const struct held_file *file;

	pthread_mutex_lock(&state->lock);
	for (size_t bucket = 0; bucket < FILE_BUCKETS; bucket++)
		LIST_FOREACH (file, &state->files[bucket], neighbours)
			list_file(file, &(struct listing){ visit, context });
	pthread_mutex_unlock(&state->lock);
}

struct locks_stats locks_stats(struct state *state)
{
	return (struct locks_stats){
		.holders = state->holders,
		.ranges = state->ranges,
		.waiters = state->waiter_count,
		.hosts = state->clients.count,
		.grace_seconds_left = (unsigned)((grace_left(&state->clients) + NS_PER_SECOND - 1) /
						 NS_PER_SECOND),
		.refused_at_limit = state->refused_at_limit,
	};
}
