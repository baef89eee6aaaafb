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

void matrix_add_round(struct matrix *matrix)
{
	matrix->results =
		must_resize(matrix->results, matrix->count * ++matrix->runs, sizeof(struct result));
	for (size_t i = 0; i < matrix->count; i++)
		*matrix_result(matrix, i, matrix->runs - 1) = result_empty();
}

struct matrix matrix_select(const struct matrix *matrix, const struct trial *model, uint64_t mask)
{
	struct matrix some = { must_calloc(matrix->count, sizeof(struct trial)), 0, matrix->runs,
			       must_calloc(matrix->count * matrix->runs, sizeof(struct result)),
			       false };
	size_t copied = 0;

	for (size_t i = 0; i < matrix->count; i++)
		if (!(trial_differences(&matrix->trials[i], model) & mask))
			some.trials[some.count++] = matrix->trials[i];
	for (size_t i = 0; i < matrix->count * matrix->runs; i++)
		if (!(trial_differences(&matrix->trials[i % matrix->count], model) & mask))
			some.results[copied++] = matrix->results[i];
	return some;
}

struct result *matrix_result(const struct matrix *matrix, size_t trial, unsigned run)
{
	return &matrix->results[run * matrix->count + trial];
}

const char *matrix_unsupported(const struct matrix *matrix, size_t trial)
{
	const char *reason = matrix_result(matrix, trial, 0)->unsupported;

	return reason[0] ? reason : NULL;
}

size_t matrix_nth_trial(const struct matrix *matrix, size_t nth)
{
	size_t position = nth % matrix->count;

	if (nth / matrix->count % 2 == 0)
		return position;
	return matrix->in_pairs ? position ^ 1 : matrix->count - 1 - position;
}

/* One for each round, for the caller to free. */
static double *samples_of(const struct matrix *matrix, size_t trial, enum metric metric)
{
	double *samples = must_calloc(matrix->runs, sizeof(*samples));

	for (unsigned run = 0; run < matrix->runs; run++)
		samples[run] = matrix_result(matrix, trial, run)->metrics[metric];
	return samples;
}

struct summary matrix_summary(const struct matrix *matrix, size_t trial, enum metric metric)
{
	double *samples = samples_of(matrix, trial, metric);
	struct summary summary = statistics_summarise(samples, matrix->runs);

	free(samples);
	return summary;
}

struct confidence matrix_mean(const struct matrix *matrix, size_t trial, enum metric metric)
{
	double *samples = samples_of(matrix, trial, metric);
	struct confidence mean = confidence_of_mean(samples, matrix->runs);

	free(samples);
	return mean;
}

struct confidence matrix_ratio(const struct matrix *matrix, size_t over, size_t under,
			       enum metric metric, size_t candidates)
{
	double *first = samples_of(matrix, over, metric);
	double *second = samples_of(matrix, under, metric);
	struct confidence ratio = confidence_of_ratio(first, second, matrix->runs, candidates);

	free(first);
	free(second);
	return ratio;
}

uint64_t matrix_varied(struct slice slice)
{
	const struct trial *trials = slice.matrix->trials + slice.first;
	uint64_t mask = 0;

	for (size_t i = 1; i < slice.count; i++)
		mask |= trial_differences(&trials[i], trials);
	return mask;
}
