/* The back end for Linux's filesystems. Threads take on callers' identities: the kernel decides. */
#pragma once

#include "fsal/fsal.h"

struct fsal_posix_config {
	int state_fd; /* for the maps, and never served; the caller closes it last */
	const char *state_mark; /* NULL, or a file in it by which it is known through FUSE too */
	unsigned descriptor_limit; /* for files that no call is using */
	bool always_map; /* issue mapped ids also where the kernel's would serve */
};

/* Clears the process's umask, and starts threads. Needs /proc. */
enum fsal_error fsal_posix_new(const struct fsal_posix_config *config, struct fsal_backend **made);
