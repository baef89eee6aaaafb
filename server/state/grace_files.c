/*
 * Adding a file costs a sync, so it stays on the list for a while after its last use. When new
 * files come too fast, the list is removed instead, and written again later in the background.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"
#include "server/state/hosts_file.h"
#include "server/state/internal.h"

#define LIST_FILE "grace-files"
#define PERIOD (30 * NS_PER_SECOND)

enum {
	FILE_VERSION = 1,
	WRITES_PER_PERIOD = 8,
	LISTED_MAX = 4096,
};

/* It is guarded by the mutex of its shard. Each of the last three is a mask of enum grace_kind. */
struct grace_file {
	struct hash_entry entry;
	uint64_t number;
	unsigned users;
	uint64_t idle_since;
	unsigned wanted; /* in any list that is written from now on */
	unsigned covered; /* by the state directory as it is */
	unsigned earlier; /* in the list that the last daemon left */
};

/*
 * Only the inode number is used, since a device's may change at a reboot. Files on two filesystems
 * that share it only wait for each other. This locks the shard, and returns NULL if there is none.
 */
static struct grace_file *lock_entry(struct grace_files *files, uint64_t number, bool may_add,
				     struct hash_shard **shard)
{
	uint64_t key = XXH3_64bits(&number, sizeof(number));

	*shard = hash_lock(&files->entries, key);

	struct grace_file *file = (struct grace_file *)hash_first(*shard, key);

	if (file || !may_add)
		return file;
	file = must_malloc(sizeof(*file));
	*file = (struct grace_file){ .entry.key = key, .number = number };
	hash_add_locked(*shard, &file->entry);
	files->count++;
	return file;
}

static bool was_listed(struct state *state, const struct fsal_inode *inode, enum grace_kind kind)
{
	struct hash_shard *shard;
	const struct grace_file *file =
		lock_entry(&state->grace_files, inode->number, false, &shard);
	bool listed = file && file->earlier & kind;

	hash_unlock(shard);
	return listed || state->grace_files.earlier_is_unknown;
}

bool state_lock_must_wait(struct state *state, const struct fsal_inode *inode)
{
	return state_in_grace(state) && was_listed(state, inode, GRACE_LOCKS);
}

/*
 * Plain opens are not listed. If only the lock manager's clients are reclaiming, such an open waits
 * just for a file that is known to have had a share reservation, since few of them ever take one.
 */
bool state_open_must_wait(struct state *state, const struct fsal_inode *inode, bool denies)
{
	if (leases_in_grace(state))
		return denies || was_listed(state, inode, GRACE_SHARES);
	return (denies || !state->grace_files.earlier_is_unknown) && state_in_grace(state) &&
	       was_listed(state, inode, GRACE_SHARES);
}

/*
 * The file. These need the list's mutex.
 */

static bool remove_list(struct state *state)
{
	const struct state_dir *directory = state->config.state_dir;

	if (!state->grace_files.exists)
		return true;
	fsal_act_as_self(state->config.backend);
	fence_confirm();
	state->grace_files.exists =
		!state_dir_remove(directory, LIST_FILE) || fsync(directory->fd) != 0;
	return !state->grace_files.exists;
}

static void put_entry(void *out, struct hash_entry *entry)
{
	const struct grace_file *file = (const struct grace_file *)entry;

	fprintf(out, "%" PRIu64 " %u\n", file->number, file->wanted);
}

static bool write_list(struct state *state)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	hash_each(&state->grace_files.entries, put_entry, out);
	fclose(out);
	fsal_act_as_self(state->config.backend);
	state->grace_files.recent_writes++;

	/* Even after a failure, the file may have been replaced. */
	state->grace_files.exists = true;

	bool written =
		state_file_write(state->config.state_dir, LIST_FILE, FILE_VERSION, must(body));

	free(body);
	return written;
}

static bool may_write(const struct state *state)
{
	const struct grace_files *files = &state->grace_files;

	return files->may_be_written && files->recent_writes < WRITES_PER_PERIOD &&
	       files->count <= LISTED_MAX && !(files->earlier_is_unknown && state_in_grace(state));
}

static bool bring_up_to_date(struct state *state)
{
	return (may_write(state) && write_list(state)) || remove_list(state);
}

/*
 * Using it
 */

/* Returns whether the state directory covers these kinds already. */
static bool want(struct state *state, struct held_file *held, unsigned kinds, unsigned now_covered)
{
	struct hash_shard *shard;
	struct grace_file *file = lock_entry(&state->grace_files, held->inode.number, true, &shard);

	file->users += !held->in_grace_files;
	held->in_grace_files = file;
	file->wanted |= kinds;
	file->covered |= now_covered;

	bool is_covered = (file->covered & kinds) == kinds;

	hash_unlock(shard);
	return is_covered;
}

