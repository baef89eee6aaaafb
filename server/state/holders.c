/* Lock holders, whose ranges mirror the kernel's locks. The caller holds the file's mutex. */
#include <inttypes.h>
#include <stdlib.h>

#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/clients.h"
#include "server/state/saved.h"

enum lock_status holder_refuse_at_limit(struct state *state, const struct state_client_id *client,
					const char *what, unsigned limit)
{
	state->refused_at_limit++;
	log_limited("refused %s a lock, at the limit of %u %s: `shardnfsctl locks` shows who has "
		    "them",
		    address_show(&client->address).text, limit, what);
	return LOCK_NO_ROOM;
}

struct holder *holder_find(const struct held_file *file, const struct lock_request *request)
{
	struct holder *holder = LIST_FIRST(&file->holders);

	while (holder && !(same_name(&holder->owner.name, &request->owner) &&
			   client_table_same_id(&holder->owner.client->id, &request->client)))
		holder = LIST_NEXT(holder, neighbours);
	return holder;
}

static void uncount(struct state *state, struct client *client, bool monitored)
{
	state->holders--;
	client->usage->holders--;
	clients_release(&state->clients, client, monitored);
}

static enum lock_status holder_add(struct state *state, struct held_file *file,
				   const struct lock_request *request, struct holder **holder)
{
	if (++state->holders > state->config.holder_limit) {
		state->holders--;
		return holder_refuse_at_limit(state, &request->client, "holders",
					      state->config.holder_limit);
	}

	struct owner owner = { clients_hold(&state->clients, &request->client), request->owner };

	if (!owner.client) {
		state->holders--;
		state->refused_at_limit++;
		return LOCK_NO_ROOM;
	}

	unsigned most = for_one_address(state->config.holder_limit);

	if (++owner.client->usage->holders > most) {
		uncount(state, owner.client, false);
		return holder_refuse_at_limit(state, &request->client, "holders at one address",
					      most);
	}
	*holder = must_malloc(sizeof(**holder));
	**holder = (struct holder){ .file = file, .owner = owner, .leased = request->leased };
	if (request->leased)
		owner_hold(request->leased);
	file_table_name(state, file, request->file, request->export_path);

	struct hash_shard *shard = lock_shown(state, file);

	LIST_INSERT_HEAD(&file->holders, *holder, neighbours);
	hash_unlock(shard);
	return LOCK_GRANTED;
}

/* Finds or adds the holder. Call holder_free_if_idle() afterwards, even on failure. */
enum lock_status holder_get(struct state *state, struct held_file *file,
			    const struct lock_request *request, struct holder **holder)
{
	*holder = holder_find(file, request);

	enum lock_status status = *holder ? LOCK_GRANTED : holder_add(state, file, request, holder);

	if (status != LOCK_GRANTED)
		return status;
	if (request->handle.length)
		file_note_handle(file, request->handle);
	if (request->boot)
		(*holder)->boot = request->boot;
	if (!request->monitored || (*holder)->monitored)
		return LOCK_GRANTED;
	(*holder)->monitored = clients_monitor(&state->clients, (*holder)->owner.client);
	return (*holder)->monitored ? LOCK_GRANTED : LOCK_NO_ROOM;
}

enum lock_status holder_status_of(enum fsal_error error)
{
	switch (error) {
	case FSAL_OK:
		return LOCK_GRANTED;
	case FSAL_EXIST:
		return LOCK_DENIED;
	case FSAL_WOULD_BLOCK:
		return LOCK_TRY_LATER;
	case FSAL_TRY_LATER:
		return LOCK_NO_ROOM;
	case FSAL_ROFS:
		return LOCK_READ_ONLY;
	default:
		return LOCK_FAILED;
	}
}

uint64_t holder_descriptor_key(const struct holder *holder)
{
	const struct state_client_id *client = &holder->owner.client->id;
	const struct fsal_inode *inode = &holder->file->inode;

	return handover_key("locks %" PRIx64 " %" PRIx32 " %" PRIx64 " %" PRIx64 " %s %s %s",
			    inode->filesystem, inode->subvolume, inode->number,
			    holder->owner.name.digest[0], address_show(&client->address).text,
			    address_show(&client->asked).text, client->name);
}

void holder_close(struct holder *holder)
{
	handover_forget(fsal_descriptor(holder->opened));
	fsal_close(holder->opened);
	holder->opened = NULL;
	holder->strongest = FSAL_UNLOCKED;
}

/*
 * The file is opened for writing only once an exclusive lock needs that, because a program that is
 * open for writing cannot be run. The shared locks move to the new open file before the old closes.
 */
