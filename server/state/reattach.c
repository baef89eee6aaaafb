/*
 * Giving restored files their descriptors and their locks again. A descriptor that the last daemon
 * has handed over still has its locks. Any other file is opened anew, and may have been locked or
 * removed by a local program meanwhile. Until a file is done, new locks on it have to wait.
 */
#include <stdlib.h>
#include <unistd.h>

#include "server/base/counters.h"
#include "server/base/disk_task.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/grace.h"
#include "server/state/internal.h"

/* The kernel may give up a killed daemon's state directory a moment before its locks. */
#define DYING_TIME (300 * NS_PER_MS)

enum {
	DYING_PAUSE_US = 10 * 1000,
	PASSES_MAX = 8,
	BATCH = 128, /* files, which even a slow disk opens within the time that a task has */
};

void reattach_report_loss(struct state *state, struct held_file *file,
			  const struct lock_request *request, const char *why)
{
	struct lease_owner *leased = request->leased;
	struct holding *locks = leased ? holding_of_owner(leased, file) : NULL;

	counter_add(COUNT_LOST_LOCKS);
	log_limited("%s (%s) has lost its locks on %s: %s",
		    leased ? leased->lease->name : request->client.name,
		    address_show(&request->client.address).text, file->path, why);
	if (locks && locks->status == HOLDING_IN_FORCE)
		holding_revoke(locks);
	if (leased)
		records_revoke(leased->lease);
	else if (request->monitored)
		grace_notify(&state->clients, &request->client);
}

static struct lock_request request_of(const struct holder *holder)
{
	return (struct lock_request){ holder->owner.client->id, holder->owner.name, holder->leased,
				      .monitored = holder->monitored };
}

/* The record goes last, so that after another kill the client is told all the same. */
static void lose_holder(struct state *state, struct holder *holder, const char *why)
{
	struct lock_request request = request_of(holder);
	struct held_file *file = holder->file;

	if (holder->ranges.count)
		reattach_report_loss(state, file, &request, why);
	holder = holder_find(file, &request);
	if (holder)
		waiters_drop_with_holder(state, file, holder);
}

static enum fsal_lock_type strongest_wanted(const struct holder *holder)
{
	enum fsal_lock_type strongest = FSAL_UNLOCKED;
	const struct waiter *waiter;

	for (size_t i = 0; i < holder->ranges.count; i++)
		if (holder->ranges.items[i].type > strongest)
			strongest = holder->ranges.items[i].type;
	for (waiter = holder->waiters ? TAILQ_FIRST(&holder->file->waiters) : NULL; waiter;
	     waiter = TAILQ_NEXT(waiter, in_file))
		if (waiter->holder == holder && waiter->lock.type > strongest)
			strongest = waiter->lock.type;
	return strongest;
}

/* The daemon may have been killed between a change of the kernel's locks and that of the record. */
static bool match_record(const struct holder *holder)
{
	for (struct fsal_lock rest = { FSAL_UNLOCKED, 0, FSAL_LAST_BYTE };
	     rest.first <= rest.last;) {
		struct fsal_lock piece = ranges_piece(&holder->ranges, &rest);

		if (fsal_lock(holder->opened, &piece) != FSAL_OK)
			return false;
		rest.first = piece.last + 1;
	}
	return true;
}

static void adopt_holder(struct holder *holder, const struct state_place *place)
{
	int fd = holder->opened ? -1 : handover_take(holder_descriptor_key(holder));
	unsigned modes;

	if (fd < 0)
		return;
	if (fsal_adopt(place->volume, &place->id, fd, &modes, &holder->opened) != FSAL_OK) {
		handover_forget(fd);
		close(fd);
		return;
	}
	holder->strongest = modes & FSAL_WRITING ? FSAL_EXCLUSIVE : FSAL_SHARED;
	if (holder->strongest < strongest_wanted(holder) || !match_record(holder))
		holder_close(holder);
}

/* False if it has to be tried again later. */
static bool relock(struct state *state, struct holder *holder, struct fsal_file *found)
{
	struct lock_request request = { .file = found, .lock.type = strongest_wanted(holder) };
	enum lock_status status;

	while ((status = holder_open(holder, &request)) == LOCK_DENIED &&
	       clock_now() < state->restored_at + DYING_TIME)
		usleep(DYING_PAUSE_US);
	if (status == LOCK_TRY_LATER || status == LOCK_NO_ROOM)
		return false;
	if (status != LOCK_GRANTED)
		lose_holder(state, holder,
			    status == LOCK_DENIED
				    ? "a local program took one while the daemon was down"
				    : "the file cannot be opened again");
	return true;
}