bool grace_files_note(struct state *state, struct held_file *file, unsigned kinds)
{
	if (want(state, file, kinds, 0))
		return true;
	pthread_mutex_lock(&state->grace_files.lock);

	bool is_covered = want(state, file, kinds, bring_up_to_date(state) ? kinds : 0);

	pthread_mutex_unlock(&state->grace_files.lock);
	return is_covered;
}

/* A client that locks one file after another must not fill the memory with idle entries. */
void grace_files_release(struct state *state, struct held_file *file)
{
	struct grace_files *files = &state->grace_files;
	struct grace_file *entry = file->in_grace_files;

	if (!entry)
		return;

	struct hash_shard *shard = hash_lock(&files->entries, entry->entry.key);

	entry->idle_since = clock_now();
	if (--entry->users == 0 && !entry->earlier && files->count > LISTED_MAX) {
		hash_remove_locked(shard, &entry->entry);
		files->count--;
		free(entry);
	}
	hash_unlock(shard);
}

struct sweep {
	uint64_t idle_before;
	uint64_t *numbers;
	size_t count;
};

static bool is_idle(const struct grace_file *file, uint64_t idle_before)
{
	return file && !file->users && file->idle_since < idle_before;
}

static void note_if_idle(void *context, struct hash_entry *entry)
{
	const struct grace_file *file = (const struct grace_file *)entry;
	struct sweep *sweep = context;

	if (!is_idle(file, sweep->idle_before))
		return;
	sweep->numbers = must_resize(sweep->numbers, sweep->count + 1, sizeof(file->number));
	sweep->numbers[sweep->count++] = file->number;
}

/* Returns whether there were any. */
static bool forget_idle(struct grace_files *files, uint64_t idle_before)
{
	struct sweep sweep = { idle_before, NULL, 0 };

	hash_each(&files->entries, note_if_idle, &sweep);
	for (size_t i = 0; i < sweep.count; i++) {
		struct hash_shard *shard;
		struct grace_file *file = lock_entry(files, sweep.numbers[i], false, &shard);

		if (is_idle(file, idle_before)) {
			hash_remove_locked(shard, &file->entry);
			files->count--;
			free(file);
		}
		hash_unlock(shard);
	}
	free(sweep.numbers);
	return sweep.count > 0;
}

void grace_files_tick(struct state *state)
{
	struct grace_files *files = &state->grace_files;
	uint64_t now = clock_now();

	pthread_mutex_lock(&files->lock);
	if (now >= files->period_end) {
		bool has_shrunk = !state_in_grace(state) && forget_idle(files, now - PERIOD);

		files->period_end = now + PERIOD;
		files->recent_writes = 0;
		if (has_shrunk || !files->exists)
			bring_up_to_date(state);
	}
	pthread_mutex_unlock(&files->lock);
}

static bool read_line(struct grace_files *files, char *line)
{
	const char *first = state_file_take_field(&line);
	struct hash_shard *shard;
	uint64_t number;
	uint64_t kinds;

	if (!line || !text_to_number(first, &number) || !text_to_number(line, &kinds))
		return false;

	struct grace_file *file = lock_entry(files, number, true, &shard);

	file->wanted = file->covered = file->earlier = (unsigned)kinds;
	hash_unlock(shard);
	return true;
}

static bool read_list(struct state *state)
{
	char *body = state_file_read_advising(
		state->config.state_dir, LIST_FILE, FILE_VERSION,
		"it is made anew, and a grace period now holds up every lock");
	bool sound = body != NULL;

	for (char *rest = body; sound && rest && *rest;)
		sound = read_line(&state->grace_files, strsep(&rest, "\n"));
	free(body);
	return sound;
}

void grace_files_load(struct state *state)
{
	struct grace_files *files = &state->grace_files;

	files->exists = state_dir_has(state->config.state_dir, LIST_FILE);
	files->earlier_is_unknown =
		!files->exists || !state->config.trusts_grace_files || !read_list(state);
	if (files->earlier_is_unknown)
		remove_list(state);
}

/* While the lock manager is off, its clients stay recorded, and nobody knows what they held. */
void grace_files_start(struct state *state)
{
	struct grace_files *files = &state->grace_files;

	pthread_mutex_lock(&files->lock);
	files->may_be_written = state->config.grace_seconds || !hosts_file_exists(&state->config);
	files->period_end = clock_now() + PERIOD;
	if (!files->exists)
		bring_up_to_date(state);
	pthread_mutex_unlock(&files->lock);
}

void grace_files_free(struct grace_files *files)
{
	forget_idle(files, UINT64_MAX);
	hash_clear(&files->entries);
}
