/* The duplicate-request cache alone, with a thread for each of the trial's connections. */
#pragma once

#include "tools/bench/result.h"

enum {
	WRITE_ENTRY_SIZE = 320 /* what the cache takes to remember a WRITE */
};

/* It is kept full, so that each call pays for an eviction; for one pass, it is filled. */
struct result measure_cache(const struct trial *trial);
