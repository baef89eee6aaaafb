/* Giving delegations, and getting them back. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/state/saved.h"

/* A call waits this long for a return, since "try later" costs a version 3 client 5 seconds. */
#define RETURN_WAIT (200 * NS_PER_MS)
#define RECALL_AGAIN_AFTER NS_PER_SECOND

/* After 45 seconds the kernel lets the local program go on. */
#define KERNEL_RETURN_TIMEOUT (40 * NS_PER_SECOND)

enum {
	CONTENDED_SECONDS = 30 /* for so long after a recall, the file gets no new delegation */
};

bool delegations_are_possible(const struct state *state, const struct fsal_volume *volume)
{
	enum delegation_policy policy = state->config.leases.delegations;

	return policy == DELEGATE_ALWAYS ||
	       (policy == DELEGATE_IF_KERNEL_DOES && fsal_has(volume, FSAL_CAN_DELEGATE));
}

bool delegations_may_exist(const struct state *state)
{
	return state->config.leases.delegations == DELEGATE_ALWAYS || state->delegation_count;
}

/*
 * Recalling
 */

static uint64_t tag_of(const struct held_file *file)
{
	return (file->entry.key ^ file->inode.generation << 32) & ~(uint64_t)UINT32_MAX;
}

static bool was_recalled_lately(const struct state *state, const struct held_file *file)
{
	uint64_t noted = state->recent_recalls[file->entry.key % RECENT_RECALLS];

	return (tag_of(file) | clock_now() / NS_PER_SECOND) - noted < CONTENDED_SECONDS;
}

static void recall(struct state *state, struct delegation *delegation, uint64_t now)
{
	const struct lease_callbacks *callbacks = &state->config.leases.callbacks;
	const struct holding *holding = delegation->holding;
	uint64_t timeout = lease_period(state);
	uint64_t due = delegation->next_recall;

	if (delegation->in_kernel && timeout > KERNEL_RETURN_TIMEOUT)
		timeout = KERNEL_RETURN_TIMEOUT;
	if (atomic_compare_exchange_strong(&delegation->deadline, &(uint64_t){ 0 }, now + timeout))
		state->recalls++;
	state->recent_recalls[holding->file->entry.key % RECENT_RECALLS] =
		tag_of(holding->file) | now / NS_PER_SECOND;
	if (now >= due && atomic_compare_exchange_strong(&delegation->next_recall, &due,
							 now + RECALL_AGAIN_AFTER))
		callbacks->recall(
			callbacks->context, lease_number(holding->lease), holding_stateid(holding),
			(struct lock_notice){ delegation->notice, delegation->notice_length });
}

void delegation_recall_acknowledged(struct state *state, uint64_t key)
{
	struct holding *holding = holding_find(state, key);

	if (holding && holding->delegation)
		holding->delegation->next_recall = UINT64_MAX;
	holding_release(holding);
}

/* The kernel makes no exception for the holder's own changes. */
static bool is_in_the_way(const struct holding *holding, const struct lease *asker, unsigned access)
{
	return (access | holding->access) & SHARE_WRITE &&
	       (holding->lease != asker || holding->delegation->in_kernel);
}

bool delegations_recall(struct state *state, struct held_file *file, const struct lease *asker,
			unsigned access)
{
	bool clear = true;

	for (struct holding *holding = LIST_FIRST(&file->delegations), *next; holding;
	     holding = next) {
		next = LIST_NEXT(holding, in_file);

		/* A lease has only one delegation in a file, so an eviction leaves `next` alone. */
		if (!is_in_the_way(holding, asker, access) ||
		    (holding->lease != asker && holdings_evict(file, holding->lease)))
			continue;
		recall(state, holding->delegation, clock_now());
		clear = false;
	}
	return clear;
}

static bool any_is_in_the_way(struct state *state, const struct fsal_inode *inode,
			      const struct lease *asker, unsigned access)
{
	struct hash_shard *shard;
	const struct held_file *file = file_table_peek(state, inode, &shard);
	const struct holding *holding = file ? LIST_FIRST(&file->delegations) : NULL;

	while (holding && !is_in_the_way(holding, asker, access))
		holding = LIST_NEXT(holding, in_file);
	hash_unlock(shard);
	return holding != NULL;
}

