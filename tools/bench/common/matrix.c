#include "tools/bench/common/matrix.h"

#include <stdlib.h>

#include "server/base/memory.h"

struct slice matrix_add(struct matrix *matrix, const struct grid *grid)
{
	size_t first = matrix->count;

	grid_expand(grid, &matrix->trials, &matrix->count);
	return (struct slice){ matrix, first, matrix->count - first };
}

struct slice matrix_whole(const struct matrix *matrix)
{
	return (struct slice){ matrix, 0, matrix->count };
}

void matrix_clear(struct matrix *matrix)
{
	free(matrix->trials);
	free(matrix->results);
	*matrix = (struct matrix){ 0 };
}

const struct result *matrix_results(const struct matrix *matrix, size_t trial)
{
	return &matrix->results[trial * matrix->runs];
}

struct result *matrix_nth_result(struct matrix *matrix, size_t nth)
{
	return &matrix->results[nth % matrix->count * matrix->runs + nth / matrix->count];
}

struct summary matrix_summary(const struct matrix *matrix, size_t trial, enum metric metric)
{
	double *samples = must_calloc(matrix->runs, sizeof(*samples));

	for (unsigned run = 0; run < matrix->runs; run++)
		samples[run] = matrix_results(matrix, trial)[run].metrics[metric];

	struct summary summary = statistics_summarise(samples, matrix->runs);

	free(samples);
	return summary;
}

bool matrix_varies(struct slice slice, size_t index)
{
	const struct trial *trials = slice.matrix->trials + slice.first;

	for (size_t i = 1; i < slice.count; i++)
		if (trial_get(&trials[i], index) != trial_get(trials, index))
			return true;
	return false;
}
