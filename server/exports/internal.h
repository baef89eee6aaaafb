/* What the files behind exports.h and access.h share. */
#pragma once

#include <stdatomic.h>

#include "server/exports/access.h"

struct export_aliases {
	struct export_alias {
		char *written;
		char *real;
	} * items;
	size_t count;
};

enum {
	MOUNTPOINT_SLOTS = 1024
};

struct exports {
	struct fsal_backend *backend;
	struct group_cache *groups; /* NULL without --manage-gids */
	struct generation *_Atomic current;
	struct generation *generations;
	_Atomic uint64_t serial;
	/* Each successful `mountpoint` check, as the path's hash plus the time in seconds. */
	_Atomic uint64_t seen_mounted[MOUNTPOINT_SLOTS];
};
