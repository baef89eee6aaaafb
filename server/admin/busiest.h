/*
 * Finds the busiest among any number of keys in a fixed amount of memory, by the Space-Saving
 * algorithm: a new key takes the place of the least busy one in its bucket, and inherits its
 * weight. A row's counts are those since it got its place, so they are never too high.
 */
#pragma once

#include "server/base/tracing.h"

enum {
	BUSIEST_BUCKETS = 128,
	BUSIEST_BUCKET_ROWS = 8,
	BUSIEST_ROWS = BUSIEST_BUCKETS * BUSIEST_BUCKET_ROWS,
};

struct busiest_row {
	uint64_t key;
	uint64_t weight;

	/* These are from its first call. */
	char *path;
	struct address client;
	bool has_uid;
	uint32_t uid;

	uint64_t calls;
	uint64_t errors;
	uint64_t read_bytes;
	uint64_t written_bytes;
};

/* All zeros is empty. */
struct busiest {
	struct busiest_row rows[BUSIEST_ROWS];
	bool has_overflowed; /* a row has had to give way */
};

void busiest_add(struct busiest *table, uint64_t key, const struct traced_call *call);

/* Puts the busiest first and the unused rows, which have no calls, last. Add nothing afterwards. */
void busiest_sort(struct busiest *table);

void busiest_clear(struct busiest *table);
