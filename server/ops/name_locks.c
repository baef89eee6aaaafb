#include "server/ops/name_locks.h"

#include <ctype.h>
#include <xxhash.h>

/* Bytes beyond ASCII are left out, as their case cannot be told here. */
uint64_t name_lock_key(const struct fsal_file *directory, const char *name)
{
	char folded[FSAL_NAME_MAX];
	size_t length = 0;

	for (; *name && length < sizeof(folded); name++)
		if (isascii(*name))
			folded[length++] = (char)tolower(*name);
	return XXH3_64bits_withSeed(folded, length,
				    fsal_inode_of(directory->volume, &directory->id).filesystem +
					    directory->attr.fileid);
}

static bool is_held(const struct name_lock_list *list, const struct name_lock *wanted)
{
	const struct name_lock *lock = LIST_FIRST(&list->held);

	while (lock && (lock->key != wanted->key || lock->end <= wanted->start ||
			wanted->end <= lock->start))
		lock = LIST_NEXT(lock, neighbours);
	return lock != NULL;
}

static void take(struct name_locks *locks, struct name_lock *lock)
{
	struct name_lock_list *list = &locks->lists[lock->key % NAME_LOCK_LISTS];

	pthread_mutex_lock(&list->lock);
	while (is_held(list, lock))
		pthread_cond_wait(&list->released, &list->lock);
	LIST_INSERT_HEAD(&list->held, lock, neighbours);
	pthread_mutex_unlock(&list->lock);
}

void name_lock(struct name_locks *locks, struct name_lock *lock, uint64_t key)
{
	*lock = (struct name_lock){ .key = key, .end = UINT64_MAX };
	take(locks, lock);
}

void name_lock_range(struct name_locks *locks, struct name_lock *lock, const struct fsal_file *file,
		     uint64_t offset, uint64_t length)
{
	*lock = (struct name_lock){ .key = name_lock_key(file, ""),
				    .start = offset,
				    .end = offset + length };
	take(locks, lock);
}

void name_unlock(struct name_locks *locks, struct name_lock *lock)
{
	struct name_lock_list *list = &locks->lists[lock->key % NAME_LOCK_LISTS];

	pthread_mutex_lock(&list->lock);
	LIST_REMOVE(lock, neighbours);
	pthread_cond_broadcast(&list->released);
	pthread_mutex_unlock(&list->lock);
}
