/*
 * Rebuilding what clients held from the live state, while no other thread runs. The files stay
 * detached, for reattach.c. A record whose lease or open is gone was being freed, and is dropped.
 */
#include <stdlib.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/grace.h"
#include "server/state/saved.h"

static bool take_run(void *context, struct store_record *record)
{
	struct state *state = context;

	if (!store_take(record, state->leases.number_key, sizeof(state->leases.number_key)) ||
	    record->word_count != RUN_WORDS)
		return false;
	state->run_record = record->ref;
	state->leases.last_serial = store_word(record, RUN_LAST_SERIAL);
	state->skips_lock_grace = store_word(record, RUN_LOCKS_ARE_WHOLE);
	state->skips_lease_grace = store_word(record, RUN_LEASES_ARE_WHOLE);
	return true;
}

void restore_run(struct state *state)
{
	store_restore(state->config.store, STORE_RUN, take_run, state);
	if (!state->run_record.offset)
		run_save(state);
}

/*
 * Leases and their owners
 */

/* A lease does not run while the daemon is down, but one that had lapsed stays so. */
static void resume_lease(struct lease *lease, const struct store_record *record)
{
	uint32_t seconds = store_word(record, LEASE_SECONDS);

	lease->record = record->ref;
	lease->confirmed = store_word(record, LEASE_CONFIRMED);
	lease->may_reclaim =
		store_word(record, LEASE_RECLAIMING) && !lease->state->skips_lease_grace;
	lease->saved_as_lapsed = store_word(record, LEASE_LAPSED);
	if (lease->saved_as_lapsed || seconds > lease->seconds)
		lease->seconds = seconds;
	if (lease->saved_as_lapsed && lease->renewed > seconds * NS_PER_SECOND)
		lease->renewed -= seconds * NS_PER_SECOND + 1;
	lease_set_word(lease, LEASE_SECONDS, lease->seconds);
	lease_grace_inherit(lease);
}

static bool take_lease(void *context, struct store_record *record)
{
	struct state *state = context;
	char name[STATE_NAME_MAX + 1] = "";
	struct saved_lease saved;

	if (!state->config.leases.seconds || record->word_count != LEASE_WORDS ||
	    store_word(record, LEASE_ENDED) || !store_take(record, &saved, sizeof(saved)) ||
	    record->length > STATE_NAME_MAX || !store_take(record, name, record->length))
		return false;

	struct lease_identity identity = {
		{ saved.digest[0], saved.digest[1] }, saved.address, saved.minor_version, name
	};
	struct lease *lease = lease_add(state, &identity, saved.serial);

	if (!lease)
		return false;
	resume_lease(lease, record);
	lease_release(lease);
	return true;
}

/* Takes the owner's name off the record. Returns NULL, or an owner to release. */
static struct lease_owner *owner_named(struct state *state, uint32_t lease_number,
				       enum holding_kind kind, struct store_record *record,
				       size_t length)
{
	uint8_t name[LOCK_OWNER_MAX];
	struct lease *lease = length <= sizeof(name) && store_take(record, name, length)
				      ? lease_find(state, lease_number)
				      : NULL;

	if (!lease)
		return NULL;

	struct lease_owner *owner =
		owner_get(lease, (struct owner_name){ kind, name, (uint32_t)length });

	lease_release(lease);
	return owner;
}

static bool take_owner(void *state, struct store_record *record)
{
	struct saved_owner saved;
	struct lease_owner *owner =
		store_take(record, &saved, sizeof(saved)) && saved.has_seqid
			? owner_named(state, saved.lease, saved.kind, record, saved.name_length)
			: NULL;

	if (!owner)
		return false;
	owner->record = record->ref;
	owner->seqid = saved.seqid;
	owner->has_seqid = true;
	owner->confirmed = saved.confirmed;
	owner->unconfirmed_open = saved.unconfirmed_open;
	owner->closing = saved.closing;
	owner->last_reply_length = (uint32_t)record->length;
	if (record->length)
		owner->last_reply =
			memcpy(must_malloc(record->length), record->bytes, record->length);
	if (saved.closing)
		owner_note_close(owner, saved.closing);
	owner_release(owner);
	return true;
}

