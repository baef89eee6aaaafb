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

static bool is_held(const struct name_lock_list *list, uint64_t key)
{
	const struct name_lock *lock = LIST_FIRST(&list->held);

	while (lock && lock->key != key)
		lock = LIST_NEXT(lock, neighbours);
	return lock != NULL;
}

void name_lock(struct name_locks *locks, struct name_lock *lock, uint64_t key)
{
	struct name_lock_list *list = &locks->lists[key % NAME_LOCK_LISTS];

	lock->key = key;
	pthread_mutex_lock(&list->lock);
	while (is_held(list, key))
		pthread_cond_wait(&list->released, &list->lock);
	LIST_INSERT_HEAD(&list->held, lock, neighbours);
	pthread_mutex_unlock(&list->lock);
}

void name_unlock(struct name_locks *locks, struct name_lock *lock)
{
	struct name_lock_list *list = &locks->lists[lock->key % NAME_LOCK_LISTS];

	pthread_mutex_lock(&list->lock);
	LIST_REMOVE(lock, neighbours);
	pthread_cond_broadcast(&list->released);
	pthread_mutex_unlock(&list->lock);
}
