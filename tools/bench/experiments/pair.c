#include "tools/bench/experiments/pair.h"

struct pair pair_at(const struct matrix *matrix, size_t first)
{
	return (struct pair){ &matrix->trials[first + 1],
			      matrix_ratio(matrix, first + 1, first, OPS_PER_SECOND, 1),
			      matrix_mean(matrix, first, LOCK_WAIT_MS_PER_SECOND).estimate,
			      matrix_mean(matrix, first + 1, LOCK_WAIT_MS_PER_SECOND).estimate,
			      matrix_mean(matrix, first, CHAIN_LENGTH).estimate };
}

const char *pair_faster(const struct pair *pair)
{
	static const char *const modes[] = {
		[NEITHER] = "neither", [HIGHER] = "sharded", [LOWER] = "single"
	};

	return modes[confidence_verdict(pair->ratio)];
}

void pair_choose_uncertain(const struct matrix *matrix, bool *wanted, const void *unused)
{
	(void)unused;
	for (size_t i = 0; i < matrix->count; i += 2)
		wanted[i] = wanted[i + 1] = !matrix_unsupported(matrix, i) &&
					    confidence_is_wide(pair_at(matrix, i).ratio);
}