/*
 * Files and holdings
 */

enum {
	LOCATING_PAUSE_US = 100 * 1000
};

/*
 * The filesystem may have been mounted again as another device, so the handle is asked first.
 * *place has no volume if that has failed.
 */
static struct held_file *acquire_file(struct state *state, const struct saved_file *saved,
				      struct state_place *place)
{
	const struct state_locator *locator = &state->config.locator;
	struct state_handle handle = { saved->handle, saved->handle_length <= STATE_HANDLE_MAX
							      ? (uint32_t)saved->handle_length
							      : 0 };
	const char *export_path = "";

	place->volume = NULL;

	enum fsal_error error;

	while ((error = locator->locate(locator->context, handle, place, &export_path)) ==
		       FSAL_TRY_LATER &&
	       clock_now() < state->config.awaits_disks_until) {
		log_limited("waiting for %s, where clients have open files or locks", export_path);
		usleep(LOCATING_PAUSE_US);
	}

	bool is_there = error == FSAL_OK;
	struct fsal_inode inode =
		is_there ? fsal_inode_of(place->volume, &place->id) : saved->inode;
	struct held_file *file = file_table_acquire(state, &inode);

	if (is_there || !file->handle_length)
		file_note_handle(file, handle);
	if (!file->detached)
		state->detached_files++;
	file->detached = true;
	return file;
}

/* Such a record is saved again, for a later start that cannot reach the file's disk. */
static bool has_new_device(const struct held_file *file, const struct saved_file *saved)
{
	return file->inode.filesystem != saved->inode.filesystem;
}

/* It stands in until the file is found. Only files that are in someone's way need one. */
static void give_path(struct state *state, struct held_file *file)
{
	const struct state_locator *locator = &state->config.locator;
	const char *export_path = "";

	if (file->path)
		return;
	locator->locate(locator->context,
			(struct state_handle){ file->handle, file->handle_length },
			&(struct state_place){ 0 }, &export_path);
	file_table_rename(state, file, state_path_by_number(export_path, file->inode.number));
}

static void publish_open(struct holding *open, struct lock_share share)
{
	struct state *state = open->lease->state;

	holding_set_share(open, share);
	holding_publish(open);
	if (!share.deny)
		return;
	give_path(state, open->file);
	grace_files_note(state, open->file, GRACE_SHARES);
}

/* For locks, this takes over the reference to `open`. */
static bool publish(struct holding *holding, const struct saved_holding *saved,
		    const struct store_record *record, struct holding *open)
{
	struct lock_share share = { saved->access_and_deny & 0xf, saved->access_and_deny >> 4 };

	if (!holding) {
		holding_release(open);
		return false;
	}
	holding->by_key.key = saved->key;
	holding->record = record->ref;
	holding->granted_to = saved->granted_to;
	holding->seqid = saved->seqid;
	holding->shares = saved->shares;
	holding->open = open;
	if (holding->kind == HOLDING_OPEN) {
		publish_open(holding, share);
	} else if (holding->kind == HOLDING_LOCKS) {
		holding_publish(holding);
	} else {
		holding->access = (uint8_t)share.access;
		give_path(holding->lease->state, holding->file);
		grace_files_note(holding->lease->state, holding->file, GRACE_LOCKS | GRACE_SHARES);
		delegation_publish(holding, (struct lock_notice){ record->bytes, record->length },
				   saved->detail);
	}
	if (has_new_device(holding->file, &saved->file))
		holding_save(holding);
	if (saved->is_revoked && holding->kind != HOLDING_OPEN)
		holding_revoke(holding);
	return true;
}

