/* Like realpath(), but the path need not exist: a link may lead to a disk that comes later. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	SYMLINKS_MAX = 40
};

enum symlinks_outcome {
	SYMLINKS_FOLLOWED,
	SYMLINKS_MISSING, /* part of the path does not exist or cannot be read, or links loop */
	SYMLINKS_INTERRUPTED, /* a disk on the way does not answer */
};

/*
 * Sets *real to the tidy path, with the links followed as far as possible. The caller frees it.
 * `path` is absolute. `may_touch` is asked before each step, and may interrupt the search.
 */
enum symlinks_outcome symlinks_follow(const char *path,
				      bool (*may_touch)(void *context, const char *path),
				      void *context, char **real);

/* The links that a path has led through. */
struct followed_links {
	struct followed_link {
		char *path;
		uid_t owner;
		time_t changed;
	} items[SYMLINKS_MAX];
	size_t count;
};

void followed_links_clear(struct followed_links *links);

/* The same as a task of disk_task.h, which waits only so long for a disk. `links` may be NULL. */
enum symlinks_outcome symlinks_follow_in_time(const char *path, char **real,
					      struct followed_links *links);