bool delegation_is_held_from(struct state *state, const struct fsal_inode *inode,
			     const struct address *address)
{
	struct hash_shard *shard;
	const struct held_file *file = file_table_peek(state, inode, &shard);
	const struct holding *holding = file ? LIST_FIRST(&file->delegations) : NULL;

	while (holding && (holding->lease->identity.minor_version ||
			   !address_same_host(&holding->lease->identity.address, address)))
		holding = LIST_NEXT(holding, in_file);
	hash_unlock(shard);
	return holding != NULL;
}

enum fsal_error delegations_break(struct state *state, const struct fsal_inode *inode,
				  const struct lease *asker, unsigned access, bool nowait)
{
	if (!state->delegation_count || !any_is_in_the_way(state, inode, asker, access))
		return FSAL_OK;
	if (nowait)
		return FSAL_WOULD_BLOCK;
	for (uint64_t deadline = clock_now() + RETURN_WAIT;;) {
		uint64_t ended = state->delegations_ended;
		struct held_file *file = file_table_acquire(state, inode);
		bool clear = delegations_recall(state, file, asker, access);

		file_table_release(state, file);

		uint64_t now = clock_now();

		if (clear || now >= deadline)
			return clear ? FSAL_OK : FSAL_TRY_LATER;
		pthread_mutex_lock(&state->lock);
		if (state->delegations_ended == ended)
			wait_at_most(&state->delegation_ended, &state->lock, deadline - now);
		pthread_mutex_unlock(&state->lock);
	}
}

/*
 * Periodic work
 */

/* A local program must not wait for a client that is asleep. */
static bool is_wanted_back(const struct delegation *delegation)
{
	return delegation->deadline ||
	       (delegation->in_kernel && (fsal_is_recalled(delegation->in_kernel) ||
					  lease_has_lapsed(delegation->holding->lease)));
}

static bool is_overdue(const struct delegation *delegation, uint64_t now)
{
	return delegation->deadline &&
	       (now >= delegation->deadline || lease_has_lapsed(delegation->holding->lease));
}

bool delegations_tick(struct state *state)
{
	uint64_t now = clock_now();
	struct delegation *delegation;
	bool any_is_overdue = false;

	pthread_mutex_lock(&state->lock);
	LIST_FOREACH (delegation, &state->delegations, neighbours) {
		if (is_wanted_back(delegation))
			recall(state, delegation, now);
		any_is_overdue |= is_overdue(delegation, now);
	}
	pthread_mutex_unlock(&state->lock);
	return any_is_overdue;
}

/* Returns NULL, or a holding to release that no other thread is revoking. */
static struct holding *claim_overdue(struct state *state)
{
	uint64_t now = clock_now();

	pthread_mutex_lock(&state->lock);

	struct delegation *delegation = LIST_FIRST(&state->delegations);

	while (delegation && (delegation->being_revoked || !is_overdue(delegation, now)))
		delegation = LIST_NEXT(delegation, neighbours);
	if (delegation) {
		delegation->being_revoked = true;
		delegation->holding->references++;
	}
	pthread_mutex_unlock(&state->lock);
	return delegation ? delegation->holding : NULL;
}

/*
 * The client may have granted itself locks, so it loses its right to reclaim first. If that cannot
 * be stored, the delegation goes all the same: others must be able to use the file.
 */
static void revoke_delegation(struct state *state, struct holding *holding)
{
	struct lease *lease = holding->lease;

	lease->revoked++; /* so that it is not stored again meanwhile */
	state->revocations++;
	records_revoke(lease);
	log_limited("%s (%s) has not returned its delegation of %s in time, and has lost it",
		    lease->name, address_show(&lease->identity.address).text, holding->file->path);
	holding_revoke(holding);
	lease->revoked--;
}

void delegations_revoke_overdue(struct state *state)
{
	for (struct holding *holding; (holding = claim_overdue(state));) {
		file_table_acquire_held(state, holding->file);
		if (holding->status == HOLDING_IN_FORCE)
			revoke_delegation(state, holding);
		file_table_release(state, holding->file);
		holding_release(holding);
	}
}

/*
 * Granting
 */

static bool others_use_file(const struct held_file *file, const struct lease *lease,
			    unsigned access)
{
	const struct holding *holding;
	const struct holder *holder;

	LIST_FOREACH (holding, &file->delegations, in_file)
		if (holding->lease == lease || holding->delegation->deadline ||
		    (access | holding->access) & SHARE_WRITE)
			return true;
	LIST_FOREACH (holder, &file->holders, neighbours)
		if (!holder->leased || holder->leased->lease != lease)
			return true;
	if (!(access & SHARE_WRITE))
		return file->writers > 0;
	LIST_FOREACH (holding, &file->opens, in_file)
		if (holding->lease != lease)
			return true;
	return false;
}

