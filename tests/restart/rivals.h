/* Local programs that want the locks which clients hold. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Takes a write lock as a local program. Returns the descriptor that holds it, or -1. */
int local_lock(const char *path, off_t offset, off_t length);
bool is_locally_free(const char *path);

/* The locks on the first bytes of a file as a local program sees them, like "..rrww......". */
enum {
	VIEW_SIZE = 12
};
const char *local_view(const char *path);

/*
 * Has a thread block on a write lock of the whole file, so that it takes the lock if that is free
 * for even a moment. The flag is set when it has.
 */
const _Atomic bool *local_waiter(const char *path);
