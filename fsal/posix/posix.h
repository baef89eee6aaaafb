/*
 * The back end for Linux's filesystems. A thread takes on its caller's identity, so that the kernel
 * checks the permissions.
 */
#pragma once

#include "fsal/fsal.h"

enum {
	FSAL_POSIX_IDLE_MAX = 4096 /* descriptors, whatever `descriptor_limit` says */
};

/*
 * For a state directory that another machine may take over. Each returns only while the directory
 * is still this process's. All may be NULL.
 */
struct fsal_fence {
	void (*await)(void); /* may go by a recent check */
	void (*confirm)(void); /* makes a new one */
	void (*confirm_twice)(void); /* and another a moment later, after an I/O error */
};

struct fsal_posix_config {
	int state_fd; /* the state directory, which is never served; the caller closes it last */
	/* NULL, or the name of a file that identifies the state directory through FUSE. */
	const char *state_mark;
	unsigned descriptor_limit; /* for files that no call is using */
	bool always_map; /* issue mapped ids also where the kernel's would serve */
	struct fsal_fence fence;
};

/* Clears the process's umask, and starts threads. Needs /proc. */
enum fsal_error fsal_posix_new(const struct fsal_posix_config *config, struct fsal_backend **made);

/* Whether several machines can mount the open directory's filesystem at once. */
bool fsal_posix_is_shared(int directory);
