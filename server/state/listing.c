/* Showing what is held. It takes no file's mutex, so a hung disk cannot delay it. */
#include "server/base/clock.h"
#include "server/base/memory.h"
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
		.address = &holder->owner.client->id.address,
		.name = holder->leased ? holder->leased->lease->name
				       : holder->owner.client->id.name,
		.process = holder->owner.name.process,
		.path = file->path,
		.share = holder->share,
	};
}

/* Opens that deny nothing are in nobody's way, and are left out. */
static void list_holdings(const struct holding *first, const struct listing *listing)
{
	for (const struct holding *holding = first; holding;
	     holding = LIST_NEXT(holding, in_file)) {
		struct lock_listed listed = {
			.kind = holding->delegation ? LISTED_DELEGATION : LISTED_SHARE,
			.address = &holding->lease->identity.address,
			.name = holding->lease->name,
			.path = holding->file->path,
			.share = { holding->access, holding->deny },
		};

		if (holding->delegation || holding->deny)
			listing->visit(listing->context, &listed);
	}
}

static void list_file(void *context, struct hash_entry *entry)
{
	const struct held_file *file = (const struct held_file *)entry;
	const struct listing *listing = context;

	list_holdings(LIST_FIRST(&file->opens), listing);
	list_holdings(LIST_FIRST(&file->delegations), listing);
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
	hash_each(&state->files, list_file, &(struct listing){ visit, context });
}

static unsigned grace_seconds_left(const struct state *state)
{
	uint64_t left = grace_left(&state->clients);
	uint64_t end = state->leases.records.grace_end;
	uint64_t now = clock_now();

	if (end && end > now + left)
		left = end - now;
	return left ? (unsigned)((left + NS_PER_SECOND - 1) / NS_PER_SECOND) : end != 0;
}

struct locks_stats locks_stats(struct state *state)
{
	return (struct locks_stats){
		.holders = state->holders,
		.ranges = state->ranges,
		.waiters = state->waiter_count,
		.hosts = state->clients.count,
		.grace_seconds_left = grace_seconds_left(state),
		.refused_at_limit = state->refused_at_limit,
	};
}

static void count_if_lapsed(void *count, struct hash_entry *entry)
{
	*(unsigned *)count += lease_has_lapsed((const struct lease *)entry);
}

struct leases_stats leases_stats(struct state *state)
{
	const struct lease_table *table = &state->leases;
	const struct hash_table *tables[] = {
		&table->by_number,        &table->addresses, &table->owners,
		&table->owners_by_close,  &state->files,     &state->holdings,
		&state->holdings_by_owner
	};
	struct leases_stats stats = {
		.descriptors = state->descriptors,
		.opens_without_descriptor = state->opens_without_descriptor,
		.taken_away = table->taken_away,
		.recalls = state->recalls,
		.revocations = state->revocations,
	};

	limits_describe(state, stats.resources);
	hash_each(&state->leases.by_number, count_if_lapsed, &stats.lapsed);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		hash_tally(tables[i], &stats.lock);
	for (size_t i = 0; i < HASH_SHARDS; i++)
		counted_mutex_tally(&state->change_values.locks[i].lock, &stats.lock);
	return stats;
}
