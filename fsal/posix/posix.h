/* The back end for Linux's filesystems. Threads take on callers' identities: the kernel decides. */
#pragma once

#include "drc/counted_mutex.h"
#include "fsal/fsal.h"

struct fsal_posix_config {
	int state_fd; /* for the maps, and never served; the caller closes it last */
	const char *state_mark; /* NULL, or a file in it by which it is known through FUSE too */
	unsigned descriptor_limit; /* for files that no call is using */
	bool always_map; /* issue mapped ids also where the kernel's would serve */
};

/* Clears the process's umask, and starts threads. Needs /proc. */
enum fsal_error fsal_posix_new(const struct fsal_posix_config *config, struct fsal_backend **made);

/* False if the process cannot change identity, so that every caller has the daemon's rights. */
bool fsal_posix_acts_as_callers(const struct fsal_backend *backend);

struct fsal_posix_stats {
	uint64_t descriptors;
	struct lock_stats lock; /* of the descriptor cache */
	uint64_t mapped_files;
};

struct fsal_posix_stats fsal_posix_stats(const struct fsal_backend *base);
