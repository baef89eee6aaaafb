/* Opens, and the share reservations of all protocols. */
#include "server/state/saved.h"

enum {
	SHARE_BOTH = SHARE_READ | SHARE_WRITE,
	DENY_SHIFT = 2,
};

static bool clash(const struct lock_share *a, struct lock_share b)
{
	return (a->access & b.deny) | (a->deny & b.access);
}

static struct lock_share share_of(const struct holding *open)
{
	return (struct lock_share){ open->access, open->deny };
}

static uint16_t bit_for(struct lock_share share)
{
	return (uint16_t)(1U << (share.deny << DENY_SHIFT | share.access));
}

/* These two read only what is shown. */
static struct holding *clashing_open(const struct held_file *file, const struct lock_share *share,
				     const struct holding *own)
{
	struct holding *open = share->deny || file->deniers ? LIST_FIRST(&file->opens) : NULL;

	while (open && (open == own || !clash(share, share_of(open))))
		open = LIST_NEXT(open, in_file);
	return open;
}

static bool has_clashing_holder(const struct held_file *file, const struct lock_share *share,
				const struct holder *asker)
{
	const struct holder *holder = LIST_FIRST(&file->holders);

	while (holder && (holder == asker || !clash(share, holder->share)))
		holder = LIST_NEXT(holder, neighbours);
	return holder != NULL;
}

/* An owner's own open counts too (RFC 7530, 9.9). */
static bool conflicts(struct held_file *file, const struct lock_share *share,
		      const struct holder *asker, const struct holding *own)
{
	if (has_clashing_holder(file, share, asker))
		return true;
	for (const struct holding *open; (open = clashing_open(file, share, own));)
		if (!holdings_evict(file, open->lease))
			return true;
	return false;
}

bool shares_conflict(struct held_file *file, const struct holder *asker,
		     const struct lock_share *share)
{
	return conflicts(file, share, asker, NULL);
}

enum fsal_error opens_allow(struct state *state, const struct fsal_inode *inode, unsigned access,
			    const struct holding *own, bool nowait)
{
	struct lock_share share = { access, 0 };
	struct hash_shard *shard;

	if (!state->deniers)
		return FSAL_OK;

	struct held_file *file = file_table_peek(state, inode, &shard);
	bool may_conflict = file && (clashing_open(file, &share, own) ||
				     has_clashing_holder(file, &share, NULL));

	hash_unlock(shard);
	if (!may_conflict || nowait)
		return may_conflict ? FSAL_WOULD_BLOCK : FSAL_OK;
	file = file_table_acquire(state, inode);

	bool denied = conflicts(file, &share, NULL, own);

	file_table_release(state, file);
	return denied ? FSAL_EXIST : FSAL_OK;
}

/* Makes all that can fail happen before the open is granted. */
static enum fsal_error prepare(struct state *state, struct held_file *file,
			       const struct open_request *request)
{
	bool writable = file->writers || request->share.access & SHARE_WRITE;
	enum fsal_error error = pin_adjust(state, file, request->file, true, writable);

	if (error == FSAL_TRY_LATER && request->is_new) {
		state->opens_without_descriptor++;
		error = FSAL_OK;
	}
	if (!error && request->before_grant)
		error = request->before_grant(request->context);
	if (error)
		pin_adjust(state, file, NULL, !LIST_EMPTY(&file->opens), file->writers > 0);
	if (error || !request->share.deny)
		return error;
	file_table_name(state, file, request->file, request->export_path);
	grace_files_note(state, file, GRACE_SHARES);
	return FSAL_OK;
}

