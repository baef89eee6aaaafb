/* A file descriptor that threads share. It is this back end's struct fsal_open_file. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "fsal/backend.h"

enum descriptor_purpose {
	FOR_PATH, /* O_PATH, which opens a file of any type without side effects */
	FOR_READ,
	FOR_WRITE,
	FOR_ROOT, /* a volume's root directory */
	FOR_PRIVATE, /* from fsal_open_private(), and never in the cache */
};

struct descriptor_key {
	struct fsal_volume *volume;
	const struct fsal_id *id;
	enum descriptor_purpose purpose;
};

/* Lets all threads that wait to sync one descriptor share a single fsync. */
struct shared_sync {
	pthread_mutex_t lock;
	pthread_cond_t finished_one;
	uint64_t started; /* these two are numbers from the back end's `syncs_begun` */
	uint64_t finished;
	uint64_t failure_number; /* what fsal_sync_failures() became at its latest failure */
	enum fsal_error failure;
};

struct descriptor {
	struct fsal_open_file base;
	int fd;
	enum descriptor_purpose purpose;
	_Atomic unsigned users;
	_Atomic bool invalid;
	_Atomic bool acl_in_memory; /* an access check has made the kernel read the file's ACL */
	_Atomic bool unsynced; /* it has been written to since its last fsync */
	struct shared_sync sync;
	struct known_path *_Atomic known_path; /* set once by confine.c, and freed with this */
	_Atomic uint64_t found_inside_at; /* when confine.c last began a check that passed */

	/* Only the cache uses these. */
	LIST_ENTRY(descriptor) link;
	bool renewable;
	uint64_t expiry;
};

/* Takes over `fd`, and has one user. If memory runs out, it closes `fd` and returns NULL. */
struct descriptor *descriptor_new(struct descriptor_key key, int fd);
void descriptor_free(struct descriptor *descriptor);

/* Drops one user. It never closes the file, since a last close can block. Accepts NULL. */
void descriptor_release(struct descriptor *descriptor);

/* Keeps the cache from returning it again. */
void descriptor_invalidate(struct descriptor *descriptor);

/*
 * Syncs the file. `changed` is the file as the caller found it before its change, and this fails if
 * any fsync of the descriptor has failed since then. It may be NULL.
 */
enum fsal_error descriptor_sync(struct descriptor *descriptor, const struct fsal_file *changed);