static bool take_holding(struct state *state, struct store_record *record, enum holding_kind kind)
{
	struct saved_holding saved;

	if (!store_take(record, &saved, sizeof(saved)))
		return false;

	uint32_t number = (uint32_t)(saved.key >> 32);
	struct lease *lease = lease_find(state, number);
	struct lease_owner *owner =
		kind == HOLDING_DELEGATION
			? NULL
			: owner_named(state, number, kind, record, record->length);
	struct holding *open = kind == HOLDING_LOCKS ? holding_find(state, saved.detail) : NULL;
	bool is_whole =
		lease && (owner || kind == HOLDING_DELEGATION) && (open || kind != HOLDING_LOCKS);
	struct state_place place = { 0 };
	struct held_file *file = is_whole ? acquire_file(state, &saved.file, &place) : NULL;
	bool taken =
		publish(file ? holding_new(lease, file, kind, owner) : NULL, &saved, record, open);

	/* These count against the limit before any other file is opened. */
	if (place.volume)
		pin_adopt(state, file, &place);
	if (file)
		file_table_release(state, file);
	owner_release(owner);
	if (lease)
		lease_release(lease);
	return taken;
}

static bool take_open(void *state, struct store_record *record)
{
	return take_holding(state, record, HOLDING_OPEN);
}

static bool take_lock_stateid(void *state, struct store_record *record)
{
	return take_holding(state, record, HOLDING_LOCKS);
}

static bool take_delegation(void *state, struct store_record *record)
{
	return take_holding(state, record, HOLDING_DELEGATION);
}

/*
 * Holders and waiters
 */

/* The part that their records have in common. */
struct restored_holder {
	struct saved_holder saved;
	struct lock_request request;
	struct ranges ranges;
	struct held_file *file; /* acquired, or NULL if the record is of no use */
};

static bool read_owner(struct state *state, struct store_record *record,
		       struct restored_holder *holder)
{
	const struct saved_holder *saved = &holder->saved;
	struct lock_request *request = &holder->request;

	*request = (struct lock_request){
		.client = { saved->address, saved->asked, "" },
		.owner = { { saved->digest[0], saved->digest[1] }, saved->process },
		.boot = saved->boot,
		.monitored = saved->monitored,
	};
	if (!saved->lease)
		return state->config.grace_seconds && saved->name_length <= STATE_NAME_MAX &&
		       store_take(record, request->client.name, saved->name_length);
	request->leased =
		owner_named(state, saved->lease, HOLDING_LOCKS, record, saved->name_length);
	return request->leased != NULL;
}

static void begin_holder(struct state *state, struct store_record *record,
			 struct restored_holder *holder)
{
	*holder = (struct restored_holder){ 0 };
	if (!store_take(record, &holder->saved, sizeof(holder->saved)) ||
	    holder->saved.range_count > LOCK_RANGES_PER_HOLDER ||
	    !read_owner(state, record, holder))
		return;
	holder->ranges.count = holder->saved.range_count;
	holder->ranges.items = must_calloc(holder->ranges.count + 1, sizeof(struct fsal_lock));
	if (!store_take(record, holder->ranges.items,
			holder->ranges.count * sizeof(struct fsal_lock)))
		return;
	holder->file = acquire_file(state, &holder->saved.file, &(struct state_place){ 0 });
	give_path(state, holder->file);
	grace_files_note(state, holder->file, holder->saved.has_share ? GRACE_SHARES : GRACE_LOCKS);
}

static void end_holder(struct state *state, struct restored_holder *restored, struct holder *holder)
{
	holder_free_if_idle(state, holder);
	if (restored->file)
		file_table_release(state, restored->file);
	owner_release(restored->request.leased);
	free(restored->ranges.items);
}

/* Without a stateid, the client was never told of the lock. */
static bool is_known_to_client(const struct restored_holder *holder)
{
	const struct holding *locks =
		holder->request.leased ? holding_of_owner(holder->request.leased, holder->file)
				       : NULL;

	return !holder->request.leased || (locks && locks->status == HOLDING_IN_FORCE);
}

