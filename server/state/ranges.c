#include "server/state/ranges.h"

#include "server/base/memory.h"

static void append(struct ranges *ranges, struct fsal_lock lock)
{
	struct fsal_lock *previous = ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (previous && previous->type == lock.type && previous->last + 1 == lock.first)
		previous->last = lock.last;
	else if (lock.type != FSAL_UNLOCKED)
		ranges->items[ranges->count++] = lock;
}

struct ranges ranges_with(const struct ranges *ranges, const struct fsal_lock *lock)
{
	/* The worst case adds two ranges: the lock splits one range and lies between its halves. */
	struct ranges result = { must_calloc(ranges->count + 2, sizeof(*lock)), 0 };

	for (size_t i = 0; i < ranges->count && ranges->items[i].first < lock->first; i++) {
		struct fsal_lock before = ranges->items[i];

		if (before.last >= lock->first)
			before.last = lock->first - 1;
		append(&result, before);
	}
	append(&result, *lock);
	for (size_t i = 0; i < ranges->count; i++) {
		struct fsal_lock after = ranges->items[i];

		if (after.first <= lock->last)
			after.first = lock->last + 1;
		if (after.last > lock->last)
			append(&result, after);
	}
	return result;
}

struct ranges ranges_within(const struct ranges *ranges, const struct fsal_lock *span)
{
	size_t count = 0;

	for (size_t i = 0; i < ranges->count; i++)
		count += locks_overlap(&ranges->items[i], span);

	struct ranges within = { must_calloc(count + 1, sizeof(*span)), 0 };

	for (size_t i = 0; i < ranges->count; i++)
		if (locks_overlap(&ranges->items[i], span))
			append(&within, ranges->items[i]);
	return within;
}

const struct fsal_lock *ranges_conflict(const struct ranges *ranges, const struct fsal_lock *lock)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (locks_overlap(&ranges->items[i], lock) &&
		    (lock->type == FSAL_EXCLUSIVE || ranges->items[i].type == FSAL_EXCLUSIVE))
			return &ranges->items[i];
	return NULL;
}

struct fsal_lock ranges_piece(const struct ranges *ranges, const struct fsal_lock *span)
{
	struct fsal_lock piece = { FSAL_UNLOCKED, span->first, span->last };

	for (size_t i = 0; i < ranges->count; i++) {
		const struct fsal_lock *held = &ranges->items[i];

		if (!locks_overlap(held, span))
			continue;
		if (held->first > span->first)
			piece.last = held->first - 1;
		else
			piece = (struct fsal_lock){ held->type, span->first,
						    held->last < span->last ? held->last
									    : span->last };
		break;
	}
	return piece;
}

bool ranges_hold(const struct ranges *ranges, const struct fsal_lock *lock)
{
	struct fsal_lock piece = ranges_piece(ranges, lock);

	return piece.type == lock->type && piece.last == lock->last;
}
