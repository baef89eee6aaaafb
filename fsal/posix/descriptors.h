/*
 * Open descriptors, kept for a second after their last use. Holding one proves no right: rights are
 * checked on every call.
 *
 * Only a descriptor that was open when a write-back failed is sure to hear of it, so one that has
 * taken writes is synced before it is closed.
 */
#pragma once

#include <sys/queue.h>

#include "fsal/backend.h"

enum purpose {
	FOR_PATH, /* O_PATH, so of any type and without side effects */
	FOR_READ,
	FOR_WRITE,
	FOR_MOUNT, /* a volume's root */
	FOR_OWNER, /* a private open file, which is not in the cache */
};

struct descriptor_key {
	struct fsal_volume *volume;
	const struct fsal_id *id;
	enum purpose purpose;
};

/* Lets all who wait for an fsync of one descriptor share the next one. */
struct shared_sync {
	pthread_mutex_t lock;
	pthread_cond_t finished_one;
	uint64_t started;
	uint64_t finished;
	uint64_t failure_number; /* of its latest failure, as fsal_sync_failures() counts */
	enum fsal_error failure;
};

struct descriptor {
	struct fsal_open_file base;
	int fd;
	_Atomic bool acl_in_memory;
	_Atomic bool unsynced; /* set after a write */
	struct shared_sync sync;
	struct route *_Atomic route; /* of a directory: set once, and freed with the descriptor */

	/* The rest is the cache's own. */
	LIST_ENTRY(descriptor) neighbours;
	enum purpose purpose;
	bool renewable;
	uint64_t expiry;
	_Atomic bool doomed;
	_Atomic unsigned users;
};

/* Outside any cache. Takes over `fd`. NULL, with `fd` closed, without memory. */
struct descriptor *descriptor_new(struct descriptor_key key, int fd);
void descriptor_free(struct descriptor *descriptor);

struct descriptor_cache;

/* NULL without memory. Starts the threads that close idle descriptors. */
struct descriptor_cache *descriptors_new(unsigned limit);
void descriptors_free(struct descriptor_cache *cache);

/* Never blocks. NULL if there is none. */
struct descriptor *descriptor_find(struct descriptor_cache *cache, struct descriptor_key key);

/*
 * Takes over `fd`, and may close others to make room. Unless it is `renewable`, it expires a second
 * from now however much it is used. NULL, with `fd` closed, without memory.
 */
struct descriptor *descriptor_add(struct descriptor_cache *cache, struct descriptor_key key, int fd,
				  bool renewable);

/* Never closes, since a file's last close can block. Takes NULL. */
void descriptor_release(struct descriptor *descriptor);

/* In sync.c. Fails if any fsync of it has failed since that count of failures. */
enum fsal_error descriptor_sync(struct descriptor *descriptor, uint64_t earlier_failures);

/* It will not be found again. */
void descriptor_doom(struct descriptor *descriptor);

/* Closes the file's descriptors, now if they are idle; unsynced ones only if it is `dying`. */
void descriptors_forget(struct descriptor_cache *cache, const struct fsal_volume *volume,
			const struct fsal_id *id, bool dying);

/* For when the process has run out. */
void descriptors_close_idle(struct descriptor_cache *cache);

struct fsal_stats descriptors_stats(const struct descriptor_cache *cache);