static bool take_holder(void *state, struct store_record *record)
{
	struct restored_holder restored;
	struct holder *holder = NULL;

	begin_holder(state, record, &restored);

	const struct saved_holder *saved = &restored.saved;
	bool is_wanted = restored.file && is_known_to_client(&restored);
	bool taken = is_wanted &&
		     holder_get(state, restored.file, &restored.request, &holder) == LOCK_GRANTED;

	if (taken) {
		holder->record = record->ref;
		holder_set_ranges(state, holder, restored.ranges);
		restored.ranges.items = NULL;
		if (saved->has_share)
			holder_set_share(state, holder,
					 &(struct lock_share){ saved->access, saved->deny });
		if (has_new_device(restored.file, &saved->file))
			holder_save(state, holder);
	} else if (is_wanted) {
		holder_free_if_idle(state, holder);
		holder = NULL;
		reattach_report_loss(state, restored.file, &restored.request,
				     "there is no room for them");
	}
	end_holder(state, &restored, holder);
	return taken;
}

struct waiter_records {
	struct store_record *items;
	size_t count;
};

static bool gather_waiter(void *context, struct store_record *record)
{
	struct waiter_records *records = context;

	if (record->length < sizeof(struct saved_waiter))
		return false;
	records->items = must_resize(records->items, records->count + 1, sizeof(*record));
	records->items[records->count++] = *record;
	return true;
}

static uint64_t ticket_in(const struct store_record *record)
{
	return ((const struct saved_waiter *)record->bytes)->ticket;
}

static int by_ticket(const void *a, const void *b)
{
	return (ticket_in(a) > ticket_in(b)) - (ticket_in(a) < ticket_in(b));
}

/* The waiter keeps its ticket, since its client may answer a call that the last daemon made. */
static void take_waiter(struct state *state, struct store_record *record)
{
	struct restored_holder restored;
	struct holder *holder = NULL;
	struct saved_waiter saved;

	store_take(record, &saved, sizeof(saved));
	begin_holder(state, record, &restored);
	state->last_ticket = saved.ticket - 1;
	if (restored.file &&
	    holder_get(state, restored.file, &restored.request, &holder) == LOCK_GRANTED &&
	    waiter_add(state, restored.file, holder, &saved.lock,
		       &(struct lock_notice){ record->bytes, record->length }) == LOCK_BLOCKED &&
	    saved.is_granted) {
		struct waiter *waiter = waiter_find(restored.file, holder, &saved.lock);

		waiter->former = restored.ranges;
		restored.ranges.items = NULL;
		waiter_resume_grant(state, waiter, saved.calls);
	}
	end_holder(state, &restored, holder);
	store_drop(state->config.store, &record->ref);
}

/* In the order of their tickets, so that each keeps its place in the queue. */
static void take_waiters(struct state *state)
{
	struct waiter_records records = { 0 };

	store_restore(state->config.store, STORE_WAITER, gather_waiter, &records);
	if (records.count)
		qsort(records.items, records.count, sizeof(*records.items), by_ticket);
	for (size_t i = 0; i < records.count; i++)
		take_waiter(state, &records.items[i]);
	free(records.items);

	/* The last daemon may have given later tickets, to which an answer can still come. */
	state->last_ticket += UINT32_MAX;
}

void state_restore(struct state *state)
{
	struct store *store = state->config.store;

	if (state->skips_lock_grace)
		grace_skip(&state->clients);
	grace_restore_notices(&state->clients);
	store_restore(store, STORE_LEASE, take_lease, state);
	if (state->skips_lease_grace)
		lease_grace_skip(state);
	store_restore(store, STORE_OWNER, take_owner, state);
	store_restore(store, STORE_OPEN, take_open, state);
	store_restore(store, STORE_LOCK_STATEID, take_lock_stateid, state);
	store_restore(store, STORE_DELEGATION, take_delegation, state);
	store_restore(store, STORE_HOLDER, take_holder, state);
	take_waiters(state);
	state->restored_at = clock_now();
}
