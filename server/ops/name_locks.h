/*
 * Lets one call at a time change a name, from its look at the name until it has noted the outcome.
 * So after a kill, at most one unfinished call can be the cause of what the name leads to. A call
 * waits only for another with the same name in the same directory, as it would in the kernel.
 *
 * A range of a file's bytes is locked likewise, so that no write is replaced before it has been
 * noted.
 */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <sys/queue.h>

#include "fsal/fsal.h"

enum {
	NAME_LOCK_LISTS = 256
};

/* It belongs to the holder, and stays in place while it is held. */
struct name_lock {
	LIST_ENTRY(name_lock) neighbours;
	uint64_t key;
	uint64_t start;
	uint64_t end;
};

/* All zeros is ready to use. */
struct name_locks {
	struct name_lock_list {
		alignas(64) pthread_mutex_t lock; /* a leaf, and never held for long */
		pthread_cond_t released;
		LIST_HEAD(, name_lock) held;
	} lists[NAME_LOCK_LISTS];
};

/* Names that differ only in case have the same key. */
uint64_t name_lock_key(const struct fsal_file *directory, const char *name);

/* Of two locks, take the one with the lower key first. */
void name_lock(struct name_locks *locks, struct name_lock *lock, uint64_t key);
void name_lock_range(struct name_locks *locks, struct name_lock *lock, const struct fsal_file *file,
		     uint64_t offset, uint64_t length);
void name_unlock(struct name_locks *locks, struct name_lock *lock);
