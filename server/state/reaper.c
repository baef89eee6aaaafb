/* Freeing what ended leases held, and what has outlived its use. */
#include <stdlib.h>

#include "server/base/disk_task.h"
#include "server/state/internal.h"

/* A client that is gone for good must not keep removed files and their disk for ever. */
#define COURTESY (NS_PER_SECOND * 7 * 24 * 60 * 60)

static bool is_revoked_long_ago(const struct holding *holding)
{
	return holding->status == HOLDING_REVOKED &&
	       clock_now() > holding->revoked_at + lease_period(holding->lease->state);
}

static void end_holdings(struct lease *lease, bool only_revoked)
{
	for (;;) {
		pthread_mutex_lock(&lease->lock);

		struct holding *holding = LIST_FIRST(&lease->holdings);

		while (holding && only_revoked && !is_revoked_long_ago(holding))
			holding = LIST_NEXT(holding, in_lease);
		if (holding)
			holding->references++;
		pthread_mutex_unlock(&lease->lock);
		if (!holding)
			return;
		holding_end(holding);
		holding_release(holding);
	}
}

void reaper_free_lease(struct lease *lease)
{
	const struct lease_callbacks *callbacks = &lease->state->config.leases.callbacks;

	if (atomic_exchange(&lease->being_freed, true))
		return;
	lease_mark_ended(lease);
	records_revoke(lease);
	end_holdings(lease, false);
	owners_forget_idle(lease, UINT64_MAX);
	callbacks->ended(callbacks->context, lease_number(lease));

	/* A call that began before the lease ended may still be adding a holding to it. */
	if (lease->references > 2 && !lease->state->leases.records.closed) {
		lease->being_freed = false;
		return;
	}
	hash_remove(&lease->state->leases.by_number, &lease->entry);
	lease_give(lease, RESOURCE_CLIENTS, 1);
	lease_release(lease);
}

static bool should_be_freed(const struct lease *lease)
{
	return !lease->being_freed &&
	       (lease_has_ended(lease) || clock_now() > lease->renewed + COURTESY);
}

/* Version 4.0 has no call with which a client acknowledges a revocation. */
static bool needs_reaping(const struct lease *lease, const void *unused)
{
	(void)unused;
	return should_be_freed(lease) || (lease->revoked && !lease->identity.minor_version);
}

/* If a disk hangs, this is left behind with one lease, and the next round takes the others. */
static void reap(struct disk_task *task, void *state)
{
	struct lease **leases = leases_gather(state, needs_reaping, NULL);

	(void)task;
	for (struct lease **each = leases; *each; each++) {
		if (should_be_freed(*each))
			reaper_free_lease(*each);
		else if (!(*each)->ended)
			end_holdings(*each, true);
		lease_release(*each);
	}
	free(leases);
	delegations_revoke_overdue(state);
}

static bool needs_attention(const struct lease *lease, const void *unused)
{
	return needs_reaping(lease, unused) ||
	       (!lease->identity.minor_version && lease_usage(lease, RESOURCE_OWNERS));
}

void reaper_tick(struct state *state)
{
	struct lease **leases = leases_gather(state, needs_attention, NULL);
	uint64_t now = clock_now();
	bool has_work = delegations_tick(state);

	for (struct lease **each = leases; *each; each++) {
		has_work |= needs_reaping(*each, NULL);
		if (now > lease_period(state))
			owners_forget_idle(*each, now - lease_period(state));
		lease_release(*each);
	}
	free(leases);
	if (has_work)
		disk_task_run(reap, state, NULL);
}
