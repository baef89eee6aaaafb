#include "tools/bench/result.h"

#include <stdlib.h>

#include "server/base/memory.h"

#define LEAST_DIFFERENCE 0.03

const struct figure_name figure_names[FIGURES] = {
	[OPS_PER_SECOND] = { "ops_per_second", "ops/s" },
	[MB_PER_SECOND] = { "mb_per_second", "MB/s" },
	[P50_US] = { "p50_us", "p50 us" },
	[P99_US] = { "p99_us", "p99 us" },
	[WORST_US] = { "worst_us", "worst us" },
	[RETRANSMISSIONS] = { "retransmissions", "retrans" },
	[COMMIT_MS] = { "commit_ms", "commit ms" },
	[UNMOUNT_MS] = { "unmount_ms", "unmount ms" },
	[CPU_US_PER_OP] = { "server_cpu_us_per_op", "cpu us/op" },
	[CACHE_HITS] = { "cache_hits", "cache hits" },
	[CACHE_MISSES] = { "cache_misses", "cache misses" },
	[EARLY_EVICTIONS] = { "early_evictions", "early evictions" },
	[LOCK_ACQUISITIONS] = { "lock_acquisitions", "lock acquisitions" },
	[LOCK_CONTENDED] = { "lock_contended", "lock contended" },
	[LOCK_WAIT_MS] = { "lock_wait_ms", "lock wait ms" },
};

struct result result_empty(void)
{
	struct result result = { .not_carried = "" };

	for (int i = 0; i < FIGURES; i++)
		result.figures[i] = NAN;
	return result;
}

static int ascending(const void *a, const void *b)
{
	double first = *(const double *)a;
	double second = *(const double *)b;

	return (first > second) - (first < second);
}

void sort_numbers(double *numbers, size_t count)
{
	qsort(numbers, count, sizeof(*numbers), ascending);
}

struct summary summarise(const struct result *results, size_t count, enum figure figure)
{
	struct summary summary = { NAN, NAN, NAN, NAN, 0 };
	double *values = must_calloc(count + 1, sizeof(*values));
	double sum = 0;
	size_t there = 0;

	for (size_t i = 0; i < count; i++)
		if (!isnan(results[i].figures[figure]))
			sum += values[there++] = results[i].figures[figure];
	sort_numbers(values, there);
	if (there)
		summary = (struct summary){ (values[there / 2] + values[(there - 1) / 2]) / 2,
					    sum / (double)there, values[0], values[there - 1],
					    there };
	free(values);
	return summary;
}

bool is_beyond_noise(struct summary a, struct summary b)
{
	return a.count >= 3 && b.count >= 3 && (a.least > b.most || b.least > a.most) &&
	       fabs(a.median - b.median) >= LEAST_DIFFERENCE * fmin(a.median, b.median);
}
