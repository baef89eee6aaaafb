/* One owner's ranges, against a model that has a type for each byte. */
#include "server/state/ranges.h"

#include <stdlib.h>

#include "tests/unit/locks/fixture.h"

enum {
	BYTES = 40,
	STEPS = 20000,
};

static enum fsal_lock_type model[BYTES];

static uint64_t last_in_model(const struct fsal_lock *lock)
{
	return lock->last == FSAL_LAST_BYTE ? BYTES - 1 : lock->last;
}

/* As far as the model has the type of `first`. */
static struct fsal_lock run_from(uint64_t first)
{
	uint64_t last = first;

	while (last < BYTES - 1 && model[last + 1] == model[first])
		last++;
	return (struct fsal_lock){ model[first], first, last < BYTES - 1 ? last : FSAL_LAST_BYTE };
}

static bool same_lock(struct fsal_lock one, struct fsal_lock other)
{
	return one.type == other.type && one.first == other.first && one.last == other.last;
}

static bool are_the_models_runs(const struct ranges *ranges)
{
	size_t count = 0;

	for (uint64_t first = 0; first < BYTES;) {
		struct fsal_lock run = run_from(first);

		if (run.type && (count == ranges->count || !same_lock(run, ranges->items[count++])))
			return false;
		first = run.last + 1;
	}
	return count == ranges->count;
}

static bool conflict_is_the_models(const struct ranges *ranges, const struct fsal_lock *lock)
{
	const struct fsal_lock *told = ranges_conflict(ranges, lock);

	for (uint64_t byte = lock->first; byte <= last_in_model(lock); byte++)
		if (model[byte] && (model[byte] == FSAL_EXCLUSIVE || lock->type == FSAL_EXCLUSIVE))
			return told && told->first <= byte && byte <= told->last;
	return !told;
}

static bool piece_is_the_models(const struct ranges *ranges, const struct fsal_lock *span)
{
	struct fsal_lock piece = run_from(span->first);

	if (piece.last > span->last)
		piece.last = span->last;

	struct ranges within = ranges_within(ranges, span);
	bool same_within = same_lock(ranges_piece(&within, span), piece);

	free(within.items);
	return same_within && same_lock(ranges_piece(ranges, span), piece) &&
	       ranges_hold(ranges, span) == same_lock(piece, *span);
}

START_TEST(ranges_agree_with_the_model)
{
	struct ranges ranges = { 0 };
	uint64_t seed = _i;

	for (int step = 0; step < STEPS; step++) {
		struct fsal_lock lock = random_lock(&seed, BYTES);

		if (!piece_is_the_models(&ranges, &lock) ||
		    (lock.type && !conflict_is_the_models(&ranges, &lock)))
			ck_abort_msg("step %d: a question is answered wrongly", step);

		struct ranges next = ranges_with(&ranges, &lock);

		for (uint64_t byte = lock.first; byte <= last_in_model(&lock); byte++)
			model[byte] = lock.type;
		free(ranges.items);
		ranges = ranges_within(&next, &(struct fsal_lock){ .last = FSAL_LAST_BYTE });
		if (!are_the_models_runs(&next) || !are_the_models_runs(&ranges))
			ck_abort_msg("step %d: the ranges differ", step);
		free(next.items);
	}
	free(ranges.items);
}
END_TEST

void add_range_tests(Suite *suite)
{
	tcase_add_loop_test(test_case(suite, "ranges"), ranges_agree_with_the_model, 1, 3);
}