enum lock_status holder_open(struct holder *holder, const struct lock_request *request)
{
	unsigned modes = FSAL_READING | (request->lock.type == FSAL_EXCLUSIVE ? FSAL_WRITING : 0);
	struct fsal_open_file *opened = NULL;

	if (holder->strongest >= request->lock.type)
		return LOCK_GRANTED;

	enum fsal_error error = fsal_open_private(request->file, modes, &opened);

	for (size_t i = 0; !error && i < holder->ranges.count; i++)
		error = fsal_lock(opened, &holder->ranges.items[i]);
	if (error) {
		fsal_close(opened);
		return holder_status_of(error);
	}
	handover_keep(fsal_descriptor(opened), holder_descriptor_key(holder), HANDOVER_LOCKS);
	holder_close(holder);
	holder->opened = opened;
	holder->strongest = request->lock.type;
	return LOCK_GRANTED;
}

static enum lock_status check_room(struct state *state, const struct holder *holder, size_t count)
{
	const struct state_client_id *client = &holder->owner.client->id;

	if (count <= holder->ranges.count)
		return LOCK_GRANTED;
	if (count > LOCK_RANGES_PER_HOLDER)
		return holder_refuse_at_limit(state, client, "ranges for one holder",
					      LOCK_RANGES_PER_HOLDER);

	size_t more = count - holder->ranges.count;
	unsigned most = for_one_address(LOCK_RANGES_MAX);

	if (state->ranges + more > LOCK_RANGES_MAX)
		return holder_refuse_at_limit(state, client, "ranges", LOCK_RANGES_MAX);
	if (holder->owner.client->usage->ranges + more > most)
		return holder_refuse_at_limit(state, client, "ranges at one address", most);
	return LOCK_GRANTED;
}

/* It takes the ranges over. It neither asks the kernel nor saves them. */
void holder_set_ranges(struct state *state, struct holder *holder, struct ranges next)
{
	unsigned change = (unsigned)next.count - (unsigned)holder->ranges.count; /* it may wrap */

	if (next.count && !holder->ranges.count)
		LIST_INSERT_HEAD(&holder->file->lockers, holder, in_lockers);
	if (!next.count && holder->ranges.count)
		LIST_REMOVE(holder, in_lockers);
	state->ranges += change;
	holder->owner.client->usage->ranges += change;

	struct hash_shard *shard = lock_shown(state, holder->file);

	free(holder->ranges.items);
	holder->ranges = next;
	hash_unlock(shard);
}

/* A NULL `share` removes the share reservation. */
void holder_set_share(struct state *state, struct holder *holder, const struct lock_share *share)
{
	struct hash_shard *shard = lock_shown(state, holder->file);

	state->deniers += (unsigned)(share && share->deny) - (holder->share.deny != 0);
	holder->has_share = share != NULL;
	holder->share = share ? *share : (struct lock_share){ 0 };
	hash_unlock(shard);
	holder_save(state, holder);
}

/* Takes, changes or gives up a range. Anything but LOCK_GRANTED leaves all as it was. */
enum lock_status holder_apply(struct state *state, struct holder *holder,
			      const struct fsal_lock *lock)
{
	struct ranges next = ranges_with(&holder->ranges, lock);
	enum lock_status status = check_room(state, holder, next.count);

	/* Until a restored file is open again, its holders can only give ranges up. */
	if (status == LOCK_GRANTED && holder->opened)
		status = holder_status_of(fsal_lock(holder->opened, lock));
	if (status != LOCK_GRANTED) {
		free(next.items);
		return status;
	}
	holder_set_ranges(state, holder, next);
	holder_save(state, holder);
	return LOCK_GRANTED;
}

/* Returns a holder other than `asker` whose ranges conflict with `lock`, or NULL. */
const struct holder *holder_blocking(const struct held_file *file, const struct holder *asker,
				     const struct fsal_lock *lock)
{
	const struct holder *holder = LIST_FIRST(&file->lockers);

	while (holder && (holder == asker || !ranges_conflict(&holder->ranges, lock)))
		holder = LIST_NEXT(holder, in_lockers);
	return holder;
}

/* It must have no waiters. */
void holder_free(struct state *state, struct holder *holder)
{
	struct hash_shard *shard = lock_shown(state, holder->file);

	LIST_REMOVE(holder, neighbours);
	hash_unlock(shard);
	state->deniers -= holder->share.deny != 0;
	store_drop(state->config.store, &holder->record);
	holder_close(holder);
	holder_set_ranges(state, holder, (struct ranges){ 0 });
	uncount(state, holder->owner.client, holder->monitored);
	owner_release(holder->leased);
	free(holder);
}

/* Accepts NULL. */
void holder_free_if_idle(struct state *state, struct holder *holder)
{
	if (holder && !holder->ranges.count && !holder->waiters && !holder->has_share)
		holder_free(state, holder);
}
