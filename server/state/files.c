/* The table of files that have holders. It goes by handles, so it finds a removed file too. */
#include <stdlib.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

static struct locked_file *find_or_add(struct locks *locks, const struct place *place)
{
	size_t bucket = XXH3_64bits(place->id.bytes, place->id.length) % FILE_BUCKETS;
	struct locked_file *file = LIST_FIRST(&locks->files[bucket]);

	while (file && (file->volume != place->volume || !fsal_same_id(&file->id, &place->id)))
		file = LIST_NEXT(file, neighbours);
	if (file)
		return file;
	file = must_malloc(sizeof(*file));
	*file = (struct locked_file){ .volume = place->volume,
				      .id = place->id,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&file->waiters);
	LIST_INSERT_HEAD(&locks->files[bucket], file, neighbours);
	locks->file_count++;
	return file;
}

struct locked_file *file_visit(struct locks *locks, const struct place *place)
{
	pthread_mutex_lock(&locks->lock);
	struct locked_file *file = find_or_add(locks, place);

	file->references++;
	pthread_mutex_unlock(&locks->lock);
	pthread_mutex_lock(&file->lock);
	return file;
}

/* NULL if no waiter has it. By the time the file is locked, that one may have gone too. */
struct locked_file *file_visit_by_ticket(struct locks *locks, uint64_t ticket)
{
	pthread_mutex_lock(&locks->lock);
	const struct waiter *waiter = LIST_FIRST(&locks->waiters);

	while (waiter && waiter->ticket != ticket)
		waiter = LIST_NEXT(waiter, in_table);

	struct locked_file *file = waiter ? waiter->file : NULL;

	if (file)
		file->references++;
	pthread_mutex_unlock(&locks->lock);
	if (file)
		pthread_mutex_lock(&file->lock);
	return file;
}

static void release(struct locks *locks, struct locked_file *file)
{
	pthread_mutex_lock(&locks->lock);
	bool last = --file->references == 0;

	if (last) {
		LIST_REMOVE(file, neighbours);
		locks->file_count--;
	}
	pthread_mutex_unlock(&locks->lock);
	if (last) {
		pthread_mutex_destroy(&file->lock);
		free(file->path);
		free(file);
	}
}

void file_leave(struct locks *locks, struct locked_file *file)
{
	bool in_use = !LIST_EMPTY(&file->holders);

	if (in_use != file->in_use) {
		pthread_mutex_lock(&locks->lock);
		file->references += in_use ? 1 : -1;
		pthread_mutex_unlock(&locks->lock);
	}
	file->in_use = in_use;
	file->has_waiters = !TAILQ_EMPTY(&file->waiters);
	pthread_mutex_unlock(&file->lock);
	release(locks, file);
}

/* With a reference on each, and a NULL after the last. */
static struct locked_file **gather(struct locks *locks, bool only_awaited)
{
	pthread_mutex_lock(&locks->lock);
	struct locked_file **files = must_calloc(locks->file_count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < FILE_BUCKETS; i++) {
		for (struct locked_file *file = LIST_FIRST(&locks->files[i]); file;
		     file = LIST_NEXT(file, neighbours)) {
			if (only_awaited && !file->has_waiters)
				continue;
			file->references++;
			files[count++] = file;
		}
	}
	pthread_mutex_unlock(&locks->lock);
	return files;
}

static void visit_all(struct locks *locks, bool only_awaited, file_visitor *visit, void *context)
{
	struct locked_file **files = gather(locks, only_awaited);

	for (struct locked_file **each = files; *each; each++) {
		if ((only_awaited ? pthread_mutex_trylock : pthread_mutex_lock)(&(*each)->lock) ==
		    0) {
			visit(locks, *each, context);
			file_leave(locks, *each);
		} else {
			release(locks, *each);
		}
	}
	free(files);
}

void files_each(struct locks *locks, file_visitor *visit, void *context)
{
	visit_all(locks, false, visit, context);
}

void files_each_awaited(struct locks *locks, file_visitor *visit)
{
	visit_all(locks, true, visit, NULL);
}
