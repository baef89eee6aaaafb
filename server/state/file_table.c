/* The table of files on which anything is held. A removed file stays in it until that has gone. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

uint64_t file_table_key(const struct fsal_inode *inode)
{
	return XXH3_64bits_withSeed(&inode->number, sizeof(inode->number),
				    inode->filesystem + inode->subvolume);
}

struct held_file *file_table_peek(struct state *state, const struct fsal_inode *inode,
				  struct hash_shard **shard)
{
	uint64_t key = file_table_key(inode);

	*shard = hash_lock(&state->files, key);

	struct hash_entry *entry = hash_first(*shard, key);

	while (entry && !fsal_same_inode(&((struct held_file *)entry)->inode, inode))
		entry = hash_next(entry);
	return (struct held_file *)entry;
}

struct held_file *file_table_acquire(struct state *state, const struct fsal_inode *inode)
{
	struct hash_shard *shard;
	struct held_file *file = file_table_peek(state, inode, &shard);

	if (!file) {
		file = must_malloc(sizeof(*file));
		*file = (struct held_file){ .entry.key = file_table_key(inode),
					    .inode = *inode,
					    .lock = PTHREAD_MUTEX_INITIALIZER };
		TAILQ_INIT(&file->waiters);
		hash_add_locked(shard, &file->entry);
	}
	file->references++;
	hash_unlock(shard);
	pthread_mutex_lock(&file->lock);
	return file;
}

void file_table_hold(struct state *state, struct held_file *file)
{
	struct hash_shard *shard = lock_shown(state, file);

	file->references++;
	hash_unlock(shard);
}

void file_table_acquire_held(struct state *state, struct held_file *file)
{
	file_table_hold(state, file);
	pthread_mutex_lock(&file->lock);
}

/* Returns NULL if no waiter has the ticket. The waiter may be gone once the file is locked. */
struct held_file *file_table_acquire_by_ticket(struct state *state, uint64_t ticket)
{
	pthread_mutex_lock(&state->lock);
	const struct waiter *waiter = LIST_FIRST(&state->waiters);

	while (waiter && waiter->ticket != ticket)
		waiter = LIST_NEXT(waiter, in_table);

	struct held_file *file = waiter ? waiter->file : NULL;

	if (file)
		file_table_hold(state, file);
	pthread_mutex_unlock(&state->lock);
	if (file)
		pthread_mutex_lock(&file->lock);
	return file;
}

void file_table_drop(struct state *state, struct held_file *file)
{
	struct hash_shard *shard = lock_shown(state, file);
	bool last = --file->references == 0;

	if (last)
		hash_remove_locked(shard, &file->entry);
	hash_unlock(shard);
	if (last) {
		state->detached_files -= file->detached;
		grace_files_release(state, file);
		pthread_mutex_destroy(&file->lock);
		free(file->path);
		free(file);
	}
}

void file_table_release(struct state *state, struct held_file *file)
{
	bool in_use = !LIST_EMPTY(&file->holders);

	if (in_use != file->in_use) {
		struct hash_shard *shard = lock_shown(state, file);

		file->references += in_use ? 1 : -1;
		hash_unlock(shard);
	}
	file->in_use = in_use;
	file->has_waiters = !TAILQ_EMPTY(&file->waiters);
	pthread_mutex_unlock(&file->lock);
	file_table_drop(state, file);
}

char *state_path_by_number(const char *export_path, uint64_t number)
{
	return must_format("%s/(inode:%" PRIu64 ")", export_path, number);
}

/* A file that was opened by its handle alone may have no path. */
char *file_table_path_of(struct fsal_file *found, const char *export_path)
{
	char path[FSAL_PATH_MAX];

	return fsal_path(found, path) == FSAL_OK && strcmp(path, "/") != 0
		       ? must_strdup(path)
		       : state_path_by_number(export_path, found->attr.fileid);
}

void file_table_rename(struct state *state, struct held_file *file, char *path)
{
	struct hash_shard *shard = lock_shown(state, file);

	free(file->path);
	file->path = path;
	hash_unlock(shard);
}

void file_table_name(struct state *state, struct held_file *file, struct fsal_file *found,
		     const char *export_path)
{
	if (!file->path)
		file_table_rename(state, file, file_table_path_of(found, export_path));
}

static bool take_if(struct held_file *file, bool wanted)
{
	file->references += wanted;
	return wanted;
}

static bool take_if_held_from(void *address, struct hash_entry *entry)
{
	struct held_file *file = (struct held_file *)entry;
	const struct holder *holder = LIST_FIRST(&file->holders);

	while (address && holder && !address_same_host(&holder->owner.client->id.address, address))
		holder = LIST_NEXT(holder, neighbours);
	return take_if(file, holder != NULL);
}

static bool take_if_awaited(void *unused, struct hash_entry *entry)
{
	(void)unused;
	return take_if((struct held_file *)entry, ((struct held_file *)entry)->has_waiters);
}

/* Visits the files that no other thread has locked, and leaves the others in the array. */
static void visit_unlocked(struct state *state, struct held_file **files, file_visitor *visit,
			   void *context)
{
	struct held_file **left = files;

	for (struct held_file **each = files; *each; each++) {
		if (pthread_mutex_trylock(&(*each)->lock) == 0) {
			visit(state, *each, context);
			file_table_release(state, *each);
		} else {
			*left++ = *each;
		}
	}
	*left = NULL;
}

/* Locked files come last, because their disk may hang. */
void file_table_each(struct state *state, const struct address *holder, file_visitor *visit,
		     void *context)
{
	struct held_file **files =
		(struct held_file **)hash_gather(&state->files, take_if_held_from, (void *)holder);

	visit_unlocked(state, files, visit, context);
	for (struct held_file **each = files; *each; each++) {
		pthread_mutex_lock(&(*each)->lock);
		visit(state, *each, context);
		file_table_release(state, *each);
	}
	free(files);
}

void file_table_each_awaited(struct state *state, file_visitor *visit)
{
	struct held_file **files =
		(struct held_file **)hash_gather(&state->files, take_if_awaited, NULL);

	visit_unlocked(state, files, visit, NULL);
	for (struct held_file **each = files; *each; each++)
		file_table_drop(state, *each);
	free(files);
}
