/* The table of files that have holders. A removed file stays in it until they have gone. */
#include <stdlib.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

static struct held_file *find_or_add(struct state *state, const struct fsal_inode *inode)
{
	size_t bucket =
		XXH3_64bits_withSeed(&inode->number, sizeof(inode->number), inode->filesystem) %
		FILE_BUCKETS;
	struct held_file *file = LIST_FIRST(&state->files[bucket]);

	while (file && !fsal_same_inode(&file->inode, inode))
		file = LIST_NEXT(file, neighbours);
	if (file)
		return file;
	file = must_malloc(sizeof(*file));
	*file = (struct held_file){ .inode = *inode, .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&file->waiters);
	LIST_INSERT_HEAD(&state->files[bucket], file, neighbours);
	state->file_count++;
	return file;
}

struct held_file *file_table_acquire(struct state *state, const struct fsal_inode *inode)
{
	pthread_mutex_lock(&state->lock);
	struct held_file *file = find_or_add(state, inode);

	file->references++;
	pthread_mutex_unlock(&state->lock);
	pthread_mutex_lock(&file->lock);
	return file;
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
		file->references++;
	pthread_mutex_unlock(&state->lock);
	if (file)
		pthread_mutex_lock(&file->lock);
	return file;
}

static void drop_reference(struct state *state, struct held_file *file)
{
	pthread_mutex_lock(&state->lock);
	bool last = --file->references == 0;

	if (last) {
		LIST_REMOVE(file, neighbours);
		state->file_count--;
	}
	pthread_mutex_unlock(&state->lock);
	if (last) {
		pthread_mutex_destroy(&file->lock);
		free(file->path);
		free(file);
	}
}

void file_table_release(struct state *state, struct held_file *file)
{
	bool in_use = !LIST_EMPTY(&file->holders);

	if (in_use != file->in_use) {
		pthread_mutex_lock(&state->lock);
		file->references += in_use ? 1 : -1;
		pthread_mutex_unlock(&state->lock);
	}
	file->in_use = in_use;
	file->has_waiters = !TAILQ_EMPTY(&file->waiters);
	pthread_mutex_unlock(&file->lock);
	drop_reference(state, file);
}

static bool is_held_from(const struct held_file *file, const struct address *address)
{
	const struct holder *holder = LIST_FIRST(&file->holders);

	while (holder && !address_same_host(&holder->owner.client->id.address, address))
		holder = LIST_NEXT(holder, neighbours);
	return holder != NULL;
}

/* Returns a NULL-terminated array of the files, with a reference held on each. */
static struct held_file **gather(struct state *state, const struct address *holder,
				 bool only_awaited)
{
	pthread_mutex_lock(&state->lock);
	struct held_file **files = must_calloc(state->file_count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < FILE_BUCKETS; i++) {
		for (struct held_file *file = LIST_FIRST(&state->files[i]); file;
		     file = LIST_NEXT(file, neighbours)) {
			if ((only_awaited && !file->has_waiters) ||
			    (holder && !is_held_from(file, holder)))
				continue;
			file->references++;
			files[count++] = file;
		}
	}
	pthread_mutex_unlock(&state->lock);
	return files;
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
	struct held_file **files = gather(state, holder, false);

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
	struct held_file **files = gather(state, NULL, true);

	visit_unlocked(state, files, visit, NULL);
	for (struct held_file **each = files; *each; each++)
		drop_reference(state, *each);
	free(files);
}