/* An open that gets no pin still works, unless its file is removed. */
static enum fsal_error reopen(struct state *state, struct held_file *file, struct fsal_file *found,
			      const char *export_path)
{
	enum fsal_error error =
		pin_adjust(state, file, found, !LIST_EMPTY(&file->opens), file->writers > 0);
	bool is_whole = error != FSAL_TRY_LATER;

	if (file->path)
		file_table_rename(state, file, file_table_path_of(found, export_path));
	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		is_whole &= relock(state, holder, found);
	}
	if (is_whole)
		delegations_verify(state, file, found);
	return is_whole ? FSAL_OK : FSAL_TRY_LATER;
}

/* A file that has been removed is found through any descriptor that was handed over. */
static enum fsal_error find(const struct held_file *file, const struct state_place *place,
			    struct fsal_file *found)
{
	struct fsal_open_file *opened = file->pin ? file->pin->opened : NULL;
	enum fsal_error error =
		fsal_find(&(struct fsal_context){ .uid = 0 }, place->volume, &place->id, found);

	for (const struct holder *holder = LIST_FIRST(&file->holders); holder && !opened;
	     holder = LIST_NEXT(holder, neighbours))
		opened = holder->opened;
	return error && opened ? fsal_find_opened(opened, found) : error;
}

static bool needs_pin(const struct state *state, const struct held_file *file)
{
	return file->pin ? file->pin->writable != (file->writers > 0)
			 : state->descriptors < state->config.leases.descriptor_limit;
}

static enum fsal_error reattach_at(struct state *state, struct held_file *file,
				   const struct state_place *place, const char *export_path)
{
	struct fsal_inode inode = fsal_inode_of(place->volume, &place->id);
	struct fsal_file found;
	struct holder *holder;

	if (!fsal_same_inode(&inode, &file->inode))
		return FSAL_STALE;
	pin_adopt(state, file, place);
	LIST_FOREACH (holder, &file->holders, neighbours)
		adopt_holder(holder, place);

	/* Most files are only open, and then their disk is not touched at all. */
	if (!file->path && !needs_pin(state, file))
		return FSAL_OK;

	enum fsal_error error = find(file, place, &found);

	if (error)
		return error;
	error = reopen(state, file, &found, export_path);
	fsal_release(&found);
	return error;
}

/* The opens stay, so that their clients can close them. */
static void give_up(struct state *state, struct held_file *file)
{
	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		lose_holder(state, holder, "the file has gone, or is no longer exported");
	}
	delegations_verify(state, file, NULL);
}

static void reattach(struct state *state, struct held_file *file, struct disk_task *task)
{
	const struct state_locator *locator = &state->config.locator;
	const char *export_path = "";
	struct state_place place;
	enum fsal_error error = locator->locate(
		locator->context, (struct state_handle){ file->handle, file->handle_length },
		&place, &export_path);

	if (!error)
		error = disk_task_may_touch(task, export_path)
				? reattach_at(state, file, &place, export_path)
				: FSAL_TRY_LATER;
	if (error == FSAL_TRY_LATER)
		return;
	if (error)
		give_up(state, file);
	file->detached = false;
	state->detached_files--;
	waiters_serve(state, file, NULL);
}

struct batch {
	struct state *state;
	size_t count;
	struct held_file *files[BATCH]; /* each with a reference */
};

/* A file that another task has locked is waiting for its disk. */
static void reattach_batch(struct disk_task *task, void *argument)
{
	const struct batch *batch = argument;

	for (size_t i = 0; i < batch->count; i++) {
		struct held_file *file = batch->files[i];

		if (pthread_mutex_trylock(&file->lock) != 0) {
			file_table_drop(batch->state, file);
			continue;
		}
		if (file->detached)
			reattach(batch->state, file, task);
		file_table_release(batch->state, file);
	}
}

static bool take_if_detached(void *unused, struct hash_entry *entry)
{
	struct held_file *file = (struct held_file *)entry;
	bool detached = file->detached;

	(void)unused;
	file->references += detached;
	return detached;
}

static void close_unclaimed(struct disk_task *task, void *unused)
{
	(void)task;
	(void)unused;
	handover_close_unclaimed(true);
}

/* False if a batch has been left waiting for a disk, perhaps with files of other disks in it. */
static bool try_each_file(struct state *state)
{
	struct held_file **files =
		(struct held_file **)hash_gather(&state->files, take_if_detached, NULL);
	bool has_tried_all = true;

	for (struct held_file **next = files; *next;) {
		struct batch *batch = must_malloc(sizeof(*batch));

		batch->state = state;
		for (batch->count = 0; *next && batch->count < BATCH;)
			batch->files[batch->count++] = *next++;
		if (disk_task_run(reattach_batch, batch, free))
			free(batch);
		else
			has_tried_all = false;
	}
	free(files);
	return has_tried_all;
}

/* Each further pass leaves out the disks that have been found silent. */
void reattach_files(struct state *state)
{
	for (unsigned pass = 1; !try_each_file(state) && pass < PASSES_MAX;)
		pass++;
	state->is_reattaching = state->detached_files > 0;
	if (!state->is_reattaching)
		disk_task_run(close_unclaimed, NULL, NULL);
}
