/* What is remembered so that NFSv4's change attribute moves with each change, and never back. */
#pragma once

#include "server/base/hash_table.h"
#include "server/state/state.h"

enum {
	CHANGE_SETS = 2048,
	CHANGE_WAYS = 4,
};

/* A file that has changed lately. */
struct change_entry {
	uint64_t key;
	uint64_t ctime;
	uint64_t fingerprint; /* of its other attributes, or 0 if they are not known */
	uint64_t value;
};

struct change_set {
	uint64_t forgotten_at; /* when a value above its ctime was last dropped from here */
	struct change_entry entries[CHANGE_WAYS];
};

struct change_table {
	struct hash_shard locks[HASH_SHARDS]; /* only their mutexes are used */
	struct change_set *sets; /* NULL if NFSv4 is not served */
	uint64_t started; /* this and `forgotten_at` include the offset */
	_Atomic bool used;

	/* The steps by which the clock has ever gone back, added up. */
	_Atomic uint64_t offset;
	uint64_t stored_offset;
	_Atomic uint64_t latest_time; /* the latest from which it has gone back */
	_Atomic uint64_t value_at_step; /* above all values from before the last step, and below
					   later ones */
	_Atomic uint64_t clock_base; /* the real time less the monotonic time, as last seen */
};

/* change_clock.c. On failure, the first logs why. Only the first and the third may block. */
bool change_clock_load(struct change_table *table, const struct state_config *config);
uint64_t change_clock_now(struct change_table *table);
void change_clock_store(struct change_table *table, const struct state_config *config,
			bool closing);

/* Whether a ctime is still in the future because the clock has gone back. */
bool change_clock_is_from_before_step(const struct change_table *table, uint64_t ctime,
				      uint64_t now);

static inline uint64_t time_in_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}
