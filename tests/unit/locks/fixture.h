/* The locks without their protocols, on a real back end. */
#pragma once

#include "server/state/locks.h"
#include "tests/support/fsal/fixture.h"

extern struct state *locks;

/* `grant` may be NULL if nobody waits. */
void start_locks(void (*grant)(void *context, const struct state_client_id *client,
			       struct lock_notice notice, uint64_t ticket));

/* A file, with what a request needs of it. It belongs to one thread. */
struct target {
	struct fsal_inode inode;
	struct fsal_file file;
};

/* Makes the file if it is missing. */
void target_open(struct target *target, const char *name);

/* Each number is a machine of its own. */
struct lock_request request_of(unsigned client, struct target *target, struct fsal_lock lock);

/* Of any type, within the first `bytes`. The last of those stands for all that follow. */
struct fsal_lock random_lock(uint64_t *seed, uint32_t bytes);

/* Each file's tests. */
void add_range_tests(Suite *suite);
void add_request_tests(TCase *tests);
void add_storm_tests(TCase *tests);
