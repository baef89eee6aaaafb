/* What one owner holds of one file, kept by the rules of fcntl(). */
#pragma once

#include "fsal/fsal.h"

/* The ranges are sorted and disjoint, and adjacent ones differ in type. All zeros is empty. */
struct ranges {
	struct fsal_lock *items;
	size_t count;
};

/* What `ranges` would be after `lock`, which may be an unlock. The caller frees the items. */
struct ranges ranges_with(const struct ranges *ranges, const struct fsal_lock *lock);

/* Returns the ranges that overlap `span`. The caller frees the items. */
struct ranges ranges_within(const struct ranges *ranges, const struct fsal_lock *span);

/* Returns the first range that would keep another owner from taking `lock`, or NULL. */
const struct fsal_lock *ranges_conflict(const struct ranges *ranges, const struct fsal_lock *lock);

/* Whether all of `lock` is held, with just its type. */
bool ranges_hold(const struct ranges *ranges, const struct fsal_lock *lock);

/* The piece of `span` that begins at its first byte and is all of one type, perhaps unlocked. */
struct fsal_lock ranges_piece(const struct ranges *ranges, const struct fsal_lock *span);

static inline bool locks_overlap(const struct fsal_lock *a, const struct fsal_lock *b)
{
	return a->first <= b->last && b->first <= a->last;
}
