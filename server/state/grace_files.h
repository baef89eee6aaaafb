/*
 * The stored list of the files that may have a lock or a share reservation. In a grace period, a
 * request for any other file cannot conflict with a reclaim, and need not wait. Without the list,
 * every file counts as being on it. Any thread may call anything here.
 */
#pragma once

#include <pthread.h>

#include "server/base/hash_table.h"
#include "server/state/state.h"

/* These numbers are stored. The holder of a delegation may grant itself both. */
enum grace_kind {
	GRACE_LOCKS = 1,
	GRACE_SHARES = 2,
};

struct held_file;
struct grace_file;

struct grace_files {
	struct hash_table entries;
	_Atomic unsigned count;
	_Atomic bool earlier_is_unknown; /* the last daemon has left no list */

	pthread_mutex_t
		lock; /* guards all below, and is held while the state directory is written */
	bool exists;
	bool may_be_written;
	unsigned recent_writes;
	uint64_t period_end;
};

/* A list that cannot be trusted is removed. */
void grace_files_load(struct state *state);

/* Until this is called the list is not written, as it would lack what has not been restored yet. */
void grace_files_start(struct state *state);

/*
 * Makes sure that the list covers the file, before anything is granted. The caller holds the file's
 * mutex. Returns false if the state directory cannot be changed at all.
 */
bool grace_files_note(struct state *state, struct held_file *file, unsigned kinds);

/* Nothing is held on the file any more. Never blocks. */
void grace_files_release(struct state *state, struct held_file *file);

/* To be called about once a second. */
void grace_files_tick(struct state *state);

void grace_files_free(struct grace_files *files);
