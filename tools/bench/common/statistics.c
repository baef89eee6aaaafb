#include "tools/bench/common/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "server/base/memory.h"

static int ascending(const void *a, const void *b)
{
	double first = *(const double *)a;
	double second = *(const double *)b;

	return (first > second) - (first < second);
}

double *statistics_sorted(const double *samples, size_t *count)
{
	double *sorted = must_calloc(*count + 1, sizeof(*sorted));
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++)
		if (!isnan(samples[i]))
			sorted[kept++] = samples[i];
	qsort(sorted, kept, sizeof(*sorted), ascending);
	*count = kept;
	return sorted;
}

struct summary statistics_summarise(const double *samples, size_t count)
{
	struct summary summary = { NAN, NAN, NAN, NAN, 0 };
	double *sorted = statistics_sorted(samples, &count);
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += sorted[i];
	if (count)
		summary = (struct summary){ (sorted[count / 2] + sorted[(count - 1) / 2]) / 2,
					    sum / (double)count, sorted[0], sorted[count - 1],
					    count };
	free(sorted);
	return summary;
}

struct quartiles statistics_quartiles(const double *samples, size_t count)
{
	double *sorted = statistics_sorted(samples, &count);
	struct quartiles quartiles = { NAN, NAN, NAN };

	if (count)
		quartiles = (struct quartiles){ sorted[count / 4], sorted[count / 2],
						sorted[3 * count / 4] };
	free(sorted);
	return quartiles;
}

struct quartiles statistics_paired_ratio(const double *over, const double *under, size_t count)
{
	double *ratios = must_calloc(count, sizeof(*ratios));

	for (size_t i = 0; i < count; i++)
		ratios[i] = over[i] / under[i];

	struct quartiles quartiles = statistics_quartiles(ratios, count);

	free(ratios);
	return quartiles;
}