static enum fsal_error grant(struct state *state, struct held_file *file,
			     const struct open_request *request, struct stateid *stateid)
{
	struct holding *existing = holding_of_owner(request->owner, file);
	struct holding *open =
		existing ? existing
			 : holding_new(request->owner->lease, file, HOLDING_OPEN, request->owner);

	if (!open)
		return FSAL_TRY_LATER;

	enum fsal_error error = prepare(state, file, request);

	if (error && !existing)
		holding_discard(open);
	if (error)
		return error;
	open->shares |= bit_for(request->share);
	holding_set_share(open, (struct lock_share){ open->access | request->share.access,
						     open->deny | request->share.deny });
	holding_advance(open);
	open->granted_to = request->call;
	file_note_handle(file, request->handle);
	if (!existing)
		holding_publish(open);
	holding_save(open);
	*stateid = holding_stateid(open);
	return FSAL_OK;
}

/* The call is being settled, and had got its open before the daemon was killed. */
static bool was_granted(const struct held_file *file, const struct open_request *request,
			struct stateid *stateid)
{
	const struct holding *open = request->call ? holding_of_owner(request->owner, file) : NULL;

	if (!open || open->granted_to != request->call)
		return false;
	*stateid = holding_stateid(open);
	return true;
}

enum fsal_error open_grant(const struct open_request *request, struct stateid *stateid)
{
	const struct lease *lease = request->owner->lease;
	struct state *state = lease->state;

	/* The holder of a read delegation opens for reading without asking, so denying that counts.
	 */
	unsigned access =
		request->share.access | (request->share.deny & SHARE_READ ? SHARE_WRITE : 0);
	enum fsal_error error = delegations_break(state, &request->inode, lease, access, false);

	if (error)
		return error;

	struct held_file *file = file_table_acquire(state, &request->inode);

	if (was_granted(file, request, stateid))
		error = FSAL_OK;
	else if (conflicts(file, &request->share, NULL, NULL))
		error = FSAL_EXIST;
	else if (!delegations_recall(state, file, lease, access))
		error = FSAL_TRY_LATER;
	else
		error = grant(state, file, request, stateid);
	file_table_release(state, file);
	return error;
}

bool open_is_held(const struct open_request *request, struct stateid *stateid)
{
	struct state *state = request->owner->lease->state;
	struct held_file *file = file_table_acquire(state, &request->inode);
	struct holding *open = holding_of_owner(request->owner, file);
	bool held = open && (open->shares | bit_for(share_of(open))) & bit_for(request->share);

	if (held) {
		open->shares |= bit_for(request->share);
		holding_advance(open);
		holding_save(open);
		*stateid = holding_stateid(open);
	}
	file_table_release(state, file);
	return held;
}

void open_confirm(struct holding *open)
{
	file_table_acquire_held(open->lease->state, open->file);
	holding_advance(open);
	if (open->status == HOLDING_IN_FORCE)
		holding_save(open);
	file_table_release(open->lease->state, open->file);
}

/* Returns the shares that were opened and lie within `share`, or 0 unless they add up to it. */
static uint16_t shares_within(uint16_t shares, struct lock_share share)
{
	struct lock_share sum = { 0 };
	uint16_t within = 0;

	for (unsigned access = SHARE_READ; access <= SHARE_BOTH; access++) {
		for (unsigned deny = 0; deny <= SHARE_BOTH; deny++) {
			uint16_t bit = bit_for((struct lock_share){ access, deny });

			if (!(shares & bit) || access & ~share.access || deny & ~share.deny)
				continue;
			within |= bit;
			sum = (struct lock_share){ sum.access | access, sum.deny | deny };
		}
	}
	return sum.access == share.access && sum.deny == share.deny ? within : 0;
}

bool open_downgrade(struct holding *open, struct lock_share share)
{
	struct state *state = open->lease->state;
	struct held_file *file = open->file;

	file_table_acquire_held(state, file);

	uint16_t within = open->status == HOLDING_IN_FORCE ? shares_within(open->shares, share) : 0;

	if (within) {
		open->shares = within;
		holding_set_share(open, share);
		holding_advance(open);
		holding_save(open);
		pin_adjust(state, file, NULL, true, file->writers > 0);
	}
	file_table_release(state, file);
	return within != 0;
}
