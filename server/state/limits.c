/* How much leases may use, and making a new one. */
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/saved.h"

enum {
	SHARE_OF_REST = 16, /* lease_take_some() takes at most this fraction of what is left */
};

static const struct {
	const char *name;
	unsigned limit;
} resources[RESOURCES] = {
	[RESOURCE_CLIENTS] = { "clients", 4096 },
	[RESOURCE_SESSIONS] = { "sessions", 8192 },
	[RESOURCE_SLOTS] = { "slots", 16384 },
	[RESOURCE_OWNERS] = { "owners", 65536 },
	[RESOURCE_OPENS] = { "opens", 131072 },
	[RESOURCE_LOCK_STATEIDS] = { "lock_stateids", 65536 },
	[RESOURCE_DELEGATIONS] = { "delegations", 16384 },
};

void limits_describe(const struct state *state, struct resource_stats stats[RESOURCES])
{
	for (unsigned i = 0; i < RESOURCES; i++)
		stats[i] = (struct resource_stats){ resources[i].name, state->leases.used[i],
						    resources[i].limit, state->leases.refused[i] };
}

unsigned lease_usage(const struct lease *lease, enum resource resource)
{
	return lease->used[resource];
}

void lease_give(struct lease *lease, enum resource resource, unsigned count)
{
	lease->used[resource] -= count;
	lease->at->used[resource] -= count;
	lease->state->leases.used[resource] -= count;
}

static bool try_take(struct lease *lease, enum resource resource, unsigned count)
{
	unsigned limit = resources[resource].limit;
	unsigned by_all = atomic_fetch_add(&lease->state->leases.used[resource], count) + count;
	unsigned by_address = atomic_fetch_add(&lease->at->used[resource], count) + count;

	lease->used[resource] += count;
	if (by_all <= limit && by_address <= for_one_address(limit))
		return true;
	lease_give(lease, resource, count);
	return false;
}

static unsigned left_of(unsigned limit, unsigned used)
{
	return used < limit ? limit - used : 0;
}

static unsigned left_for(const struct lease *lease, enum resource resource)
{
	unsigned limit = resources[resource].limit;
	unsigned in_all = left_of(limit, lease->state->leases.used[resource]);
	unsigned at_address = left_of(for_one_address(limit), lease->at->used[resource]);

	return in_all < at_address ? in_all : at_address;
}

unsigned lease_take_some(struct lease *lease, enum resource resource, unsigned wanted)
{
	unsigned most = left_for(lease, resource) / SHARE_OF_REST;
	unsigned count = wanted < most ? wanted : most;

	if (!try_take(lease, resource, count))
		count = 0;
	if (count < wanted)
		lease->state->leases.refused[resource]++;
	return count;
}

struct shortage {
	enum resource resource;
	const struct lease_address *at; /* NULL if any lease would make room */
};

static bool would_make_room(const struct lease *lease, const void *context)
{
	const struct shortage *shortage = context;

	return !lease->ended && lease->used[shortage->resource] && lease_has_lapsed(lease) &&
	       (!shortage->at || lease->at == shortage->at);
}

/* One that holds nothing loses nothing. After that, the longest silent one goes first. */
static bool should_end_before(const struct lease *a, const struct lease *b)
{
	return !a->held == !b->held ? a->renewed < b->renewed : !a->held;
}

static void make_room(const struct lease *asker, enum resource resource)
{
	bool address_is_full =
		asker->at->used[resource] >= for_one_address(resources[resource].limit);
	struct shortage shortage = { resource, address_is_full ? asker->at : NULL };
	struct lease **lapsed = leases_gather(asker->state, would_make_room, &shortage);
	struct lease *first = lapsed[0];

	for (struct lease **each = lapsed; *each; each++)
		if (should_end_before(*each, first))
			first = *each;
	if (first) {
		asker->state->leases.taken_away++;
		lease_end(first);
	}
	for (struct lease **each = lapsed; *each; each++)
		lease_release(*each);
	free(lapsed);
}

bool lease_take(struct lease *lease, enum resource resource)
{
	if (try_take(lease, resource, 1))
		return true;
	lease->state->leases.refused[resource]++;
	log_limited("%s has to wait, at the limit of %u NFSv4 %s, or of %u at one address: "
		    "`shardnfsctl clients` shows who has them",
		    address_show(&lease->identity.address).text, resources[resource].limit,
		    resources[resource].name, for_one_address(resources[resource].limit));
	make_room(lease, resource);
	return false;
}

bool lease_has_room(struct lease *lease, enum resource resource)
{
	bool taken = lease_take(lease, resource);

	lease_give(lease, resource, taken);
	return taken;
}

static struct lease_address *hold_address(struct lease_table *table, const struct address *address)
{
	uint64_t key = XXH3_64bits(&address->ip, sizeof(address->ip));
	struct hash_shard *shard = hash_lock(&table->addresses, key);
	struct hash_entry *entry = hash_first(shard, key);

	while (entry && !address_same_host(&((struct lease_address *)entry)->address, address))
		entry = hash_next(entry);

	struct lease_address *at = (struct lease_address *)entry;

	if (!at) {
		at = must_malloc(sizeof(*at));
		*at = (struct lease_address){ .entry.key = key, .address = *address };
		hash_add_locked(shard, &at->entry);
	}
	at->leases++;
	hash_unlock(shard);
	return at;
}

struct lease *lease_add(struct state *state, const struct lease_identity *identity, uint32_t serial)
{
	struct lease *lease = must_malloc(sizeof(*lease));

	*lease = (struct lease){
		.state = state,
		.at = hold_address(&state->leases, &identity->address),
		.identity = *identity,
		.serial = serial,
		.seconds = state->config.leases.seconds,
		.references = 1,
		.renewed = clock_now(),
		.record_lock = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	TAILQ_INIT(&lease->idle_owners);
	snprintf(lease->name, sizeof(lease->name), "%s", identity->name);
	lease->identity.name = lease->name;
	if (!lease_take(lease, RESOURCE_CLIENTS)) {
		lease_release(lease);
		return NULL;
	}
	lease_hold(lease);
	if (!serial) {
		lease->serial = ++state->leases.last_serial;
		lease_save(lease);
	}
	hash_add(&state->leases.by_number, &lease->entry,
		 lease_number_for(&state->leases, lease->serial));
	return lease;
}

struct lease *lease_new(struct state *state, const struct lease_identity *identity)
{
	return lease_add(state, identity, 0);
}