/* The kernel's write delegations would be broken by our own reads, so only read ones are taken. */
static bool ask_kernel(struct state *state, struct fsal_file *file, unsigned access,
		       struct fsal_open_file **opened)
{
	if (access & SHARE_WRITE || !descriptor_take(state))
		return false;
	if (fsal_open_delegated(file, opened) == FSAL_OK)
		return true;
	state->descriptors--;
	return false;
}

void delegation_publish(struct holding *holding, struct lock_notice notice, uint64_t ctime)
{
	struct delegation *delegation = must_malloc(sizeof(*delegation) + notice.length);
	struct state *state = holding->lease->state;

	*delegation = (struct delegation){ .holding = holding,
					   .ctime = ctime,
					   .notice_length = notice.length };
	memcpy(delegation->notice, notice.data, notice.length);
	holding->delegation = delegation;
	state->delegation_count++;
	holding_publish(holding);
	pthread_mutex_lock(&state->lock);
	LIST_INSERT_HEAD(&state->delegations, delegation, neighbours);
	pthread_mutex_unlock(&state->lock);
}

static struct holding *add(struct state *state, struct held_file *file,
			   const struct open_request *request, struct lock_notice notice)
{
	struct holding *holding =
		holding_new(request->owner->lease, file, HOLDING_DELEGATION, NULL);
	struct fsal_open_file *in_kernel = NULL;

	if (!holding)
		return NULL;
	if (!grace_files_note(state, file, GRACE_LOCKS | GRACE_SHARES) ||
	    (state->config.leases.delegations != DELEGATE_ALWAYS &&
	     !ask_kernel(state, request->file, request->share.access, &in_kernel))) {
		holding_discard(holding);
		return NULL;
	}
	holding->access =
		request->share.access & SHARE_WRITE ? SHARE_READ | SHARE_WRITE : SHARE_READ;
	holding->seqid = 1;
	holding->granted_to = request->call;
	file_table_name(state, file, request->file, request->export_path);
	delegation_publish(holding, notice, time_in_ns(request->file->attr.ctime));
	holding->delegation->in_kernel = in_kernel;
	holding_save(holding);
	return holding;
}

/* The kernel is asked first, so that no local change falls between that and the look at the file.
 */
static bool is_intact(struct state *state, const struct holding *holding, struct fsal_file *found)
{
	enum delegation_policy policy = state->config.leases.delegations;
	struct fsal_open_file *in_kernel = NULL;

	if (!found || policy == DELEGATE_NEVER ||
	    (policy != DELEGATE_ALWAYS && !ask_kernel(state, found, holding->access, &in_kernel)))
		return false;
	holding->delegation->in_kernel = in_kernel;
	return fsal_refresh(found) == FSAL_OK &&
	       time_in_ns(found->attr.ctime) == holding->delegation->ctime;
}

/* `found` is NULL if the file is gone. */
void delegations_verify(struct state *state, struct held_file *file, struct fsal_file *found)
{
	const struct holding *holding;

	LIST_FOREACH (holding, &file->delegations, in_file)
		if (!is_intact(state, holding, found))
			recall(state, holding->delegation, clock_now());
}

void delegation_withdraw(const struct open_request *request)
{
	struct state *state = request->owner->lease->state;
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holding *holding = LIST_FIRST(&file->delegations);

	while (holding && holding->granted_to != request->call)
		holding = LIST_NEXT(holding, in_file);
	if (holding)
		holding_dispose(holding);
	file_table_release(state, file);
}

struct holding *delegation_grant(const struct open_request *request, struct lock_notice notice)
{
	struct lease *lease = request->owner->lease;
	struct state *state = lease->state;

	/* Others may yet reclaim what a delegation would conflict with. */
	if (state_in_grace(state) || lease->revoked)
		return NULL;

	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holding *holding =
		file->detached || was_recalled_lately(state, file) ||
				others_use_file(file, lease, request->share.access)
			? NULL
			: add(state, file, request, notice);

	/* A change that begins after this test sees the delegation. */
	if (holding && (changes_are_running(state, &request->file->attr) || !lease->recorded)) {
		holding_dispose(holding);
		holding = NULL;
	}
	if (holding)
		holding->references++;
	file_table_release(state, file);
	return holding;
}
